#include <gmock/gmock.h>

#include "core/geometry.h"
#include "server/model/checkpoint/label_space_file.h"
#include "server/scene/refine.h"
#include "tests/scene/shapes.h"

namespace sope {
namespace {

using testing::IsEmpty;
using testing::SizeIs;
using testing::UnorderedElementsAre;

MATCHER_P(IsBoxOf, truth, "") { return BoxIou(arg, truth) > 0.45; }

// A dense scan of a room with a table, whose detected box is a little too high.
class UnknownObjects : public testing::TestWithParam<int> {
 protected:
  UnknownObjects() {
    scanner_.Room(0, 0, 4, 4);
    scanner_.Add(Box{.center = {2, 2, 0.375}, .size = {1.4, 0.8, 0.75}});
  }

  // Leaves the detected boxes in `refined_`.
  std::vector<Box> Find() {
    refined_ = Refine(guess_, ViewOf(scanner_.cloud()),
                      {.unknown_objects = true, .labels = DefaultLabelSpace()});
    std::vector<Box> unknown = refined_.boxes;
    std::erase_if(unknown, [](const Box& box) { return box.label != kUnknownLabel; });
    return unknown;
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  Scanner scanner_{GetParam(), 3000};
  FlatScene guess_ = {
      .walls = WallsAround(0, 0, 4, 4),
      .boxes = {{.label = "table", .center = {2, 2, 0.4}, .size = {1.4, 0.8, 0.8}}}};
  FlatScene refined_;
};

INSTANTIATE_TEST_SUITE_P(Seeds, UnknownObjects, testing::Range(0, 4));

TEST_P(UnknownObjects, AMugIsNoPartOfItsTableAndACrateNoPartOfTheFloor) {
  const Box mug = {.center = {Uniform(random_, 1.5, 2.5), 2.1, 0.8}, .size = {0.09, 0.09, 0.1}};
  const Box crate = {
      .center = {3.2, 0.8, 0.2}, .yaw = Uniform(random_, 0, 3), .size = {0.6, 0.3, 0.4}};
  scanner_.Add(mug);
  scanner_.Add(crate);
  const std::vector<Box> unknown = Find();
  EXPECT_THAT(unknown, UnorderedElementsAre(IsBoxOf(mug), IsBoxOf(crate)));
  EXPECT_NEAR(refined_.boxes.at(0).size.z(), 0.75, 0.01);
  for (const Box& box : unknown) {
    EXPECT_GT(box.support, 0);
    EXPECT_LT(box.score, 0.5);
  }
}

TEST_P(UnknownObjects, AChairAtATableKeepsItsBackrestAndLeavesTheMug) {
  const Box mug = {.center = {2, 1.75, 0.8}, .size = {0.09, 0.09, 0.1}};
  scanner_.Add(mug);
  scanner_.Add(Box{.center = {2, 1.45, 0.43}, .size = {0.5, 0.05, 0.86}});
  guess_.boxes.push_back({.label = "chair", .center = {2, 1.68, 0.43}, .size = {0.5, 0.5, 0.86}});
  EXPECT_THAT(Find(), UnorderedElementsAre(IsBoxOf(mug)));
  EXPECT_NEAR(refined_.boxes.at(1).size.z(), 0.86, 0.02);
}

TEST_P(UnknownObjects, AThingThatShowsTwoSidesGetsNoDiagonalBox) {
  scanner_.Add(Wall{{0.15, 3.2, 0}, {0.9, 3.2, 0}, 1});
  scanner_.Add(Wall{{0.9, 3.2, 0}, {0.9, 3.85, 0}, 1});
  const std::vector<Box> unknown = Find();
  ASSERT_THAT(unknown, SizeIs(1));
  EXPECT_GT(BoxIou(unknown[0], {.center = {0.525, 3.525, 0.5}, .size = {0.75, 0.65, 1}}), 0.85);
}

TEST_P(UnknownObjects, TheBuildingAndWhatFloatsGetNoBox) {
  scanner_.Floor(0, 0, 4, 4, 2.5);
  scanner_.Add(Box{.center = {1, 3, 1.7}, .size = {0.3, 0.3, 0.3}});     // A hanging lamp.
  scanner_.Add(Box{.center = {3, 3, 1.25}, .size = {0.3, 0.3, 2.5}});    // A pier.
  scanner_.Add(Box{.center = {0.05, 2, 0.5}, .size = {0.1, 1, 1}});      // Panelling.
  scanner_.Add(Box{.center = {4.3, 2, 0.25}, .size = {0.2, 0.4, 0.5}});  // Outside.
  scanner_.Add(Box{.center = {1, 1, 0.01}, .size = {1, 1, 0.02}});       // A rug.
  scanner_.Add(Box{.center = {7, 2, 0.5}, .size = {1, 1, 1}});           // Across the street.
  scanner_.RemoveInside({Eigen::Vector3f(2, -0.1, 0.02), Eigen::Vector3f(2.9, 0.1, 2)});
  scanner_.Add(Wall{{2, 0, 0}, {2, 0.9, 0}, 2});  // An open leaf.
  guess_.doors = {{{{2, 0, 0}, {2.9, 0, 0}, 2}}};
  EXPECT_THAT(Find(), IsEmpty());
  EXPECT_THAT(refined_.boxes, SizeIs(1));
}

}  // namespace
}  // namespace sope

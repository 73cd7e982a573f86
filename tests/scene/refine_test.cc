#include "server/scene/refine.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "core/geometry.h"
#include "tests/scene/shapes.h"

namespace sope {
namespace {

using Eigen::Vector3d;
using testing::ElementsAre;
using testing::Field;
using testing::SizeIs;

constexpr double kVoxelM = 0.05;

Vector3d Error(std::mt19937& random, double most) {
  return {Uniform(random, -most, most), Uniform(random, -most, most), 0};
}

TEST(Refine, TakesNeitherAStairwellNorTheCeilingBelowForTheFloor) {
  for (const double depth : {0.16, 1.0}) {
    Scanner scanner(1);
    scanner.Room(0, 0, 4, 4);
    scanner.Floor(0, 0, 4, 4, -depth);
    scanner.Floor(0, 0, 4, 4, -depth);
    const FlatScene detached = {.walls = {{.start = {0, 0, 0}, .end = {4, 0, 0}, .height = 2.5}},
                                .boxes = {{.center = {2, 2, 0.4}, .size = {1, 1, 0.8}}}};
    EXPECT_THAT(Refine(detached, ViewOf(scanner.cloud())).boxes, SizeIs(0)) << depth;
  }
}

class RefineProperty : public testing::TestWithParam<int> {
 protected:
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  Scanner scanner_{GetParam()};
};

TEST_P(RefineProperty, ABoxThatIsOffByAVoxelClosesOnItsObject) {
  const double height = Uniform(random_, 0.4, 2);
  const Box truth = {.center = {2, 2, height / 2},
                     .yaw = Uniform(random_, -3, 3),
                     .size = {Uniform(random_, 0.4, 2), Uniform(random_, 0.4, 1), height}};
  scanner_.Room(0, 0, 4, 4);
  scanner_.Add(truth);
  Box guess = truth;
  guess.center += Error(random_, kVoxelM);
  guess.size.array() += Uniform(random_, 0, 0.3);

  const Box box = Refine({.boxes = {guess}}, ViewOf(scanner_.cloud())).boxes.at(0);
  EXPECT_LT((box.center - truth.center).norm(), 0.02);
  EXPECT_LT((box.size - truth.size).lpNorm<Eigen::Infinity>(), 0.02);
  EXPECT_GT(box.support, 100);
}

TEST_P(RefineProperty, WallsFindTheirPlanesAndMeet) {
  scanner_.Room(0, 0, 5, 4);
  scanner_.Room(5.12, 0, 8, 4);
  const std::vector<Wall> truth = WallsAround(0, 0, 5, 4);
  FlatScene guess = {.walls = truth};
  for (Wall& wall : guess.walls) {
    wall.start += Error(random_, kVoxelM);
    wall.end += Error(random_, kVoxelM);
  }

  std::vector<Wall> walls = Refine(guess, ViewOf(scanner_.cloud())).walls;
  // They come back in any order.
  std::ranges::sort(walls, {}, [&](const Wall& wall) {
    return std::ranges::min_element(
               truth, {}, [&](const Wall& other) { return (other.start - wall.start).norm(); }) -
           truth.begin();
  });
  ASSERT_THAT(walls, SizeIs(4));
  for (int i = 0; i < 4; ++i) {
    EXPECT_LT((walls[i].start - truth[i].start).norm(), 0.01);
    EXPECT_EQ(walls[i].end, walls[(i + 1) % 4].start);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RefineProperty, testing::Range(0, 12));

TEST(RefineTest, NeighboursDoNotGrowIntoEachOtherOrIntoTheWall) {
  const std::vector<Box> truth = {{.center = {1, 0.36, 0.4}, .size = {1, 0.6, 0.8}},
                                  {.center = {1.8, 0.36, 0.9}, .size = {0.5, 0.6, 1.8}}};
  Scanner scanner(1);
  scanner.Room(0, 0, 4, 4);
  for (const Box& box : truth) scanner.Add(box);
  const FlatScene detached =
      Refine({.walls = WallsAround(0, 0, 4, 4), .boxes = truth}, ViewOf(scanner.cloud()));
  for (const int i : {0, 1}) EXPECT_GT(BoxIou(detached.boxes.at(i), truth[i]), 0.94);
}

TEST(RefineTest, DropsWhatStandsInEmptySpaceButNotWhatHangsFlat) {
  Scanner scanner(1);
  scanner.Room(0, 0, 4, 4);
  FlatScene detached = {
      .walls = WallsAround(0, 0, 4, 4),
      .boxes = {{.label = "ghost", .center = {2, 2, 0.5}, .size = {1, 1, 1}},
                {.label = "far", .center = {90, 2, 0.5}, .size = {1, 1, 1}},
                {.label = "painting", .center = {2, 0, 1.5}, .size = {1, 0.04, 1}}}};
  detached.walls.push_back({{1, 2, 0}, {3, 2, 0}, 2.5});
  detached.walls.push_back({{0, 1, 0}, {4, 3, 0}, 2.5});  // Its ends have points.
  const FlatScene refined = Refine(detached, ViewOf(scanner.cloud()));
  EXPECT_THAT(refined.walls, SizeIs(4));
  EXPECT_THAT(refined.boxes, ElementsAre(Field(&Box::label, "painting")));
  EXPECT_THAT(Refine(detached, ViewOf({})).boxes, SizeIs(0));
}

}  // namespace
}  // namespace sope

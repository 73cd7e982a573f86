// Refine() holds walls and doors to the points.

#include <gmock/gmock.h>

#include <algorithm>

#include "server/scene/outline.h"
#include "server/scene/refine.h"
#include "tests/scene/shapes.h"

namespace sope {
namespace {

using Eigen::Vector3f;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using testing::SizeIs;

// A room of 5 by 4 m, whose walls the model has found. Wall 1 is at x = 5.
class LayoutTest : public testing::TestWithParam<int> {
 protected:
  LayoutTest() { scanner_.Room(0, 0, 5, 4); }

  FlatScene Refined() { return Refine(guess_, ViewOf(scanner_.cloud())); }

  void ExpectTheRoomsWalls() {
    const std::vector<Wall> walls = Refined().walls;
    EXPECT_THAT(walls, SizeIs(4));
    for (const Wall& truth : WallsAround(0, 0, 5, 4)) {
      const auto matches = [&](const Wall& wall) {
        return (wall.start - truth.start).norm() < 0.04 && (wall.end - truth.end).norm() < 0.04;
      };
      EXPECT_TRUE(std::ranges::any_of(walls, matches)) << truth.start.transpose();
    }
  }

  void CutDoorway() { scanner_.RemoveInside({Vector3f(4.9, 1, 0.02), Vector3f(5.1, 1.9, 2)}); }

  static FlatDoor DoorAt(double x) { return {{{x, 1, 0}, {x, 1.9, 0}, 2}}; }

  // From a dense depth camera to a sparse map.
  Scanner scanner_{GetParam(), GetParam() % 2 == 0 ? 900.0 : 250.0};
  FlatScene guess_ = {.walls = WallsAround(0, 0, 5, 4)};
};

INSTANTIATE_TEST_SUITE_P(Seeds, LayoutTest, testing::Range(0, 4));

TEST_P(LayoutTest, AnOpenLeafDragsOutNoSecondWallOrDoor) {
  CutDoorway();
  scanner_.Add(Wall{{5, 1, 0}, {4.2, 0.8, 0}, 2});
  guess_.walls.push_back({{4.4, 0, 0}, {5, 4, 0}, 2.5, 0, 0.5});
  guess_.doors = {DoorAt(5), {{{4.55, 1, 0}, {4.68, 1.9, 0}, 2, 0, 0.5}}};
  ExpectTheRoomsWalls();
  EXPECT_THAT(Refined().doors, ElementsAre(Field(&FlatDoor::state, DoorState::kOpen)));
}

TEST_P(LayoutTest, AWallMovesFromABeamToThePlaneBehindIt) {
  scanner_.RemoveInside({Vector3f(4.9, 0, 2), Vector3f(5.1, 4, 3)});
  scanner_.Add(Wall{{4.55, 0, 2}, {4.55, 4, 2}, 0.5});
  guess_.walls = WallsAround(0, 0, 4.55, 4);
  ExpectTheRoomsWalls();
}

TEST_P(LayoutTest, AWallMovesFromTheFrontsOfFurniture) {
  scanner_.RemoveInside({Vector3f(4.9, 0, 0), Vector3f(5.1, 4, 1.7)});
  scanner_.Add(Wall{{4.4, 0, 0}, {4.4, 4, 0}, 1.7});
  guess_.walls = WallsAround(0, 0, 4.4, 4);
  guess_.windows = {{{4.4, 2, 1.8}, {4.4, 3, 1.8}, 0.5}};
  ExpectTheRoomsWalls();
  EXPECT_NEAR(Refined().windows.at(0).start.x(), 5, 0.02);
}

TEST_P(LayoutTest, AWallStaysBeforeAWideWindowAndTheNextRoomsFace) {
  scanner_.RemoveInside({Vector3f(4.9, 0.2, 0.5), Vector3f(5.1, 3.8, 2.2)});
  scanner_.Add(Wall{{5.3, 0.2, 0.5}, {5.3, 3.8, 0.5}, 1.7});
  scanner_.Add(Wall{{-0.25, 0, 0}, {-0.25, 4, 0}, 2.5});
  ExpectTheRoomsWalls();
}

TEST_P(LayoutTest, AMissedWallIsTracedAndAShortOneIsCompleted) {
  guess_.walls[0].start.x() = 2;
  guess_.walls.erase(guess_.walls.begin() + 2);
  ExpectTheRoomsWalls();
}

TEST_P(LayoutTest, AnOpenSideGetsNoWall) {
  scanner_.RemoveInside({Vector3f(0.05, 3.9, 0.02), Vector3f(4.95, 4.1, 3)});
  scanner_.Add(Box{.center = {2.5, 3.9, 0.6}, .size = {4.5, 0.1, 1.2}});
  guess_.walls.erase(guess_.walls.begin() + 2);
  EXPECT_THAT(Refined().walls, SizeIs(3));
}

TEST_P(LayoutTest, ADoorNeedsMoreThanPlainWall) {
  guess_.doors = {DoorAt(5)};
  EXPECT_THAT(Refined().doors, IsEmpty());
  CutDoorway();
  scanner_.Add(Wall{{5.03, 1, 0}, {5.03, 1.9, 0}, 2});
  EXPECT_THAT(Refined().doors, ElementsAre(Field(&FlatDoor::state, DoorState::kClosed)));
}

TEST_P(LayoutTest, AGapThatMayBeGlassBecomesNoDoor) {
  CutDoorway();
  scanner_.Floor(5, 0, 7, 4);
  EXPECT_THAT(Refined().doors, IsEmpty());
}

TEST(Layout, ADoorInASparseWallStaysWithNoState) {
  Scanner scanner(1, 30);
  scanner.Room(0, 0, 5, 4);
  const FlatScene guess = {.walls = WallsAround(0, 0, 5, 4),
                           .doors = {{{{5, 1, 0}, {5, 1.9, 0}, 2}}}};
  EXPECT_THAT(Refine(guess, ViewOf(scanner.cloud())).doors,
              ElementsAre(Field(&FlatDoor::state, DoorState::kUnknown)));
}

TEST(Outline, KeepsTwoWallsThatFaceOneWayOnlyIfAThirdPartsThem) {
  std::vector<Wall> walls = {{{0, 0, 0}, {4, 0, 0}, 2.5}, {{1, 0.6, 0}, {3, 0.6, 0}, 2.5}};
  std::vector<Wall> with_niche = walls;
  with_niche.push_back({{3, 0.5, 0}, {1, 0.5, 0}, 2.5});
  RemoveDoubledWalls(walls);
  RemoveDoubledWalls(with_niche);
  EXPECT_THAT(walls, ElementsAre(Field(&Wall::end, Eigen::Vector3d(4, 0, 0))));
  EXPECT_THAT(with_niche, SizeIs(3));
}

TEST(Outline, CutsBackAWallThatOvershootsAnotherOfItsStorey) {
  std::vector<Wall> walls = {{{0, 0, 0}, {4, 0, 0}, 2.5},
                             {{2, 3, 0}, {2, -0.5, 0}, 2.5},
                             {{3, 3, 3}, {3, -0.5, 3}, 2.5},
                             {{1.5, 3, 0}, {1.5, -3, 0}, 2.5}};
  TrimCrossingWalls(walls);
  EXPECT_EQ(walls[0].end, Eigen::Vector3d(4, 0, 0));
  EXPECT_LT((walls[1].end - Eigen::Vector3d(2, 0, 0)).norm(), 1e-9);
  EXPECT_EQ(walls[2].end, Eigen::Vector3d(3, -0.5, 3));
  EXPECT_EQ(walls[3].end, Eigen::Vector3d(1.5, -3, 0));
}

}  // namespace
}  // namespace sope

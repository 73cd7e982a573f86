#include <gmock/gmock.h>

#include <algorithm>
#include <numbers>

#include "core/geometry.h"
#include "core/transform.h"
#include "server/scene/stitch.h"
#include "server/scene/vote.h"
#include "tests/scene/shapes.h"

namespace sope {
namespace {

using Eigen::Vector2d;
using Eigen::Vector3d;
using testing::ElementsAre;
using testing::Field;
using testing::FieldsAre;
using testing::FloatEq;
using testing::SizeIs;

Box At(double x, const char* label = "chair") {
  return {.label = label, .center = {x, 0, 0.5}, .size = {0.5, 0.8, 1}};
}

TEST(VoteTest, KeepsWhatMostViewsSawAndScoresItByTheirShare) {
  const std::vector<FlatScene> views = {{.boxes = {At(0), At(2), At(4)}},
                                        {.boxes = {At(2.06), At(0), At(4)}},
                                        {.boxes = {At(0), At(2), At(6)}},
                                        {.boxes = {At(0)}}};
  const std::vector<Box> boxes = VoteAcrossViews(views).boxes;
  ASSERT_THAT(boxes, ElementsAre(Field(&Box::score, 1), Field(&Box::score, 0.75)));
  EXPECT_NEAR(boxes[1].center.x(), 2.02, 1e-9);
}

TEST(VoteTest, PoolsClassesAndDropsABoxThatHasNoLikelyOne) {
  std::vector<FlatScene> views(4, {.boxes = {At(0, "table"), At(3, "table")}});
  views[0].boxes = {At(0, "desk"), At(3, "desk")};
  views[1].boxes[1].runner_ups = {{"desk", 0.4F}, {"bed", 0.2F}};
  views[2].boxes[1].runner_ups = {{"bed", 0.45F}};
  const std::vector<Box> boxes = VoteAcrossViews(views).boxes;
  ASSERT_THAT(boxes, ElementsAre(Field(&Box::label, "table")));
  EXPECT_THAT(boxes[0].runner_ups, ElementsAre(FieldsAre("desk", FloatEq(0.25))));
}

TEST(VoteTest, KindsDoNotSplitTheVoteOfTheirClass) {
  std::vector<FlatScene> views(4, {.boxes = {At(0, "table"), At(3, "table")}});
  views[0].boxes[0].kind = views[1].boxes[0].kind = views[2].boxes[1].kind = "desk";
  views[2].boxes[0].kind = "coffee_table";
  EXPECT_THAT(VoteAcrossViews(views).boxes,
              ElementsAre(Field(&Box::kind, "desk"), Field(&Box::kind, "")));
}

TEST(VoteTest, ABoxIsTheSameHoweverItsYawIsWritten) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    Box truth = At(0);
    truth.yaw = Uniform(random, -6, 6);
    std::vector<FlatScene> views;
    for (int view = 0; view < 4; ++view) {
      const int quarters = static_cast<int>(random() % 9) - 4;
      Box box = truth;
      box.yaw += quarters * std::numbers::pi / 2;
      if (quarters % 2 != 0) std::swap(box.size.x(), box.size.y());
      views.push_back({.boxes = {box}});
    }
    EXPECT_NEAR(BoxIou(VoteAcrossViews(views).boxes.at(0), truth), 1, 1e-6);
  }
}

TEST(VoteTest, OneViewCannotVoteTwice) {
  const std::vector<FlatScene> views = {{.boxes = {At(0), At(0.01), At(0.02)}}, {}, {}, {}};
  EXPECT_THAT(VoteAcrossViews(views).boxes, SizeIs(0));
}

TEST(VoteTest, KeepsBothFacesOfAPartitionWithTheirDoors) {
  const Scene scene = {.walls = {{{0, 0, 0}, {0, 4, 0}, 2.5}, {{0.1, 4, 0}, {0.1, 0, 0}, 2.5}},
                       .doors = {{0, {0.06, 1, 1}, 0.8, 2}, {1, {0.04, 1, 1}, 0.8, 2}}};
  std::vector<FlatScene> views;
  for (const double error : {-0.06, 0.06, -0.02, 0.02}) {
    views.push_back(
        DetachOpenings(Transformed(scene, Eigen::Affine3d(Eigen::Translation3d(error, 0, 0)))));
  }
  const Scene merged = AttachOpenings(VoteAcrossViews(views));
  ASSERT_THAT(merged.walls, SizeIs(2));
  ASSERT_THAT(merged.doors, SizeIs(2));
  for (const int i : {0, 1}) {
    EXPECT_LT((merged.walls[i].start - scene.walls[i].start).norm(), 1e-9);
    EXPECT_EQ(merged.doors[i].wall, i);
  }
}

TEST(DetachedSceneTest, AnOpeningGoesToTheWallThatItLiesIn) {
  const Scene scene = AttachOpenings(
      DetachOpenings({.walls = WallsAround(0, 0, 4, 3),
                      .doors = {{0, {3.9, 2.8, 1}, 0.8, 2}, {0, {2, 1.5, 1}, 1, 2}}}));
  ASSERT_THAT(scene.doors, ElementsAre(Field(&Opening::wall, 1)));
  EXPECT_LT((scene.doors[0].center - Vector3d(4, 2.6, 1)).norm(), 1e-9);
}

TEST(TransformedTest, AMirroredRoomStaysOnItsWallsLeft) {
  Box box = At(1);
  box.yaw = 0.3;
  const Scene mirrored = Transformed(Scene{.walls = WallsAround(0, 0, 4, 3), .boxes = {box}},
                                     Eigen::Affine3d(Eigen::Scaling(-2.0, 2.0, 2.0)));
  EXPECT_EQ(mirrored.walls[0].start, Vector3d(-8, 0, 0));
  EXPECT_EQ(mirrored.walls[0].height, 5);
  EXPECT_NEAR(BoxIou(mirrored.boxes[0], {.center = {-2, 0, 1}, .yaw = -0.3, .size = {1, 1.6, 2}}),
              1, 1e-9);
}

const Eigen::AlignedBox2d kWest(Vector2d(-99, -99), Vector2d(5, 99));
const Eigen::AlignedBox2d kEast(Vector2d(5, -99), Vector2d(99, 99));

TEST(StitchTest, ARoomThatWasCutInTwoIsWholeAgain) {
  // Each tile closes its room at its edge, and they differ on which side of the seam the box is.
  const std::vector<TileScene> tile_scenes = {
      {kWest, {.walls = WallsAround(0, 0, 6.5, 4), .boxes = {At(5.03), At(6.3)}}},
      {kEast, {.walls = WallsAround(3.5, 0.02, 10, 4), .boxes = {At(4.98), At(6.4)}}}};
  const Scene scene = StitchTiles(tile_scenes);
  EXPECT_THAT(scene.boxes, SizeIs(2));
  ASSERT_THAT(scene.walls, SizeIs(4));
  for (const Wall& wall : scene.walls) {
    EXPECT_EQ(std::ranges::count(scene.walls, wall.end, &Wall::start), 1);
  }
}

TEST(StitchTest, NeighboursAndStoreysKeepTheirOwnWalls) {
  const std::vector<TileScene> tile_scenes = {{kWest, {.walls = WallsAround(0, 0, 4.95, 4)}},
                                              {kEast, {.walls = WallsAround(5.05, 0, 10, 4)}},
                                              {kWest, {.walls = WallsAround(0, 0, 4.95, 4, 2.8)}}};
  EXPECT_THAT(StitchTiles(tile_scenes).walls, SizeIs(12));
}

}  // namespace
}  // namespace sope

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <map>
#include <numbers>
#include <string>

#include "server/graph/room_kind.h"
#include "tests/core/status_matchers.h"
#include "tests/graph/home.h"

namespace sope {
namespace {

using Eigen::Vector2d;
using Eigen::Vector3d;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

// Such as "book_0 on table_0", without those that place a thing in a room.
std::vector<std::string> RelationsOf(const Graph& graph) {
  constexpr std::array kWords = {" in ", " on ", " under ", " against ", " next_to ", " faces "};
  std::map<std::string, std::string> names;
  for (const ObjectNode& object : graph.objects) names[object.id] = object.name;
  for (const WallNode& wall : graph.walls) names[wall.id] = "wall";
  std::vector<std::string> lines;
  for (const auto& [subject, kind, object] : graph.relations) {
    if (!names.contains(object)) continue;
    lines.push_back(names.at(subject) + kWords.at(static_cast<int>(kind)) + names.at(object));
  }
  return lines;
}

GraphSettings::Added Added(const std::string& label, const Vector3d& center) {
  return {.label = label,
          .pose = Eigen::Isometry3d(Eigen::Translation3d(center)),
          .size = {0.2, 0.15, 0.04}};
}

// A table, a chair that faces it from the west, and a cabinet against the north wall.
Home Study() {
  Home home;
  home.AddRoom({0, 0}, {6, 5});
  home.AddObject(BoxAt("table", {3, 2}, {1.2, 0.8, 0.75}));
  home.AddClutter(BoxAt("", {2, 2}, {0.5, 0.5, 0.45}));
  home.AddClutter(BoxAt("", {1.78, 2}, {0.06, 0.5, 0.9}));
  home.scene.boxes.push_back(BoxAt("chair", {2, 2}, {0.5, 0.5, 0.9}));
  home.AddObject(BoxAt("cabinet", {5, 4.73}, {1, 0.5, 1}));
  return home;
}

TEST(Objects, TakeTheirPropertiesFromTheLabelSpace) {
  Home home = Study();
  home.scene.boxes[2].label = "kiln";
  const Graph before = home.Build();
  EXPECT_FALSE(before.objects[2].front || before.objects[2].affordances.opens);
  EXPECT_EQ(before.rooms.at(0).kind, "room");

  constexpr LabelSpaceText kKiln = {"mine.json", R"({"format": 1, "classes": {
      "kiln": {"parent": "oven", "room": {"kind": "pottery", "weight": 2}}}})"};
  home.labels = ParseLabelSpace({&kKiln, 1}).value();
  const Graph after = home.Build();
  EXPECT_TRUE(after.objects[2].front.value().isApprox(Vector2d(0, -1)));
  EXPECT_TRUE(after.objects[2].affordances.opens);
  EXPECT_EQ(after.rooms.at(0).name, "pottery_0");
}

TEST(Objects, OfOneClassAndItsChildrenVoteOnceForTheirRoom) {
  const auto kind = [](const std::vector<std::string_view>& labels) {
    return ClassifyRoom(labels, DefaultLabelSpace());
  };
  EXPECT_EQ(kind({"stove", "gas_stove", "wood_stove", "toilet"}), "bathroom");
  EXPECT_EQ(kind({"stove", "oven", "toilet"}), "kitchen");
  EXPECT_EQ(kind({"side_table", "chair", "chair", "dining_chair", "bar_chair"}), "dining_room");
  EXPECT_EQ(kind({"coffee_table", "chair", "chair", "chair", "chair"}), "room");
}

TEST(Objects, HaveFrontsAndAffordancesButNoStates) {
  const std::vector<ObjectNode> objects = Study().Build().objects;
  EXPECT_FALSE(objects[0].front);
  EXPECT_TRUE(objects[1].front.value().isApprox(Vector2d(1, 0)));
  EXPECT_TRUE(objects[2].front.value().isApprox(Vector2d(0, -1)));
  EXPECT_TRUE(objects[0].affordances.supports && !objects[0].affordances.opens);
  EXPECT_TRUE(objects[1].affordances.seats);
  EXPECT_TRUE(objects[2].affordances.opens);
  EXPECT_THAT(objects[2].states, IsEmpty());
  const StandPose& best = objects[2].stand_poses.at(0);
  EXPECT_NEAR(best.position.x(), 5, 0.05);
  EXPECT_NEAR(best.yaw, std::numbers::pi / 2, 0.05);
  EXPECT_FALSE(best.reachable.has_value());
}

TEST(Objects, NoFrontPointsThroughAWall) {
  Home home;
  home.AddRoom({0, 0}, {6, 5});
  // The backrest is on the side of the room, as if the chair faced the west wall.
  home.AddClutter(BoxAt("", {0.3, 2}, {0.5, 0.5, 0.45}));
  home.AddClutter(BoxAt("", {0.52, 2}, {0.06, 0.5, 0.9}));
  home.scene.boxes.push_back(BoxAt("chair", {0.3, 2}, {0.5, 0.5, 0.9}));
  EXPECT_GT(home.Build().objects.at(0).front.value_or(Vector2d::Zero()).x(), -0.5);
}

TEST(Objects, APersonNeverDecidesTheKindOfARoom) {
  const LabelSpace labels({{"person", {.transient = true, .room = {"person", "gym", 9}}}}, {});
  EXPECT_EQ(ClassifyRoom(std::array<std::string_view, 1>{"person"}, labels), "room");
}

TEST(Objects, ABoxInTheOpenGetsNoFront) {
  Home home = Study();
  const int cabinet = home.AddObject(BoxAt("tv_cabinet", {1.5, 3.7}, {1, 0.4, 0.5}));
  const ObjectNode object = home.Build().objects[cabinet];
  EXPECT_FALSE(object.front);
  EXPECT_TRUE(object.affordances.opens);
}

TEST(Objects, TheCallersOwnGetRelationsAndPoses) {
  const Graph graph =
      Study().Build({.objects = {Added("book", {3.2, 2, 0.77}), Added("book", {5, 4.7, 0.4}),
                                 Added("ball", {3.2, 2, 0.02}), Added("bag", {1.02, 1.02, 0.02})}});
  EXPECT_THAT(
      RelationsOf(graph),
      UnorderedElementsAre("book_0 on table_0", "book_1 in cabinet_0", "ball_0 under table_0",
                           "chair_0 next_to table_0", "table_0 next_to chair_0",
                           "chair_0 faces table_0", "cabinet_0 against wall"));
  for (const ObjectNode& object : graph.objects) EXPECT_THAT(object.stand_poses, Not(IsEmpty()));
  EXPECT_EQ(SpaceAt(graph, {1.02, 1.02}), Space::kOccupied);
}

TEST(Objects, AreAddedInTheCallersFrameAndUnit) {
  Home home = Study();
  home.frame.scale = 0.001;
  home.frame.levelled_from_scaled = Eigen::AngleAxisd(std::numbers::pi / 2, Vector3d::UnitX());
  GraphSettings::Added book = Added("book", {3200, 770, -2000});
  book.name = "table_0";
  book.size = {200, 40, 150};
  const Perception perception = home.Perceive(
      {.robot_position = Vector3d(1000, 0, -1000),
       .objects = {book},
       .states = {{"cabinet_0", {"open"}}, {"bbox_2", {"full"}}, {"fridge_9", {"shut"}}}});
  const std::vector<ObjectNode>& objects = perception.graph->objects;
  EXPECT_TRUE(objects[3].box.center.isApprox(Vector3d(3.2, 2, 0.77)));
  EXPECT_TRUE(objects[3].box.size.isApprox(Vector3d(0.2, 0.15, 0.04)));
  EXPECT_EQ(objects[3].id, "table_0");
  EXPECT_EQ(objects[0].name, "table_1");
  EXPECT_EQ(objects[3].stand_poses.at(0).reachable, true);
  EXPECT_THAT(objects[2].states, ElementsAre("open", "full"));
  ASSERT_EQ(perception.warnings.size(), 1);
  EXPECT_EQ(perception.warnings[0].kind, Warning::Kind::kUnknownObject);

  Perception refused;
  EXPECT_THAT(Study().TryPerceive({.objects = {book}}, refused),
              StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("200 m long")));
}

TEST(Objects, AHeapOfThemHasBoundedRelations) {
  const Graph graph = Study().Build({.objects = std::vector(100, Added("book", {3.2, 2, 0.77}))});
  EXPECT_LT(graph.relations.size(), 100 * 10);
}

TEST(StandPoses, StayOnTheirSideOfAWallWhetherOrNotTheLayoutHasIt) {
  for (const bool listed : {true, false}) {
    Home home;
    home.AddRoom({0, 0}, {3, 3});
    home.AddRoom({3.1, 0}, {6, 3});
    home.AddObject(BoxAt("stool", {2.7, 1.5}, {0.3, 0.3, 0.5}));
    if (!listed) home.scene.walls.clear();
    const std::vector<StandPose> poses = home.Build().objects[0].stand_poses;
    EXPECT_THAT(poses, Not(IsEmpty()));
    for (const StandPose& pose : poses) EXPECT_LT(pose.position.x(), 3);

    home.AddClutter(BoxAt("", {2.2, 1.5}, {1.5, 2.8, 0.3}));
    EXPECT_EQ(home.Build().objects[0].no_stand, NoStand::kBehindWall) << listed;
  }
}

TEST(StandPoses, KeepClearOfAnAppliancesDoor) {
  Home open;
  open.AddRoom({0, 0}, {4, 4});
  open.AddObject(BoxAt("refrigerator", {2, 0.37}, {0.7, 0.7, 1.8}));
  const std::vector<StandPose> poses = open.Build().objects[0].stand_poses;
  EXPECT_THAT(poses, Not(IsEmpty()));
  for (const StandPose& pose : poses) {
    const Vector2d from_swing = (pose.position.head<2>() - Vector2d(2, 1.045)).cwiseAbs();
    EXPECT_GE((from_swing - Vector2d(0.35, 0.325)).cwiseMax(0).norm(), 0.25);
  }

  Home galley;
  galley.AddRoom({1.5, 0}, {2.5, 4});
  galley.AddObject(open.scene.boxes[0]);
  EXPECT_EQ(galley.Build().objects[0].no_stand, NoStand::kInDoorSwing);
}

TEST(StandPoses, AnObjectAmidClutterIsBlocked) {
  Home home = Study();
  home.AddClutter(BoxAt("", {3, 2}, {2.8, 2.4, 0.3}));
  EXPECT_EQ(home.Build().objects[0].no_stand, NoStand::kBlocked);
}

}  // namespace
}  // namespace sope

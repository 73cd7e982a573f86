// The truth that comes with a building is checked against its points.
#include <gmock/gmock.h>

#include <cmath>
#include <set>
#include <span>

#include "tests/synth/scans.h"
#include "train/synth/building_generator.h"

namespace sope {
namespace {

using Eigen::Vector3d;
using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr char kTripod[] = R"({"kind": "lidar", "stations": 1, "look_up": 90, "look_down": 80,
    "scatter": 1, "range": 600, "kilorays": 100})";

absl::StatusOr<std::unique_ptr<BuildingGenerator>> BuildingsOf(const nlohmann::json& recipes,
                                                               const std::string& kind) {
  const TempFolder folder;
  return BuildingGenerator::Create(
      {.generator = {.recipes = folder.Write("mine.json", recipes.dump()),
                     .max_floor_area_m2 = 120},
       .kinds = {kind}});
}

// A built-in kind with no outdoors, gloss or plenum but as `patch` says, and this sensor.
BuildingScan Map(const std::string& kind, std::string_view patch, uint64_t seed = 0,
                 std::string_view sensor = kTripod) {
  nlohmann::json recipes = PatchedRecipes("{}");
  recipes["buildings"]["sensors"]["only"] = nlohmann::json::parse(sensor);
  nlohmann::json& building = recipes["buildings"]["kinds"][kind];
  building.update({{"sensors", {{"only", 1}}}, {"outdoors", 0}, {"gloss", 0}, {"plenum", 0}});
  building.update(nlohmann::json::parse(patch));
  return BuildingsOf(recipes, kind).value()->Generate(seed);
}

// From the middle of the lowest floor, and level.
Vector3d Levelled(const BuildingTruth& truth, const Vector3d& point) {
  const Vector3d origin = {truth.bounds.center.x(), truth.bounds.center.y(),
                           truth.storeys[0].floor};
  return Eigen::AngleAxisd(-truth.bounds.yaw, Vector3d::UnitZ()) *
         (Eigen::Quaterniond::FromTwoVectors(truth.up, Vector3d::UnitZ()) * (point - origin));
}

std::vector<Vector3d> Levelled(const BuildingScan& made) {
  std::vector<Vector3d> points;
  points.reserve(made.scan.points.size());
  for (const auto [x, y, z] : made.scan.points) points.push_back(Levelled(made.truth, {x, y, z}));
  return points;
}

// The share of the points within 3 cm of a height above the lowest floor.
double ShareAt(const std::vector<Vector3d>& points, double height) {
  const auto is_there = [&](const Vector3d& point) { return std::abs(point.z() - height) < 0.03; };
  return static_cast<double>(std::ranges::count_if(points, is_there)) / points.size();
}

TEST(BuildingsTest, EveryKindIsMadeInTurnAndLiesInItsBounds) {
  const auto generator = BuildingGenerator::Create({.generator = {.max_floor_area_m2 = 60}});
  ASSERT_TRUE(generator.ok()) << generator.status();
  const nlohmann::json kinds = PatchedRecipes("{}")["buildings"]["kinds"];
  uint64_t seed = uint64_t{5} << 32;
  for (const auto& [kind, recipe] : kinds.items()) {
    SCOPED_TRACE(kind);
    const BuildingScan made = (*generator)->Generate(seed++);
    const BuildingTruth& truth = made.truth;
    EXPECT_EQ(truth.kind, kind);
    EXPECT_TRUE(recipe["sensors"].contains(truth.sensor));
    EXPECT_EQ(truth.storeys.size() > 1, recipe.contains("storeys") || kind == "mezzanine");
    for (const StoreyTruth& storey : truth.storeys) {
      EXPECT_GE(storey.rooms, 1);
      EXPECT_LE(storey.area, 60.01);
      EXPECT_GT(storey.ceiling - storey.floor, 2.29);
    }
    ASSERT_GE(truth.indoor_points, 5000);
    const std::vector<Vector3d> points = Levelled(made);
    const Vector3d middle = Levelled(truth, truth.bounds.center);
    const auto inside = std::count_if(
        points.begin(), points.begin() + truth.indoor_points, [&](const Vector3d& point) {
          return ((point - middle).cwiseAbs() - (truth.bounds.size / 2)).maxCoeff() < 0.2;
        });
    EXPECT_GT(inside, 0.99 * truth.indoor_points);
  }
}

TEST(BuildingsTest, ASeedRepeats) {
  const std::string_view patch = R"({"outdoors": 1, "gloss": 0.3})";
  EXPECT_EQ(Map("room", patch, 3).scan.points, Map("room", patch, 3).scan.points);
  EXPECT_NE(Map("room", patch, 3).scan.points, Map("room", patch, 4).scan.points);
}

TEST(BuildingsTest, EachStoreyHasItsFloorCeilingAndLabelsWhereTheTruthSays) {
  for (const char* kind : {"house", "mezzanine", "office_block"}) {
    SCOPED_TRACE(kind);
    const BuildingScan made = Map(kind, R"({"knee": 0, "services": "nothing"})");
    const std::vector<Vector3d> points = Levelled(made);
    const Scene& labels = made.scan.labels;
    ASSERT_GE(made.truth.storeys.size(), 2);
    for (const StoreyTruth& storey : made.truth.storeys) {
      const double floor = storey.floor - made.truth.storeys[0].floor;
      EXPECT_GT(ShareAt(points, floor), 0.02);
      EXPECT_GT(ShareAt(points, floor + storey.ceiling - storey.floor), 0.02);
      EXPECT_NEAR(storey.floor_seen / storey.area, 0.7, 0.45);
      const auto is_on_floor = [&](const Vector3d& foot) {
        return std::abs(Levelled(made.truth, foot).z() - floor) < 0.1;
      };
      EXPECT_GE(std::ranges::count_if(
                    labels.walls,
                    [&](const Wall& wall) { return is_on_floor((wall.start + wall.end) / 2); }),
                3 * storey.rooms);
      EXPECT_TRUE(std::ranges::any_of(labels.boxes, [&](const Box& box) {
        return is_on_floor(box.center - Vector3d(0, 0, box.size.z() / 2));
      }));
    }
    for (const Box& box : labels.boxes)
      EXPECT_FALSE(PointsIn(made.scan, box, 0.03).empty()) << box.label;
    for (const Opening& door : labels.doors) {
      const Wall& wall = labels.walls.at(door.wall);
      EXPECT_NEAR(door.center.z() - (door.height / 2), wall.start.z(), 0.01);
    }
  }
}

TEST(BuildingsTest, RoomsThatWereNotEnteredAreNotCounted) {
  nlohmann::json sensor = nlohmann::json::parse(kTripod);
  sensor["visits"] = 0;
  const StoreyTruth from_corridor = Map("office", "{}", 0, sensor.dump()).truth.storeys.at(0);
  EXPECT_EQ(from_corridor.rooms, 1);
  EXPECT_GE(from_corridor.glimpsed_rooms, 2);
  EXPECT_GE(Map("office", "{}").truth.storeys.at(0).rooms, 1 + from_corridor.glimpsed_rooms);
}

TEST(BuildingsTest, GapsInASuspendedCeilingShowTheSlab) {
  const auto slab_share = [](double gaps) {
    const nlohmann::json patch = {
        {"height", 3}, {"plenum", 0.8}, {"gaps", gaps}, {"services", "nothing"}};
    const std::vector<Vector3d> points = Levelled(Map("empty", patch.dump()));
    EXPECT_GT(ShareAt(points, 3), 0.03);
    return ShareAt(points, 3.8);
  };
  EXPECT_EQ(slab_share(0), 0);
  EXPECT_GT(slab_share(0.4), 0.03);
}

TEST(BuildingsTest, AnAtticNarrowsTowardsItsRidge) {
  const BuildingScan made = Map("attic", R"({"height": 3.5, "knee": 0.5})");
  Eigen::AlignedBox3d low;
  Eigen::AlignedBox3d high;
  const std::vector<Vector3d> points = Levelled(made);
  for (const Vector3d& point : std::span(points).first(made.truth.indoor_points)) {
    (point.z() < 3 ? low : high).extend(point);
  }
  EXPECT_LT(high.sizes().y(), 0.6 * low.sizes().y());
  EXPECT_NEAR(high.max().z(), 3.5, 0.1);
}

TEST(BuildingsTest, TheOutdoorsAndMirrorImagesFollowTheIndoorPoints) {
  const auto rest_of = [](const BuildingScan& made) {
    const std::vector<Vector3d> points = Levelled(made);
    return std::vector(points.begin() + made.truth.indoor_points, points.end());
  };
  const std::vector<Vector3d> street = rest_of(Map("office", R"({"outdoors": 1, "ground": 4})"));
  EXPECT_GT(ShareAt(street, -4), 0.02);
  const auto sees_far = [&](int seed) {
    return std::ranges::any_of(rest_of(Map("office", R"({"outdoors": 1, "ground": 4})", seed)),
                               [](const Vector3d& point) { return point.norm() > 100; });
  };
  EXPECT_TRUE(sees_far(0) || sees_far(1) || sees_far(2));

  const std::vector<Vector3d> images =
      rest_of(Map("empty", R"({"height": 3, "gloss": 0.5, "services": "nothing"})"));
  EXPECT_GT(ShareAt(images, -3), 0.1);  // Of the ceiling.
}

TEST(BuildingsTest, ARobotsLidarSeesOnlyWithinItsField) {
  const auto scan = [](int look_down) {
    const nlohmann::json sensor = {{"kind", "lidar"}, {"path", 0.5},    {"eye", 0.5},
                                   {"range", 50},     {"look_up", 50},  {"look_down", look_down},
                                   {"wobble", 0},     {"kilorays", 100}};
    return Map("empty", R"({"area": 100})", 0, sensor.dump());
  };
  EXPECT_GT(scan(30).truth.storeys.at(0).floor_seen, 50);
  const BuildingScan upwards = scan(0);
  EXPECT_EQ(upwards.truth.storeys.at(0).floor_seen, 0);
  const std::vector<Vector3d> points = Levelled(upwards);
  EXPECT_NEAR(std::ranges::min(points, {}, [](const Vector3d& p) { return p.z(); }).z(), 0.5, 0.02);
}

TEST(BuildingsTest, ThinningLeavesOnePointInAVoxel) {
  nlohmann::json sensor = nlohmann::json::parse(kTripod);
  sensor["voxel"] = 0.125;
  const BuildingScan made = Map("room", "{}", 0, sensor.dump());
  std::set<std::array<float, 3>> voxels;
  for (const auto [x, y, z] : std::span(made.scan.points).first(made.truth.indoor_points)) {
    voxels.insert({std::floor(8 * x), std::floor(8 * y), std::floor(8 * z)});
  }
  EXPECT_EQ(voxels.size(), made.truth.indoor_points);
}

// Training runs resume, and recipes that were printed before there were buildings still load.
TEST(BuildingsTest, TheirRecipesLeaveTheRoomsScansAlone) {
  const nlohmann::json without = PatchedRecipes(R"({"buildings": null})");
  const std::vector<LabelledScan> scans = ScansOf(GeneratorOf(without), 3);
  const std::vector<LabelledScan> built_in = ScansOf(Generator::Create({}), 3);
  for (size_t i = 0; i < scans.size(); ++i) EXPECT_EQ(scans[i].points, built_in.at(i).points);
  EXPECT_THAT(BuildingsOf(without, "hall").status().message(), HasSubstr("buildings is missing"));
}

TEST(BuildingsTest, MistakesAreNamed) {
  EXPECT_THAT(BuildingGenerator::Create({.kinds = {"castle"}}).status().message(),
              AllOf(HasSubstr("castle"), HasSubstr("warehouse")));
  EXPECT_THAT(
      BuildingGenerator::Create({.generator = {.max_floor_area_m2 = 20}}).status().message(),
      HasSubstr("60 square metres"));
  for (const auto& [patch, key] : {std::pair{R"({"rooms": {"crypt": 1}})", "hall.rooms.crypt"},
                                   {R"({"sensors": null})", "hall.sensors"},
                                   {R"({"plan": "maze"})", "hall.plan"},
                                   {R"({"hieght": 3})", "hall.hieght"}}) {
    nlohmann::json recipes = PatchedRecipes("{}");
    recipes["buildings"]["kinds"]["hall"].merge_patch(nlohmann::json::parse(patch));
    EXPECT_THAT(BuildingsOf(recipes, "hall").status().message(), HasSubstr(key));
  }
}

}  // namespace
}  // namespace sope

#include "train/synth/generator.h"

#include <gmock/gmock.h>

#include <map>
#include <set>
#include <thread>

#include "core/geometry.h"
#include "core/script.h"
#include "server/model/checkpoint/label_space_file.h"
#include "tests/synth/scans.h"

namespace sope {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Le;

using Loop = std::vector<Eigen::Vector2d>;

const std::vector<LabelledScan>& UsualScans() {
  static const std::vector<LabelledScan> scans = ScansOf(Generator::Create({}), 60);
  return scans;
}

// With every wall there, and every surface in the scan.
std::vector<LabelledScan> WholeScans(int count, const GeneratorOptions& options = {}) {
  nlohmann::json recipes = PatchedRecipes(R"({"several_rooms": 0.4})");
  recipes["sensors"] = {{"all", {{"kind", "model"}, {"weight", 1}, {"points_per_m2", 200}}}};
  for (nlohmann::json& room : recipes["rooms"]) room.erase("open_sides");
  return ScansOf(GeneratorOf(recipes, options), count);
}

// The end of a stub of partition is too short to be labelled, so a loop may skip 20 cm.
std::vector<Loop> LoopsOf(const Scene& scene) {
  std::vector<Loop> loops(1);
  for (size_t i = 0; i < scene.walls.size(); ++i) {
    Loop& loop = loops.back();
    const Eigen::Vector2d start = scene.walls[i].start.head<2>();
    if (!loop.empty()) {
      EXPECT_LT((start - loop.back()).norm(), 0.2) << "wall " << i;
    }
    loop.insert(loop.end(), {start, scene.walls[i].end.head<2>()});
    if ((loop.back() - loop.front()).norm() < 1e-3) loops.emplace_back();
  }
  EXPECT_TRUE(loops.back().empty()) << "the last room is not closed";
  loops.pop_back();
  return loops;
}

bool Encloses(const Loop& loop, const Eigen::Vector2d& point) {
  double turned = 0;
  for (size_t i = 0; i < loop.size(); ++i) {
    const Eigen::Vector2d a = loop[i] - point;
    const Eigen::Vector2d b = loop[(i + 1) % loop.size()] - point;
    turned += std::atan2(Cross(a, b), a.dot(b));
  }
  return turned > 3;
}

Box Shrunk(Box box, double margin) {
  box.size = (box.size.array() - (2 * margin)).max(0.001);
  return box;
}

TEST(GeneratorTest, ASeedGivesTheSameScanOnAnyThreadAndInAnyOrder) {
  const auto generator = Generator::Create({});
  ASSERT_TRUE(generator.ok()) << generator.status();
  std::vector<LabelledScan> again(12);
  {
    std::vector<std::jthread> threads;
    for (int seed = 11; seed >= 0; --seed) {
      threads.emplace_back([&, seed] { again[seed] = (*generator)->Generate(seed); });
    }
  }
  for (int seed = 0; seed < 12; ++seed) {
    EXPECT_TRUE(again[seed].points == UsualScans()[seed].points) << seed;
    EXPECT_EQ(PrintScript(again[seed].labels), PrintScript(UsualScans()[seed].labels));
    EXPECT_FALSE(again[seed].points == UsualScans()[seed + 1].points);
  }
}

TEST(GeneratorTest, LabelsHoldPoints) {
  for (const LabelledScan& scan : UsualScans()) {
    EXPECT_THAT(scan.points.size(), AllOf(Ge(5000), Le(600'000)));
    for (const Box& box : scan.labels.boxes) {
      EXPECT_GE(PointsIn(scan, box, 0.04).size(), 10) << scan.name << " " << box.label;
    }
    for (const Wall& wall : scan.labels.walls) {
      EXPECT_GE(PointsIn(scan, BoxOf(wall), 0.1).size(), 10) << scan.name;
    }
  }
}

TEST(GeneratorTest, OpeningsLieInTheirWalls) {
  int openings = 0;
  for (const LabelledScan& scan : UsualScans()) {
    for (const auto* kind : {&scan.labels.doors, &scan.labels.windows}) {
      for (const Opening& opening : *kind) {
        const Wall& wall = scan.labels.walls.at(opening.wall);
        const double overlap = PanelIou(*PanelOf(opening, scan.labels), *PanelOf(wall));
        const double wall_area = (wall.end - wall.start).norm() * wall.height;
        EXPECT_NEAR(overlap * wall_area / (opening.width * opening.height), 1, 0.1) << scan.name;
        ++openings;
      }
    }
  }
  EXPECT_GT(openings, 100);
}

TEST(GeneratorTest, MakesEveryClassOfSopeMini) {
  std::set<std::string> seen = {"wall", "door", "window"};
  for (const LabelledScan& scan : ScansOf(Generator::Create({}), 120)) {
    for (const Box& box : scan.labels.boxes) seen.insert(box.label);
  }
  const auto config = nlohmann::json::parse(ReadText("models/sope-mini/config.json"));
  std::set<std::string> known = config.at("categories");
  known.insert({"wall", "door", "window"});
  EXPECT_EQ(seen, known);
  EXPECT_THAT(UsualScans()[0].classes, ::testing::UnorderedElementsAreArray(known));
}

TEST(GeneratorTest, RoomsAreClosedWithTheirFurnitureOnTheLeftOfTheirWalls) {
  int flats = 0;
  int slanted = 0;
  for (const LabelledScan& scan : WholeScans(40)) {
    SCOPED_TRACE(scan.name);
    const std::vector<Loop> loops = LoopsOf(scan.labels);
    flats += static_cast<int>(loops.size() > 1);
    for (const Loop& loop : loops) EXPECT_GT(SignedArea(loop), 1.5);
    for (const Wall& wall : scan.labels.walls) {
      const double angle = BoxOf(wall).yaw - BoxOf(scan.labels.walls[0]).yaw;
      slanted += static_cast<int>(std::abs(std::sin(2 * angle)) > 0.15);
    }
    for (const Box& box : scan.labels.boxes) {
      // A tilt of 1.5 degrees moves what is high or low by 4 cm, and bedding bulges by as much.
      for (const Eigen::Vector2d& corner : Footprint(Shrunk(box, 0.08))) {
        const auto holds = [&](const Loop& loop) { return Encloses(loop, corner); };
        EXPECT_TRUE(box.size.y() < 0.16 || std::ranges::count_if(loops, holds) == 1) << box.label;
      }
    }
    // Enough doors to join the rooms, each labelled from both sides.
    EXPECT_GE(scan.labels.doors.size(), 2 * (loops.size() - 1));
  }
  EXPECT_GT(flats, 8);
  EXPECT_GT(slanted, 0);
}

TEST(GeneratorTest, FurnitureStandsClearOfOtherFurnitureAndOfDoors) {
  const std::set<std::set<std::string>> nest = {
      {"chair", "table"}, {"cabinet", "sink"}, {"sofa", "table"}, {"stool", "table"}};
  for (const LabelledScan& scan : UsualScans()) {
    const std::vector<Box>& boxes = scan.labels.boxes;
    for (size_t i = 0; i < boxes.size(); ++i) {
      const Box core = Shrunk(boxes[i], 0.06);
      for (size_t j = 0; j < i; ++j) {
        if (nest.contains({boxes[i].label, boxes[j].label})) continue;
        EXPECT_EQ(BoxIou(core, Shrunk(boxes[j], 0.06)), 0)
            << scan.name << " " << boxes[i].label << " " << boxes[j].label;
      }
      for (const Opening& door : scan.labels.doors) {
        const Box way = {.center = door.center,
                         .yaw = BoxOf(scan.labels.walls[door.wall]).yaw,
                         .size = {door.width, 0.1, door.height}};
        EXPECT_EQ(BoxIou(core, way), 0) << scan.name << " " << boxes[i].label;
      }
    }
  }
}

TEST(GeneratorTest, KeepsToTheLimitsOfAScript) {
  nlohmann::json recipes = OneRoom(
      R"([{"piece": "stool", "place": "rows", "count": 100, "alike": true, "gap": 0.3, "clear": 0.3}])",
      R"({"kind": "model", "points_per_m2": 100})");
  recipes["rooms"]["cell"].update({{"sides", {20, 20}}, {"doors", 60}, {"window_walls", 60}});
  recipes["pieces"]["window"]["size"] = "0.5, 0.1, 1";
  const std::vector<LabelledScan> scans = ScansOf(GeneratorOf(recipes), 1);
  ASSERT_EQ(scans.size(), 1);
  EXPECT_EQ(scans[0].labels.boxes.size(), 64);
  EXPECT_EQ(scans[0].labels.doors.size(), 24);
  EXPECT_THAT(scans[0].labels.windows.size(), AllOf(Ge(1), Le(24)));
}

TEST(GeneratorTest, ASmallFloorAreaGivesOneFurnishedRoom) {
  size_t boxes = 0;
  for (const LabelledScan& scan : WholeScans(30, {.max_floor_area_m2 = 14})) {
    const std::vector<Loop> loops = LoopsOf(scan.labels);
    ASSERT_EQ(loops.size(), 1);
    EXPECT_LE(SignedArea(loops[0]), 14.01);
    boxes += scan.labels.boxes.size();
  }
  EXPECT_GT(boxes, 30 * 4);
  for (const double area : {1.0, -3.0, std::nan("")}) {
    EXPECT_THAT(Generator::Create({.max_floor_area_m2 = area}).status().message(),
                HasSubstr("no room fits"));
  }
}

TEST(GeneratorTest, AKindIsLabelledOnlyIfItIsAskedFor) {
  const std::vector<LabelledScan> with_kind =
      ScansOf(Generator::Create({.classes = {"table", "desk"}}), 10);
  const std::vector<LabelledScan> without = ScansOf(Generator::Create({.classes = {"table"}}), 10);
  int desks = 0;
  for (size_t i = 0; i < without.size(); ++i) {
    desks += CountOf(with_kind[i], "desk");
    EXPECT_EQ(CountOf(with_kind[i], "desk") + CountOf(with_kind[i], "table"),
              CountOf(without[i], "table"));
  }
  EXPECT_GT(desks, 0);
}

TEST(GeneratorTest, MakesEveryOneOfItsClassesAndTheLabelSpaceKnowsThem) {
  const auto generator = Generator::Create({.classes = {"all"}});
  std::set<std::string> seen;
  for (const LabelledScan& scan : ScansOf(generator, 120)) {
    for (const Box& box : scan.labels.boxes) seen.insert(box.label);
  }
  EXPECT_THAT(seen, AllOf(testing::SizeIs(43),
                          testing::UnorderedElementsAreArray((*generator)->classes())));
  const LabelSpace labels = LoadLabelSpace("train/synth").value();
  for (const std::string& name : seen) {
    EXPECT_NE(labels.Find(name), nullptr) << name;
    EXPECT_THAT(labels.writing_order(), testing::Contains(labels.ClassOf(name)));
  }
}

TEST(GeneratorTest, ARareClassIsCommonOnceItIsAskedFor) {
  const std::vector<std::string> classes = {"piano", "plant", "bin", "floor_lamp"};
  std::map<std::string, int> scans_with;
  for (const LabelledScan& scan : ScansOf(Generator::Create({.classes = classes}), 40)) {
    EXPECT_THAT(scan.classes,
                ElementsAre("wall", "door", "window", "piano", "plant", "bin", "floor_lamp"));
    EXPECT_EQ(CountOf(scan, "chair"), 0);
    for (const std::string& label : classes) scans_with[label] += std::min(CountOf(scan, label), 1);
  }
  for (const std::string& label : classes) EXPECT_GE(scans_with[label], 12) << label;
  EXPECT_THAT(Generator::Create({.classes = {"harp"}}).status().message(),
              AllOf(HasSubstr("\"harp\""), HasSubstr("piano")));
}

}  // namespace
}  // namespace sope

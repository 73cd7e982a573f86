// Users' folders of scans and labels.

#include "train/data/dataset.h"

#include <format>
#include <set>

#include "absl/strings/str_cat.h"
#include "server/model/checkpoint/label_space_file.h"
#include "tests/core/status_matchers.h"
#include "tests/io/temp_folder.h"
#include "train/analysis/label_warnings.h"
#include "train/fit/pseudo_labels.h"

namespace sope::train {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using enum absl::StatusCode;

constexpr std::string_view kPiano = "bbox_0=Bbox(piano,0.5,0.5,0,0,1,1,1)\n";

// A square metre of floor.
std::string Floor(double x = 0) {
  std::string text;
  for (int i = 0; i < 100; ++i)
    text += std::format("{:.2f} {:.2f} 0\n", x + (i % 10) * 0.1, i * 0.01);
  return text;
}

std::vector<std::pair<int, std::string>> Flat(const std::vector<LabelIssue>& errors) {
  std::vector<std::pair<int, std::string>> flat;
  flat.reserve(errors.size());
  for (const auto& [line, what] : errors) flat.emplace_back(line, what);
  return flat;
}

std::vector<std::string> NamesOf(const ScanSet& scans) {
  std::vector<std::string> names(scans.size);
  for (int i = 0; i < scans.size; ++i) names[i] = scans.read(i).value().name;
  return names;
}

TEST(Labels, EveryErrorHasItsLine) {
  const LabelFile file = ParseLabels(
      "\xEF\xBB\xBF# A room\r\n"
      "door_0=Door(wall_0,1,0,1,0.9,2)\r\n"
      "wall_0=Wall(0,0,0,4,0,0,2.5,0)\r\n"
      "\r\n"
      "wall_0=Wall(4,0,0,4,3,0,2.5,0)\n"
      "wall_2=Wall(1,1,0,1,1,0,2.5,0)\n"
      "window_0=Window(wall_7,1,0,1,1,1)\n"
      "bbox_0=Bbox(bed,1,1,1,0,2,0,1)\n"
      "bbox_1=Bbox(bed,1,1,1,0,2000,1400,500)\n"
      "bbox_2=Bbox(door,1,1,1,0,1,1,1)\n"
      "bbox_3=Bbox(<b>,1,1,1,0,1,1,1)\n"
      "bbox_4=Bbox(bed,1,1,1,0,1,1)\n"
      "a bed\n"
      "bbox_5=Bbox(bed,1,1,1,90,1,1,1)\n"
      "# levelled_from_cloud scale 2 orientation 0 0 0 1 position 7 0 0\n");
  EXPECT_THAT(file.lines, ElementsAre(2, 3));
  EXPECT_THAT(
      Flat(file.errors),
      ElementsAre(Pair(5, HasSubstr("line 3 is also called wall_0")),
                  Pair(6, HasSubstr("ends where it starts")), Pair(7, HasSubstr("wall_7")),
                  Pair(8, HasSubstr("scale_y is 0")), Pair(9, HasSubstr("in metres")),
                  Pair(10, HasSubstr("not a box's class")), Pair(11, HasSubstr("short name")),
                  Pair(12, "a Bbox has 7 numbers, not 6"), Pair(13, HasSubstr("expected")),
                  Pair(14, HasSubstr("radians")), Pair(15, HasSubstr("must be the first line"))));
}

TEST(Labels, EveryWarningHasItsLine) {
  const TempFolder folder;
  folder.Write("a.xyz", Floor());
  folder.Write("a.txt",
               "wall_0=Wall(0,0,0,1,0,0,2,0)\nwall_1=Wall(9,0,0,9,1,0,2,0)\n"
               "door_0=Door(wall_0,0.5,0,1,1,2)\ndoor_1=Door(wall_1,0.5,0,1,1,2)\n"
               "bbox_0=Bbox(bed,0.5,0.5,0,0,1,1,1)\nbbox_1=Bbox(bed,0.5,0.5,0,0,1,1,1.01)\n"
               "bbox_2=Bbox(bed,5,5,0,0,1,1,1)\nbbox_3=Bbox(TV monitors,0.5,0.5,0,0,1,0.5,1)\n"
               "bbox_4=Bbox(Bed,0.5,0.5,0,0,0.5,0.5,1)\n");
  const FolderEntry entry = ListScanFolder(folder / "")->entries.at(0);
  EXPECT_THAT(
      Flat(FindLabelWarnings(entry, ReadEntry(entry).value(),
                             std::vector<std::string>{"tv_monitor"})),
      ElementsAre(Pair(2, HasSubstr("no points")), Pair(4, HasSubstr("8.50 m from")),
                  Pair(6, HasSubstr("line 5")), Pair(7, HasSubstr("no points")),
                  Pair(8, HasSubstr("the model's tv_monitor")), Pair(9, HasSubstr("two classes"))));
}

TEST(Folder, SpatialLmsLayoutKeepsItsSplit) {
  const TempFolder folder;
  for (const std::string name : {"a", "b", "c", "d"}) {
    folder.Write("pcd/" + name + ".xyz", Floor());
    folder.Write("layout/" + name + ".txt", kPiano);
  }
  folder.Write("pcd/e.xyz", Floor());
  folder.Write("split.csv",
               "\xEF\xBB\xBFid,room_type,split\r\na,\"den, small\",val\r\nb,,train\r\n"
               "c,,test\r\n\"d\",,train\r\n");
  const Dataset data = OpenDataset({.folder = folder / ""}).value();
  EXPECT_THAT(NamesOf(data.training), ElementsAre("b", "d"));
  EXPECT_THAT(NamesOf(data.validation), ElementsAre("a"));
  EXPECT_THAT(data.classes, ElementsAre("piano"));
  EXPECT_THAT(data.notes, ElementsAre(HasSubstr("no e.txt")));

  folder.Write("split.csv", "id,split\na,train\nb,trian\n");
  EXPECT_THAT(OpenDataset({.folder = folder / ""}),
              StatusIs(kInvalidArgument, HasSubstr("line 3")));
}

TEST(Folder, ATenthIsHeldOutAndAChangedLabelChangesTheFingerprint) {
  const TempFolder folder;
  for (int i = 10; i < 30; ++i) {
    folder.Write(absl::StrCat(i, ".xyz"), Floor());
    folder.Write(absl::StrCat(i, ".txt"), kPiano);
  }
  const Dataset data = OpenDataset({.folder = folder / ""}).value();
  EXPECT_EQ(data.training.size, 18);
  EXPECT_THAT(NamesOf(data.validation), ElementsAre("28", "29"));
  EXPECT_EQ(OpenDataset({.folder = folder / "", .validation_scans = 1})->training.size, 19);
  EXPECT_EQ(OpenDataset({.folder = folder / "", .validation_scans = 0})->training.size, 20);

  folder.Write("12.txt", "");
  EXPECT_NE(OpenDataset({.folder = folder / ""})->training.fingerprint, data.training.fingerprint);
  folder.Write("12.txt", "\nbbox_0=Bbox(piano)\n");
  EXPECT_THAT(OpenDataset({.folder = folder / ""}),
              StatusIs(kInvalidArgument, HasSubstr("12.txt:2: ")));
}

TEST(Folder, AScriptWithNoWallsIsAPartialAnnotation) {
  const TempFolder folder;
  for (const std::string name : {"a", "b", "c"}) folder.Write(name + ".xyz", Floor());
  for (const std::string name : {"a", "b", "c"}) folder.Write(name + ".txt", "");
  EXPECT_THAT(ListScanFolder(folder / ""), StatusIs(kInvalidArgument, HasSubstr("label nothing")));

  folder.Write("a.txt", "wall_0=Wall(0,0,0,1,0,0,2,0)\nbbox_0=Bbox(bed,0.5,0.5,0,0,1,1,1)\n");
  folder.Write("b.txt", kPiano);
  const std::vector<FolderEntry> entries = ListScanFolder(folder / "").value().entries;
  EXPECT_THAT(entries.at(0).classes, ElementsAre("bed", "piano", "wall"));
  EXPECT_THAT(entries.at(1).classes, ElementsAre("piano"));
  EXPECT_THAT(entries.at(2).classes, ElementsAre("piano"));
}

TEST(Folder, LabelsStayOnTheirPointsFarFromTheOriginAndInAnotherFrame) {
  const TempFolder folder;
  folder.Write("utm.xyz", Floor(5'000'000));
  folder.Write("utm.txt", "bbox_0=Bbox(piano,5000000.1,0.01,0,0,1,1,1)\n");
  folder.Write("scaled.xyz", Floor());
  folder.Write("scaled.txt",
               "# levelled_from_cloud scale 2 orientation 0 0 0 1 position 7 0 0\n"
               "bbox_0=Bbox(piano,7.2,0.02,0,0,1,1,1)\n");
  const ScanFolder listing = ListScanFolder(folder / "").value();
  ASSERT_EQ(listing.entries.size(), 2);
  for (const FolderEntry& entry : listing.entries) {
    const LabelledScan scan = ReadEntry(entry).value();
    const Eigen::Vector3d second = Eigen::Vector3f(scan.points[1].data()).cast<double>();
    EXPECT_LT((second - scan.labels.boxes.at(0).center).norm(), 1e-5) << entry.name;
  }
}

TEST(ShuffledIndex, GivesEachScanOnceAnEpochInANewOrder) {
  std::set<std::vector<int64_t>> orders;
  for (int epoch = 0; epoch < 5; ++epoch) {
    std::vector<int64_t> order(17);
    for (int i = 0; i < 17; ++i) order[i] = ShuffledIndex((epoch * 17) + i, 17, /*seed=*/3);
    EXPECT_EQ(std::set(order.begin(), order.end()).size(), 17);
    EXPECT_EQ(std::ranges::max(order), 16);
    orders.insert(order);
  }
  EXPECT_EQ(orders.size(), 5);
}

TEST(PseudoLabels, CoverOnlyTheClassesThatTheScanDoesNotLabel) {
  const auto box = [](const char* label, double x) {
    return Box{.label = label, .center = {x, 1, 0}, .size = {1, 1, 1}};
  };
  LabelledScan scan = {
      .labels = {.walls = {{.start = {0, 5, 0}, .end = {9, 5, 0}}, {.end = {9, 0, 0}}},
                 .boxes = {box("piano", 0)}},
      .classes = {"wall", "window", "piano", "bed"}};
  MergePseudoLabels({.walls = {{.end = {8, 0, 0}}},
                     .doors = {{.wall = 0, .center = {1, 0, 1}}, {.wall = 0, .center = {1, 2, 1}}},
                     .windows = {{.wall = 0, .center = {3, 0, 1}}},
                     .boxes = {box("cabinet", 0.1), box("bed", 3), box("chair", 6)}},
                    DefaultLabelSpace(), scan);
  EXPECT_EQ(scan.labels.walls.size(), 2);
  EXPECT_THAT(scan.labels.doors, ElementsAre(testing::Field(&Opening::wall, 1)));
  EXPECT_THAT(scan.labels.windows, IsEmpty());
  EXPECT_THAT(scan.labels.boxes, ElementsAre(testing::Field(&Box::label, "piano"),
                                             testing::Field(&Box::label, "chair")));
}

TEST(PseudoLabels, GiveALabelledClassItsKindAndAddNoneOfThatClass) {
  const auto box = [](const char* label, double x) {
    return Box{.label = label, .center = {x, 1, 0}, .size = {1, 1, 1}};
  };
  const LabelSpace labels = LoadLabelSpace("train/synth").value();
  LabelledScan scan = {.labels = {.boxes = {box("table", 0)}}, .classes = {"table"}};
  MergePseudoLabels({.boxes = {box("desk", 0.1), box("desk", 3), box("armchair", 6)}}, labels,
                    scan);
  EXPECT_THAT(scan.labels.boxes, ElementsAre(testing::Field(&Box::label, "desk"),
                                             testing::Field(&Box::label, "armchair")));
}

TEST(LabelFile, UnknownIsNeverAClass) {
  const LabelFile file =
      ParseLabels("bbox_0=Bbox(unknown,0,0,0,0,1,1,1)\nbbox_1=Bbox(bed,0,0,0,0,1,1,1)");
  EXPECT_THAT(file.errors, IsEmpty());
  EXPECT_THAT(file.entities, ElementsAre(testing::Field(&ScriptEntity::tag, "bed")));
}

}  // namespace
}  // namespace sope::train

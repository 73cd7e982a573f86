#include <gmock/gmock.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/mapped_file.h"
#include "server/model/checkpoint/json_reader.h"
#include "server/model/checkpoint/label_space_file.h"
#include "tests/core/status_matchers.h"

namespace sope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string WithClasses(std::string_view classes) {
  return absl::StrCat(R"({"format": 1, "classes": {)", classes, "}}");
}

absl::StatusOr<LabelSpace> Extend(const std::string& json) {
  return ParseLabelSpace(std::array{LabelSpaceText{"mine.json", json}});
}

TEST(LabelSpace, ListsEveryClassOfSpatialLmAndOfTheBundledModel) {
  for (const auto& [path, count] :
       {std::pair("bench/published/config.json", 59), {"models/sope-mini/config.json", 17}}) {
    const JsonReader config = JsonReader::Parse(MappedFile::Open(path).value().text(), path);
    for (const JsonReader& name : config["categories"].Items(count, count)) {
      EXPECT_NE(DefaultLabelSpace().Find(name.String()), nullptr) << name.String();
    }
  }
}

TEST(LabelSpace, LooksUpAnUnlistedLabelByItsLastWord) {
  const LabelSpace& labels = DefaultLabelSpace();
  EXPECT_EQ(&labels.Lookup("file_cabinet"), labels.Find("cabinet"));
  EXPECT_EQ(&labels.Lookup("office chair"), labels.Find("chair"));
  EXPECT_EQ(labels.Lookup("cabinet_knob").front, FrontCue::kNone);
}

TEST(LabelSpace, ChildrenInheritWhatTheyDoNotStateEvenFromALaterFile) {
  const LabelSpace labels =
      Extend(WithClasses(R"("freezer": {"parent": "fridge", "affordances": ["supports"]},
                            "refrigerator": {"door_swing_m": 0.9})"))
          .value();
  const ClassInfo& freezer = labels.Lookup("freezer");
  EXPECT_TRUE(freezer.supports && !freezer.opens);
  EXPECT_EQ(freezer.door_swing_m, 0.9);
  EXPECT_EQ(freezer.front, FrontCue::kWall);
  EXPECT_EQ(freezer.usual_height.value().metres, 1.78);
  EXPECT_EQ(freezer.room.voter, "fridge");
  EXPECT_EQ(labels.writing_order(), DefaultLabelSpace().writing_order());
}

TEST(LabelSpace, AKindIsReportedAsItsClassButAChildIsNot) {
  const LabelSpace labels =
      Extend(WithClasses(R"("desk": {"kind_of": "table"}, "lectern": {"kind_of": "desk"},
                            "workbench": {"parent": "desk"})"))
          .value();
  EXPECT_EQ(labels.ClassOf("desk"), "table");
  EXPECT_EQ(labels.ClassOf("lectern"), "table");
  EXPECT_EQ(labels.ClassOf("workbench"), "workbench");
  EXPECT_TRUE(labels.Lookup("lectern").supports);
  EXPECT_EQ(DefaultLabelSpace().ClassOf("desk"), "desk");
  EXPECT_THAT(
      Extend(WithClasses(R"("desk": {"kind_of": "table", "parent": "shelf"})")).status().message(),
      HasSubstr("both parent and kind_of"));
}

TEST(LabelSpace, AUsersFileOverridesTheCheckpointsAndMustExist) {
  const std::filesystem::path folder = std::filesystem::path(testing::TempDir()) / "label_space";
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  EXPECT_EQ(LoadLabelSpace(folder).value().Find("kiln"), nullptr);
  EXPECT_THAT(LoadLabelSpace(folder, folder / "mine.json"),
              StatusIs(absl::StatusCode::kNotFound, HasSubstr("mine.json")));

  std::ofstream(folder / kLabelsFile) << R"({"format": 1, "writing_order": ["kiln", "bed"],
      "classes": {"kiln": {"door_swing_m": 1, "front": "wall"}}})";
  std::ofstream(folder / "mine.json") << WithClasses(R"("kiln": {"door_swing_m": 2})");
  EXPECT_EQ(LoadLabelSpace(folder).value().Lookup("kiln").door_swing_m, 1);
  const LabelSpace both = LoadLabelSpace(folder, folder / "mine.json").value();
  EXPECT_EQ(both.Lookup("kiln").door_swing_m, 2);
  EXPECT_EQ(both.Lookup("kiln").front, FrontCue::kWall);
  EXPECT_THAT(both.writing_order(), ElementsAre("kiln", "bed"));
  std::filesystem::remove_all(folder);
}

TEST(LabelSpace, AnErrorNamesTheFileAndTheKey) {
  const std::pair<std::string, std::string> cases[] = {
      {"{", "mine.json is not"},
      {"{}", "mine.json: format is missing"},
      {R"({"format": 2})", "mine.json: format is newer"},
      {R"({"format": 1, "clases": {}})", "mine.json: clases is not a known key"},
      {R"({"format": 1, "classes": []})", "mine.json: classes must be an object"},
      {R"({"format": 1, "writing_order": ["a", "a"]})", "writing_order[1] is listed twice"},
      {WithClasses(R"("": {})"), "classes has a class with an empty name"},
      {WithClasses(R"("a": 3)"), "classes.a must be an object"},
      {WithClasses(R"("a": {"frnt": "wall"})"), "classes.a.frnt is not a known key"},
      {WithClasses(R"("a": {"front": "left"})"), "classes.a.front is"},
      {WithClasses(R"("a": {"affordances": ["flies"]})"), "classes.a.affordances[0] is"},
      {WithClasses(R"("a": {"door_swing_m": 65})"), "classes.a.door_swing_m must be"},
      {WithClasses(R"("a": {"usual_height": {"metres": 1}})"), "usual_height.spread is missing"},
      {WithClasses(R"("a": {"room": {"kind": "x\ny", "weight": 1}})"), "a.room.kind must be"},
      {WithClasses(R"("a": {"parent": "b"})"), "classes.a.parent names no class"},
      {WithClasses(R"("chair": {"parent": "dining_chair"})"),
       "mine.json: classes.chair.parent makes a cycle"},
  };
  for (const auto& [json, message] : cases) {
    EXPECT_THAT(Extend(json), StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(message)));
  }
}

}  // namespace
}  // namespace sope

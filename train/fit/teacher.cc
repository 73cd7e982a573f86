#include "train/fit/teacher.h"

#include <algorithm>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/geometry.h"
#include "core/mapped_file.h"
#include "core/status_macros.h"
#include "io/file.h"
#include "train/data/label_file.h"
#include "train/data/shapes.h"
#include "train/fit/stop.h"

namespace sope::train {
namespace {

namespace fs = std::filesystem;

constexpr double kSameThingIou = 0.25;
constexpr double kInAWallM = 0.3;
constexpr std::string_view kRefused = "# Refused: ";

fs::path AnswerFile(const fs::path& folder, int64_t index) {
  return folder / absl::StrCat(index, ".txt");
}

// Without the lines that could not be trained on, such as a box of no height.
absl::StatusOr<Scene> ReadAnswer(const fs::path& folder, int64_t index) {
  SOPE_ASSIGN_OR_RETURN(const MappedFile file, MappedFile::Open(AnswerFile(folder, index)));
  std::string_view text = file.text();
  if (absl::ConsumePrefix(&text, kRefused)) return absl::InvalidArgumentError(text);
  return MakeScene(ParseLabels(text).entities);
}

absl::Status AskForTheRest(const Teaching& teaching, const ScanSet& scans) {
  const fs::path& folder = teaching.folder;
  Console& console = teaching.console;
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  int64_t next = 0;
  while (next < scans.size && fs::exists(AnswerFile(folder, next), ignored)) ++next;
  if (next == scans.size) return absl::OkStatus();

  console.Note("the model labels what the scans do not, so as not to forget it; see --forget");
  const ScanSet rest = {scans.size - next,
                        [&, first = next](int64_t index) { return scans.read(first + index); }};
  return Predict(teaching.model, rest, [&](const absl::StatusOr<Prediction>& answer) {
    SOPE_RETURN_IF_ERROR(CheckNotStopped(teaching.stop));
    if (!answer.ok() && !absl::IsInvalidArgument(answer.status())) return answer.status();
    console.Progress(absl::StrCat("labelling scan ", next + 1, " of ", scans.size));
    return WriteFileAtomically(AnswerFile(folder, next++),
                               answer.ok() ? PrintScript(answer->found)
                                           : absl::StrCat(kRefused, answer.status().message()));
  });
}

}  // namespace

void AddUnmarked(const Scene& found, LabelledScan& scan) {
  const auto marks = [&](std::string_view name) {
    return absl::c_linear_search(scan.classes, name);
  };
  Scene& labels = scan.labels;
  if (!marks("wall") && labels.walls.empty()) labels.walls = found.walls;
  const auto add = [&](const std::vector<Opening>& from, std::vector<Opening>& to) {
    for (Opening opening : from) {
      opening.wall = NearestWall(labels.walls, opening.center, kInAWallM);
      if (opening.wall >= 0) to.push_back(opening);
    }
  };
  if (!marks("door") && labels.doors.empty()) add(found.doors, labels.doors);
  if (!marks("window") && labels.windows.empty()) add(found.windows, labels.windows);

  const std::vector<Box> given = labels.boxes;
  for (const Box& box : found.boxes) {
    const auto is_it = [&](const Box& other) { return BoxIou(box, other) > kSameThingIou; };
    if (!marks(box.label) && std::ranges::none_of(given, is_it)) labels.boxes.push_back(box);
  }
}

absl::Status CompleteLabels(const Teaching& teaching, DataSet& data) {
  const ModelConfig& config = teaching.config;
  const fs::path& folder = teaching.folder;
  const auto labelled = [&](std::string_view name) {
    return absl::c_linear_search(data.always_labelled, name);
  };
  if (!config.categories.empty() && std::ranges::all_of(config.categories, labelled) &&
      std::ranges::all_of(kLayoutClasses, labelled)) {
    return absl::OkStatus();
  }
  SOPE_RETURN_IF_ERROR(AskForTheRest(teaching, data.training));

  for (int64_t index = 0; index < data.training.size; ++index) {
    const Scene found = ReadAnswer(folder, index).value_or(Scene());
    for (const Box& box : found.boxes) {
      if (!absl::c_linear_search(data.classes, box.label)) data.classes.push_back(box.label);
    }
  }
  data.training.read = [folder, read = std::move(data.training.read)](
                           int64_t index) -> absl::StatusOr<LabelledScan> {
    SOPE_ASSIGN_OR_RETURN(LabelledScan scan, read(index));
    SOPE_ASSIGN_OR_RETURN(const Scene found, ReadAnswer(folder, index));
    AddUnmarked(found, scan);
    return scan;
  };
  return absl::OkStatus();
}

}  // namespace sope::train

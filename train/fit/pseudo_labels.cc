#include "train/fit/pseudo_labels.h"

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
#include "train/data/label_geometry.h"
#include "train/fit/cancellation.h"

namespace sope::train {
namespace {

namespace fs = std::filesystem;

constexpr double kDuplicateIou = 0.25;
constexpr double kMaxHostDistanceM = 0.3;
constexpr std::string_view kRefused = "# Refused: ";

fs::path PredictionFile(const fs::path& folder, int64_t index) {
  return folder / absl::StrCat(index, ".txt");
}

// Leaves out invalid lines, such as a box of no height.
absl::StatusOr<Scene> ReadPrediction(const fs::path& folder, int64_t index) {
  SOPE_ASSIGN_OR_RETURN(const MappedFile file, MappedFile::Open(PredictionFile(folder, index)));
  std::string_view text = file.text();
  if (absl::ConsumePrefix(&text, kRefused)) return absl::InvalidArgumentError(text);
  return MakeScene(ParseLabels(text).entities);
}

absl::Status PredictUncached(const PseudoLabelOptions& options, const ScanSet& scans) {
  const fs::path& folder = options.folder;
  Console& console = options.console;
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  int64_t next = 0;
  while (next < scans.size && fs::exists(PredictionFile(folder, next), ignored)) ++next;
  if (next == scans.size) return absl::OkStatus();

  console.Note(
      "pseudo-labelling the classes that the scans lack, so that the model keeps them; "
      "--forget skips this");
  const ScanSet rest = {scans.size - next,
                        [&, first = next](int64_t index) { return scans.read(first + index); }};
  return Predict(options.model, rest, [&](const absl::StatusOr<Prediction>& prediction) {
    SOPE_RETURN_IF_ERROR(CheckNotStopped(options.stop));
    if (!prediction.ok() && !absl::IsInvalidArgument(prediction.status()))
      return prediction.status();
    console.Progress(absl::StrCat("labelling scan ", next + 1, " of ", scans.size));
    const fs::path file = PredictionFile(folder, next++);
    if (!prediction.ok()) {
      return WriteFileAtomically(file, absl::StrCat(kRefused, prediction.status().message()));
    }
    Scene found = prediction->found;
    for (Box& box : found.boxes) box.label = box.MostSpecificLabel();
    return WriteFileAtomically(file, PrintScript(found));
  });
}

}  // namespace

void MergePseudoLabels(const Scene& found, const LabelSpace& space, LabelledScan& scan) {
  const auto is_labelled = [&](std::string_view name) {
    return absl::c_linear_search(scan.classes, name);
  };
  Scene& labels = scan.labels;
  if (!is_labelled("wall") && labels.walls.empty()) labels.walls = found.walls;
  const auto add = [&](const std::vector<Opening>& from, std::vector<Opening>& to) {
    for (Opening opening : from) {
      opening.wall = NearestWall(labels.walls, opening.center, kMaxHostDistanceM);
      if (opening.wall >= 0) to.push_back(opening);
    }
  };
  if (!is_labelled("door") && labels.doors.empty()) add(found.doors, labels.doors);
  if (!is_labelled("window") && labels.windows.empty()) add(found.windows, labels.windows);

  const std::vector<Box> given = labels.boxes;
  for (const Box& box : found.boxes) {
    const auto overlaps = [&](const Box& other) { return BoxIou(box, other) > kDuplicateIou; };
    if (is_labelled(box.label)) continue;
    const std::string_view its_class = space.ClassOf(box.label);
    const auto there = std::ranges::find_if(given, overlaps);
    if (there == given.end()) {
      if (!is_labelled(its_class)) labels.boxes.push_back(box);
    } else if (there->label == its_class) {
      labels.boxes[there - given.begin()].label = box.label;
    }
  }
}

absl::Status AddPseudoLabels(const PseudoLabelOptions& options, Dataset& data) {
  const ModelConfig& config = options.config;
  const fs::path& folder = options.folder;
  const auto labelled = [&](std::string_view name) {
    return absl::c_linear_search(data.always_labelled, name);
  };
  if (!config.categories.empty() && std::ranges::all_of(config.categories, labelled) &&
      std::ranges::all_of(kLayoutClasses, labelled)) {
    return absl::OkStatus();
  }
  SOPE_RETURN_IF_ERROR(PredictUncached(options, data.training));

  for (int64_t index = 0; index < data.training.size; ++index) {
    const Scene found = ReadPrediction(folder, index).value_or(Scene());
    for (const Box& box : found.boxes) {
      if (!absl::c_linear_search(data.classes, box.label)) data.classes.push_back(box.label);
    }
  }
  data.training.read = [folder, labels = options.labels, read = std::move(data.training.read)](
                           int64_t index) -> absl::StatusOr<LabelledScan> {
    SOPE_ASSIGN_OR_RETURN(LabelledScan scan, read(index));
    SOPE_ASSIGN_OR_RETURN(const Scene found, ReadPrediction(folder, index));
    MergePseudoLabels(found, labels, scan);
    return scan;
  };
  return absl::OkStatus();
}

}  // namespace sope::train

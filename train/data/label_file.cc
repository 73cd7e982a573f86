#include "train/data/label_file.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/frame_comment.h"
#include "core/mapped_file.h"
#include "core/status_macros.h"
#include "io/line_reader.h"
#include "server/model/checkpoint/config.h"
#include "server/model/script/script_line.h"

namespace sope::train {
namespace {

constexpr double kMaxYaw = 2 * kAngle.high;  // Two full turns. More must be in degrees.

std::optional<std::string> SizeError(const ScriptEntity& entity) {
  const EntitySchema& schema = SchemaOf(entity.kind);
  for (size_t i = 0; i < schema.fields.size(); ++i) {
    const auto& [name, quantity] = schema.fields[i];
    const double value = entity.values[i];
    if (quantity.axis >= 0 || quantity.low < 0) continue;  // A position, or an angle.
    if (value < 0 || (value == 0 && name != "thickness")) {
      return absl::StrCat("its ", name, " is ", value, ", and must be above zero");
    }
    if (value > quantity.high) {
      return absl::StrCat("its ", name, " is ", value, ", over the limit of ", quantity.high,
                          "; labels are in metres");
    }
  }
  return std::nullopt;
}

std::optional<std::string> EntityError(const ScriptEntity& entity) {
  const std::vector<double>& v = entity.values;
  if (entity.kind == EntityKind::kWall && v[kAx] == v[kBx] && v[kAy] == v[kBy]) {
    return "the wall ends where it starts";
  }
  if (entity.kind != EntityKind::kBox) return SizeError(entity);
  if (!IsCategoryName(entity.tag)) {
    return absl::StrCat(
        "the class ", Quoted(entity.tag),
        " must be a short name such as dining_chair, of a to z, digits, spaces, _ and -");
  }
  if (IsLayoutClass(entity.tag)) {
    return absl::StrCat("a ", entity.tag, " has a line of its own kind, and is not a box's class");
  }
  if (const double yaw = v[3]; std::abs(yaw) > kMaxYaw) {
    return absl::StrCat("its yaw is ", yaw, "; angles are in radians");
  }
  return SizeError(entity);
}

// The parsers are given one line at a time, so the line number in their messages is always 1.
LabelIssue ErrorAt(int line, const absl::Status& status) {
  return {line, std::string(absl::StripPrefix(status.message(), "line 1: "))};
}

void ReadFrame(int line, std::string_view words, LabelFile& file) {
  const absl::StatusOr<Eigen::Affine3d> frame = ParseFrameComment(words);
  if (!frame.ok()) {
    file.errors.push_back(ErrorAt(line, frame.status()));
  } else if (line == 1) {
    file.labels_from_cloud = *frame;
  } else if (!frame->matrix().isIdentity()) {
    file.errors.push_back({line, "this gives the labels' frame, and must be the first line"});
  }
}

}  // namespace

LabelFile ParseLabels(std::string_view text) {
  LabelFile file;
  if (text.find('\0') != std::string_view::npos) {
    file.errors.push_back({1, "this is not UTF-8 text; save it as UTF-8"});
    return file;
  }

  std::map<std::string, int> wall_lines;
  std::vector<std::pair<ScriptEntity, int>> parsed;
  for (int line = 0; const std::string_view words : absl::StrSplit(text, '\n')) {
    ReadFrame(++line, words, file);
    absl::StatusOr<std::vector<ScriptEntity>> one = ParseEntities(words);
    if (!one.ok()) {
      file.errors.push_back(ErrorAt(line, one.status()));
    } else if (!one->empty() && one->front().tag != kUnknownLabel) {  // That is not a class.
      const ScriptEntity& entity = parsed.emplace_back(std::move(one->front()), line).first;
      if (entity.kind == EntityKind::kWall) {
        wall_lines.emplace(EntityName(entity.kind, entity.index), line);
      }
    }
  }

  for (auto& [entity, line] : parsed) {
    std::optional<std::string> error = EntityError(entity);
    if (entity.kind == EntityKind::kWall) {
      const std::string name = EntityName(entity.kind, entity.index);
      if (const int first = wall_lines.at(name); first != line) {
        error = absl::StrCat("line ", first, " is also called ", name);
      }
    } else if (entity.kind != EntityKind::kBox && !wall_lines.contains(entity.tag)) {
      error = absl::StrCat("there is no wall called ", Quoted(entity.tag));
    }
    if (error) {
      file.errors.push_back({line, *std::move(error)});
    } else {
      file.entities.push_back(std::move(entity));
      file.lines.push_back(line);
    }
  }
  std::ranges::stable_sort(file.errors, {}, &LabelIssue::line);
  return file;
}

absl::StatusOr<LabelFile> ReadLabels(const std::filesystem::path& path) {
  SOPE_ASSIGN_OR_RETURN(const MappedFile file, MappedFile::Open(path));
  return ParseLabels(file.text());
}

std::string Describe(const std::filesystem::path& path, const LabelIssue& error) {
  return absl::StrCat(path.string(), error.line > 0 ? absl::StrCat(":", error.line) : "", ": ",
                      error.what);
}

}  // namespace sope::train

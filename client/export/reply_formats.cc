#include "client/export/reply_formats.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>
#include <ranges>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/export/graph_table.h"
#include "client/export/levelled_frame.h"
#include "console/scene_summary.h"
#include "console/text.h"
#include "core/script.h"
#include "google/protobuf/util/json_util.h"

namespace sope {
namespace {

constexpr std::string_view kCutOff = "INCOMPLETE: the answer was cut off";

Opening ToOpening(const v1::Opening& opening, const v1::Layout& layout) {
  const auto& walls = layout.walls();
  const auto wall = std::ranges::find(walls, opening.wall_id(), &v1::Wall::id);
  return {.wall = wall == walls.end() ? -1 : static_cast<int>(wall - walls.begin()),
          .center = ToEigen(opening.pose().position()),
          .width = opening.size().x(),
          .height = opening.size().z(),
          .score = opening.score()};
}

std::string DescribeDoor(const v1::Opening& door) {
  const char* state = door.state() == v1::Opening::STATE_OPEN     ? "open "
                      : door.state() == v1::Opening::STATE_CLOSED ? "closed "
                                                                  : "";
  return absl::StrCat(state, "door in ", door.wall_id());
}

std::string DescribeClass(const v1::Object& object) {
  return object.kind().empty() ? object.label()
                               : absl::StrCat(object.label(), " (", object.kind(), ")");
}

template <typename Entity>
std::vector<std::string> TableRow(const Entity& entity, std::string_view what) {
  const auto fixed = [](double value) { return std::format("{:.2f}", value); };
  const v1::Vector3& at = entity.pose().position();
  const v1::Vector3& size = entity.size();
  return {
      entity.id(),
      std::string(what),
      fixed(entity.score()),
      fixed(at.x()),
      fixed(at.y()),
      fixed(at.z()),
      absl::StrCat(std::lround(std::remainder(Yaw(entity.pose()) * 180 / std::numbers::pi, 360))),
      std::format("{:.2f} x {:.2f} x {:.2f}", size.x(), size.y(), size.z())};
}

TextRows TableRows(const v1::SceneGraphResponse& reply) {
  TextRows rows = {
      {reply.has_graph() ? "name" : "id", "what", "score", "x", "y", "z", "yaw", "size (m)"}};
  for (const auto& wall : reply.layout().walls()) rows.push_back(TableRow(wall, "wall"));
  for (const auto& door : reply.layout().doors()) {
    rows.push_back(TableRow(door, DescribeDoor(door)));
  }
  for (const auto& window : reply.layout().windows()) {
    rows.push_back(TableRow(window, "window in " + window.wall_id()));
  }
  for (const auto& object : reply.objects())
    rows.push_back(TableRow(object, DescribeClass(object)));
  const std::map<std::string, std::string> names = NamesById(reply);
  for (auto& row : rows | std::views::drop(1)) {
    if (const auto name = names.find(row[0]); name != names.end()) row[0] = name->second;
  }
  return rows;
}

// Empty where the table is in the scan's own frame.
std::string FrameNotice(const v1::Alignment& alignment) {
  if (IsLevelAndMetric(alignment)) return "";
  const Eigen::Vector3d up = LevelledFromCloud(alignment).linear().row(2).normalized();
  return std::format(
      "In the levelled frame: the scan's up is ({:.2f}, {:.2f}, {:.2f}) and its unit {:.4g} m. "
      "--format json keeps the scan's frame.\n",
      up.x(), up.y(), up.z(), alignment.scale());
}

}  // namespace

Scene ToScene(const v1::SceneGraphResponse& reply) {
  Scene scene;
  const v1::Layout& layout = reply.layout();
  for (const v1::Wall& wall : layout.walls()) {
    scene.walls.push_back({.start = ToEigen(wall.start()),
                           .end = ToEigen(wall.end()),
                           .height = wall.size().z(),
                           .thickness = wall.size().y(),
                           .score = wall.score()});
  }
  for (const auto& door : layout.doors()) scene.doors.push_back(ToOpening(door, layout));
  for (const auto& window : layout.windows()) scene.windows.push_back(ToOpening(window, layout));
  for (const v1::Object& object : reply.objects()) {
    Box& box = scene.boxes.emplace_back(Box{.label = Printable(object.label()),
                                            .center = ToEigen(object.pose().position()),
                                            .yaw = Yaw(object.pose()),
                                            .size = ToEigen(object.size()),
                                            .score = object.score(),
                                            .support = object.support(),
                                            .kind = object.kind()});
    for (const auto& other : object.runner_ups()) {
      box.runner_ups.push_back({other.label(), other.score()});
    }
  }
  return scene;
}

std::vector<std::pair<std::string, absl::Duration>> ListStages(const v1::StageTimes& times) {
  const auto span = [](const google::protobuf::Duration& duration) {
    return absl::Seconds(duration.seconds()) + absl::Nanoseconds(duration.nanos());
  };
  return {{"queue", span(times.queue())},   {"prepare", span(times.prepare())},
          {"encode", span(times.encode())}, {"prefill", span(times.prefill())},
          {"decode", span(times.decode())}, {"finish", span(times.finish())}};
}

std::string ToJson(const google::protobuf::Message& message, bool one_line) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = !one_line;
  options.always_print_fields_with_no_presence = true;
  std::string json;
  ABSL_CHECK_OK(google::protobuf::util::MessageToJsonString(message, &json, options));
  if (!json.ends_with('\n')) json += '\n';
  return json;
}

std::string ToScript(const v1::SceneGraphResponse& reply) {
  return absl::StrCat(FrameComment(reply.report().alignment()),
                      reply.report().complete() ? "" : absl::StrCat("# ", kCutOff, "\n"),
                      PrintScript(ToScene(InMetresWithZUp(reply))));
}

std::string ToPrompt(const v1::SceneGraphResponse& reply) {
  std::string prompt = reply.graph().prompt();
  if (!prompt.empty() && !prompt.ends_with('\n')) prompt += '\n';
  return reply.report().complete() ? prompt : absl::StrCat(prompt, "# ", kCutOff, "\n");
}

std::string ToTable(const v1::SceneGraphResponse& reply) {
  const v1::SceneGraphResponse upright = InMetresWithZUp(reply);
  const TextRows rows = TableRows(upright);
  const v1::Report& report = reply.report();
  absl::Duration total;
  for (const auto& [name, time] : ListStages(report.times())) total += time;
  return std::format("{}{}{}{} ({} points, {:.0f} ms, {})\n", FrameNotice(report.alignment()),
                     rows.size() > 1 ? AlignColumns(rows, "llrrrrrr") : "", GraphTables(upright),
                     Summarize(reply), report.usage().points(), absl::ToDoubleMilliseconds(total),
                     Printable(report.checkpoint().name()));
}

std::string ToTable(const v1::GetModelInfoResponse& model) {
  return AlignColumns(
      {{"model", model.checkpoint().name()},
       {"fingerprint", model.checkpoint().fingerprint()},
       {"parameters", std::format("{:.1f} M", model.parameters() / 1e6)},
       {"positions", model.positions()},
       {"voxel", absl::StrCat(model.voxel_size_m(), " m")},
       {"classes", model.labels().empty() ? "any" : absl::StrJoin(model.labels(), " ")},
       {"device", absl::StrCat(model.device(), ", ", model.precision())},
       {"limits", std::format("{} points, {:g} m across, {} prompt tokens", model.max_points(),
                              model.max_extent_m(), model.max_prompt_tokens())},
       {"server", model.server_version()}},
      "ll");
}

std::string Summarize(const v1::SceneGraphResponse& reply) {
  const auto count = [&](const auto& shell) -> SceneCounts {
    return {.storeys = reply.graph().storeys_size(),
            .rooms = reply.graph().rooms_size(),
            .walls = shell.walls_size(),
            .doors = shell.doors_size(),
            .windows = shell.windows_size(),
            .objects = reply.objects_size()};
  };
  // The graph counts a partition's two faces, and a door's two sides, as one.
  std::string summary =
      Summarize(reply.graph().walls().empty() ? count(reply.layout()) : count(reply.graph()));
  if (!reply.report().complete()) absl::StrAppend(&summary, ". ", kCutOff);
  return summary;
}

}  // namespace sope

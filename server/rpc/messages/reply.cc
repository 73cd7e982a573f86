#include "server/rpc/messages/reply.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "google/protobuf/util/time_util.h"
#include "server/rpc/messages/caller_frame.h"
#include "server/rpc/messages/graph_reply.h"

namespace sope {
namespace {

// The graph's id for an entity, or else as the scene script names its lines.
std::string Id(std::string_view kind, int index, const std::vector<std::string>& graph_ids) {
  return graph_ids.empty() ? absl::StrCat(kind, "_", index) : graph_ids[index];
}

void Write(const Box& box, const CallerFrame& frame, v1::Object* out) {
  out->set_label(box.label);
  out->set_kind(box.kind);
  out->set_score(box.score);
  frame.Place(box, out);
  for (const LabelScore& runner_up : box.runner_ups) {
    v1::LabelScore* other = out->add_runner_ups();
    other->set_label(runner_up.label);
    other->set_score(runner_up.score);
  }
  out->set_support(box.support);
}

void Write(const Wall& wall, const CallerFrame& frame, v1::Wall* out) {
  out->set_score(wall.score);
  frame.Place(wall, out);
  frame.WritePoint(wall.start, out->mutable_start());
  frame.WritePoint(wall.end, out->mutable_end());
}

void Write(std::string_view kind, const std::vector<Opening>& openings,
           const std::vector<std::string>& ids, const std::vector<Wall>& walls,
           const std::vector<std::string>& wall_ids, const CallerFrame& frame,
           google::protobuf::RepeatedPtrField<v1::Opening>* list) {
  for (int i = 0; i < std::ssize(openings); ++i) {
    const Opening& opening = openings[i];
    const Wall& wall = walls.at(opening.wall);  // The pipeline names only walls that exist.
    v1::Opening* out = list->Add();
    out->set_id(Id(kind, i, ids));
    out->set_wall_id(Id("wall", opening.wall, wall_ids));
    out->set_score(opening.score);
    out->set_state(ToProto(opening.state));
    frame.Place(opening, wall, out);
  }
}

v1::Warning::Kind ToProto(Warning::Kind kind) {
  switch (kind) {
    case Warning::Kind::kPointsDropped:
      return v1::Warning::KIND_POINTS_DROPPED;
    case Warning::Kind::kLoopBroken:
      return v1::Warning::KIND_LOOP_BROKEN;
    case Warning::Kind::kTruncated:
      return v1::Warning::KIND_TRUNCATED;
    case Warning::Kind::kUpUncertain:
      return v1::Warning::KIND_UP_UNCERTAIN;
    case Warning::Kind::kScaleEstimated:
      return v1::Warning::KIND_SCALE_ESTIMATED;
    case Warning::Kind::kScaleUncertain:
      return v1::Warning::KIND_SCALE_UNCERTAIN;
    case Warning::Kind::kStraysDropped:
      return v1::Warning::KIND_STRAYS_DROPPED;
    case Warning::Kind::kNotARoom:
      return v1::Warning::KIND_NOT_A_ROOM;
    case Warning::Kind::kRobotOffGrid:
      return v1::Warning::KIND_ROBOT_OFF_GRID;
    case Warning::Kind::kUnknownObject:
      return v1::Warning::KIND_UNKNOWN_OBJECT;
    case Warning::Kind::kMapFull:
      return v1::Warning::KIND_MAP_FULL;
  }
  return v1::Warning::KIND_UNSPECIFIED;
}

v1::Alignment::ScaleSource ToProto(ScaleSource source) {
  switch (source) {
    case ScaleSource::kAssumedMetric:
      return v1::Alignment::SCALE_SOURCE_ASSUMED_METRIC;
    case ScaleSource::kHinted:
      return v1::Alignment::SCALE_SOURCE_HINTED;
    case ScaleSource::kRecognizedUnit:
      return v1::Alignment::SCALE_SOURCE_RECOGNIZED_UNIT;
    case ScaleSource::kEstimated:
      return v1::Alignment::SCALE_SOURCE_ESTIMATED;
  }
  return v1::Alignment::SCALE_SOURCE_UNSPECIFIED;
}

google::protobuf::Duration ToProto(absl::Duration duration) {
  return google::protobuf::util::TimeUtil::NanosecondsToDuration(
      absl::ToInt64Nanoseconds(duration));
}

void Write(const ModelInfo& model, v1::Checkpoint* out) {
  out->set_name(model.name);
  out->set_fingerprint(model.fingerprint);
}

void Write(const Frame& frame, v1::Alignment* out) {
  const Eigen::Isometry3d& pose = frame.levelled_from_scaled;
  WritePose(pose.translation(), Eigen::Quaterniond(pose.linear()),
            out->mutable_levelled_from_cloud());
  out->set_scale(frame.scale);
  out->set_scale_source(ToProto(frame.scale_source));
  out->set_up_confidence(frame.up_confidence);
  out->set_yaw_confidence(frame.yaw_confidence);
  out->set_scale_confidence(frame.scale_confidence);
}

void Write(const Usage& usage, v1::Usage* out) {
  out->set_points(usage.points);
  out->set_non_finite_points(usage.non_finite_points);
  out->set_outliers(usage.outliers);
  out->set_voxels(usage.voxels);
  out->set_prompt_tokens(usage.prompt_tokens);
  out->set_script_tokens(usage.script_tokens);
  out->set_steps(usage.steps);
}

void Write(const StageTimes& times, v1::StageTimes* out) {
  *out->mutable_queue() = ToProto(times.queue);
  *out->mutable_prepare() = ToProto(times.prepare);
  *out->mutable_encode() = ToProto(times.encode);
  *out->mutable_prefill() = ToProto(times.prefill);
  *out->mutable_decode() = ToProto(times.decode);
  *out->mutable_finish() = ToProto(times.finish);
}

}  // namespace

ObjectList WriteObjects(const Perception& perception, const BoxFilter& filter) {
  const Scene& scene = perception.scene;
  const CallerFrame frame(perception.frame);
  ObjectList objects;
  if (perception.graph) {
    for (const ObjectNode& node : perception.graph->objects) {
      if (!IsShown(node, filter)) continue;
      v1::Object* object = objects.Add();
      Write(node.box, frame, object);
      WriteGraphFields(node, *perception.graph, frame, object);
    }
    return objects;
  }
  for (int i = 0; i < std::ssize(scene.boxes); ++i) {
    if (!filter.Keeps(scene.boxes[i])) continue;
    v1::Object* object = objects.Add();
    object->set_id(Id("bbox", i, {}));
    Write(scene.boxes[i], frame, object);
  }
  return objects;
}

v1::Layout WriteLayout(const Perception& perception) {
  const Scene& scene = perception.scene;
  const CallerFrame frame(perception.frame);
  const Graph none;
  const Graph& graph = perception.graph ? *perception.graph : none;
  v1::Layout layout;
  for (int i = 0; i < std::ssize(scene.walls); ++i) {
    v1::Wall* wall = layout.add_walls();
    wall->set_id(Id("wall", i, graph.face_ids));
    Write(scene.walls[i], frame, wall);
  }
  Write("door", scene.doors, graph.door_side_ids, scene.walls, graph.face_ids, frame,
        layout.mutable_doors());
  Write("window", scene.windows, graph.window_side_ids, scene.walls, graph.face_ids, frame,
        layout.mutable_windows());
  return layout;
}

v1::Report WriteReport(const Perception& perception, const v1::PointCloud& cloud,
                       const ModelInfo& model) {
  v1::Report report;
  report.set_frame_id(cloud.frame_id());
  if (cloud.has_stamp()) *report.mutable_stamp() = cloud.stamp();
  report.set_complete(!perception.Warns(Warning::Kind::kTruncated));
  for (const Warning& warning : perception.warnings) {
    v1::Warning* out = report.add_warnings();
    out->set_kind(ToProto(warning.kind));
    out->set_message(warning.message);
  }
  Write(model, report.mutable_checkpoint());
  Write(perception.frame, report.mutable_alignment());
  Write(perception.usage, report.mutable_usage());
  report.mutable_usage()->set_strays(perception.strays);
  report.mutable_usage()->set_passes(perception.passes);
  Write(perception.times, report.mutable_times());
  return report;
}

v1::GetModelInfoResponse WriteModelInfo(const ModelInfo& model) {
  v1::GetModelInfoResponse info;
  Write(model, info.mutable_checkpoint());
  info.set_positions(model.positions);
  info.set_device(model.device);
  info.set_precision(model.precision);
  info.set_parameters(model.parameters);
  info.set_voxel_size_m(model.voxel_size_m);
  info.mutable_labels()->Assign(model.categories.begin(), model.categories.end());
  info.set_max_points(model.max_points);
  info.set_max_extent_m(model.max_extent_m);
  info.set_max_prompt_tokens(model.max_prompt_tokens);
  info.set_server_version(SOPE_VERSION);
  return info;
}

}  // namespace sope

#include "server/rpc/reply.h"

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/util/time_util.h"

namespace sope {
namespace {

// As the scene script names its lines.
std::string Id(std::string_view kind, int index) { return absl::StrCat(kind, "_", index); }

double Yaw(const Wall& wall) {
  const Eigen::Vector3d along = wall.end - wall.start;
  return std::atan2(along.y(), along.x());
}

void Write(const Eigen::Vector3d& vector, v1::Vector3* out) {
  out->set_x(vector.x());
  out->set_y(vector.y());
  out->set_z(vector.z());
}

void Write(const Eigen::Vector3d& position, double yaw, v1::Pose* out) {
  Write(position, out->mutable_position());
  out->mutable_orientation()->set_z(std::sin(yaw / 2));
  out->mutable_orientation()->set_w(std::cos(yaw / 2));
}

void Write(const Box& box, v1::Object* out) {
  out->set_label(box.label);
  out->set_score(box.score);
  Write(box.center, box.yaw, out->mutable_pose());
  Write(box.size, out->mutable_size());
  for (const LabelScore& runner_up : box.runner_ups) {
    v1::LabelScore* other = out->add_runner_ups();
    other->set_label(runner_up.label);
    other->set_score(runner_up.score);
  }
  out->set_support(box.support);
}

void Write(const Wall& wall, v1::Wall* out) {
  const Eigen::Vector3d center = (wall.start + wall.end + Eigen::Vector3d(0, 0, wall.height)) / 2;
  const double length = (wall.end - wall.start).head<2>().norm();
  out->set_score(wall.score);
  Write(center, Yaw(wall), out->mutable_pose());
  Write({length, wall.thickness, wall.height}, out->mutable_size());
  Write(wall.start, out->mutable_start());
  Write(wall.end, out->mutable_end());
}

void Write(std::string_view kind, const std::vector<Opening>& openings,
           const std::vector<Wall>& walls, google::protobuf::RepeatedPtrField<v1::Opening>* list) {
  for (int i = 0; i < std::ssize(openings); ++i) {
    const Opening& opening = openings[i];
    const Wall& wall = walls.at(opening.wall);  // The grammar admits only walls that exist.
    v1::Opening* out = list->Add();
    out->set_id(Id(kind, i));
    out->set_wall_id(Id("wall", opening.wall));
    out->set_score(opening.score);
    Write(opening.center, Yaw(wall), out->mutable_pose());
    Write({opening.width, wall.thickness, opening.height}, out->mutable_size());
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
  }
  return v1::Warning::KIND_UNSPECIFIED;
}

google::protobuf::Duration ToProto(absl::Duration duration) {
  return google::protobuf::util::TimeUtil::NanosecondsToDuration(
      absl::ToInt64Nanoseconds(duration));
}

void Write(const ModelInfo& model, v1::Checkpoint* out) {
  out->set_name(model.name);
  out->set_fingerprint(model.fingerprint);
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

ObjectList WriteObjects(const Scene& scene, const BoxFilter& filter) {
  ObjectList objects;
  for (int i = 0; i < std::ssize(scene.boxes); ++i) {
    if (!filter.Keeps(scene.boxes[i])) continue;
    v1::Object* object = objects.Add();
    object->set_id(Id("bbox", i));
    Write(scene.boxes[i], object);
  }
  return objects;
}

v1::Layout WriteLayout(const Scene& scene) {
  v1::Layout layout;
  for (int i = 0; i < std::ssize(scene.walls); ++i) {
    v1::Wall* wall = layout.add_walls();
    wall->set_id(Id("wall", i));
    Write(scene.walls[i], wall);
  }
  Write("door", scene.doors, scene.walls, layout.mutable_doors());
  Write("window", scene.windows, scene.walls, layout.mutable_windows());
  return layout;
}

v1::Report WriteReport(const Perception& perception, const v1::PointCloud& cloud,
                       const ModelInfo& model) {
  v1::Report report;
  report.set_frame_id(cloud.frame_id());
  if (cloud.has_stamp()) *report.mutable_stamp() = cloud.stamp();
  report.set_complete(absl::c_none_of(perception.warnings, [](const Warning& warning) {
    return warning.kind == Warning::Kind::kTruncated;
  }));
  for (const Warning& warning : perception.warnings) {
    v1::Warning* out = report.add_warnings();
    out->set_kind(ToProto(warning.kind));
    out->set_message(warning.message);
  }
  Write(model, report.mutable_checkpoint());
  Write(Eigen::Vector3d::Zero(), 0, report.mutable_alignment()->mutable_levelled_from_cloud());
  report.mutable_alignment()->set_scale(1);
  Write(perception.usage, report.mutable_usage());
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

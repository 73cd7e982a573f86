#include "client/export/alignment.h"

#include <cmath>
#include <format>
#include <numbers>
#include <sstream>

#include "absl/strings/strip.h"

namespace sope {
namespace {

constexpr double kLevelWithin = 3 * std::numbers::pi / 180;
constexpr std::string_view kCommentHead = "# levelled_from_cloud ";

Eigen::Quaterniond ToEigen(const v1::Quaternion& q) { return {q.w(), q.x(), q.y(), q.z()}; }

void Set(const Eigen::Vector3d& vector, v1::Vector3& out) {
  out.set_x(vector.x());
  out.set_y(vector.y());
  out.set_z(vector.z());
}

void Set(const Eigen::Quaterniond& turn, v1::Quaternion& out) {
  out.set_x(turn.x());
  out.set_y(turn.y());
  out.set_z(turn.z());
  out.set_w(turn.w());
}

Eigen::Affine3d Similarity(double scale, const Eigen::Quaterniond& turn,
                           const Eigen::Vector3d& shift) {
  return Eigen::Translation3d(shift) * turn.normalized() * Eigen::Scaling(scale);
}

}  // namespace

Eigen::Vector3d ToEigen(const v1::Vector3& vector) { return {vector.x(), vector.y(), vector.z()}; }

Eigen::Affine3d LevelledFromCloud(const v1::Alignment& alignment) {
  if (alignment.scale() == 0) return Eigen::Affine3d::Identity();
  const v1::Pose& pose = alignment.levelled_from_cloud();
  return Similarity(alignment.scale(), ToEigen(pose.orientation()), ToEigen(pose.position()));
}

bool IsLevelAndMetric(const v1::Alignment& alignment) {
  return alignment.scale() == 0 ||
         (alignment.scale() == 1 && LevelledFromCloud(alignment)(2, 2) >= std::cos(kLevelWithin));
}

v1::Alignment LeastLevelling(const v1::Alignment& alignment) {
  const Eigen::Affine3d cloud_from_levelled = LevelledFromCloud(alignment).inverse();
  const auto tilt = Eigen::Quaterniond::FromTwoVectors(cloud_from_levelled.linear().col(2),
                                                       Eigen::Vector3d::UnitZ());
  const Eigen::Vector3d pivot = alignment.scale() * cloud_from_levelled.translation();
  v1::Alignment least = alignment;
  Set(tilt, *least.mutable_levelled_from_cloud()->mutable_orientation());
  // Adding zero turns -0 into 0, for the comment that prints it.
  Set((pivot - tilt * pivot).array() + 0.0,
      *least.mutable_levelled_from_cloud()->mutable_position());
  return least;
}

v1::SceneGraphResponse Levelled(v1::SceneGraphResponse reply, const v1::Alignment& alignment) {
  if (alignment.scale() == 0) return reply;
  const Eigen::Affine3d levelled_from_cloud = LevelledFromCloud(alignment);
  const auto move = [&](v1::Vector3& point) { Set(levelled_from_cloud * ToEigen(point), point); };
  const auto level = [&](auto& entity) {
    move(*entity.mutable_pose()->mutable_position());
    Set(alignment.scale() * ToEigen(entity.size()), *entity.mutable_size());
    v1::Quaternion& orientation = *entity.mutable_pose()->mutable_orientation();
    Set(ToEigen(alignment.levelled_from_cloud().orientation()) * ToEigen(orientation), orientation);
  };
  v1::Layout& layout = *reply.mutable_layout();
  for (v1::Wall& wall : *layout.mutable_walls()) {
    level(wall);
    move(*wall.mutable_start());
    move(*wall.mutable_end());
  }
  for (v1::Opening& door : *layout.mutable_doors()) level(door);
  for (v1::Opening& window : *layout.mutable_windows()) level(window);
  for (v1::Object& object : *reply.mutable_objects()) level(object);
  return reply;
}

std::string PrintFrameComment(const v1::Alignment& alignment) {
  const v1::Quaternion& turn = alignment.levelled_from_cloud().orientation();
  const v1::Vector3& shift = alignment.levelled_from_cloud().position();
  return std::format("{}scale {} orientation {} {} {} {} position {} {} {}\n", kCommentHead,
                     alignment.scale(), turn.x(), turn.y(), turn.z(), turn.w(), shift.x(),
                     shift.y(), shift.z());
}

absl::StatusOr<Eigen::Affine3d> ParseFrameComment(std::string_view script) {
  absl::ConsumePrefix(&script, "\xEF\xBB\xBF");  // A byte-order mark.
  if (!absl::ConsumePrefix(&script, kCommentHead)) return Eigen::Affine3d::Identity();
  std::istringstream line(std::string(script.substr(0, script.find('\n'))));
  const auto says = [&line](std::string_view name, auto&... values) {
    std::string word;
    return ((line >> word) >> ... >> values) && word == name;
  };
  double scale = 0;
  Eigen::Quaterniond turn = Eigen::Quaterniond::Identity();
  Eigen::Vector3d shift = Eigen::Vector3d::Zero();
  if (!says("scale", scale) || !says("orientation", turn.x(), turn.y(), turn.z(), turn.w()) ||
      !says("position", shift.x(), shift.y(), shift.z()) || scale <= 0 || turn.norm() == 0) {
    return absl::InvalidArgumentError(std::format(
        "line 1: expected '{}scale S orientation X Y Z W position X Y Z'", kCommentHead));
  }
  return Similarity(scale, turn, shift);
}

}  // namespace sope

#pragma once

#include <Eigen/Core>
#include <algorithm>

#include "core/scene.h"

namespace sope {

// Coordinates on the floor plan, from a wall's start: x along the wall, and y to its left.
class WallAxes {
 public:
  explicit WallAxes(const Wall& wall)
      : origin_(wall.start.head<2>()),
        length_((wall.end - wall.start).head<2>().norm()),
        along_((wall.end - wall.start).head<2>().normalized()) {}

  [[nodiscard]] double length() const { return length_; }
  [[nodiscard]] const Eigen::Vector2d& along() const { return along_; }
  [[nodiscard]] Eigen::Vector2d left() const { return {-along_.y(), along_.x()}; }

  [[nodiscard]] Eigen::Vector2d Local(const Eigen::Vector3d& point) const {
    const Eigen::Vector2d offset = point.head<2>() - origin_;
    return {along_.dot(offset), left().dot(offset)};
  }

  [[nodiscard]] Eigen::Vector3d At(double x, double y, double z) const {
    const Eigen::Vector2d plan = origin_ + (x * along_) + (y * left());
    return {plan.x(), plan.y(), z};
  }

  // To the nearest point between the wall's ends.
  [[nodiscard]] double Distance(const Eigen::Vector3d& point) const {
    const Eigen::Vector2d local = Local(point);
    return (local - Eigen::Vector2d(std::clamp(local.x(), 0.0, length_), 0)).norm();
  }

 private:
  Eigen::Vector2d origin_;
  double length_;
  Eigen::Vector2d along_;
};

}  // namespace sope

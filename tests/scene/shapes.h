// Rooms and furniture as points, for tests.
#pragma once

#include <Eigen/Geometry>
#include <cstdint>
#include <random>
#include <vector>

#include "core/scene.h"
#include "server/cloud/point_cloud.h"

namespace sope {

inline double Uniform(std::mt19937& random, double low, double high) {
  return std::uniform_real_distribution(low, high)(random);
}

// The walls of a rectangular room, head to tail with the room on their left.
inline std::vector<Wall> WallsAround(double x0, double y0, double x1, double y1, double z = 0) {
  return {{{x0, y0, z}, {x1, y0, z}, 2.5},
          {{x1, y0, z}, {x1, y1, z}, 2.5},
          {{x1, y1, z}, {x0, y1, z}, 2.5},
          {{x0, y1, z}, {x0, y0, z}, 2.5}};
}

// Scatters points over surfaces, with a few millimetres of noise.
class Scanner {
 public:
  explicit Scanner(int seed, double per_m2 = 600) : random_(seed), per_m2_(per_m2) {}

  void Floor(double x0, double y0, double x1, double y1, double z = 0) {
    Rectangle({x0, y0, z}, {x1 - x0, 0, 0}, {0, y1 - y0, 0});
  }

  void Add(const Wall& wall) { Rectangle(wall.start, wall.end - wall.start, {0, 0, wall.height}); }

  void Room(double x0, double y0, double x1, double y1, double z = 0) {
    Floor(x0, y0, x1, y1, z);
    for (const Wall& wall : WallsAround(x0, y0, x1, y1, z)) Add(wall);
  }

  // The top and the sides, with `mark` as their red.
  void Add(const Box& box, uint8_t mark = 0) {
    const Eigen::Matrix3d edges =
        Eigen::AngleAxisd(box.yaw, Eigen::Vector3d::UnitZ()).matrix() * box.size.asDiagonal();
    const Eigen::Vector3d low = box.center - (edges.rowwise().sum() / 2);
    for (int axis = 0; axis < 3; ++axis) {
      const Eigen::Vector3d u = edges.col((axis + 1) % 3);
      const Eigen::Vector3d v = edges.col((axis + 2) % 3);
      if (axis != 2) Rectangle(low, u, v, mark);
      Rectangle(low + edges.col(axis), u, v, mark);
    }
  }

  void RemoveInside(const Eigen::AlignedBox3f& box) {
    std::erase_if(cloud_, [&](const CloudPoint& point) { return box.contains(point.position); });
  }

  [[nodiscard]] const Cloud& cloud() const { return cloud_; }

 private:
  void Rectangle(const Eigen::Vector3d& corner, const Eigen::Vector3d& u, const Eigen::Vector3d& v,
                 uint8_t mark = 0) {
    const auto count = static_cast<int>(u.cross(v).norm() * per_m2_);
    const Eigen::Vector3d normal = u.cross(v).normalized();
    for (int i = 0; i < count; ++i) {
      Eigen::Vector3d point = corner + (Uniform(random_, -0.005, 0.005) * normal);
      point += Uniform(random_, 0, 1) * u;
      point += Uniform(random_, 0, 1) * v;
      cloud_.push_back({point.cast<float>(), {mark, 0, 0}});
    }
  }

  std::mt19937 random_;
  double per_m2_;
  Cloud cloud_;
};

}  // namespace sope

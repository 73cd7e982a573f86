#pragma once

#include <Eigen/Geometry>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "core/geometry.h"
#include "core/point_view.h"
#include "core/segment2d.h"

namespace sope {

inline Eigen::Isometry3d PoseOf(const Box& box) {
  return Eigen::Translation3d(box.center) * Eigen::AngleAxisd(box.yaw, Eigen::Vector3d::UnitZ());
}

inline std::array<int, 3> VoxelOf(const Eigen::Vector3f& point, double voxel_m) {
  const Eigen::Array3i voxel = (point.array() / static_cast<float>(voxel_m)).floor().cast<int>();
  return {voxel.x(), voxel.y(), voxel.z()};
}

// A spatial index of a tile's points, which are sorted into the cells of a uniform 2D grid.
class PointGrid {
 public:
  // `points` are finite, in metres with z up, and span at most a building.
  explicit PointGrid(const PointView& points);
  explicit PointGrid(std::span<const Eigen::Vector3f> points);

  [[nodiscard]] std::span<const Eigen::Vector3f> points() const { return points_; }

  // Calls `visit(index, local)` for the points beside the line and within `reach` of it, at any
  // height. `local` is in the line's frame.
  template <typename Visit>
  void ForEachNear(const Segment2d& line, double reach, Visit visit) const {
    const Eigen::AlignedBox2d area = line.bounds();
    ForEachOver({area.min().array() - reach, area.max().array() + reach}, [&](int i) {
      const Eigen::Vector2d local = line.ToLocal(points_[i].cast<double>());
      if (std::abs(local.y()) <= reach && local.x() >= 0 && local.x() <= line.length) {
        visit(i, local);
      }
    });
  }

  // Calls `visit(index, local, outside)` for the points within `reach` of the box. `local` is in
  // the box's frame, and `outside` is how far the point lies beyond its faces.
  template <typename Visit>
  void ForEachNear(const Box& box, float reach, Visit visit) const {
    const Box grown = {
        .center = box.center, .yaw = box.yaw, .size = box.size.array() + (2 * reach)};
    Eigen::AlignedBox2d area;
    for (const Eigen::Vector2d& corner : Footprint(grown)) area.extend(corner);
    const Eigen::Isometry3f box_from_world = PoseOf(box).inverse().cast<float>();
    const Eigen::Vector3f half = box.size.cast<float>() / 2;
    ForEachOver(area, [&](int i) {
      const Eigen::Vector3f local = box_from_world * points_[i];
      const float outside = std::max((local.cwiseAbs() - half).maxCoeff(), 0.0F);
      if (outside <= reach) visit(i, local, outside);
    });
  }

 private:
  // Calls `visit(index)` for each of points() that is over `area`, and for some that are near it.
  template <typename Visit>
  void ForEachOver(const Eigen::AlignedBox2d& area, Visit visit) const {
    const Eigen::Array2i first = CellOf(area.min().cast<float>());
    const Eigen::Array2i last = CellOf(area.max().cast<float>());
    for (int y = first.y(); y <= last.y(); ++y) {
      const int32_t end = starts_[Index({last.x(), y}) + 1];
      for (int32_t i = starts_[Index({first.x(), y})]; i < end; ++i) visit(i);
    }
  }

  // The nearest cell, for a position outside them all.
  [[nodiscard]] Eigen::Array2i CellOf(const Eigen::Vector2f& position) const;
  [[nodiscard]] int Index(const Eigen::Array2i& cell) const {
    return (cell.y() * cells_.x()) + cell.x();
  }

  Eigen::Vector2f corner_ = Eigen::Vector2f::Zero();
  Eigen::Array2i cells_ = {1, 1};
  std::vector<int32_t> starts_;  // Where each cell begins in `points_`, and where the last ends.
  std::vector<Eigen::Vector3f> points_;
};

}  // namespace sope

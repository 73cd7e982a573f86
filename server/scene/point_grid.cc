#include "server/scene/point_grid.h"

#include <numeric>

namespace sope {
namespace {

constexpr float kCellsPerM = 5;
constexpr float kMaxCellsPerSide = 1024;  // What lies beyond shares the last cells.

std::vector<Eigen::Vector3f> PositionsOf(const PointView& points) {
  std::vector<Eigen::Vector3f> positions(points.count);
  for (int64_t i = 0; i < points.count; ++i) {
    positions[i] = Eigen::Vector3d(points.Position(i).data()).cast<float>();
  }
  return positions;
}

}  // namespace

PointGrid::PointGrid(const PointView& points) : PointGrid(PositionsOf(points)) {}

PointGrid::PointGrid(std::span<const Eigen::Vector3f> points) : points_(points.size()) {
  Eigen::AlignedBox2f bounds;
  for (const Eigen::Vector3f& point : points) bounds.extend(point.head<2>());
  if (!bounds.isEmpty()) {
    corner_ = bounds.min();
    cells_ = (bounds.sizes().array() * kCellsPerM + 1).min(kMaxCellsPerSide).cast<int>();
  }

  // A counting sort: each cell's end is counted, and moves to its start as the cell fills.
  starts_.resize(cells_.prod() + 1);
  for (const Eigen::Vector3f& point : points) ++starts_[Index(CellOf(point.head<2>()))];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (const Eigen::Vector3f& point : points) {
    points_[--starts_[Index(CellOf(point.head<2>()))]] = point;
  }
}

Eigen::Array2i PointGrid::CellOf(const Eigen::Vector2f& position) const {
  return ((position - corner_).array() * kCellsPerM)
      .max(0.0F)
      .min((cells_ - 1).cast<float>())
      .cast<int>();
}

}  // namespace sope

#include "server/scene/structure_points.h"

#include <array>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/scene/elevation.h"

namespace sope {

PointGrid StructurePoints(const PointGrid& grid, std::span<const Box> boxes) {
  constexpr double kFlatM = 0.25;  // A thinner box hangs on a wall, and shows where that is.
  constexpr float kReachM = 0.05F;
  std::vector<bool> in_furniture(grid.points().size());
  for (const Box& box : boxes) {
    if (box.size.head<2>().minCoeff() < kFlatM) continue;
    grid.ForEachNear(box, kReachM, [&](int i, const Eigen::Vector3f& /*local*/, float /*outside*/) {
      in_furniture[i] = true;
    });
  }

  absl::flat_hash_map<std::array<int, 3>, size_t> indices;
  std::vector<Eigen::Vector4f> sums;  // With their counts.
  for (size_t i = 0; i < grid.points().size(); ++i) {
    if (in_furniture[i]) continue;
    const Eigen::Vector3f& point = grid.points()[i];
    const auto [found, is_new] =
        indices.try_emplace(VoxelOf(point, Elevation::kCellM), sums.size());
    if (is_new) sums.emplace_back(0, 0, 0, 0);
    sums[found->second] += point.homogeneous();
  }
  std::vector<Eigen::Vector3f> centroids;
  centroids.reserve(sums.size());
  for (const Eigen::Vector4f& sum : sums) centroids.emplace_back(sum.hnormalized());
  return PointGrid(centroids);
}

}  // namespace sope

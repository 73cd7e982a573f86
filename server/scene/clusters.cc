#include "server/scene/clusters.h"

#include <array>

#include "absl/container/flat_hash_map.h"
#include "server/scene/point_grid.h"

namespace sope {

std::vector<std::vector<Eigen::Vector3f>> ExtractClusters(std::span<const Eigen::Vector3f> points,
                                                          float link_m) {
  // The points that are in no cluster yet.
  absl::flat_hash_map<std::array<int, 3>, std::vector<int>> voxels;
  for (int i = 0; i < std::ssize(points); ++i) voxels[VoxelOf(points[i], link_m)].push_back(i);
  std::vector<bool> taken(points.size());
  const auto take_neighbours = [&](Eigen::Vector3f of, std::vector<Eigen::Vector3f>& cluster) {
    const auto [x, y, z] = VoxelOf(of, link_m);
    for (int n = 0; n < 27; ++n) {
      const auto voxel = voxels.find({x + (n % 3) - 1, y + (n / 3 % 3) - 1, z + (n / 9) - 1});
      if (voxel == voxels.end()) continue;
      std::erase_if(voxel->second, [&](int i) {
        if ((points[i] - of).squaredNorm() > link_m * link_m) return false;
        cluster.push_back(points[i]);
        taken[i] = true;
        return true;
      });
    }
  };

  std::vector<std::vector<Eigen::Vector3f>> clusters;
  for (size_t seed = 0; seed < points.size(); ++seed) {
    if (taken[seed]) continue;
    std::vector<Eigen::Vector3f>& cluster = clusters.emplace_back();
    take_neighbours(points[seed], cluster);
    for (size_t next = 0; next < cluster.size(); ++next) take_neighbours(cluster[next], cluster);
  }
  return clusters;
}

}  // namespace sope

#include "server/scene/top_surface.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/quantile.h"

namespace sope {
namespace {

using Eigen::Vector3f;

constexpr float kSearchM = 0.12F;  // The model's top lies this near to the true one.
constexpr float kLayerM = 0.03F;
constexpr float kLeastNoiseM = 0.015F;
constexpr double kCoverCellM = 0.1;
constexpr double kLeastCover = 0.35;
constexpr int kRounds = 4;

// The middle of the layer that holds the most points.
float DensestHeight(std::vector<Vector3f>& points) {
  std::ranges::sort(points, {}, [](const Vector3f& point) { return point.z(); });
  size_t most = 0;
  float height = 0;
  for (size_t low = 0, high = 0; high < points.size(); ++high) {
    while (points[high].z() - points[low].z() > kLayerM) ++low;
    if (high - low < most) continue;
    most = high - low;
    height = points[(low + high) / 2].z();
  }
  return height;
}

}  // namespace

std::optional<TopSurface> FindTopSurface(const PointGrid& grid, const Box& box) {
  const Vector3f half = box.size.cast<float>() / 2;
  std::vector<Vector3f> near;
  grid.ForEachNear(box, kSearchM, [&](int /*index*/, const Vector3f& local, float /*outside*/) {
    if (local.z() > half.z() - kSearchM && (local.cwiseAbs() - half).head<2>().maxCoeff() < 0) {
      near.push_back(local);
    }
  });
  TopSurface top = {.plane = {0, 0, DensestHeight(near)}, .noise_m = kLayerM};
  const auto is_on_top = [&](const Vector3f& p) {
    return std::abs(top.HeightAbove(p)) <= top.noise_m;
  };
  for (int round = 0; round < kRounds; ++round) {
    Eigen::Matrix3f normal = Vector3f(0.1F, 0.1F, 0).asDiagonal();  // A prior that it is level.
    Vector3f pull = Vector3f::Zero();
    std::vector<float> errors;
    for (const Vector3f& point : near) {
      if (!is_on_top(point)) continue;
      const Vector3f row = point.head<2>().homogeneous();
      normal += row * row.transpose();
      pull += row * point.z();
      errors.push_back(std::abs(top.HeightAbove(point)));
    }
    if (errors.empty()) return std::nullopt;
    // Three standard deviations are 4.5 median absolute deviations.
    top = {normal.ldlt().solve(pull), std::max(kLeastNoiseM, 4.5F * Quantile(errors, 0.5))};
  }

  absl::flat_hash_set<std::array<int, 3>> cells;
  for (const Vector3f& point : near) {
    if (is_on_top(point))
      cells.insert(VoxelOf({point.x() + half.x(), point.y() + half.y(), 0}, kCoverCellM));
  }
  const double footprint = (box.size.head<2>() / kCoverCellM).array().ceil().prod();
  if (static_cast<double>(cells.size()) < kLeastCover * footprint) return std::nullopt;
  return top;
}

}  // namespace sope

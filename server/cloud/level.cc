#include "server/cloud/level.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/packed_cloud.h"
#include "kernels/cloud/voxelize.h"
#include "kernels/cpu/machine.h"
#include "kernels/cpu/parallel.h"

namespace sope {
namespace {

constexpr int kGrain = 16384;
constexpr int kLargePoints = 400'000;  // Fewer cost less to carry than to thin.

template <typename T>
CloudPoint PointOf(const Eigen::Vector3<T>& position, const std::array<float, 3>& color) {
  const auto byte = [&](int c) { return static_cast<uint8_t>(color[c]); };
  return {position.template cast<float>(), {byte(0), byte(1), byte(2)}};
}

}  // namespace

Cloud LevelPoints(const PointView& points, const Eigen::Vector3d& origin, const Premises& premises,
                  const Frame& frame) {
  const Eigen::Matrix3f linear = (frame.scale * frame.levelled_from_scaled.linear()).cast<float>();
  const Eigen::Vector3f shift = (frame.levelled_from_scaled * (frame.scale * origin)).cast<float>();

  // Each run packs its own points to its front. Then the gaps between runs are closed.
  const int count = static_cast<int>(points.count);
  Cloud cloud(count);
  std::vector<int> kept(CeilDiv(count, kGrain));
  cpu::ParallelFor(count, kGrain, [&](int first, int last) {
    int next = first;
    for (int i = first; i < last; ++i) {
      const Eigen::Vector3f offset =
          (Eigen::Vector3d(points.Position(i).data()) - origin).cast<float>();
      if (!premises.Contains(offset)) continue;  // Nor does it contain a NaN.
      cloud[next++] = PointOf<float>(linear * offset + shift, points.Color(i));
    }
    kept[first / kGrain] = next - first;
  });
  auto end = cloud.begin();
  for (int run = 0; run < std::ssize(kept); ++run) {
    const auto first = cloud.begin() + run * kGrain;
    end = end == first ? end + kept[run] : std::copy(first, first + kept[run], end);
  }
  cloud.erase(end, cloud.end());
  return cloud;
}

Cloud ThinIfLarge(Cloud cloud) {
  if (std::ssize(cloud) < kLargePoints) return cloud;
  const PointView view = ViewOf(cloud);
  const CloudBounds bounds = MeasureBounds(view);
  const Eigen::Vector3d sides =
      Eigen::Vector3d(bounds.max.data()) - Eigen::Vector3d(bounds.min.data());
  if (bounds.points == 0 || sides.maxCoeff() > kMaxRawExtentM) return cloud;

  cpu::Machine machine;
  const Buffer<voxelize::Sample> means = voxelize::Thin(
      machine, view, static_cast<int>(bounds.points), {bounds.min, bounds.max, kThinningVoxelM});
  Cloud thinned(means.size());
  machine.ForEach(static_cast<int>(thinned.size()), [&](int i) {
    const auto& [position, color] = means.data()[i];
    thinned[i] = PointOf(Eigen::Vector3d(position.data()), color);
  });
  return thinned;
}

}  // namespace sope

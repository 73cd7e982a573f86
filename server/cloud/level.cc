#include "server/cloud/level.h"

#include <cmath>
#include <optional>

#include "core/packed_cloud.h"
#include "kernels/cloud/voxelize.h"
#include "kernels/cpu/machine.h"
#include "server/cloud/gather.h"

namespace sope {
namespace {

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

  return Gather<CloudPoint>(
      static_cast<int>(points.count), [&](int i) -> std::optional<CloudPoint> {
        const Eigen::Vector3f offset =
            (Eigen::Vector3d(points.Position(i).data()) - origin).cast<float>();
        if (!premises.Contains(offset)) return std::nullopt;  // Nor does it contain a NaN.
        return PointOf<float>(linear * offset + shift, points.Color(i));
      });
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

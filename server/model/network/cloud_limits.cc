#include "server/model/network/cloud_limits.h"

#include <algorithm>
#include <format>
#include <string>

#include "core/invalid.h"
#include "core/packed_cloud.h"
#include "core/script.h"
#include "server/model/network/network.h"

namespace sope {
namespace {

// Beyond this a double cannot hold a fraction of a voxel.
constexpr double kMaxCoordinateM = 1e12;

std::string Describe(const std::array<double, 3>& extent) {
  return std::format("{:.4g} x {:.4g} x {:.4g} m", extent[0], extent[1], extent[2]);
}

}  // namespace

absl::StatusOr<CloudBounds> CheckPoints(const PointView& points, int64_t max_points) {
  if (points.count == 0) return Invalid("the cloud is empty: it has no points");
  if (points.count > max_points) {
    return Invalid("the cloud has %d points, over the limit of %d; thin it to one point in 2.5 cm",
                   points.count, max_points);
  }
  const CloudBounds bounds = MeasureBounds(points);
  if (bounds.points == 0) {
    return Invalid("the cloud has no finite point: all %d are NaN or infinite", points.count);
  }
  std::array<double, 3> extent = {};
  for (int c = 0; c < 3; ++c) extent[c] = bounds.max[c] - bounds.min[c];
  if (std::ranges::max(extent) > kMaxRawExtentM) {
    return Invalid(
        "the cloud's extent is %s, over the limit of %g m; check that its fields are laid out as "
        "stated, and that it is in metres",
        Describe(extent), kMaxRawExtentM);
  }
  if (std::max(std::ranges::max(bounds.max), -std::ranges::min(bounds.min)) > kMaxCoordinateM) {
    return Invalid("the cloud lies over %g m from the origin; move it nearer", kMaxCoordinateM);
  }
  return bounds;
}

absl::Status CheckVoxels(const Voxels& voxels) {
  if (voxels.kept == 0) {
    return Invalid(
        "the cloud has too few points to be a scan: clean-up kept none of its %d distinct points",
        voxels.outliers);
  }
  if (voxels.count == 0) {
    return Invalid(
        "the cloud's extent is %s after clean-up, and the limit is %g m a side; send it in metres, "
        "and a few rooms at a time",
        Describe(voxels.extent), kWorldSizeM);
  }
  if (voxels.count > kMaxVoxels) {
    return Invalid("the cloud fills %d voxels, over the limit of %d; send a few rooms at a time",
                   voxels.count, kMaxVoxels);
  }
  return absl::OkStatus();
}

absl::Status CheckPointTokens(const Voxels& voxels, int tokens, int max_tokens) {
  if (tokens <= max_tokens) return absl::OkStatus();
  return Invalid(
      "the cloud (%s) makes %d point tokens, over the limit of %d that the model's context and the "
      "KV cache set; send a few rooms at a time",
      Describe(voxels.extent), tokens, max_tokens);
}

}  // namespace sope

#include "server/pipeline/working_memory.h"

#include <algorithm>
#include <cmath>

#include "server/graph/build.h"
#include "server/graph/extent.h"
#include "server/pipeline/views.h"

namespace sope {
namespace {

constexpr int64_t kFixedBytes = 4 << 20;  // The sketch, the scripts and the reply.

}  // namespace

int PassesFor(Quality quality) {
  if (quality == Quality::kBest) return kMaxViews;
  return quality == Quality::kBalanced ? 4 : 1;
}

int64_t PerceptionBytes(int64_t points, Quality quality) {
  constexpr int kVoxelBytes = 8;
  constexpr int kThinningBytes = 104;  // The cloud before and after, the sort, and the means.
  constexpr int kCopyBytes = 20;       // A CloudPoint, and the tiles' overlap.
  if (quality == Quality::kRaw) return kFixedBytes + points * kVoxelBytes;
  return kFixedBytes + points * std::max(kThinningBytes, kCopyBytes * (PassesFor(quality) + 1));
}

int64_t GraphBytes(const PointView& points, const Perception& perception) {
  constexpr int kPointBytes = 44;
  constexpr double kBytesPerM2 = 22'000;
  constexpr double kStoreyM = 2.5;
  if (perception.Warns(Warning::Kind::kNotARoom)) return kFixedBytes;  // No point is read.
  const Frame& frame = perception.frame;
  const Eigen::AlignedBox3d extent = FindExtent(
      points, frame.levelled_from_scaled * Eigen::Scaling(frame.scale), perception.scene);
  double area_m2 = 0;
  if (!extent.isEmpty()) {
    const Eigen::Vector3d sides = extent.sizes();
    area_m2 = sides.x() * sides.y() * std::max(std::floor(sides.z() / kStoreyM), 1.0);
  }
  return kFixedBytes + points.count * kPointBytes +
         static_cast<int64_t>(kBytesPerM2 * std::min(area_m2, kMaxGraphAreaM2));
}

}  // namespace sope

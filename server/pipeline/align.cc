#include "server/pipeline/align.h"

namespace sope {

absl::StatusOr<Aligned> Align(const PointView& points, const CloudBounds& bounds,
                              const FrameHints& hints, Reader& /*reader*/) {
  Aligned aligned;
  Frame& frame = aligned.frame;
  frame.scale = hints.metres_per_unit.value_or(1);
  if (hints.metres_per_unit) frame.scale_source = ScaleSource::kHinted;
  const Eigen::Vector3d up = hints.up.value_or(Eigen::Vector3d::UnitZ());
  frame.levelled_from_scaled =
      Eigen::Quaterniond::FromTwoVectors(up, Eigen::Vector3d::UnitZ()) *
      Eigen::Translation3d(-frame.scale * Eigen::Vector3d(bounds.min.data()));
  for (int64_t i = 0; i < points.count; ++i) {
    const auto position = points.Position(i);
    if (!IsFinite(position)) continue;
    const auto [r, g, b] = points.Color(i);
    aligned.cloud.push_back(
        {(frame.levelled_from_scaled * (frame.scale * Eigen::Vector3d(position.data())))
             .cast<float>(),
         {static_cast<uint8_t>(r), static_cast<uint8_t>(g), static_cast<uint8_t>(b)}});
  }
  return aligned;
}

}  // namespace sope

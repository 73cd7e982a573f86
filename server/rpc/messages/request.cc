#include "server/rpc/messages/request.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/invalid.h"
#include "core/packed_cloud.h"
#include "core/status_macros.h"

namespace sope {
namespace {

// False for NaN.
bool IsFraction(float value) { return value >= 0 && value <= 1; }

CloudLayout ReadLayout(const v1::PointCloud& cloud) {
  CloudLayout layout = {.point_step = cloud.point_step()};
  for (const v1::PointField& field : cloud.fields()) {
    // A datatype that Scalar cannot hold must not wrap round to one that is valid.
    const auto type = static_cast<Scalar>(std::clamp<int>(field.datatype(), 0, UINT8_MAX));
    layout.fields.push_back({field.name(), field.offset(), type});
  }
  return layout;
}

struct Rows {
  uint64_t filled = 0;  // Bytes of points in a row.
  uint64_t step = 0;    // The same, and the padding after them.
};

absl::StatusOr<Rows> ReadRows(const v1::PointCloud& cloud) {
  const uint64_t size = cloud.data().size();
  const bool has_shape = cloud.width() != 0 || cloud.height() > 1 || cloud.row_step() != 0;
  if (!has_shape || cloud.point_step() == 0) return Rows{size, size};

  const uint64_t filled = uint64_t{cloud.width()} * cloud.point_step();
  const uint64_t step = cloud.row_step() != 0 ? cloud.row_step() : filled;
  const uint64_t height = std::max(cloud.height(), 1U);
  if (step < filled) {
    return Invalid("the cloud's row step, %d, is less than its width times its point step, %d",
                   step, filled);
  }
  if (size % height != 0 || size / height != step) {
    return Invalid(
        "the cloud's %d bytes of data are not %d rows of %d bytes: check its width, height, point "
        "step and row step",
        size, height, step);
  }
  if (filled == 0) return Invalid("the cloud's width is 0: set it to the points in one row");
  return Rows{filled, step};
}

absl::StatusOr<Quality> ReadQuality(v1::Quality quality) {
  switch (quality) {
    case v1::QUALITY_RAW:
      return Quality::kRaw;
    case v1::QUALITY_FAST:
      return Quality::kFast;
    case v1::QUALITY_UNSPECIFIED:
    case v1::QUALITY_BALANCED:
      return Quality::kBalanced;
    case v1::QUALITY_BEST:
      return Quality::kBest;
    default:
      return Invalid("this server has no quality %d: leave it out", static_cast<int>(quality));
  }
}

absl::StatusOr<SamplingParams> ReadSampling(const v1::Sampling& sampling) {
  if (!std::isfinite(sampling.temperature()) || sampling.temperature() < 0) {
    return Invalid("temperature is %g: it must be finite and at least 0", sampling.temperature());
  }
  if (!IsFraction(sampling.top_p())) {
    return Invalid("top_p is %g: it must be between 0 and 1", sampling.top_p());
  }
  constexpr uint32_t kMaxTopK = std::numeric_limits<int>::max();
  return SamplingParams{.temperature = sampling.temperature(),
                        .top_k = static_cast<int>(std::min(sampling.top_k(), kMaxTopK)),
                        .top_p = sampling.top_p() == 0 ? 1 : sampling.top_p(),
                        .seed = sampling.seed()};
}

absl::StatusOr<Eigen::Vector3d> ReadAxis(const char* field, int axis) {
  if (!v1::Axis_IsValid(axis)) return Invalid("%s is %d, which is not an axis", field, axis);
  return Eigen::Vector3d::Unit((axis - v1::AXIS_X) % 3) * (axis <= v1::AXIS_Z ? 1 : -1);
}

absl::StatusOr<FrameHints> ReadHints(const v1::FrameHints& hints) {
  FrameHints known;
  if (hints.has_gravity()) {
    const Eigen::Vector3d gravity(hints.gravity().x(), hints.gravity().y(), hints.gravity().z());
    if (!gravity.allFinite() || gravity.isZero(0)) {
      return Invalid(
          "gravity must be finite and not zero: leave it out to have the server estimate it");
    }
    known.up = -gravity.stableNormalized();
  } else if (hints.up_axis() != v1::AXIS_UNSPECIFIED) {
    SOPE_ASSIGN_OR_RETURN(known.up, ReadAxis("up_axis", hints.up_axis()));
  }
  if (hints.presumed_up_axis() != v1::AXIS_UNSPECIFIED) {
    SOPE_ASSIGN_OR_RETURN(known.presumed_up,
                          ReadAxis("presumed_up_axis", hints.presumed_up_axis()));
  }
  if (const double unit = hints.metres_per_unit(); unit != 0) {
    if (!std::isnormal(unit) || unit < 0) {
      return Invalid("metres_per_unit is %g: it must be finite and above 0, or left out", unit);
    }
    known.metres_per_unit = unit;
  }
  return known;
}

}  // namespace

absl::StatusOr<PointView> ReadCloud(const v1::PointCloud& cloud, std::string& repacked) {
  if (cloud.fields().empty() && cloud.data().empty()) {
    return Invalid("the request's cloud is missing or empty: set its fields, point step and data");
  }
  const CloudLayout layout = ReadLayout(cloud);
  const std::string_view data = cloud.data();
  SOPE_ASSIGN_OR_RETURN(const Rows rows, ReadRows(cloud));
  if (rows.filled == rows.step && !cloud.is_bigendian()) return ViewPoints(layout, data);

  repacked.clear();
  repacked.reserve(data.size());
  for (uint64_t row = 0; row < data.size(); row += rows.step) {
    repacked += data.substr(row, rows.filled);
  }
  if (cloud.is_bigendian()) SOPE_RETURN_IF_ERROR(SwapByteOrder(layout, repacked));
  return ViewPoints(layout, repacked);
}

absl::StatusOr<Settings> ReadOptions(const v1::Options& options) {
  Settings settings;
  SOPE_ASSIGN_OR_RETURN(settings.quality, ReadQuality(options.quality()));
  SOPE_ASSIGN_OR_RETURN(settings.sampling, ReadSampling(options.sampling()));
  SOPE_ASSIGN_OR_RETURN(settings.hints, ReadHints(options.hints()));
  const FrameHints& hints = settings.hints;
  if (settings.quality == Quality::kRaw && (hints.metres_per_unit.value_or(1) != 1 ||
                                            (hints.up && *hints.up != Eigen::Vector3d::UnitZ()))) {
    return Invalid("the raw quality needs metres and z up, and the hints say otherwise: use fast");
  }
  return settings;
}

bool BoxFilter::Keeps(const Box& box) const {
  return box.score >= min_score && (labels.empty() || absl::c_contains(labels, box.label) ||
                                    (!box.kind.empty() && absl::c_contains(labels, box.kind)));
}

absl::StatusOr<BoxFilter> ReadFilter(const v1::ObjectFilter& filter, const ModelInfo& model) {
  if (!IsFraction(filter.min_score())) {
    return Invalid("min_score is %g: it must be between 0 and 1", filter.min_score());
  }
  for (const std::string& label : filter.labels()) {
    if (label == kUnknownLabel && model.reports_every_object) continue;
    const auto covers = [&](const std::string& name) {
      return name == label || name == model.labels.ClassOf(label) ||
             model.labels.ClassOf(name) == label;
    };
    if (!model.categories.empty() && absl::c_none_of(model.categories, covers)) {
      return Invalid("the model has no class '%.100s': it knows %s", label,
                     absl::StrJoin(model.categories, ", "));
    }
  }
  return BoxFilter{{filter.labels().begin(), filter.labels().end()}, filter.min_score()};
}

}  // namespace sope

#include "server/pipeline/align.h"

#include <cmath>
#include <format>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/status_macros.h"
#include "server/cloud/level.h"
#include "server/cloud/scale.h"
#include "server/cloud/up.h"

namespace sope {
namespace {

constexpr double kSure = 0.9;  // A lower confidence earns a warning.
constexpr double kSmallestRoomM = 1;

absl::Status Check(const FrameHints& hints) {
  if (hints.up && (!hints.up->allFinite() || hints.up->isZero(0))) {
    return absl::InvalidArgumentError("the hint for up must be a finite vector other than zero");
  }
  if (hints.metres_per_unit &&
      !(std::isnormal(*hints.metres_per_unit) && *hints.metres_per_unit > 0)) {
    return absl::InvalidArgumentError("the hint for the unit must be a positive number of metres");
  }
  return absl::OkStatus();
}

Aligned NoRoom(std::string_view why) {
  return {.is_room = false,
          .warnings = {{Warning::Kind::kNotARoom,
                        absl::StrCat("the cloud shows no room, so the scene is empty: ", why)}}};
}

std::vector<Warning> WarningsOf(const Aligned& aligned, std::string_view unit, int64_t points) {
  const Frame& frame = aligned.frame;
  std::vector<Warning> warnings;
  if (frame.up_confidence < kSure) {
    const Eigen::Vector3d up = frame.levelled_from_scaled.linear().row(2);
    warnings.push_back({Warning::Kind::kUpUncertain,
                        std::format("the cloud does not show clearly which way is up, and ({:.2f}, "
                                    "{:.2f}, {:.2f}) was taken; give the up hint (--up)",
                                    up.x(), up.y(), up.z())});
  }
  if (frame.scale_source == ScaleSource::kEstimated) {
    warnings.push_back({Warning::Kind::kScaleEstimated,
                        std::format("the cloud is in no known unit, and one unit was estimated "
                                    "at {:.3g} m; give the unit hint (--unit) if you know it",
                                    frame.scale)});
  } else if (frame.scale_confidence < kSure) {
    warnings.push_back({Warning::Kind::kScaleUncertain,
                        absl::StrCat("the cloud does not show its scale clearly, and ", unit,
                                     " were taken; give the unit hint (--unit)")});
  }
  if (aligned.strays > 0) {
    warnings.push_back(
        {Warning::Kind::kStraysDropped, absl::StrCat(aligned.strays, " of ", points,
                                                     " points lay apart from the rest, in a mirror "
                                                     "or outside a window, and were dropped")});
  }
  return warnings;
}

}  // namespace

absl::StatusOr<Aligner> Aligner::Create(const PointView& points, const CloudBounds& bounds,
                                        const FrameHints& hints, Reader& reader) {
  SOPE_RETURN_IF_ERROR(Check(hints));
  Aligner aligner(points, bounds.points, reader);
  aligner.sketch_ = SketchScan(points);
  if (!aligner.sketch_) return aligner;
  const Sketch& sketch = *aligner.sketch_;
  SOPE_ASSIGN_OR_RETURN(aligner.up_, ChooseUp(sketch, hints, reader));
  const Stance& stance = aligner.up_.stance;
  if (!LooksBuilt(stance)) return aligner;

  const Heights heights(stance);
  aligner.scale_is_settled_ = hints.metres_per_unit || IsFarFetched(heights);
  if (hints.metres_per_unit) {
    aligner.scale_ = {*hints.metres_per_unit, ScaleSource::kHinted};
  } else if (aligner.scale_is_settled_) {
    SOPE_ASSIGN_OR_RETURN(aligner.scale_, ChooseScale(sketch, stance, heights, {}, reader));
  } else {
    aligner.scale_ = PresumedUnit(heights);
  }
  return aligner;
}

Aligned Aligner::Level() const {
  if (!sketch_) return NoRoom("it has next to no flat surface");
  const Stance& stance = up_.stance;
  if (!LooksBuilt(stance)) return NoRoom("it has no floor and walls at right angles");
  if (const double across = scale_.scale * stance.extent.sizes().maxCoeff();
      across < kSmallestRoomM) {
    return NoRoom(
        std::format("it is {:.2g} m across; if not, give the right unit hint (--unit)", across));
  }

  Aligned aligned = {.frame = FrameOf(*sketch_, stance, Heights(stance).floor(), scale_.scale)};
  aligned.frame.scale_source = scale_.source;
  aligned.frame.up_confidence = up_.confidence;
  aligned.frame.yaw_confidence = Squareness(stance);
  aligned.frame.scale_confidence = scale_.confidence;

  Cloud cloud = LevelPoints(points_, sketch_->sample.origin, sketch_->premises, aligned.frame);
  aligned.strays = finite_points_ - std::ssize(cloud);
  aligned.cloud = ThinIfLarge(std::move(cloud));
  aligned.warnings = WarningsOf(aligned, scale_.unit, finite_points_);
  return aligned;
}

absl::StatusOr<bool> Aligner::CheckScale(Recognition seen, Aligned& aligned) {
  if (!sketch_ || std::exchange(scale_is_settled_, true)) return false;
  const double presumed = scale_.scale;
  SOPE_ASSIGN_OR_RETURN(
      scale_, ChooseScale(*sketch_, up_.stance, Heights(up_.stance), std::move(seen), *reader_));
  if (scale_.scale != presumed) {
    aligned = Level();
    return true;
  }
  aligned.frame.scale_confidence = scale_.confidence;
  aligned.warnings = WarningsOf(aligned, scale_.unit, finite_points_);
  return false;
}

}  // namespace sope

#include "server/pipeline/align_scale.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "core/status_macros.h"
#include "server/pipeline/align_trials.h"

namespace sope {
namespace {

constexpr ScaleChoice kMetres = {1, ScaleSource::kAssumedMetric, "metres"};
constexpr std::array<ScaleChoice, 4> kOtherUnits = {{
    {0.001, ScaleSource::kRecognizedUnit, "millimetres"},
    {0.01, ScaleSource::kRecognizedUnit, "centimetres"},
    {0.0254, ScaleSource::kRecognizedUnit, "inches"},
    {0.3048, ScaleSource::kRecognizedUnit, "feet"},
}};

constexpr double kTallestScanM = 40;
constexpr double kScaleError = 1.14;  // Of Heights::best_scale(), as a factor.

// All of these are log odds.
constexpr double kDoubtfulMisfit = 2.5;  // Past this the model is asked.
constexpr double kMaxMisfit = 6;         // Odd rooms are commoner than a bell curve's tail allows.
constexpr double kUnitPrior = 6;         // For the presumed unit, against an arbitrary scale.
constexpr double kModelVeto = 2;         // By which the model itself must prefer another scale.

double Probability(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

ScaleChoice NearestOtherUnit(double scale) {
  return std::ranges::min(kOtherUnits, {}, [&](const ScaleChoice& unit) {
    return std::abs(std::log(unit.scale / scale));
  });
}

ScaleChoice PresumedUnit(const Heights& heights) {
  return heights.storey() <= kTallestScanM ? kMetres : NearestOtherUnit(heights.best_scale());
}

// An estimate within its own error of a known unit is that unit.
ScaleChoice Name(double estimate) {
  const ScaleChoice unit = NearestOtherUnit(estimate);
  if (std::abs(std::log(unit.scale / estimate)) < 1.5 * std::log(kScaleError)) return unit;
  return {estimate, ScaleSource::kEstimated};
}

}  // namespace

double RoughScale(const Heights& heights) {
  const double unit = PresumedUnit(heights).scale;
  return heights.Misfit(unit) < kMaxMisfit ? unit : heights.best_scale();
}

absl::StatusOr<ScaleChoice> ChooseScale(const Sketch& sketch, const Stance& stance,
                                        const Heights& heights, Reader& reader) {
  ScaleChoice presumed = PresumedUnit(heights);
  const double misfit = std::min(heights.Misfit(presumed.scale), kMaxMisfit);
  presumed.confidence = Probability(kUnitPrior - misfit);
  if (misfit < kDoubtfulMisfit) return presumed;

  // Trials on either side of the heights' estimate let the model move it as well as judge it.
  const double best = heights.best_scale();
  const std::array<Trial, 3> trials = {
      {{&stance, presumed.scale}, {&stance, best / kScaleError}, {&stance, best * kScaleError}}};
  SOPE_ASSIGN_OR_RETURN(const std::vector<double> evidence, WeighTrials(sketch, trials, reader));
  const double preference = std::max(evidence[1], evidence[2]) - evidence[0];
  const double against_presumed = misfit + preference - kUnitPrior;
  if (preference < kModelVeto || against_presumed < 0) {
    presumed.confidence = Probability(-against_presumed);
    return presumed;
  }
  ScaleChoice choice =
      Name(best * std::pow(kScaleError, std::tanh((evidence[2] - evidence[1]) / 2)));
  choice.confidence = Probability(against_presumed);
  return choice;
}

}  // namespace sope

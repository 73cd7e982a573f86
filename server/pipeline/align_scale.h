#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "server/cloud/frame.h"
#include "server/cloud/scale.h"
#include "server/cloud/sketch.h"
#include "server/cloud/stance.h"
#include "server/pipeline/reader.h"

namespace sope {

struct ScaleChoice {
  double scale = 1;
  ScaleSource source = ScaleSource::kAssumedMetric;
  std::string_view unit;  // Its name, if it is a known one.
  double confidence = 1;
};

// A scale near enough for the model to recognise things at, from the heights alone.
double RoughScale(const Heights& heights);

// Metres, unless no building is that tall in metres, or the heights doubt it and the model also
// recognises the furniture better at another scale.
absl::StatusOr<ScaleChoice> ChooseScale(const Sketch& sketch, const Stance& stance,
                                        const Heights& heights, Reader& reader);

}  // namespace sope

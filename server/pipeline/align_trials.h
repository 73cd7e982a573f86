#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "server/cloud/sketch.h"
#include "server/cloud/stance.h"
#include "server/pipeline/reader.h"

namespace sope {

// One way that a scan might lie.
struct Trial {
  const Stance* stance = nullptr;
  double scale = 1;
};

// Shows the model a thinned room's worth of the scan in each trial, as one batch. The model finds
// furniture in anything, but is sure of it only when it stands upright at its true size. Returns
// the evidence for each trial as log odds: never negative, and 0 where it recognised nothing.
absl::StatusOr<std::vector<double>> WeighTrials(const Sketch& sketch, std::span<const Trial> trials,
                                                Reader& reader);

}  // namespace sope

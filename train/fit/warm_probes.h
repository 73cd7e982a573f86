#pragma once

#include <atomic>
#include <cstdint>

#include "absl/status/status.h"
#include "train/fit/curriculum.h"
#include "train/model/trainee.h"

namespace sope::train {

// A checkpoint has no probes, and new ones would drag the model towards their first guesses. So
// they first learn to read it as it is, on the first few of the run's `examples`. Call it before
// an Optimizer takes the parameters.
absl::Status WarmProbes(const Trainee& trainee, Curriculum& curriculum, int64_t examples,
                        at::Device device, const std::atomic<bool>& stop);

}  // namespace sope::train

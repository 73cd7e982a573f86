// From what was asked for to what will be done.
#pragma once

#include <c10/core/Device.h>

#include <string>

#include "absl/status/statusor.h"
#include "server/model/checkpoint/checkpoint.h"
#include "train/fit/options.h"

namespace sope::train {

// auto, cpu, cuda or cuda:N. With no N, a host's processes take its GPUs in turn. A GPU that was
// asked for and cannot be used is an error.
absl::StatusOr<c10::Device> ChooseDevice(const std::string& text, int rank);

// Fills in every default, and refuses options that contradict each other.
absl::StatusOr<FitOptions> Settle(FitOptions options, const Checkpoint& source, c10::Device device);

}  // namespace sope::train

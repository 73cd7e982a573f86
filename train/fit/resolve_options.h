#pragma once

#include <c10/core/Device.h>

#include <string>

#include "absl/status/statusor.h"
#include "server/model/checkpoint/checkpoint.h"
#include "train/fit/options.h"
#include "train/fit/process_group.h"

namespace sope::train {

// Parses auto, cpu, cuda or cuda:N. With no N, ranks are assigned to GPUs round-robin. It is an
// error if a GPU was asked for and cannot be used.
absl::StatusOr<c10::Device> ChooseDevice(const std::string& text, int rank);

// Fills in every default but those below, and refuses options that contradict each other.
absl::StatusOr<FitOptions> ResolveOptions(FitOptions options, const Checkpoint& source,
                                          c10::Device device);

// A resumed run keeps its precision and its distillation weight by default. A new one uses bfloat16
// if the device has dot products for it, and distils if it can. Every process takes the defaults of
// rank 0.
absl::Status ResolveForSavedRun(const ProcessGroup& group, const Checkpoint& source,
                                c10::Device device, FitOptions& options);

}  // namespace sope::train

// Network::Load for each kind of device. These throw.
#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "server/model/network/network.h"

namespace sope {

std::unique_ptr<Network> LoadOnCpu(const Checkpoint& checkpoint, const NetworkOptions& options);

// NOT_FOUND if there is no driver or this build has no CUDA, and otherwise why it cannot be used.
absl::Status ProbeGpu(int index);
absl::StatusOr<std::unique_ptr<Network>> LoadOnGpu(int index, const Checkpoint& checkpoint,
                                                   const NetworkOptions& options);

// How many pages of the KV cache fit in `bytes`.
int CountPages(const DecoderConfig& config, int64_t bytes, int element_bytes);

}  // namespace sope

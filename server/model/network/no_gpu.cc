// Takes the place of gpu_network.cc in a build without CUDA.

#include "server/model/network/devices.h"

namespace sope {

int CountGpus() { return 0; }

absl::StatusOr<std::unique_ptr<Network>> LoadOnGpu(int /*index*/, const Checkpoint& /*checkpoint*/,
                                                   const NetworkOptions& /*options*/) {
  return absl::FailedPreconditionError(
      "this server was built without CUDA; run `make build SOPE_CUDA=ON`, or use --device cpu");
}

}  // namespace sope

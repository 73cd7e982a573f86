// A stream does its work as late as CUDA allows, and starts overlapped kernels as early, so a wait
// that is missing gives a wrong answer. For one thread at a time.
#pragma once

#include <driver_types.h>

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "tests/kernels/simulated_gpu/block.h"

namespace sope::simulated {

using Work = std::variant<Kernel, std::function<void()>>;

class Stream {
 public:
  static Stream& Of(cudaStream_t handle) { return *reinterpret_cast<Stream*>(handle); }

  void Add(const Work& work);
  void Drain();

  std::optional<std::vector<Work>> captured;  // Between the two ends of a capture.

 private:
  std::vector<Work> queue_;
};

}  // namespace sope::simulated

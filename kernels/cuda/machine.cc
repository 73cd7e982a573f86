#include "kernels/cuda/machine.h"

#include <utility>

namespace sope::cuda {

StreamOwner::StreamOwner(Device device, Priority priority) : device_(std::move(device)) {
  Attach();
  int least = 0;
  int greatest = 0;
  Check(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  cudaStream_t stream = nullptr;
  Check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking,
                                     priority == Priority::kUrgent ? greatest : least));
  stream_.reset(stream);
}

// Stream-ordered allocation, because cudaFree would stall every other stream.
Machine::Machine(const Device& device, Priority priority)
    : StreamOwner(device, priority),
      MemoryPool(
          [handle = stream().handle](size_t bytes) {
            void* block = nullptr;
            Check(cudaMallocAsync(&block, bytes, handle));
            return block;
          },
          [handle = stream().handle](void* block) { cudaFreeAsync(block, handle); }) {}

}  // namespace sope::cuda

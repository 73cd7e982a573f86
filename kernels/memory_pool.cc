#include "kernels/memory_pool.h"

#include <algorithm>
#include <bit>

namespace sope {

int MemoryPool::SizeClass(size_t bytes) {
  return static_cast<int>(std::bit_width(std::max<size_t>(bytes, 512) - 1));
}

void* MemoryPool::Take(int size_class) {
  if (const std::scoped_lock lock(mutex_); !idle_[size_class].empty()) {
    void* block = idle_[size_class].back();
    idle_[size_class].pop_back();
    return block;
  }
  return allocate_(size_t{1} << size_class);
}

void MemoryPool::Give(void* block, int size_class) {
  if (size_class == kUnpooled) return release_(block);
  const std::scoped_lock lock(mutex_);
  idle_[size_class].push_back(block);
}

void MemoryPool::Trim(size_t keep_bytes) {
  const std::scoped_lock lock(mutex_);
  for (size_t size_class = 0; size_class < idle_.size(); ++size_class) {
    std::vector<void*>& blocks = idle_[size_class];
    for (; blocks.size() > keep_bytes >> size_class; blocks.pop_back()) release_(blocks.back());
    keep_bytes -= blocks.size() << size_class;
  }
}

}  // namespace sope

#pragma once

#include <cstdint>

#include "kernels/batch.h"
#include "kernels/bf16.h"

namespace sope::cuda {

// One layer's keys and values, as [page, kv head, key or value, slot, head_dim].
struct KvLayer {
  Bf16* data = nullptr;
  AttentionShape shape;

  [[nodiscard]] SOPE_HOST_DEVICE Bf16* Keys(int64_t page, int kv_head) const {
    return data + (page * shape.kv_heads + kv_head) * 2 * kPageSlots * shape.head_dim;
  }
  [[nodiscard]] SOPE_HOST_DEVICE int keys_to_values() const { return kPageSlots * shape.head_dim; }
};

}  // namespace sope::cuda

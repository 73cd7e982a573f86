#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "kernels/bf16.h"
#include "server/model/checkpoint/stored_tensor.h"

namespace sope {

// Rounds a whole tensor to bfloat16, a piece at a time: an embedding table is too big to widen.
inline void Narrow(const StoredTensor& stored, Bf16* out) {
  std::array<float, 4096> buffer;
  const int64_t size = stored.size();
  for (int64_t first = 0; first < size; first += std::ssize(buffer)) {
    const std::span piece(buffer.data(), std::min<int64_t>(std::ssize(buffer), size - first));
    stored.Read(first, piece);
    std::ranges::transform(piece, out + first, Bf16::Round);
  }
}

}  // namespace sope

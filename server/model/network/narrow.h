#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "kernels/bf16.h"
#include "server/model/checkpoint/stored_tensor.h"

namespace sope {

// Calls body(first, floats) on each piece of a tensor: an embedding table is too big to widen.
template <class Body>
void ForEachPiece(const StoredTensor& stored, Body body) {
  std::array<float, 4096> buffer;
  const int64_t size = stored.size();
  for (int64_t first = 0; first < size; first += std::ssize(buffer)) {
    const std::span piece(buffer.data(), std::min<int64_t>(std::ssize(buffer), size - first));
    stored.Read(first, piece);
    body(first, piece);
  }
}

// Rounds a whole tensor to bfloat16.
inline void Narrow(const StoredTensor& stored, Bf16* out) {
  ForEachPiece(stored, [out](int64_t first, std::span<const float> piece) {
    std::ranges::transform(piece, out + first, Bf16::Round);
  });
}

}  // namespace sope

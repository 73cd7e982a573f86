#include "server/model/checkpoint/stored_tensor.h"

#include <bit>
#include <cstring>
#include <functional>
#include <numeric>

#include "absl/log/check.h"
#include "kernels/bf16.h"

namespace sope {
namespace {

// Has no branch, so that the loop around it vectorises.
float FromF16(uint16_t bits) {
  constexpr uint32_t kFloatInfinity = 0x7F800000;
  const uint32_t sign = (bits & 0x8000U) << 16;
  const uint32_t magnitude = (bits & 0x7FFFU) << 13;
  // The product moves the exponent's bias from 15 to 127, and normalises subnormals.
  const float scaled = std::bit_cast<float>(magnitude) * 0x1p112F;
  const uint32_t non_finite = (bits & 0x7C00U) == 0x7C00U ? kFloatInfinity : 0;
  return std::bit_cast<float>(std::bit_cast<uint32_t>(scaled) | non_finite | sign);
}

template <typename Element, typename ToFloat>
void Convert(std::span<const std::byte> bytes, int64_t first, std::span<float> out,
             ToFloat to_float) {
  const std::byte* from = bytes.data() + (first * sizeof(Element));
  for (size_t i = 0; i < out.size(); ++i) {
    Element element;
    std::memcpy(&element, from + (i * sizeof(Element)), sizeof(Element));
    out[i] = to_float(element);
  }
}

}  // namespace

int64_t StoredTensor::size() const {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

void StoredTensor::Read(int64_t first, std::span<float> out) const {
  CHECK(first >= 0 && first + std::ssize(out) <= size());
  const auto cast = [](auto value) { return static_cast<float>(value); };
  switch (dtype) {
    case DType::kF32:
      return Convert<float>(bytes, first, out, cast);
    case DType::kF16:
      return Convert<uint16_t>(bytes, first, out, [](uint16_t bits) { return FromF16(bits); });
    case DType::kBf16:
      return Convert<Bf16>(bytes, first, out, [](Bf16 value) { return value.ToFloat(); });
    case DType::kF64:
      return Convert<double>(bytes, first, out, cast);
    case DType::kI16:
      return Convert<int16_t>(bytes, first, out, cast);
    case DType::kI32:
      return Convert<int32_t>(bytes, first, out, cast);
    case DType::kI64:
      return Convert<int64_t>(bytes, first, out, cast);
  }
}

std::vector<float> StoredTensor::ToFloats() const {
  std::vector<float> values(size());
  Read(0, values);
  return values;
}

}  // namespace sope

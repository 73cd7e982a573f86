#include "train/example/tensors.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

#include "io/file.h"
#include "server/model/checkpoint/safetensors_header.h"

namespace sope::train {
namespace {

using TypePair = std::pair<DType, at::ScalarType>;

constexpr auto kTypes = std::to_array<TypePair>({{DType::kF32, at::kFloat},
                                                 {DType::kF16, at::kHalf},
                                                 {DType::kBf16, at::kBFloat16},
                                                 {DType::kF64, at::kDouble},
                                                 {DType::kI16, at::kShort},
                                                 {DType::kI32, at::kInt},
                                                 {DType::kI64, at::kLong}});

}  // namespace

Tensor CopyToTensor(const void* data, at::IntArrayRef shape, at::ScalarType type) {
  Tensor tensor = at::empty(shape, type);
  if (tensor.numel() > 0) std::memcpy(tensor.mutable_data_ptr(), data, tensor.nbytes());
  return tensor;
}

Tensor ToTensor(const StoredTensor& stored) {
  return CopyToTensor(stored.bytes.data(), stored.shape,
                      std::ranges::find(kTypes, stored.dtype, &TypePair::first)->second);
}

absl::Status WriteTensors(const std::filesystem::path& path, const Tensors& tensors) {
  std::map<std::string, StoredTensor> layout;
  std::vector<Tensor> on_host;
  std::vector<std::string_view> parts(1);
  for (const auto& [name, tensor] : tensors) {
    const Tensor& dense = on_host.emplace_back(tensor.detach().cpu().contiguous());
    layout[name] = {std::ranges::find(kTypes, dense.scalar_type(), &TypePair::second)->first,
                    dense.sizes().vec()};
    parts.emplace_back(static_cast<const char*>(dense.const_data_ptr()), dense.nbytes());
  }
  const std::string header = SafetensorsHeader(layout);
  parts.front() = header;
  return WriteFileDurably(path, parts);
}

}  // namespace sope::train

#include "server/model/checkpoint/safetensors_header.h"

#include <algorithm>
#include <cstdint>
#include <nlohmann/json.hpp>

namespace sope {

std::string SafetensorsHeader(const std::map<std::string, StoredTensor>& tensors) {
  nlohmann::json header = {{"__metadata__", {{"format", "pt"}}}};
  for (int64_t begin = 0; const auto& [name, tensor] : tensors) {
    const ElementType& type = *std::ranges::find(kElementTypes, tensor.dtype, &ElementType::dtype);
    const int64_t end = begin + (tensor.size() * type.bytes);
    header[name] = {{"dtype", type.name}, {"shape", tensor.shape}, {"data_offsets", {begin, end}}};
    begin = end;
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');  // Some readers need the data aligned.
  const uint64_t size = text.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof(size)) + text;
}

}  // namespace sope

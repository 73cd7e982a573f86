#include "server/model/checkpoint/safetensors.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>

#include "absl/strings/str_cat.h"
#include "core/status_macros.h"
#include "server/model/checkpoint/json_reader.h"
#include "server/model/checkpoint/safetensors_header.h"

namespace sope {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr uint64_t kMaxHeaderBytes = 16 << 20;
constexpr size_t kMaxRank = 8;

StoredTensor ParseTensor(const JsonReader& json, std::span<const std::byte> data) {
  const std::string type_name = json["dtype"].String();
  const auto* type = std::ranges::find(kElementTypes, type_name, &ElementType::name);
  if (type == kElementTypes.end()) {
    json.Require(false, absl::StrCat("has the unsupported dtype ", type_name.substr(0, 16)));
    return {};
  }

  StoredTensor tensor{.dtype = type->dtype};
  int64_t bytes = type->bytes;
  for (const JsonReader& extent : json["shape"].Items(0, kMaxRank)) {
    tensor.shape.push_back(extent.Int64(0, INT64_MAX));
    json.Require(!__builtin_mul_overflow(bytes, tensor.shape.back(), &bytes), "is too large");
  }
  const std::vector<JsonReader> offsets = json["data_offsets"].Items(2, 2);
  const int64_t begin = offsets[0].Int64(0, INT64_MAX);
  const int64_t end = offsets[1].Int64(begin, INT64_MAX);
  json.Require(end - begin == bytes, "has a shape that disagrees with its data_offsets");
  json.Require(end <= std::ssize(data), "runs past the end of the file, which may be cut off");
  if (json.status().ok()) tensor.bytes = data.subspan(begin, bytes);
  return tensor;
}

absl::StatusOr<std::vector<fs::path>> ListFiles(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return std::vector{path};
  if (fs::exists(path / kWeightsFile, error) || !fs::exists(path / kShardIndexFile, error)) {
    return std::vector{path / kWeightsFile};
  }
  SOPE_ASSIGN_OR_RETURN(const MappedFile index, MappedFile::Open(path / kShardIndexFile));
  SOPE_ASSIGN_OR_RETURN(const std::vector<std::string> shards, ParseShardIndex(index.text()));
  std::vector<fs::path> files;
  files.reserve(shards.size());
  for (const std::string& shard : shards) files.push_back(path / shard);
  return files;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ParseShardIndex(std::string_view json) {
  const JsonReader index = JsonReader::Parse(json, kShardIndexFile);
  std::set<std::string> shards;
  for (const auto& [tensor, entry] : index["weight_map"].Members()) {
    const std::string shard = entry.String();
    const bool plain = shard.find_first_of(std::string_view("/\\?#%\0", 6)) == std::string::npos;
    entry.Require(plain && shard.ends_with(".safetensors"),
                  "must name a .safetensors file in the same folder");
    shards.insert(shard);
  }
  SOPE_RETURN_IF_ERROR(index.status());
  return std::vector(shards.begin(), shards.end());
}

absl::StatusOr<TensorStore> TensorStore::Open(const fs::path& path) {
  SOPE_ASSIGN_OR_RETURN(const std::vector<fs::path> files, ListFiles(path));
  TensorStore store;
  for (const fs::path& file : files) SOPE_RETURN_IF_ERROR(store.AddFile(file));
  return store;
}

absl::Status TensorStore::AddFile(const fs::path& path) {
  SOPE_ASSIGN_OR_RETURN(MappedFile file, MappedFile::Open(path));
  const std::string_view text = file.text();
  uint64_t header_bytes = UINT64_MAX;
  constexpr size_t kHeaderStart = sizeof(header_bytes);
  if (text.size() >= kHeaderStart) std::memcpy(&header_bytes, text.data(), kHeaderStart);
  if (header_bytes > kMaxHeaderBytes || kHeaderStart + header_bytes > text.size()) {
    return absl::InvalidArgumentError(absl::StrCat(
        path.string(), " is not a safetensors file; it may be cut off, or a Git LFS pointer"));
  }

  const JsonReader header =
      JsonReader::Parse(text.substr(kHeaderStart, header_bytes), path.string());
  const std::span<const std::byte> data = file.bytes().subspan(kHeaderStart + header_bytes);
  for (const auto& [name, entry] : header.Members()) {
    if (name == "__metadata__") continue;
    const bool added = tensors_.emplace(name, ParseTensor(entry, data)).second;
    entry.Require(added, "is also in another shard");
  }
  files_.push_back(std::move(file));
  return header.status();
}

const StoredTensor* TensorStore::Find(std::string_view name) const {
  const auto found = tensors_.find(name);
  return found == tensors_.end() ? nullptr : &found->second;
}

void TensorStore::ReleasePages() const {
  for (const MappedFile& file : files_) file.ReleasePages();
}

}  // namespace sope

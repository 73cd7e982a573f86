#pragma once

#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace sope {

// A regular file's bytes, mapped read-only. Copies share the mapping.
class FileBytes {
 public:
  static absl::StatusOr<FileBytes> Open(const std::filesystem::path& path);

  [[nodiscard]] std::string_view view() const { return {data_.get(), size_}; }

 private:
  FileBytes(std::shared_ptr<const char> data, size_t size) : data_(std::move(data)), size_(size) {}

  std::shared_ptr<const char> data_;
  size_t size_;
};

// A reader of `path` sees the old bytes or the new, never a part. Devices and pipes, which cannot
// be replaced, are simply written to.
absl::Status WriteFileAtomically(const std::filesystem::path& path, std::string_view bytes);

// Puts the file's name before the message of an error.
absl::Status InFile(const std::filesystem::path& path, const absl::Status& status);

}  // namespace sope

#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"

namespace sope {

// A regular file's bytes, read-only. They stay where they are when this object moves.
class MappedFile {
 public:
  static absl::StatusOr<MappedFile> Open(const std::filesystem::path& path);

  [[nodiscard]] std::string_view text() const { return {data_.get(), data_.get_deleter().size}; }
  [[nodiscard]] std::span<const std::byte> bytes() const {
    return std::as_bytes(std::span(text()));
  }

  // Takes the pages out of the resident set. They come back when they are next read.
  void ReleasePages() const;

 private:
  struct Unmap {
    size_t size;
    void operator()(char* data) const;
  };

  MappedFile(char* data, size_t size) : data_(data, Unmap{size}) {}

  std::unique_ptr<char, Unmap> data_;
};

}  // namespace sope

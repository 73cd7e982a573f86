#pragma once

#include <filesystem>
#include <string_view>

#include "absl/status/status.h"

namespace sope {

// A reader of `path` sees the old bytes or the new, never a part. Devices and pipes, which cannot
// be replaced, are simply written to.
absl::Status WriteFileAtomically(const std::filesystem::path& path, std::string_view bytes);

// Puts the file's name before the message of an error.
absl::Status InFile(const std::filesystem::path& path, const absl::Status& status);

}  // namespace sope

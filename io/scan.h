#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/packed_cloud.h"

namespace sope {

// A file's points, ready to send: little-endian x, y and z in the file's own types and, if it has
// colour, `red`, `green` and `blue` as bytes. ViewPoints() accepts it. NaN points are kept.
struct Scan {
  CloudLayout layout;
  std::string data;
};

// Picks the reader by the file's extension. An error starts with the path and names the cause. A
// file with more or fewer points than its header says is an error, never another cloud, and memory
// follows the file's size rather than its header's claims.
absl::StatusOr<Scan> ReadScan(const std::filesystem::path& path);

// ASCII or binary in either byte order. Of a mesh, it takes the vertices.
absl::StatusOr<Scan> ParsePly(std::string_view file);

// ascii, binary or binary_compressed. VIEWPOINT is not applied, just as PCL does not apply it.
absl::StatusOr<Scan> ParsePcd(std::string_view file);

}  // namespace sope

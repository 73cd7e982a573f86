#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/packed_cloud.h"

namespace sope {

using Triangle = std::array<uint32_t, 3>;  // Indices of points.

// A file's points, ready to send: little-endian x, y and z, as precise as the file's and, if it has
// colour, `red`, `green` and `blue` as bytes. ViewPoints() accepts it. NaN points are kept.
struct Scan {
  CloudLayout layout;
  std::string data;
  std::vector<Triangle> triangles;  // If the points are the vertices of a mesh.
};

// What the file stores, by the reader that its extension picks. An error starts with the path and
// names the cause. A file with more or fewer points than its header says is an error, never another
// cloud, and memory follows the file's size rather than its header's claims. Thread-safe.
absl::StatusOr<Scan> ReadStoredScan(const std::filesystem::path& path);

// The same as a cloud: a mesh is sampled over its surface.
absl::StatusOr<Scan> ReadScan(const std::filesystem::path& path);

}  // namespace sope

// Each converter is main.cc and one definition of Convert(): `las-to-ply FILE > OUT.ply`.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "io/scan.h"

namespace sope {

// Streams binary PLY to standard output: Begin(), every vertex, and then every triangle.
class PlyWriter {
 public:
  void Begin(uint64_t vertices, bool has_color, uint64_t triangles = 0);

  // A file's colours may run to 1, 255 or 65535. Which it is, the reader of the PLY works out.
  void AddVertex(const std::array<double, 3>& position, const std::array<double, 3>& color);
  void AddTriangle(const Triangle& triangle);

  // False if any write has failed.
  bool Flush();

 private:
  void FlushIfFull();

  bool has_color_ = false;
  std::string pending_;
};

// May also throw, as the libraries do.
absl::Status Convert(std::string_view file, PlyWriter& ply);

}  // namespace sope

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/point_view.h"

namespace sope {

struct PointField {
  std::string name;
  uint32_t offset = 0;  // Bytes from the start of a point.
  Scalar type = Scalar::kFloat32;
};

// How points are packed into bytes, as in ROS's PointCloud2.
struct CloudLayout {
  uint32_t point_step = 0;
  std::vector<PointField> fields;
};

// In bytes, or 0 for a number that names no type.
uint32_t SizeOf(Scalar type);

// Finds x, y, z and any colour in `data`, which must outlive the view. INVALID_ARGUMENT names what
// is wrong with the layout. No bytes at all are a view of no points.
//
// Names are matched without regard to case, and other fields are ignored. Colour is `rgb` or
// `rgba`, four bytes that hold 0xAARRGGBB, or else `r g b` or `red green blue` as uint8, uint16 or
// floating point in [0, 1].
absl::StatusOr<PointView> ViewPoints(const CloudLayout& layout, std::string_view data);

// Reverses, in place, the bytes of every field that ViewPoints() reads, and fails as it does.
absl::Status SwapByteOrder(const CloudLayout& layout, std::string& data);

CloudBounds MeasureBounds(const PointView& points);

}  // namespace sope

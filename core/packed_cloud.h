#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

// Finds x, y, z and any colour in `data`, which must outlive the view. INVALID_ARGUMENT names what
// is wrong with the layout.
absl::StatusOr<PointView> ViewPoints(const CloudLayout& layout, std::string_view data);

CloudBounds MeasureBounds(const PointView& points);

}  // namespace sope

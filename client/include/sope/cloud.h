#pragma once

#include <array>

#include "absl/types/span.h"
#include "sope/v1/cloud.pb.h"

namespace sope {

// A cloud of bare positions, in metres with z up. For points that are already packed, with colour
// or anything else, describe their fields and move the bytes in with `set_data(std::move(bytes))`.
v1::PointCloud MakeCloud(absl::Span<const std::array<float, 3>> points);
v1::PointCloud MakeCloud(absl::Span<const std::array<double, 3>> points);

}  // namespace sope

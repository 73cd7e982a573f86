// What a cloud must be for the model to read it. Each error is INVALID_ARGUMENT, and names a cure.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/point_view.h"
#include "kernels/cloud/voxels.h"

namespace sope {

// All that can be told before clean-up.
absl::StatusOr<CloudBounds> CheckPoints(const PointView& points, int64_t max_points);

absl::Status CheckVoxels(const Voxels& voxels);
absl::Status CheckPointTokens(const Voxels& voxels, int tokens, int max_tokens);

}  // namespace sope

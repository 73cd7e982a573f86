// The levelled frame, which is in metres with z up whatever the scan's own frame is.
#pragma once

#include <Eigen/Geometry>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "sope/v1/perception.pb.h"

namespace sope {

Eigen::Vector3d ToEigen(const v1::Vector3& vector);

// The identity where the server reported no alignment.
Eigen::Affine3d LevelledFromCloud(const v1::Alignment& alignment);

// Whether the scan's own frame is in metres and level within 3 degrees, as a script's must be.
bool IsLevelAndMetric(const v1::Alignment& alignment);

// The levelled frame that is nearest to the scan's own: tilted about the room's floor, and neither
// turned onto the walls nor shifted. A scan that only leans keeps its coordinates, near enough.
v1::Alignment LeastLevelling(const v1::Alignment& alignment);

// The reply with its poses and sizes in the frame that `alignment` leads to.
v1::SceneGraphResponse Levelled(v1::SceneGraphResponse reply, const v1::Alignment& alignment);

// The line that opens a script which is in the levelled frame:
//
//   # levelled_from_cloud scale S orientation X Y Z W position X Y Z
std::string PrintFrameComment(const v1::Alignment& alignment);

// The map from the scan's frame to the script's: the identity unless it opens with that line.
absl::StatusOr<Eigen::Affine3d> ParseFrameComment(std::string_view script);

}  // namespace sope

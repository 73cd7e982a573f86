// What a scan shows, as plain values. Lengths are metres, angles are radians, z is up, and a score
// is in [0, 1].
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sope {

// An upright rectangle that stands on the line from `start` to `end`.
struct Wall {
  Eigen::Vector3d start = Eigen::Vector3d::Zero();
  Eigen::Vector3d end = Eigen::Vector3d::Zero();
  double height = 0;
  double thickness = 0;
  float score = 1;
};

enum class DoorState : uint8_t { kUnknown, kOpen, kClosed };

// A door or a window.
struct Opening {
  int wall = -1;  // An index into Scene::walls; -1 where a file names a wall that it lacks.
  Eigen::Vector3d center = Eigen::Vector3d::Zero();
  double width = 0;
  double height = 0;
  float score = 1;
  DoorState state = DoorState::kUnknown;
};

// The label of an object that the points show and the model has no class for.
inline constexpr std::string_view kUnknownLabel = "unknown";

struct LabelScore {
  std::string label;
  float score = 0;
};

// An upright box, turned by `yaw` about z.
struct Box {
  std::string label;
  Eigen::Vector3d center = Eigen::Vector3d::Zero();
  double yaw = 0;
  Eigen::Vector3d size = Eigen::Vector3d::Zero();  // Full extents.
  float score = 1;
  std::vector<LabelScore> runner_ups;  // Likeliest first.
  int64_t support = 0;                 // Occupied voxels of the cleaned cloud inside the box.
  std::string kind;                    // A subclass of `label`, such as "desk", or empty.

  [[nodiscard]] const std::string& MostSpecificLabel() const { return kind.empty() ? label : kind; }
};

struct Scene {
  std::vector<Wall> walls;
  std::vector<Opening> doors;
  std::vector<Opening> windows;
  std::vector<Box> boxes;
};

}  // namespace sope

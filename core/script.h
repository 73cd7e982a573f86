// The scene script: the language that the model writes in bins, and that files hold in metres.
//
//   wall_0=Wall(ax,ay,az,bx,by,bz,height,thickness)
//   door_0=Door(wall_0,x,y,z,width,height)
//   window_0=Window(wall_0,x,y,z,width,height)
//   bbox_0=Bbox(class,x,y,z,yaw,size_x,size_y,size_z)
#pragma once

#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/scene.h"

namespace sope {

// What a number measures. Its bins divide [low, high) evenly.
struct Quantity {
  double low = 0;
  double high = 0;
  int axis = -1;  // 0, 1 or 2 for a coordinate, which counts from the cloud's minimum corner.
};

inline constexpr double kWorldSizeM = 32;
inline constexpr Quantity kWorldX = {0, kWorldSizeM, 0};
inline constexpr Quantity kWorldY = {0, kWorldSizeM, 1};
inline constexpr Quantity kWorldZ = {0, kWorldSizeM, 2};
inline constexpr Quantity kLayoutLength = {0, 25.6};
inline constexpr Quantity kBoxLength = {0, 20};
inline constexpr Quantity kAngle = {-6.2832, 6.2832};  // NOLINT: the model's own rounding of 2 pi.

struct ScriptField {
  std::string_view name;
  Quantity quantity;
};

inline constexpr auto kWallFields = std::to_array<ScriptField>({
    {"ax", kWorldX},
    {"ay", kWorldY},
    {"az", kWorldZ},
    {"bx", kWorldX},
    {"by", kWorldY},
    {"bz", kWorldZ},
    {"height", kLayoutLength},
    {"thickness", kLayoutLength},
});
inline constexpr auto kOpeningFields = std::to_array<ScriptField>({
    {"position_x", kWorldX},
    {"position_y", kWorldY},
    {"position_z", kWorldZ},
    {"width", kLayoutLength},
    {"height", kLayoutLength},
});
inline constexpr auto kBoxFields = std::to_array<ScriptField>({
    {"position_x", kWorldX},
    {"position_y", kWorldY},
    {"position_z", kWorldZ},
    {"angle_z", kAngle},
    {"scale_x", kBoxLength},
    {"scale_y", kBoxLength},
    {"scale_z", kBoxLength},
});

// In the order in which a script lists them.
enum class EntityKind : uint8_t { kWall, kDoor, kWindow, kBox };

// A line is `<name>_<index>=<type>(<tag>,<fields>)`.
struct EntitySchema {
  EntityKind kind;
  std::string_view name;
  std::string_view type;
  std::string_view tag;  // The name of the text field before the numbers. Walls have none.
  std::span<const ScriptField> fields;
};

inline constexpr auto kScriptSchema = std::to_array<EntitySchema>({
    {EntityKind::kWall, "wall", "Wall", "", kWallFields},
    {EntityKind::kDoor, "door", "Door", "wall_id", kOpeningFields},
    {EntityKind::kWindow, "window", "Window", "wall_id", kOpeningFields},
    {EntityKind::kBox, "bbox", "Bbox", "class", kBoxFields},
});

constexpr const EntitySchema& SchemaOf(EntityKind kind) {
  return kScriptSchema[static_cast<size_t>(kind)];
}

// One line of a script.
struct ScriptEntity {
  EntityKind kind = EntityKind::kWall;
  int index = 0;               // Within its kind.
  std::string tag;             // An opening's wall, such as "wall_3", or a box's class.
  std::vector<double> values;  // One for each field of its schema.
  float score = 1;             // This and the runner-ups are not in the text.
  std::vector<LabelScore> runner_ups;
};

// Such as "wall_3".
std::string EntityName(EntityKind kind, int index);

// From bins, of which each quantity has `num_bins`, to radians and to metres in the frame where the
// cloud's minimum corner is `corner`.
ScriptEntity BinsToMetres(ScriptEntity entity, int num_bins, const Eigen::Vector3d& corner);

// The values must be in metres. An opening belongs to the first wall that has the name in its tag.
Scene MakeScene(std::span<const ScriptEntity> entities);

// Skips blank lines and `#` comments. INVALID_ARGUMENT names the first line that is malformed.
absl::StatusOr<std::vector<ScriptEntity>> ParseEntities(std::string_view text);

// Reads and writes script files, which hold metres to four decimals.
absl::StatusOr<Scene> ParseScript(std::string_view text);
std::string PrintScript(const Scene& scene);

}  // namespace sope

// What the generator makes (docs/reference/synth.md). Pieces refer to each other by index.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "train/synth/formula.h"
#include "train/synth/sensor.h"

namespace sope::synth {

// A formula's values come in this order, as far as its place in the recipes has them:
//   area, length, breadth, ceiling, the room's `let`, w, d, h, the piece's `let`, i, n, s, t
using Values = std::vector<float>;
using Triple = std::array<Formula, 3>;

inline constexpr std::string_view kClutter = "clutter";  // The class that is never labelled.

enum class Shape : uint8_t { kBox, kCylinder, kPot, kBasin, kRod, kSheet, kCut, kTop, kPiece };

struct Part {
  Shape shape = Shape::kBox;
  int piece = 0;  // For kPiece.
  Formula count;
  Triple size;
  Triple at;
  Formula yaw;
  Formula lean;
  Formula round;
  Formula lumps;
  Formula taper;
};

enum class Place : uint8_t {
  kWall,
  kLine,
  kOpen,
  kRows,
  kCeiling,
  kOn,
  // The rest are relative to another piece.
  kAt,
  kAbove,
  kBeside,
  kInFront,
  kAround,
  kOpposite,
};

// Puts some copies of a piece in a room.
struct Step {
  int piece = 0;
  Place place = Place::kWall;
  bool alike = false;
  std::string if_labelled;
  Formula count;
  Triple size;
  Triple at;
  Formula yaw;
  Formula gap;
  Formula clear;
  Formula corner;
};

struct Choice {
  int piece = 0;
  float weight = 0;
};

struct Piece {
  std::string name;
  std::string kind;   // It is labelled with this instead of its class, if this is asked for.
  std::string label;  // Empty if it is just a part of whatever holds it.
  bool joins = false;
  float mesh_chance = 0;
  Triple size;
  Formula holes;
  std::vector<Formula> lets;
  std::vector<Part> parts;
  std::vector<Choice> one_of;  // In place of parts.
  std::vector<Step> with;
};

struct RoomKind {
  std::string name;
  std::string building;  // Rooms that share it may be neighbours.
  float weight = 0;
  float min_side_m = 0;
  float max_side_m = 0;
  Formula height;
  Formula doors;
  Formula window_walls;
  Formula sill;
  Formula open_sides;
  std::vector<Step> steps;
};

struct SensorRecipe {
  std::string name;
  SensorKind kind = SensorKind::kCamera;
  float weight = 0;
  std::array<Formula, kSensorFields.size()> fields;

  [[nodiscard]] Sensor Sample(Random& random) const;
};

enum class Plan : uint8_t { kRoom, kCorridor, kApartment, kOffices, kMezzanine };

// A kind of whole building. Its formulas have no variables.
struct BuildingKind {
  std::string name;
  Plan plan = Plan::kRoom;
  Formula area;  // Of the lowest storey.
  Formula height;
  Formula storeys;
  Formula top_share;            // Of the lowest storey's length, that the highest has.
  Formula knee;                 // If above zero, the roof is pitched from walls this high.
  Formula plenum;               // If above zero, the ceiling is suspended this far under the slab.
  Formula gaps;                 // The fraction of a suspended ceiling that is missing.
  Formula outdoors;             // The chance that there is anything outside.
  Formula ground;               // How far the ground is below the lowest floor.
  Formula gloss;                // Of the floors.
  int services = 0;             // The piece that spans each room under its slab.
  std::vector<RoomKind> rooms;  // With this building's weights.
  std::vector<SensorRecipe> sensors;  // Likewise.
};

struct BuildingRecipes {
  std::vector<BuildingKind> kinds;  // Sorted by name.
  RoomKind corridor;
  int lamps = 0;  // These are pieces.
  int flight = 0;
  int railing = 0;
  int outdoors = 0;
};

struct Recipes {
  std::vector<std::string> labelled;  // By default.
  std::vector<std::string> classes;   // Of all the pieces, sorted, without clutter.
  float several_rooms = 0;
  std::vector<Formula> lets;
  std::vector<SensorRecipe> sensors;
  std::vector<RoomKind> rooms;
  std::vector<Piece> pieces;  // The references among them have no cycle.
  int door = 0;
  int door_leaf = 0;
  int window = 0;
  BuildingRecipes buildings;  // Empty unless they were asked for.
};

enum class Sections : uint8_t { kRooms, kRoomsAndBuildings };

// INVALID_ARGUMENT begins with `file_name`, and names the key that is wrong.
absl::StatusOr<Recipes> ParseRecipes(std::string_view json, std::string_view file_name,
                                     Sections sections);

}  // namespace sope::synth

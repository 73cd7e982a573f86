#pragma once

#include <cstdint>
#include <string_view>

#include "train/synth/face.h"

namespace sope::synth {

enum class Role : uint8_t { kFurniture, kWall, kFloorOrCeiling, kGlass, kOutdoors };

// A set of faces that share one label.
struct Object {
  std::string_view label;  // A class in the recipes, which outlive it. Empty for clutter.
  Role role = Role::kFurniture;
  Pose pose;
  Faces faces;            // In its own frame.
  float holes = 0;        // The fraction that returns nothing, being dark or shiny.
  bool joins = false;     // Merges with its neighbours of this class, as kitchen units do.
  float gloss = 0;        // The probability of a specular reflection at a grazing angle.
  std::string_view kind;  // A subclass of `label`, or empty.
};

}  // namespace sope::synth

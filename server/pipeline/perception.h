#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/scene.h"
#include "server/engine/report.h"

namespace sope {

struct Warning {
  enum class Kind : uint8_t {
    kPointsDropped,   // Some points were NaN or infinite.
    kLoopBroken,      // The model looped, and the looping lines were dropped.
    kTruncated,       // The script reached a limit, so entities may be missing.
    kUpUncertain,     // The cloud does not show which way is up, and a guess was made.
    kScaleEstimated,  // The cloud was not in metres, and its scale was worked out.
    kScaleUncertain,  // The cloud does not show its scale, and a guess was made.
    kStraysDropped,   // Points far from the rest were left out.
    kNotARoom,        // The cloud shows no room, so the scene is empty.
  };
  Kind kind;
  std::string message;
};

// One cloud's answer, in the frame that the cloud came in.
struct Perception {
  Scene scene;
  std::vector<Warning> warnings;
  Usage usage;
  StageTimes times;
};

}  // namespace sope

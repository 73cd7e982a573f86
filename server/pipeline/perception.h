#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/scene.h"
#include "server/engine/report.h"

namespace sope {

struct Warning {
  enum class Kind : uint8_t {
    kPointsDropped,  // Some points were NaN or infinite.
    kLoopBroken,     // The model looped, and the looping lines were dropped.
    kTruncated,      // The script reached a limit, so entities may be missing.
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

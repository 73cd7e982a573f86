#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/point_view.h"
#include "server/cloud/cloud.h"
#include "server/cloud/frame.h"
#include "server/pipeline/perception.h"

namespace sope {

class Reader;

// A scan as the model wants it.
struct Aligned {
  Frame frame;
  Cloud cloud;          // In the levelled frame, without strays, and thinned if it was dense.
  int64_t strays = 0;   // Points dropped for lying apart from the rest.
  bool is_room = true;  // If not, there is nothing for the model to read.
  std::vector<Warning> warnings;
};

// Finds a scan's frame and scale from its geometry, and asks `reader` only what geometry cannot
// decide. `bounds` are those of `points`. Deterministic. INVALID_ARGUMENT for a hint that means
// nothing, and otherwise fails only as `reader` does.
absl::StatusOr<Aligned> Align(const PointView& points, const CloudBounds& bounds,
                              const FrameHints& hints, Reader& reader);

}  // namespace sope

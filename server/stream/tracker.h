// Follows objects from one reading of a map to the next.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/scene.h"
#include "server/stream/map_points.h"

namespace sope {

struct Track {
  int64_t id = 0;
  Box box;         // As it was last found.
  int cells = 0;   // Of its evidence then.
  int found = 0;   // Readings that found it.
  int missed = 0;  // Readings since then that had seen its place again, and did not.
  Seen seen;
};

struct Tracks {
  std::vector<Track> list;  // Oldest first.
  int64_t next_id = 0;      // No id is used twice.
};

// Brings `tracks` up to date with the boxes that the model `found`.
//
// A box keeps the id of the track of its class that it overlaps, or else of a like one whose points
// have been cleared, which has moved. A track that was not found stays until its points are
// cleared, another box takes its place, or it is missed again and again in plain view. Only
// a reading of a map that `is_new` since the last can miss it.
void Follow(std::vector<Box> found, absl::FunctionRef<Evidence(const Box&)> evidence_in,
            bool is_new, Tracks& tracks);

}  // namespace sope

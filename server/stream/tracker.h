// Multi-object tracking by detection, from one update of a map to the next.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/label_space.h"
#include "core/scene.h"
#include "server/stream/map_points.h"

namespace sope {

struct Track {
  int64_t id = 0;
  Box box;         // Its latest detection.
  int cells = 0;   // Its occupied cells at that time.
  int hits = 0;    // Updates that detected it.
  int misses = 0;  // Updates since then that observed its place and did not detect it.
  FrameStamp seen;
};

struct Tracks {
  std::vector<Track> list;  // Oldest first.
  int64_t next_id = 0;      // No id is used twice.
};

// Updates `tracks` with the model's `detections`.
//
// A detection is associated with the track of its class that it overlaps. Failing that, it takes a
// track of the same class and a similar size whose points have been carved away, as that object has
// moved. An unmatched track stays until its points are carved away, another box takes its place, or
// it is missed repeatedly in plain view. Unless the map `is_new` since the last update, a miss does
// not count, and a box does not move by a little.
void UpdateTracks(std::vector<Box> detections,
                  absl::FunctionRef<BoxOccupancy(const Box&)> occupancy_in, bool is_new,
                  Tracks& tracks);

// Drops the tracks of transient classes, such as people, unless they were detected when their place
// was last observed, and that was shortly before `now_ns`. Someone who leaves while the sensor
// looks elsewhere stays in the map's points.
void DropDepartedTracks(const LabelSpace& labels, int64_t now_ns, Tracks& tracks);

}  // namespace sope

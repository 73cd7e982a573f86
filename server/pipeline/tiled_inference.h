// Runs the model on a building that is too large for one pass, a tile at a time.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/scene.h"
#include "server/cloud/point_cloud.h"
#include "server/pipeline/augmented_views.h"
#include "server/pipeline/detector.h"
#include "server/scene/refine.h"

namespace sope {

struct TiledInferenceOptions {
  ViewOptions views;
  TileOptions tiles;
  int max_splits = 3;  // How often an overflowing tile is split in two.
  RefineOptions refine;
};

struct TiledDetections {
  Scene scene;
  std::vector<Scene> views;  // Raw detections in the fullest tile, with its floor at z = 0.
  bool truncated = false;    // Some tile held more than the model could read or write.
  absl::Status refusal;      // Set if the model refused every view of every tile.
  absl::Duration finishing;  // Spent on merging and refining.
};

// Finds the scene in a levelled building. It cuts each storey into tiles, runs `detector` on views
// of each, and merges, refines and stitches the answers. It fails only as `detector` does.
absl::StatusOr<TiledDetections> DetectInTiles(std::vector<Tile> storeys,
                                              const TiledInferenceOptions& options,
                                              Detector& detector);

}  // namespace sope

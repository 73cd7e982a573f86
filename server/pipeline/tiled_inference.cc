#include "server/pipeline/tiled_inference.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "core/status_macros.h"
#include "kernels/cpu/parallel.h"
#include "server/pipeline/augmented_views.h"
#include "server/pipeline/drift_correction.h"
#include "server/pipeline/tiling.h"
#include "server/scene/refine.h"
#include "server/scene/stitch.h"
#include "server/scene/vote.h"

namespace sope {
namespace {

constexpr size_t kTilesPerBatch = 16;  // Bounds the memory that views take.
// A tile with fewer points that the model refuses is too sparse. With more, it is too large.
constexpr size_t kSparsePoints = 1000;

// Whether the tile holds more than the model can read or write. A single truncated view has only
// looped, and is outvoted.
bool Overflows(const Tile& tile, std::span<const Detections> views) {
  const auto overflowed = [&](const Detections& view) {
    return view.truncated || (!view.refusal.ok() && tile.cloud.size() > kSparsePoints);
  };
  return 2 * std::ranges::count_if(views, overflowed) >= std::ssize(views);
}

FlatScene FuseViews(const Tile& tile, std::span<const Detections> views,
                    const RefineOptions& options) {
  std::vector<FlatScene> detached_views;
  detached_views.reserve(views.size());
  for (const Detections& view : views) detached_views.push_back(DetachOpenings(view.scene));
  return Refine(VoteAcrossViews(detached_views), ViewOf(tile.cloud), options);
}

// Puts the tile's floor at z = 0, and returns the way back.
Eigen::Affine3d Level(Tile& tile, bool may_have_drifted) {
  Eigen::Isometry3d tile_from_scan = Eigen::Isometry3d::Identity();
  if (may_have_drifted) {
    tile_from_scan = CorrectDrift(tile.cloud);
    tile.cloud = Transformed(std::move(tile.cloud), tile_from_scan);
  }
  const Eigen::Isometry3d lower(
      Eigen::Translation3d(0, 0, may_have_drifted ? -LocalFloor(tile) : -tile.floor));
  tile.cloud = Transformed(std::move(tile.cloud), lower);
  return (lower * tile_from_scan).inverse();
}

class TiledInference {
 public:
  TiledInference(TiledInferenceOptions options, Detector& detector)
      : options_(std::move(options)), detector_(detector) {}

  // Returns the halves of the tiles that overflowed, if `may_split`, for another round.
  absl::StatusOr<std::vector<Tile>> Detect(std::vector<Tile> tiles, bool may_split) {
    const bool whole_scan = tiles.size() == 1;  // And so already level.
    detector_.ExpectTiles(static_cast<int>(tiles.size()), options_.views.count);
    std::vector<Tile> halves;
    for (size_t first = 0; first < tiles.size(); first += kTilesPerBatch) {
      const auto batch =
          std::span(tiles).subspan(first, std::min(kTilesPerBatch, tiles.size() - first));
      const int count = static_cast<int>(batch.size());
      std::vector<Eigen::Affine3d> scan_from_tile(count);
      cpu::ParallelFor(
          count, 1, [&](int i, int /*last*/) { scan_from_tile[i] = Level(batch[i], !whole_scan); });

      SOPE_ASSIGN_OR_RETURN(const auto detections, DetectInViews(batch, options_.views, detector_));
      const absl::Time began = absl::Now();
      std::vector<Outcome> outcomes(count);
      cpu::ParallelFor(count, 1, [&](int i, int /*last*/) {
        outcomes[i] = FuseOrSplit(batch[i], detections[i], scan_from_tile[i], may_split);
        batch[i] = {};
      });
      for (int i = 0; i < count; ++i) {
        KeepIfFullest(detections[i]);
        NoteRefusals(detections[i]);
        if (auto& sides = outcomes[i].halves) {
          std::ranges::move(*sides, std::back_inserter(halves));
        } else {
          patches_.push_back(std::move(outcomes[i].patch));
          detected_.truncated |= outcomes[i].overflows;
        }
      }
      detected_.finishing += absl::Now() - began;
    }
    return halves;
  }

  TiledDetections Finish() && {
    const absl::Time began = absl::Now();
    detected_.scene = StitchTiles(patches_);
    detected_.finishing += absl::Now() - began;
    return std::move(detected_);
  }

 private:
  struct Outcome {
    bool overflows = false;
    std::optional<std::array<Tile, 2>> halves;  // Either these are detected again,
    TileScene patch;                            // or this is what the tile holds.
  };

  [[nodiscard]] Outcome FuseOrSplit(const Tile& tile, std::span<const Detections> views,
                                    const Eigen::Affine3d& scan_from_tile, bool may_split) const {
    Outcome outcome = {.overflows = Overflows(tile, views)};
    if (outcome.overflows && may_split) {
      outcome.halves = SplitInTwo({Transformed(tile.cloud, scan_from_tile), tile.floor, tile.core},
                                  options_.tiles);
    }
    if (!outcome.halves) {
      outcome.patch = {tile.core,
                       Transformed(FuseViews(tile, views, options_.refine), scan_from_tile)};
    }
    return outcome;
  }

  void NoteRefusals(std::span<const Detections> views) {
    for (const Detections& view : views) {
      accepted_any_ |= view.refusal.ok();
      detected_.refusal = accepted_any_ ? absl::OkStatus() : view.refusal;
    }
  }

  void KeepIfFullest(std::span<const Detections> views) {
    std::vector<Scene>& kept = detected_.views;
    if (!kept.empty() && kept.front().boxes.size() >= views.front().scene.boxes.size()) return;
    kept.clear();
    for (const Detections& view : views) kept.push_back(view.scene);
  }

  TiledInferenceOptions options_;
  Detector& detector_;
  std::vector<TileScene> patches_;
  bool accepted_any_ = false;
  TiledDetections detected_;
};

}  // namespace

absl::StatusOr<TiledDetections> DetectInTiles(std::vector<Tile> storeys,
                                              const TiledInferenceOptions& options,
                                              Detector& detector) {
  std::vector<Tile> tiles;
  for (Tile& storey : storeys) {
    std::ranges::move(CutIntoTiles(std::move(storey), options.tiles), std::back_inserter(tiles));
  }
  TiledInference inference(options, detector);
  for (int round = 0; !tiles.empty(); ++round) {
    SOPE_ASSIGN_OR_RETURN(tiles, inference.Detect(std::move(tiles), round < options.max_splits));
  }
  return std::move(inference).Finish();
}

}  // namespace sope

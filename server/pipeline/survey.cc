#include "server/pipeline/survey.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "core/status_macros.h"
#include "server/pipeline/storeys.h"
#include "server/pipeline/tiles.h"
#include "server/pipeline/views.h"
#include "server/scene/refine.h"
#include "server/scene/stitch.h"
#include "server/scene/vote.h"

namespace sope {
namespace {

constexpr size_t kTilesPerBatch = 16;  // Bounds the memory that views take.
constexpr int kMaxHalvings = 3;
// A tile with fewer points that the model refuses is too sparse. With more, it is too large.
constexpr size_t kSparsePoints = 1000;

// One view that was cut short only looped, and is outvoted.
bool IsCrowded(const Tile& tile, std::span<const Sighting> views) {
  const auto overflowed = [&](const Sighting& view) {
    return view.truncated || (!view.refusal.ok() && tile.cloud.size() > kSparsePoints);
  };
  return 2 * std::ranges::count_if(views, overflowed) >= std::ssize(views);
}

Patch Settle(const Tile& tile, std::span<const Sighting> views, double voxel_m) {
  std::vector<Draft> drafts;
  for (const Sighting& view : views) drafts.push_back(ToDraft(view.scene));
  return {tile.core, Refine(Vote(drafts), ViewOf(tile.cloud), voxel_m)};
}

class Surveyor {
 public:
  Surveyor(const SurveyOptions& options, Reader& reader) : options_(options), reader_(reader) {}

  // Crowded tiles are halved and read again.
  absl::Status Read(std::span<const Tile> tiles, int halvings_left) {
    std::vector<Tile> halves;
    for (size_t first = 0; first < tiles.size(); first += kTilesPerBatch) {
      const auto batch = tiles.subspan(first, std::min(kTilesPerBatch, tiles.size() - first));
      SOPE_ASSIGN_OR_RETURN(const auto sightings, ReadViews(batch, options_.views, reader_));
      for (size_t i = 0; i < batch.size(); ++i) {
        const bool crowded = IsCrowded(batch[i], sightings[i]);
        if (auto sides = crowded && halvings_left > 0 ? Halve(batch[i]) : std::nullopt) {
          std::ranges::move(*sides, std::back_inserter(halves));
          continue;
        }
        const absl::Time began = absl::Now();
        patches_.push_back(Settle(batch[i], sightings[i], options_.voxel_m));
        survey_.truncated |= crowded;
        survey_.finishing += absl::Now() - began;
      }
    }
    return halves.empty() ? absl::OkStatus() : Read(halves, halvings_left - 1);
  }

  Survey Finish() && {
    const absl::Time began = absl::Now();
    survey_.scene = Stitch(patches_);
    survey_.finishing += absl::Now() - began;
    return std::move(survey_);
  }

 private:
  SurveyOptions options_;
  Reader& reader_;
  std::vector<Patch> patches_;
  Survey survey_;
};

}  // namespace

absl::StatusOr<Survey> SurveyCloud(Cloud cloud, const SurveyOptions& options, Reader& reader) {
  std::vector<Tile> tiles;
  for (Cloud& storey : SplitStoreys(std::move(cloud))) {
    std::ranges::move(CutIntoTiles(std::move(storey)), std::back_inserter(tiles));
  }
  Surveyor surveyor(options, reader);
  SOPE_RETURN_IF_ERROR(surveyor.Read(tiles, kMaxHalvings));
  return std::move(surveyor).Finish();
}

}  // namespace sope

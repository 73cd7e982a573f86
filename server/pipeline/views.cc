#include "server/pipeline/views.h"

#include <Eigen/Geometry>
#include <array>
#include <deque>
#include <numbers>
#include <utility>

#include "core/status_macros.h"
#include "core/transform.h"

namespace sope {
namespace {

struct View {
  int quarter_turns = 0;
  bool mirrored = false;
  bool oblique = false;
};

// Each of the first four puts another corner of the room at the model's origin. Views that are
// square to the voxels share many of their mistakes, so half are turned a little further.
constexpr std::array<View, kMaxViews> kViews = {{
    {.quarter_turns = 0},
    {.quarter_turns = 2},
    {.quarter_turns = 1, .mirrored = true, .oblique = true},
    {.quarter_turns = 3, .mirrored = true, .oblique = true},
    {.quarter_turns = 0, .mirrored = true},
    {.quarter_turns = 2, .mirrored = true},
    {.quarter_turns = 1, .oblique = true},
    {.quarter_turns = 3, .oblique = true},
}};

constexpr double kQuarterTurn = std::numbers::pi / 2;
constexpr double kObliqueTurn = kQuarterTurn / 4;

bool FitsObliquely(const Cloud& cloud) {
  const Eigen::Vector2d sides = BoundsOf(cloud).sizes().head<2>();
  const Eigen::Matrix2d turn = Eigen::Rotation2Dd(kObliqueTurn).matrix();
  return (turn.cwiseAbs() * sides).maxCoeff() <= kMaxTileM;
}

Eigen::Affine3d ViewFromTile(const View& view, bool may_be_oblique) {
  const double turn =
      (view.quarter_turns * kQuarterTurn) + (view.oblique && may_be_oblique ? kObliqueTurn : 0);
  return Eigen::Affine3d(Eigen::AngleAxisd(turn, Eigen::Vector3d::UnitZ())) *
         Eigen::Scaling(view.mirrored ? -1.0 : 1.0, 1.0, 1.0);
}

}  // namespace

absl::StatusOr<std::vector<std::vector<Sighting>>> ReadViews(std::span<const Tile> tiles,
                                                             const ViewOptions& options,
                                                             Reader& reader) {
  std::deque<Cloud> copies;
  std::vector<PointView> batch;
  std::vector<Eigen::Affine3d> moves;
  for (const Tile& tile : tiles) {
    const bool may_be_oblique = options.oblique && FitsObliquely(tile.cloud);
    for (int i = 0; i < options.count; ++i) {
      moves.push_back(ViewFromTile(kViews[i], may_be_oblique));
      if (i > 0) copies.push_back(Moved(tile.cloud, moves.back()));
      batch.push_back(ViewOf(i > 0 ? copies.back() : tile.cloud));
    }
  }
  SOPE_ASSIGN_OR_RETURN(std::vector<Sighting> sightings, reader.Read(batch));

  std::vector<std::vector<Sighting>> by_tile(tiles.size());
  for (size_t i = 0; i < sightings.size(); ++i) {
    sightings[i].scene = Transformed(std::move(sightings[i].scene), moves[i].inverse());
    by_tile[i / options.count].push_back(std::move(sightings[i]));
  }
  return by_tile;
}

}  // namespace sope

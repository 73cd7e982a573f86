#include "server/cloud/up.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>

#include "kernels/cpu/parallel.h"
#include "server/cloud/axes.h"

namespace sope {
namespace {

using Surface = Stance::Surface;

constexpr float kTraceArea = 0.01;  // So small a share of the scan proves nothing.
constexpr int kPlanCells = 12;      // Across a square floor plan.
constexpr int kLayers = 8;          // In a storey.

// What lies over one cell of one storey's floor plan.
struct Column {
  float area = 0;
  float highest = 0;
  std::bitset<kLayers> layers;
};

std::vector<Column> OccupiedColumns(const Stance& stance) {
  const Eigen::Array2f sides = stance.extent.sizes().head<2>();
  const float cell = std::sqrt(sides.prod()) / kPlanCells;
  const Eigen::Array2i cells = (sides / cell).cast<int>() + 1;
  std::vector<Column> columns(stance.storeys.size() * cells.prod());
  for (const Surface& surface : stance.surfaces) {
    const Eigen::Array2f place = (surface.center - stance.extent.min()).head<2>();
    const Eigen::Array2i at = (place.max(0).min(sides) / cell).cast<int>();
    Column& column = columns[(surface.storey * cells.x() + at.x()) * cells.y() + at.y()];
    column.area += surface.area;
    column.highest = std::max(column.highest, surface.rise);
    column.layers.set(std::min(static_cast<int>(surface.rise * kLayers), kLayers - 1));
  }
  std::erase_if(columns, [](const Column& column) { return column.layers.none(); });
  return columns;
}

// How far below mid-height the `weight` lies on average, in storeys.
template <class Weight>
float Lowness(const Stance& stance, Weight weight) {
  return stance.Sum([&](const Surface& s) { return std::invoke(weight, s) * (0.5F - s.rise); }) /
         (stance.Sum(weight) + kTraceArea);
}

// The weights are those of a logistic regression over the six stances of 850 generated scans and
// of 100 buildings stacked from them, so the sum is calibrated there.
double LogOddsOfUpright(const Stance& stance) {
  const Eigen::Vector3f sides = stance.extent.sizes();
  const float tallness = std::log(sides.z() / std::sqrt(sides.x() * sides.y()));
  const float floor = stance.Sum([](const Surface& s) { return s.rise < 0.04F ? s.level : 0; });
  const auto clutter = [](const Surface& s) { return std::max(0.0F, s.area - s.level - s.wall); };
  const float flat = stance.Sum(&Surface::flat) + kTraceArea;

  const std::vector<Column> columns = OccupiedColumns(stance);
  float reaching_top = 0;
  float furnished = 0;
  for (const Column& column : columns) {
    reaching_top += column.highest > 0.9F ? column.area : 0;
    furnished += static_cast<float>(column.layers[1] + column.layers[2]) / (2.0F * columns.size());
  }
  return -2.9 * tallness                               // Rooms are wider than they are tall.
         + 12 * std::sqrt(floor)                       // There is a floor at the very bottom.
         + 19 * Lowness(stance, clutter)               // Things lie low,
         + 12 * furnished                              // all over the floor,
         - 20 * Lowness(stance, &Surface::wall)        // and hide the foot of the walls.
         + 4.4 * reaching_top                          // Walls rise to one height.
         + 49 * stance.Sum(&Surface::oblique) / flat;  // Things are turned about the vertical only.
}

}  // namespace

std::vector<UpCandidate> RankUps(std::span<const Facet> facets, const Eigen::Matrix3f& axes) {
  const Eigen::DiagonalMatrix<float, 3> turn_over(1, -1, -1);
  std::vector<UpCandidate> candidates(6);
  cpu::ParallelFor(3, 1, [&](int axis, int /*last*/) {
    const Eigen::Matrix3f rotation = SquareWalls(facets, RefineVertical(facets, axes.row(axis)));
    for (const int over : {0, 1}) {
      UpCandidate& candidate = candidates[2 * axis + over];
      candidate.stance = Stand(facets, over == 1 ? turn_over * rotation : rotation);
      candidate.log_odds = LogOddsOfUpright(candidate.stance);
    }
  });
  std::ranges::stable_sort(candidates, std::greater(), &UpCandidate::log_odds);
  return candidates;
}

bool LooksBuilt(const Stance& stance) {
  constexpr float kMinFlatArea = 0.05;    // Noise has a little, by chance.
  constexpr float kMinSquareShare = 0.3;  // Of the flat area. A ball has 0.03.
  constexpr float kMinWallShare = 0.01;   // Likewise. Open ground has none.
  constexpr float kMinDepth = 0.01;       // Of its width. A hall 60 m wide has 0.04.
  const float flat = stance.Sum(&Surface::flat);
  const float square = stance.Sum([](const Surface& s) { return s.level + s.wall - s.oblique; });
  const Eigen::Vector3f sides = stance.extent.sizes();
  return flat > kMinFlatArea && square > kMinSquareShare * flat &&
         stance.Sum(&Surface::wall) > kMinWallShare * flat &&
         sides.minCoeff() > kMinDepth * sides.maxCoeff();
}

double Squareness(const Stance& stance) {
  const float wall = stance.Sum(&Surface::wall);
  return std::clamp((wall - stance.Sum(&Surface::oblique)) / (wall + kTraceArea), 0.0F, 1.0F);
}

}  // namespace sope

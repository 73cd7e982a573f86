#include "server/scene/fit_doors.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/quantile.h"
#include "core/segment2d.h"
#include "server/scene/elevation.h"

namespace sope {
namespace {

constexpr double kDepthM = 0.3;   // A closed leaf lies this near to the wall's face.
constexpr double kBesideM = 0.4;  // The wall that a door is compared with, on each side.
constexpr double kJambM = 0.15;   // How far the model may misplace a door's edge.
constexpr double kKneeM = 0.3;

Elevation ElevationOf(const PointGrid& grid, const Segment2d& line, double depth) {
  Elevation seen(line.length);
  grid.ForEachNear(line, depth, [&](int i, const Eigen::Vector2d& local) {
    seen.Add(local.x(), grid.points()[i].z());
  });
  return seen;
}

// The mean height that is seen in the columns from `from` to `to`.
double SeenHeight(const Elevation& seen, double from, double to, Elevation::Column heights) {
  const int columns = std::max(1, static_cast<int>((to - from) / Elevation::kCellM));
  double sum = 0;
  for (int i = 0; i < columns; ++i) {
    sum += Elevation::HeightOf(seen.At(std::lerp(from, to, (i + 0.5) / columns)) & heights);
  }
  return sum / columns;
}

// How far the surface steps in or out along an upright edge. The median over the door's height
// leaves such an edge, and removes noise and whatever hangs on the wall. Returns none if the points
// are too sparse to tell.
std::optional<double> Relief(const PointGrid& grid, const Segment2d& line, double top) {
  constexpr double kStripM = 0.06;
  constexpr size_t kMinPoints = 5;
  std::vector<std::vector<double>> strips(static_cast<size_t>(line.length / kStripM) + 1);
  grid.ForEachNear(line, kDepthM, [&](int i, const Eigen::Vector2d& local) {
    const double z = grid.points()[i].z();
    if (z > kKneeM && z < top)
      strips[static_cast<size_t>(local.x() / kStripM)].push_back(local.y());
  });
  std::vector<double> depths;
  for (std::vector<double>& strip : strips) {
    if (strip.size() >= kMinPoints) depths.push_back(Quantile(strip, 0.5));
  }
  if (2 * depths.size() < strips.size()) return std::nullopt;
  double relief = 0;
  for (size_t i = 2; i < depths.size(); ++i) {
    relief = std::max(relief, std::abs(depths[i] - depths[i - 2]));
  }
  return relief;
}

// Returns none if the door is in plain wall.
std::optional<DoorState> StateOf(const PointGrid& grid, const Wall& door) {
  constexpr double kLeastReliefM = 0.008;
  constexpr double kLeastSeenM = 0.4;
  const Segment2d own(door);
  const Segment2d line(own.At(-kBesideM), own.At(own.length + kBesideM));
  const double top = door.start.z() + door.height - kJambM;
  const Elevation::Column heights = Elevation::Between(kKneeM, top);
  const Elevation seen = ElevationOf(grid, line, kDepthM);
  const double inside =
      SeenHeight(seen, kBesideM + kJambM, line.length - kBesideM - kJambM, heights);
  // How much of a surface gets points depends on the sensor, so the wall beside is the measure.
  const double beside = std::max(SeenHeight(seen, 0, kBesideM, heights),
                                 SeenHeight(seen, line.length - kBesideM, line.length, heights));
  if (std::max(inside, beside) < kLeastSeenM) return DoorState::kUnknown;
  if (inside < 0.35 * beside) return DoorState::kOpen;
  if (inside < 0.6 * beside) return DoorState::kUnknown;
  const std::optional<double> relief = Relief(grid, line, top);
  if (!relief) return DoorState::kUnknown;
  if (*relief < kLeastReliefM) return std::nullopt;
  return DoorState::kClosed;
}

}  // namespace

void FitDoors(const PointGrid& grid, std::vector<FlatDoor>& doors) {
  std::vector<FlatDoor> kept;
  for (const FlatDoor& door : doors) {
    if (const std::optional<DoorState> state = StateOf(grid, door)) kept.push_back({door, *state});
  }
  doors = std::move(kept);
}

}  // namespace sope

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
constexpr double kHeadM = 1.7;
constexpr double kFloorM = 0.08;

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
// leaves such an edge, and removes noise and whatever hangs on the wall.
double Relief(const PointGrid& grid, const Segment2d& line, double top) {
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
  if (Relief(grid, line, top) < kLeastReliefM) return std::nullopt;
  return DoorState::kClosed;
}

// A wall that was merely not scanned leaves a strip of floor without points, where it stands.
bool FloorRunsThrough(const PointGrid& grid, const Segment2d& sill) {
  constexpr double kThinnestWallM = 0.05;
  std::vector<double> across = {-kDepthM, kDepthM};
  grid.ForEachNear(sill, kDepthM, [&](int i, const Eigen::Vector2d& local) {
    if (std::abs(grid.points()[i].z()) < kFloorM) across.push_back(local.y());
  });
  std::ranges::sort(across);
  return std::ranges::adjacent_find(
             across, [](double a, double b) { return b - a > kThinnestWallM; }) == across.end();
}

void AddDoorways(const PointGrid& grid, const Wall& wall, std::vector<FlatDoor>& doors) {
  constexpr double kNarrowestM = 0.55;
  constexpr double kWidestM = 2;
  constexpr double kUsualHeightM = 2.05;
  constexpr double kLeastJambM = 0.7;
  constexpr double kStepM = Elevation::kCellM;
  const Segment2d line(wall);
  const Elevation seen = ElevationOf(grid, line, kJambM);
  const auto seen_at = [&](double x) {
    return Elevation::HeightOf(seen.At(x) & Elevation::Between(kKneeM, kHeadM));
  };
  // The last jamb, if nothing but a gap has followed it. The wall's ends count as jambs.
  std::optional<double> jamb = 0;
  for (int column = 0; (column - 0.5) * kStepM < line.length; ++column) {
    const double x = std::min((column + 0.5) * kStepM, line.length);
    if (seen_at(x) == 0 && x < line.length) continue;
    const bool is_jamb = x == line.length || std::max({seen_at(x - kStepM), seen_at(x),
                                                       seen_at(x + kStepM)}) >= kLeastJambM;
    const std::optional<double> from =
        std::exchange(jamb, is_jamb ? std::optional(x) : std::nullopt);
    if (!from || !is_jamb || x - *from - kStepM < kNarrowestM || x - *from > kWidestM) continue;
    const FlatDoor door = {{.start = line.FromLocal(*from, 0, wall.start.z()),
                            .end = line.FromLocal(x, 0, wall.start.z()),
                            .height = std::min(kUsualHeightM, wall.height),
                            .score = wall.score / 2},
                           DoorState::kOpen};
    const auto overlaps = [&](const Wall& other) { return OverlapLength(other, door) > kJambM; };
    if (std::ranges::none_of(doors, overlaps) &&
        FloorRunsThrough(grid, {line.At(*from + kJambM), line.At(x - kJambM)})) {
      doors.push_back(door);
    }
  }
}

}  // namespace

void FitDoors(const PointGrid& grid, std::span<const Wall> walls, std::vector<FlatDoor>& doors) {
  std::vector<FlatDoor> kept;
  for (const FlatDoor& door : doors) {
    if (const std::optional<DoorState> state = StateOf(grid, door)) kept.push_back({door, *state});
  }
  doors = std::move(kept);
  for (const Wall& wall : walls) AddDoorways(grid, wall, doors);
}

}  // namespace sope

#include "server/scene/outline.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "core/segment2d.h"
#include "server/scene/flat_scene.h"

namespace sope {
namespace {

constexpr double kCornerM = 0.3;  // Ends this near to each other belong to one corner.
constexpr double kMinCornerSine = 0.3;
constexpr double kCoplanarM = 0.1;
constexpr double kDoubledM = 0.7;     // No room is narrower.
constexpr double kMaxOvershootM = 1;  // Walls that go further really cross, between four rooms.
constexpr double kTouchM = 0.01;

// Wall i's start is end 2i, and its end is end 2i + 1.
Eigen::Vector3d& EndOf(std::vector<Wall>& walls, size_t end) {
  return end % 2 == 0 ? walls[end / 2].start : walls[end / 2].end;
}

bool ShareAStorey(const Wall& a, const Wall& b) {
  return std::abs(a.start.z() - b.start.z()) < std::min(a.height, b.height) / 2;
}

// How far the farther end of `other` is from the line of `line`.
double Apart(const Segment2d& line, const Segment2d& other) {
  return std::max(std::abs(line.SignedDistance(other.start)),
                  std::abs(line.SignedDistance(other.end())));
}

// `longer` takes in `wall` if they overlap on one plane.
bool Absorb(const Wall& wall, Wall& longer) {
  const Segment2d line(longer);
  const Segment2d own(wall);
  if (!HaveSameDirection(wall, longer) || Apart(line, own) > kCoplanarM ||
      line.Overlap(own) < std::min(kCornerM, own.length / 2)) {
    return false;
  }
  longer.start.head<2>() = line.At(std::min(0.0, line.Project(own.start)));
  longer.end.head<2>() = line.At(std::max(line.length, line.Project(own.end())));
  longer.score = std::max(longer.score, wall.score);
  return true;
}

bool Doubles(const Wall& wall, const Wall& longer, std::span<const Wall> walls) {
  const Segment2d line(longer);
  const Segment2d own(wall);
  if (!HaveSameDirection(wall, longer) || Apart(line, own) > kDoubledM ||
      line.Overlap(own) < own.length / 2) {
    return false;
  }
  const Segment2d across(own.midpoint(), line.At(line.Project(own.midpoint())));
  return std::ranges::none_of(walls, [&](const Wall& other) {
    const Segment2d between(other);
    return between.direction.dot(line.direction) < 0 && between.Crosses(across);
  });
}

// Moves the end of `wall` that is nearer to `line` onto it.
void Trim(Wall& wall, const Segment2d& line) {
  const double start = std::abs(line.ToLocal(wall.start).y());
  const double end = std::abs(line.ToLocal(wall.end).y());
  (start < end ? wall.start : wall.end) =
      wall.start + ((wall.end - wall.start) * start / (start + end));
}

// How far the nearer end of `wall` stands out from `line`.
double Overhang(const Wall& wall, const Segment2d& line) {
  return std::min(std::abs(line.ToLocal(wall.start).y()), std::abs(line.ToLocal(wall.end).y()));
}

}  // namespace

void RemoveDoubledWalls(std::vector<Wall>& walls) {
  std::ranges::stable_sort(walls, std::greater(),
                           [](const Wall& wall) { return Segment2d(wall).length; });
  std::vector<Wall> kept;
  for (const Wall& wall : walls) {
    const auto replaces = [&](Wall& longer) {
      return Absorb(wall, longer) || Doubles(wall, longer, walls);
    };
    if (std::ranges::find_if(kept, replaces) == kept.end()) kept.push_back(wall);
  }
  walls = std::move(kept);
}

void CloseCorners(std::vector<Wall>& walls, double reach_m) {
  const std::vector<Segment2d> lines(walls.begin(), walls.end());
  // Where rooms meet, several corners lie close together. A room's own walls run head to tail, so
  // such pairs are closed first.
  std::multimap<std::tuple<bool, bool, double>, std::pair<size_t, size_t>> corners;
  for (size_t a = 0; a < 2 * walls.size(); ++a) {
    for (size_t b = 0; b < a; ++b) {
      const double gap = (EndOf(walls, a) - EndOf(walls, b)).norm();
      const bool head_to_tail = a % 2 != b % 2;
      if (gap > (head_to_tail ? reach_m : kCornerM)) continue;
      corners.emplace(std::tuple(gap > kCornerM, !head_to_tail, gap), std::pair(a, b));
    }
  }
  std::vector<bool> closed(2 * walls.size());
  for (const auto& [rank, ends] : corners) {
    const auto [a, b] = ends;
    const double sine = lines[a / 2].direction.dot(LeftNormal(lines[b / 2].direction));
    if (closed[a] || closed[b] || std::abs(sine) < kMinCornerSine) continue;
    const double step = -lines[b / 2].ToLocal(EndOf(walls, a)).y() / sine;
    const Eigen::Vector2d corner = EndOf(walls, a).head<2>() + (step * lines[a / 2].direction);
    const auto keeps_most_of_wall = [&](size_t end) {
      const double moved = (corner - EndOf(walls, end).head<2>()).norm();
      return moved <= reach_m && moved < lines[end / 2].length / 2;
    };
    if (!keeps_most_of_wall(a) || !keeps_most_of_wall(b)) continue;
    EndOf(walls, a).head<2>() = EndOf(walls, b).head<2>() = corner;
    closed[a] = closed[b] = true;
  }
}

void TrimCrossingWalls(std::vector<Wall>& walls) {
  for (size_t a = 0; a < walls.size(); ++a) {
    for (size_t b = 0; b < a; ++b) {
      const Segment2d first(walls[a]);
      const Segment2d second(walls[b]);
      if (!ShareAStorey(walls[a], walls[b]) || !first.Crosses(second)) continue;
      const double past_second = Overhang(walls[a], second);
      const double past_first = Overhang(walls[b], first);
      // The two faces of a thin partition may cross by the error of their fit.
      if (std::min(past_first, past_second) < kTouchM || first.IsParallelTo(second, 10)) continue;
      if (std::min(past_first, past_second) > kMaxOvershootM) continue;
      past_second < past_first ? Trim(walls[a], second) : Trim(walls[b], first);
    }
  }
}

}  // namespace sope

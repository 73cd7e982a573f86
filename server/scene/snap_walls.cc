#include "server/scene/snap_walls.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>

#include "core/segment2d.h"
#include "server/scene/elevation.h"
#include "server/scene/flat_scene.h"

namespace sope {
namespace {

constexpr double kSnapReachM = 0.9;  // The deepest furniture, or the width of a door leaf.
constexpr double kMaxSlope = 0.35;   // Between a wall and a plane that it may move to.
constexpr double kBinM = 0.04;       // A plane is three of these thick.
constexpr double kOwnPlaneM = 0.15;
constexpr double kEdgeM = 0.15;  // Keeps out the floor, the ceiling and the walls at each end.
constexpr double kShortestToSnapM = 1.2;  // A shorter wall holds too few points to choose by.
constexpr double kLeastShare = 0.08;      // Of the wall's area, for a plane to count at all.
constexpr double kClearShare = 0.2;       // And for the wall to move into the room.
constexpr double kRivalShare = 0.4;       // Of the largest plane's area.
constexpr size_t kMaxPlanes = 6;

// An upright plane in a wall's frame, whose y points into the room.
struct Plane {
  double offset = 0;  // At the middle of the wall.
  double tilt = 0;    // How much more it is at the end.
  Elevation seen;
  double area_m2 = 0;
};

constexpr int kBins = static_cast<int>(2 * kSnapReachM / kBinM) + 1;

// A column of the Hough transform: how many points lie at each offset, for planes of one tilt.
// `points` have an x from -1 at the wall's start to 1 at its end.
std::array<int, kBins> VoteForOffsets(std::span<const Eigen::Vector3d> points, double tilt) {
  std::array<int, kBins> votes = {};
  for (const Eigen::Vector3d& point : points) {
    const double offset = point.y() - (tilt * point.x());
    if (std::abs(offset) > kSnapReachM - kBinM) continue;
    // A triangular kernel keeps a plane from being split between two bins.
    const auto bin = static_cast<int>((offset + kSnapReachM) / kBinM);
    ++votes[std::max(bin - 1, 0)];
    votes[bin] += 2;
    ++votes[bin + 1];
  }
  return votes;
}

// The tilt near `guess` at which the points fall into the fewest planes, and a measure of that.
std::pair<double, double> Sharpen(std::span<const Eigen::Vector3d> points, double guess) {
  constexpr int kSteps = 4;  // Allows for drift.
  std::pair<double, double> best = {guess, 0};
  for (int step = -kSteps; step <= kSteps; ++step) {
    const double tilt = guess + (step * kBinM / 2);
    double sharpness = 0;
    for (const double votes : VoteForOffsets(points, tilt)) sharpness += votes * votes;
    if (sharpness > best.second) best = {tilt, sharpness};
  }
  return best;
}

// A wall runs either as the model drew it, or square with the building. A free search would find
// open door leaves, and diagonals through a row of parallel planes.
double ChooseTilt(std::span<const Eigen::Vector3d> points, double length, double square_slope) {
  constexpr double kSlantedOdds = 1.5;
  const auto [own, own_sharpness] = Sharpen(points, 0);
  if (std::abs(square_slope) > kMaxSlope) return own;
  const auto [square, square_sharpness] = Sharpen(points, square_slope * length / 2);
  return own_sharpness > kSlantedOdds * square_sharpness ? own : square;
}

// The direction that the most length of wall is parallel or perpendicular to.
Eigen::Vector2d MainDirection(std::span<const Wall> walls) {
  constexpr double kSquareDegrees = 2;
  Eigen::Vector2d best = Eigen::Vector2d::UnitX();
  double most = 0;
  for (const Wall& wall : walls) {
    const Segment2d line(wall);
    const Segment2d across(line.start, line.start + LeftNormal(line.direction));
    double length = 0;
    for (const Wall& other : walls) {
      const Segment2d next(other);
      if (next.IsParallelTo(line, kSquareDegrees) || next.IsParallelTo(across, kSquareDegrees)) {
        length += next.length;
      }
    }
    if (length <= most) continue;
    most = length;
    best = line.direction;
  }
  return best;
}

// Takes the planes of one tilt out of `points`, one at a time.
std::vector<Plane> FindPlanes(std::vector<Eigen::Vector3d> points, double length, double tilt,
                              double least_m2) {
  std::vector<Plane> planes;
  while (planes.size() < kMaxPlanes) {
    const std::array<int, kBins> votes = VoteForOffsets(points, tilt);
    const auto bin = static_cast<double>(std::ranges::max_element(votes) - votes.begin());
    Plane plane = {((bin + 0.5) * kBinM) - kSnapReachM, tilt, Elevation(length)};
    std::erase_if(points, [&](const Eigen::Vector3d& point) {
      const double distance = std::abs(point.y() - plane.offset - (plane.tilt * point.x()));
      if (distance <= 1.5 * kBinM) plane.seen.Add((point.x() + 1) * length / 2, point.z());
      return distance <= 2.5 * kBinM;
    });
    plane.area_m2 = plane.seen.AreaM2();
    if (plane.area_m2 <= least_m2) break;
    planes.push_back(std::move(plane));
  }
  return planes;
}

class WallSnapper {
 public:
  WallSnapper(const PointGrid& structure, const Wall& wall, const Eigen::Vector2d& main_direction)
      : wall_(wall), line_(wall) {
    std::vector<Eigen::Vector3d> points;
    std::array<int, 2> floor = {};  // To the right and to the left.
    structure.ForEachNear(line_, kSnapReachM, [&](int i, const Eigen::Vector2d& local) {
      const double z = structure.points()[i].z();
      if (z < kEdgeM) ++floor[local.y() > 0 ? 1 : 0];
      if (z < kEdgeM || z > wall.start.z() + wall.height - kEdgeM) return;
      if (local.x() < kEdgeM || local.x() > line_.length - kEdgeM) return;
      points.emplace_back((2 * local.x() / line_.length) - 1, local.y(), z);
    });
    // Some checkpoints do not keep the room on a wall's left.
    if (floor[0] > 4 * floor[1]) inward_ = -1;
    for (Eigen::Vector3d& point : points) point.y() *= inward_;
    const double turn =
        std::atan2(Cross(line_.direction, main_direction), line_.direction.dot(main_direction));
    const double tilt = ChooseTilt(points, line_.length,
                                   inward_ * std::tan(std::remainder(turn, std::numbers::pi / 2)));
    planes_ = FindPlanes(std::move(points), line_.length, tilt, kLeastShare * WallAreaM2());
  }

  [[nodiscard]] Wall Snapped(std::span<const Wall> walls) const {
    const auto own = std::ranges::find_if(planes_, [](const Plane& plane) {
      return std::abs(plane.offset) + std::abs(plane.tilt) <= kOwnPlaneM;
    });
    const Plane* outermost = nullptr;
    for (const Plane& plane : planes_) {
      const bool is_candidate = own != planes_.end()
                                    ? plane.offset < own->offset && Supersedes(plane, *own)
                                    : IsPlausible(plane);
      if (!is_candidate || IsFarFace(plane, walls)) continue;
      if (outermost == nullptr || plane.offset < outermost->offset) outermost = &plane;
    }
    return outermost == nullptr ? wall_ : MovedTo(*outermost);
  }

 private:
  [[nodiscard]] double WallAreaM2() const { return line_.length * wall_.height; }

  // For a wall that stands on no plane. It may be hidden, so it moves into the room less readily.
  [[nodiscard]] bool IsPlausible(const Plane& plane) const {
    const bool is_before = plane.offset > std::abs(plane.tilt) + kOwnPlaneM;
    return plane.area_m2 > kRivalShare * planes_.front().area_m2 &&
           (!is_before || plane.area_m2 > kClearShare * WallAreaM2());
  }

  // Furniture ends below the wall behind it, and a beam is smaller than its wall and ends above it.
  // A wall does neither to its windows.
  [[nodiscard]] bool Supersedes(const Plane& outer, const Plane& inner) const {
    int columns = 0;
    int rises_above = 0;
    int is_framed = 0;
    for (; (columns + 0.5) * Elevation::kCellM < line_.length; ++columns) {
      const Elevation::Column far = outer.seen.At((columns + 0.5) * Elevation::kCellM);
      const Elevation::Column near = inner.seen.At((columns + 0.5) * Elevation::kCellM);
      if (far == 0 || near == 0) continue;
      if (std::bit_width(far) > std::bit_width(near)) {
        ++rises_above;
      } else if (std::countr_zero(near) < std::countr_zero(far)) {
        ++is_framed;
      }
    }
    return 2 * rises_above > columns || (outer.area_m2 > inner.area_m2 && 3 * is_framed < columns);
  }

  [[nodiscard]] Wall MovedTo(const Plane& plane) const {
    Wall moved = wall_;
    moved.start = line_.FromLocal(0, inward_ * (plane.offset - plane.tilt), wall_.start.z());
    moved.end = line_.FromLocal(line_.length, inward_ * (plane.offset + plane.tilt), wall_.end.z());
    return moved;
  }

  // Whether it was seen from the next room: another plane hides it from this one, or the model has
  // put one of that room's walls on it.
  [[nodiscard]] bool IsFarFace(const Plane& plane, std::span<const Wall> walls) const {
    const auto hides = [&](const Plane& other) {
      return other.offset > plane.offset && 2 * other.seen.SharedAreaM2(plane.seen) > plane.area_m2;
    };
    const Wall moved = MovedTo(plane);
    const auto faces_away = [&](const Wall& other) {
      return !HaveSameDirection(other, moved) && 2 * OverlapLength(other, moved) > line_.length &&
             std::abs(Segment2d(other).SignedDistance(Segment2d(moved).midpoint())) < 2 * kBinM;
    };
    return std::ranges::any_of(planes_, hides) || std::ranges::any_of(walls, faces_away);
  }

  Wall wall_;
  Segment2d line_;
  double inward_ = 1;
  std::vector<Plane> planes_;  // Strongest first.
};

}  // namespace

void SnapWalls(const PointGrid& structure, std::vector<Wall>& walls) {
  const std::vector<Wall> written = walls;
  const Eigen::Vector2d main_direction = MainDirection(walls);
  for (Wall& wall : walls) {
    if (Segment2d(wall).length < kShortestToSnapM) continue;
    wall = WallSnapper(structure, wall, main_direction).Snapped(written);
  }
}

}  // namespace sope

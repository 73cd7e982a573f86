#include "server/scene/trace_walls.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>

#include "core/segment2d.h"
#include "server/scene/elevation.h"

namespace sope {
namespace {

using Eigen::Vector2d;

constexpr double kDegree = std::numbers::pi / 180;
constexpr double kExplainedM = 0.3;    // Takes in the far face of a partition.
constexpr double kLeastColumnM = 0.9;  // Of a column's height. A beam has less.
constexpr double kHighShare = 0.8;     // Of the wall's height, which a column must reach.
constexpr double kHalfWidthM = 0.07;
constexpr double kMaxGapM = 0.7;
constexpr double kShortestTracedM = 1.2;  // A door leaf is narrower.
constexpr int kMaxTurnDegrees = 135;
constexpr size_t kMaxTraced = 16;

struct Column {
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();  // Of x, y and 1.
  Elevation::Column cells = 0;
};

std::vector<Column> ColumnsOf(const PointGrid& structure) {
  std::map<std::array<int, 2>, Column> by_place;
  for (const Eigen::Vector3f& point : structure.points()) {
    const auto [x, y, z] = VoxelOf(point, Elevation::kCellM);
    Column& column = by_place[{x, y}];
    column.sum += Eigen::Vector3d(point.x(), point.y(), 1);
    column.cells |= Elevation::CellAt(point.z());
  }
  std::vector<Column> tall;
  for (const auto& [place, column] : by_place) {
    if (Elevation::HeightOf(column.cells) >= kLeastColumnM) tall.push_back(column);
  }
  return tall;
}

struct Run {
  double length = 0;
  int columns = 0;
  Vector2d sum = Vector2d::Zero();  // Of their places, which gives the direction more exactly.
};

// How far `places` continue along a ray from the origin.
Run Follow(std::vector<Vector2d> places, const Vector2d& direction) {
  const auto distance = [&](const Vector2d& place) { return place.dot(direction); };
  std::erase_if(places, [&](const Vector2d& place) {
    return distance(place) <= 0 || std::abs(Cross(direction, place)) > kHalfWidthM;
  });
  std::ranges::sort(places, {}, distance);
  Run run;
  for (const Vector2d& place : places) {
    if (distance(place) - run.length > kMaxGapM) break;
    run = {distance(place), run.columns + 1, run.sum + place};
  }
  // Columns must fill most of it, or it only links the things that it passes.
  const bool is_solid = run.columns * Elevation::kCellM >= 0.7 * (run.length - kExplainedM);
  return is_solid ? run : Run();
}

class Tracer {
 public:
  using End = Eigen::Vector3d Wall::*;

  Tracer(const PointGrid& structure, std::vector<Wall>& walls)
      : walls_(walls), columns_(ColumnsOf(structure)) {
    for (const Wall& wall : walls) Explain(wall);
  }

  // Lengthens the wall for as far as its own plane continues.
  void Extend(size_t index, End end) {
    Wall& wall = walls_[index];
    if (!IsLoose(index, wall.*end)) return;
    const Vector2d ahead = Ahead(wall, end);
    (wall.*end).head<2>() += Follow(PlacesFrom(wall, end), ahead).length * ahead;
    Explain(wall);
  }

  // Adds the wall that turns off from this end, if there is one.
  void Turn(size_t index, End end) {
    const Wall wall = walls_[index];
    if (!IsLoose(index, wall.*end)) return;
    const std::vector<Vector2d> places = PlacesFrom(wall, end);
    Run best;
    for (int degrees = -kMaxTurnDegrees; degrees <= kMaxTurnDegrees; ++degrees) {
      const Run run = Follow(places, Eigen::Rotation2Dd(degrees * kDegree) * Ahead(wall, end));
      if (run.columns > best.columns) best = run;
    }
    if (best.length < kShortestTracedM) return;
    // The new wall runs head to tail with this one, so the room stays on the same side.
    Wall traced = {
        .start = wall.*end, .end = wall.*end, .height = wall.height, .score = wall.score / 2};
    (traced.*end).head<2>() += best.length * best.sum.normalized();
    Explain(walls_.emplace_back(traced));
  }

 private:
  static Vector2d Ahead(const Wall& wall, End end) {
    return Segment2d(wall).direction * (end == &Wall::end ? 1 : -1);
  }

  // The columns that are nearly as high as the wall, relative to its end.
  [[nodiscard]] std::vector<Vector2d> PlacesFrom(const Wall& wall, End end) const {
    std::vector<Vector2d> places;
    for (const Column& column : columns_) {
      if (column.cells >= Elevation::CellAt(wall.start.z() + (kHighShare * wall.height))) {
        places.emplace_back(column.sum.hnormalized() - (wall.*end).head<2>());
      }
    }
    return places;
  }

  [[nodiscard]] bool IsLoose(size_t index, const Eigen::Vector3d& end) const {
    return std::ranges::none_of(walls_, [&](const Wall& other) {
      return &other != &walls_[index] && Segment2d(other).DistanceTo(end.head<2>()) < kExplainedM;
    });
  }

  void Explain(const Wall& wall) {
    const Segment2d line(wall);
    std::erase_if(columns_, [&](const Column& column) {
      return line.DistanceTo(column.sum.hnormalized()) < kExplainedM;
    });
  }

  std::vector<Wall>& walls_;
  std::vector<Column> columns_;  // Those that are tall, and part of no wall yet.
};

}  // namespace

void TraceWalls(const PointGrid& structure, std::vector<Wall>& walls) {
  Tracer tracer(structure, walls);
  constexpr std::array kEnds = {&Wall::start, &Wall::end};
  for (size_t i = 0; i < walls.size(); ++i) {
    for (const Tracer::End end : kEnds) tracer.Extend(i, end);
  }
  const size_t most = walls.size() + kMaxTraced;
  for (size_t i = 0; i < std::min(walls.size(), most); ++i) {
    for (const Tracer::End end : kEnds) tracer.Turn(i, end);
  }
}

}  // namespace sope

#include "server/graph/relations.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "server/graph/front_sides.h"

namespace sope {
namespace {

using Kind = Relation::Kind;

constexpr double kBesideM = 0.3;
constexpr double kFrontRayM = 3;
constexpr double kSinkM = 0.1;    // How far a box may seem to sink into the one that it rests on,
constexpr double kHoverM = 0.15;  // or to hover over it.
constexpr size_t kMaxOfOneKind = 6;

// What the geometric tests need to know of an object.
struct ObjectGeometry {
  ObjectGeometry(const ObjectNode& object, const LabelSpace& labels)
      : node(&object),
        footprint(object.box),
        bottom(BottomOf(object.box)),
        top(TopOf(object.box)),
        info(&labels.Lookup(object.box.MostSpecificLabel())) {}

  [[nodiscard]] bool IsOver(const ObjectGeometry& other) const {
    return other.footprint.DistanceTo(footprint.center) == 0;
  }

  const ObjectNode* node;
  OrientedRect footprint;
  double bottom;
  double top;
  const ClassInfo* info;
};

bool IsOn(const ObjectGeometry& a, const ObjectGeometry& b) {
  constexpr double kLowestSeatM = 0.25;
  // A seat's box reaches the top of its backrest.
  const bool sunken = b.info->front == FrontCue::kBackrest || b.info->front == FrontCue::kHeadboard;
  const double lowest = sunken ? b.bottom + kLowestSeatM : b.top - kSinkM;
  return a.IsOver(b) && a.bottom >= lowest && a.bottom <= b.top + kHoverM && a.bottom > b.bottom &&
         a.footprint.half.prod() <= 2 * b.footprint.half.prod();
}

bool IsIn(const ObjectGeometry& a, const ObjectGeometry& b) {
  return !b.info->open_below && a.IsOver(b) && a.bottom >= b.bottom - kSinkM &&
         a.top <= b.top + kSinkM &&
         a.footprint.half.maxCoeff() <= b.footprint.half.maxCoeff() + kSinkM &&
         2 * a.node->box.size.prod() < b.node->box.size.prod();
}

bool IsUnder(const ObjectGeometry& a, const ObjectGeometry& b) {
  const bool between_legs =
      b.info->open_below && a.top < b.top && a.footprint.half.prod() < b.footprint.half.prod();
  return a.IsOver(b) && (between_legs || (a.top <= b.bottom + kSinkM && a.bottom < b.bottom));
}

std::optional<Kind> Stacking(const ObjectGeometry& a, const ObjectGeometry& b) {
  if (IsOn(a, b)) return Kind::kOn;
  if (IsOn(b, a)) return std::nullopt;
  if (IsIn(a, b)) return Kind::kIn;
  if (IsUnder(a, b)) return Kind::kUnder;
  return std::nullopt;
}

double GapBetween(const OrientedRect& a, const OrientedRect& b) {
  double gap = std::min(a.DistanceTo(b.center), b.DistanceTo(a.center));
  for (int side = 0; side < 4 && gap > 0; ++side) {
    gap = std::min({gap, a.DistanceTo(b.Side(side).start), b.DistanceTo(a.Side(side).start)});
  }
  return gap;
}

bool IsBeside(const ObjectGeometry& a, const ObjectGeometry& b) {
  return a.bottom < b.top && b.bottom < a.top && !Stacking(b, a) &&
         GapBetween(a.footprint, b.footprint) <= kBesideM;
}

bool HitsFootprint(const Segment2d& front_ray, const OrientedRect& footprint) {
  constexpr double kSmallestM = 0.3;
  if (2 * footprint.half.maxCoeff() < kSmallestM) return false;
  for (int side = 0; side < 4; ++side) {
    if (front_ray.Crosses(footprint.Side(side))) return true;
  }
  return false;
}

// Returns the objects that `own` has each relation to, nearest first.
std::map<Kind, std::vector<int>> FindRelated(int own, std::span<const ObjectGeometry> shapes,
                                             const SpatialHash& index) {
  const ObjectGeometry& a = shapes[own];
  const Segment2d front_ray(
      a.footprint.center,
      a.footprint.center + (kFrontRayM * a.node->front.value_or(Eigen::Vector2d::Zero())));
  std::vector<int> near =
      index.Query(Inflated(a.footprint.bounds(), kBesideM).extend(front_ray.bounds()));
  std::ranges::stable_sort(near, {}, [&](int other) {
    return (shapes[other].node->box.center - a.node->box.center).squaredNorm();
  });
  std::map<Kind, std::vector<int>> related;
  const auto wanted = [&](Kind kind) { return related[kind].size() < kMaxOfOneKind; };
  for (const int other : near) {
    if (other == own) continue;
    const ObjectGeometry& b = shapes[other];
    if (const std::optional<Kind> kind = Stacking(a, b)) {
      if (related[*kind].empty()) related[*kind].push_back(other);
    } else if (a.node->room == b.node->room) {
      if (wanted(Kind::kNextTo) && IsBeside(a, b)) related[Kind::kNextTo].push_back(other);
      if (a.node->front && wanted(Kind::kFaces) && !b.IsOver(a) &&
          HitsFootprint(front_ray, b.footprint)) {
        related[Kind::kFaces].push_back(other);
      }
    }
  }
  return related;
}

}  // namespace

std::vector<Relation> RelateObjects(const StoreyPlan& plan, std::span<const ObjectNode> objects,
                                    std::span<const WallNode> walls, const LabelSpace& labels) {
  std::vector<ObjectGeometry> shapes;
  SpatialHash index;
  for (const int i : plan.objects) {
    index.Add(shapes.emplace_back(objects[i], labels).footprint.bounds());
  }

  std::vector<Relation> relations;
  for (int own = 0; own < std::ssize(shapes); ++own) {
    const std::string& id = shapes[own].node->id;
    for (const auto& [kind, others] : FindRelated(own, shapes, index)) {
      for (const int other : others) relations.push_back({id, kind, shapes[other].node->id});
    }
    std::set<int> against;
    for (int side = 0; side < 4; ++side) {
      for (const int face : FacesAgainst(plan, shapes[own].footprint.Side(side))) {
        against.insert(plan.face_walls[face]);
      }
    }
    for (const int wall : against) relations.push_back({id, Kind::kAgainst, walls[wall].id});
  }
  return relations;
}

}  // namespace sope

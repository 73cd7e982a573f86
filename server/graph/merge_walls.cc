#include "server/graph/merge_walls.h"

#include <algorithm>
#include <utility>

#include "server/graph/disjoint_sets.h"
#include "server/graph/oriented_rect.h"
#include "server/graph/spatial_hash.h"

namespace sope {
namespace {

constexpr double kThickestWallM = 0.4;

bool AreOneWall(const Wall& first, const Wall& second) {
  constexpr double kMinOverlapM = 0.3;
  constexpr double kNarrowestNicheM = 0.2;
  Segment2d a(first);
  Segment2d b(second);
  if (a.length < b.length) std::swap(a, b);
  const double gap = a.SignedDistance(b.midpoint());
  // A room lies to its wall's left, so these look at each other across a niche.
  if (a.direction.dot(b.direction) < 0 && gap > kNarrowestNicheM) return false;
  return a.IsParallelTo(b, 10) && std::abs(gap) <= kThickestWallM &&
         a.Overlap(b) >= std::min(kMinOverlapM, b.length / 2) &&
         std::abs(first.start.z() - second.start.z()) < std::min(first.height, second.height) / 2;
}

// Returns the wall that is parallel to the longest face and encloses them all.
Wall Enclose(std::span<const Wall> faces, std::span<const int> chosen) {
  const int longest =
      std::ranges::max(chosen, {}, [&](int i) { return Segment2d(faces[i]).length; });
  if (chosen.size() == 1) return faces[longest];
  const Segment2d line(faces[longest]);
  Eigen::AlignedBox3d own;
  for (const int i : chosen) {
    const Segment2d face(faces[i]);
    const double left = line.SignedDistance(face.midpoint());
    own.extend(Eigen::Vector3d(line.Project(face.start), left, faces[i].start.z()));
    own.extend(
        Eigen::Vector3d(line.Project(face.end()), left, faces[i].start.z() + faces[i].height));
  }
  const auto at = [&](double x) { return line.FromLocal(x, own.center().y(), own.min().z()); };
  return {at(own.min().x()), at(own.max().x()), own.sizes().z(), own.sizes().y(),
          faces[longest].score};
}

bool AreOneOpening(const Opening& a, const Opening& b, const Segment2d& wall) {
  return std::abs(wall.direction.dot((a.center - b.center).head<2>())) <
             std::max(a.width, b.width) / 2 &&
         std::abs(a.center.z() - b.center.z()) < std::max(a.height, b.height) / 2;
}

}  // namespace

std::vector<WallNode> MergeWallFaces(std::span<const Wall> faces) {
  SpatialHash index;
  DisjointSets sets;
  for (const Wall& face : faces) {
    const int own = sets.Add();
    for (const int other : index.Query(Inflated(Segment2d(face).bounds(), kThickestWallM))) {
      if (AreOneWall(face, faces[other])) sets.Join(own, other);
    }
    index.Add(Segment2d(face).bounds());
  }
  std::vector<WallNode> walls;
  for (const std::vector<int>& set : sets.Sets()) {
    walls.push_back({.faces = set, .wall = Enclose(faces, set)});
  }
  return walls;
}

std::vector<int> WallsOfFaces(std::span<const WallNode> walls) {
  std::vector<int> owners;
  for (int wall = 0; wall < std::ssize(walls); ++wall) {
    for (const int face : walls[wall].faces) {
      if (face >= std::ssize(owners)) owners.resize(face + 1);
      owners[face] = wall;
    }
  }
  return owners;
}

std::vector<OpeningNode> MergeOpeningSides(std::span<const Opening> sides,
                                           std::span<const WallNode> walls) {
  const std::vector<int> owners = WallsOfFaces(walls);
  std::vector<std::vector<int>> nodes_on(walls.size());
  std::vector<OpeningNode> nodes;
  for (int i = 0; i < std::ssize(sides); ++i) {
    Opening side = sides[i];
    if (side.wall < 0 || side.wall >= std::ssize(owners)) continue;
    side.wall = owners[side.wall];
    const Segment2d line(walls[side.wall].wall);
    side.center.head<2>() = line.At(line.Project(side.center.head<2>()));
    std::vector<int>& here = nodes_on[side.wall];
    const auto twin = std::ranges::find_if(
        here, [&](int node) { return AreOneOpening(nodes[node].opening, side, line); });
    if (twin == here.end()) {
      here.push_back(static_cast<int>(nodes.size()));
      nodes.push_back({.sides = {i}, .opening = side});
      continue;
    }
    OpeningNode& node = nodes[*twin];
    node.sides.push_back(i);
    // A leaf that is seen from either side closes the door.
    node.opening.state = std::max(node.opening.state, side.state);
    const double share = 1.0 / static_cast<double>(node.sides.size());
    node.opening.center += share * (side.center - node.opening.center);
    node.opening.width += share * (side.width - node.opening.width);
    node.opening.height += share * (side.height - node.opening.height);
  }
  return nodes;
}

}  // namespace sope

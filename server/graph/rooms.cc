#include "server/graph/rooms.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "server/graph/basins.h"
#include "server/graph/distance.h"
#include "server/graph/outline.h"

namespace sope {
namespace {

using Eigen::Vector2d;

constexpr double kCellM2 = kGridCellM * kGridCellM;
constexpr float kBridgeCells = 0.55 / kGridCellM;  // Half of the widest gap that is bridged.
constexpr int kSliverCells = 3;                    // Half of the width that is too thin for floor.
constexpr double kLeastRoomM2 = 1;
constexpr int kUnlimited = std::numeric_limits<int>::max();

// Thick enough that no diagonal step crosses one.
Mask DrawWalls(const StoreyPlan& plan) {
  Mask walls(plan.lattice.width, plan.lattice.height);
  for (const Stretch& face : plan.faces) {
    plan.lattice.ForEachNear(face, kHalfDiagonalCells * kGridCellM,
                             [&](int cell, const Vector2d&) { walls[cell] = 1; });
  }
  return walls;
}

// Cells with points, but for lone ones.
Mask FindScanned(const StoreyPlan& plan) {
  constexpr int kLeastAround = 7;
  const Mask any = Where(plan.space, [&](int cell) {
    return plan.space[cell] == Space::kFree || plan.columns[cell].Has(~PointColumn::kBelowFloor);
  });
  const Mask around = CountAround(any);
  return Where(any, [&](int cell) { return any[cell] != 0 && around[cell] >= kLeastAround; });
}

// Floor that was not seen, but that two walls face from different directions.
void AddFacedFloor(const StoreyPlan& plan, const Mask& walls, Mask& floor) {
  constexpr int kFarthestCells = 6 / kGridCellM;
  Raster<int> first_faces(walls.width, walls.height, -1);
  for (int i = 0; i < std::ssize(plan.faces); ++i) {
    const Stretch& face = plan.faces[i];
    // A ray from every fourth cell will do, as the gaps between them are bridged.
    const int rays = std::min<double>(face.length / kGridCellM, walls.width + walls.height);
    for (int ray = 2; ray < rays; ray += 4) {
      const Stretch sight(face.At(ray * kGridCellM),
                          face.At(ray * kGridCellM) + LeftOf(face.along));
      for (int step = 2; step < kFarthestCells; ++step) {
        const int cell = plan.lattice.CellAt(sight.At(step * kGridCellM));
        if (cell < 0 || walls[cell] != 0) break;
        for (const int near : {cell, cell - 1, cell + 1, cell - walls.width, cell + walls.width}) {
          if (near < 0 || near >= walls.size() || first_faces[near] < 0) continue;
          if (plan.faces[first_faces[near]].along.dot(face.along) < 0.5) floor[cell] = 1;
        }
        if (first_faces[cell] < 0) first_faces[cell] = i;
      }
    }
  }
}

// Where a disc that rolls in from outside cannot get to, past the walls, points and furniture.
Mask FindIndoors(const StoreyPlan& plan, std::span<const ObjectNode> objects, const Mask& walls,
                 const Mask& scanned) {
  Mask anything = Where(walls, [&](int cell) { return (walls[cell] | scanned[cell]) != 0; });
  AddFacedFloor(plan, walls, anything);
  for (const int i : plan.objects) {
    if (objects[i].added) continue;
    plan.lattice.ForEachNear(Rectangle(objects[i].box), 0,
                             [&](int cell, const Vector2d&) { anything[cell] = 1; });
  }
  const Raster<float> to_anything = DistanceTo(anything);
  Raster<int> outdoors(walls.width, walls.height, -1);
  for (int x = 0; x < walls.width; ++x) outdoors(x, 0) = outdoors(x, walls.height - 1) = 0;
  for (int y = 0; y < walls.height; ++y) outdoors(0, y) = outdoors(walls.width - 1, y) = 0;
  Spread(outdoors, Where(walls, [&](int cell) { return to_anything[cell] > kBridgeCells; }),
         kUnlimited, Step::kStraight);
  const Raster<float> depth =
      DistanceTo(Where(walls, [&](int cell) { return outdoors[cell] == 0; }));
  return Where(walls, [&](int cell) { return depth[cell] > kBridgeCells && walls[cell] == 0; });
}

// Walls that the points show and the layout may lack. Furniture and doors' leaves are none.
Mask FindBareWalls(const StoreyPlan& plan, std::span<const ObjectNode> objects) {
  constexpr double kBoxErrorM = 0.15;
  constexpr double kWidestLeafM = 1;
  Mask bare = plan.tall;
  for (const int i : plan.objects) {
    plan.lattice.ForEachNear(Rectangle(objects[i].box), kBoxErrorM,
                             [&](int cell, const Vector2d&) { bare[cell] = 0; });
  }
  for (const Stretch& door : plan.doors) {
    plan.lattice.ForEachNear(door, std::min(door.length, kWidestLeafM) + kBoxErrorM,
                             [&](int cell, const Vector2d&) { bare[cell] = 0; });
  }
  return bare;
}

// A basin with floor is a room, and takes in its neighbours that have none, such as the inside of
// a wardrobe. Of the rest, those with enough points are rooms whose floor is hidden.
Raster<int> GrowRooms(const Basins& basins, const StoreyPlan& plan, const Mask& scanned,
                      const Mask& roomy) {
  constexpr double kLeastFloorM2 = 0.4;
  constexpr double kLeastScannedM2 = 1;
  std::vector<double> floor_m2(basins.summits.size());
  std::vector<double> scanned_m2(basins.summits.size());
  for (int cell = 0; cell < scanned.size(); ++cell) {
    const int basin = basins.labels[cell];
    if (basin < 0) continue;
    if (plan.space[cell] == Space::kFree) floor_m2[basin] += kCellM2;
    if (scanned[cell] != 0) scanned_m2[basin] += kCellM2;
  }
  Raster<int> labels(scanned.width, scanned.height, -1);
  const auto grow = [&](const std::vector<double>& area, double least) {
    bool any = false;
    for (int cell = 0; cell < labels.size(); ++cell) {
      const int basin = basins.labels[cell];
      if (labels[cell] >= 0 || basin < 0 || area[basin] < least) continue;
      labels[cell] = basin;
      any = true;
    }
    if (any) Spread(labels, roomy, kUnlimited, Step::kStraight);
  };
  grow(floor_m2, kLeastFloorM2);
  grow(scanned_m2, kLeastScannedM2);
  return labels;
}

// The ceiling's median if a quarter of the floor has one, and otherwise the top but for strays.
double HeightOf(std::vector<uint16_t> tops_cm) {
  constexpr int kLowestCeilingCm = 200;
  if (tops_cm.empty()) return 0;
  const auto high = std::ranges::count_if(tops_cm, [](int top) { return top >= kLowestCeilingCm; });
  const auto chosen =
      tops_cm.end() - 1 - (4 * high >= std::ssize(tops_cm) ? high / 2 : std::ssize(tops_cm) / 200);
  std::ranges::nth_element(tops_cm, chosen);
  return *chosen / 100.0;
}

// The first, row by row, of the room's cells that straight steps reach from `heart`. The room's
// very first may be a scrap that hangs on by a corner, whose outline is not the room's.
int FirstCellOfBody(const Raster<int>& rooms, int heart, Mask& visited) {
  std::vector<int> body = {heart};
  visited[heart] = 1;
  for (size_t i = 0; i < body.size(); ++i) {
    const int cell = body[i];
    for (const int next : {cell - 1, cell + 1, cell - rooms.width, cell + rooms.width}) {
      if (rooms[next] == rooms[heart] && std::exchange(visited[next], 1) == 0) body.push_back(next);
    }
  }
  return std::ranges::min(body);
}

struct Region {
  int cells = 0;
  int open_edges = 0;  // Of cells, toward anything but a wall.
  std::vector<uint16_t> tops_cm;
};

std::vector<Region> MeasureRegions(const StoreyPlan& plan, const Mask& walls, int count) {
  std::vector<Region> regions(count);
  for (int cell = 0; cell < walls.size(); ++cell) {
    if (plan.rooms[cell] < 0) continue;
    Region& region = regions[plan.rooms[cell]];
    ++region.cells;
    region.tops_cm.push_back(plan.columns[cell].top_cm);
    for (const int next : {cell - 1, cell + 1, cell - walls.width, cell + walls.width}) {
      if (walls[next] != 0) {
        region.tops_cm.push_back(plan.columns[next].top_cm);
      } else if (plan.rooms[next] != plan.rooms[cell]) {
        ++region.open_edges;
      }
    }
  }
  return regions;
}

std::vector<std::pair<int, int>> FindPassages(const StoreyPlan& plan) {
  constexpr int kLeastCells = 8;
  std::map<std::pair<int, int>, int> shared;
  for (int cell = 0; cell < plan.rooms.size(); ++cell) {
    if (plan.rooms[cell] < 0 || plan.space[cell] != Space::kFree) continue;
    for (const int next : {cell + 1, cell + plan.rooms.width}) {
      if (plan.rooms[next] < 0 || plan.rooms[next] == plan.rooms[cell]) continue;
      if (plan.space[next] == Space::kFree)
        ++shared[std::minmax(plan.rooms[cell], plan.rooms[next])];
    }
  }
  std::vector<std::pair<int, int>> passages;
  for (const auto& [pair, cells] : shared) {
    if (cells >= kLeastCells) passages.push_back(pair);
  }
  return passages;
}

// Adds the first room that is met on each side of a wall.
void ProbeBothSides(const StoreyPlan& plan, const Vector2d& at, const Wall& wall, double depth_m,
                    std::vector<int>& rooms) {
  const Vector2d left = LeftOf(Stretch(wall).along);
  for (const int sign : {1, -1}) {
    for (int step = 2; step * kGridCellM <= depth_m; ++step) {
      const int room =
          plan.RoomAt(at + (sign * ((wall.thickness / 2) + (step * kGridCellM)) * left));
      if (room < 0) continue;
      const auto place = std::ranges::lower_bound(rooms, room);
      if (place == rooms.end() || *place != room) rooms.insert(place, room);
      break;
    }
  }
}

}  // namespace

FoundRooms FindRooms(StoreyPlan& plan, std::span<const ObjectNode> objects, int first_room) {
  constexpr int kMostOpenEdges = 8;
  const Mask walls = DrawWalls(plan);
  const Mask scanned = FindScanned(plan);
  const Mask indoors = FindIndoors(plan, objects, walls, scanned);
  const Mask bare = FindBareWalls(plan, objects);
  const Raster<float> to_edge = DistanceTo(Where(walls, [&](int cell) { return !indoors[cell]; }));
  const Basins basins =
      FindBasins(DistanceTo(Where(walls, [&](int cell) { return !indoors[cell] || bare[cell]; })),
                 kSliverCells);
  plan.rooms = GrowRooms(basins, plan, scanned,
                         Where(walls, [&](int cell) { return to_edge[cell] > kSliverCells; }));
  Spread(plan.rooms, indoors, kSliverCells + 1, Step::kStraightOrDiagonal);

  FoundRooms found;
  std::vector<Region> regions = MeasureRegions(plan, walls, std::ssize(basins.summits));
  std::vector<int> numbers(regions.size(), -1);
  Mask visited(walls.width, walls.height);
  for (int i = 0; i < std::ssize(regions); ++i) {
    Region& region = regions[i];
    if (region.cells * kCellM2 < kLeastRoomM2) continue;
    const std::vector<Vector2d> outline =
        OutlineOf(plan, FirstCellOfBody(plan.rooms, basins.summits[i], visited));
    RoomNode room = {.area = SignedArea(outline),
                     .height = HeightOf(std::move(region.tops_cm)),
                     .closed = region.open_edges <= kMostOpenEdges};
    if (room.area < kLeastRoomM2) continue;
    for (const Vector2d& corner : outline) {
      room.polygon.emplace_back(corner.x(), corner.y(), plan.level);
    }
    numbers[i] = first_room + static_cast<int>(found.rooms.size());
    found.height = std::max(found.height, room.height);
    found.rooms.push_back(std::move(room));
    found.hearts.push_back(plan.lattice.CenterOf(basins.summits[i]));
  }
  for (int& room : plan.rooms.values) room = room < 0 ? -1 : numbers[room];
  found.passages = FindPassages(plan);
  return found;
}

int RoomOf(const StoreyPlan& plan, const Box& box) {
  constexpr double kAroundM = 0.3;
  const Rectangle footprint(box);
  std::map<int, double> weights;
  plan.lattice.ForEachNear(footprint, kAroundM, [&](int cell, const Vector2d& center) {
    if (plan.rooms[cell] < 0) return;
    const double gap = kGridCellM + footprint.DistanceTo(center);
    weights[plan.rooms[cell]] += 1 / (gap * gap);
  });
  if (weights.empty()) return -1;
  return std::ranges::max_element(weights, {}, [](const auto& room) { return room.second; })->first;
}

std::vector<int> RoomsAlong(const StoreyPlan& plan, const Wall& wall) {
  constexpr double kSpacingM = 0.5;
  constexpr double kMostProbes = 1000;
  const Stretch line(wall);
  const int probes = static_cast<int>(std::min(kMostProbes, line.length / kSpacingM)) + 1;
  std::vector<int> rooms;
  for (int i = 0; i < probes; ++i) {
    ProbeBothSides(plan, line.At((i + 0.5) * line.length / probes), wall, 0.2, rooms);
  }
  return rooms;
}

std::vector<int> RoomsAcross(const StoreyPlan& plan, const Opening& opening, const Wall& wall) {
  std::vector<int> rooms;
  ProbeBothSides(plan, opening.center.head<2>(), wall, 0.7, rooms);
  return rooms;
}

}  // namespace sope

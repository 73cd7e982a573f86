#include "server/graph/build.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <string_view>
#include <utility>

#include "core/invalid.h"
#include "core/status_macros.h"
#include "server/graph/atrium.h"
#include "server/graph/floor_surface.h"
#include "server/graph/free_space.h"
#include "server/graph/front_sides.h"
#include "server/graph/indoors.h"
#include "server/graph/merge_walls.h"
#include "server/graph/node_ids.h"
#include "server/graph/relations.h"
#include "server/graph/room_assignment.h"
#include "server/graph/room_kind.h"
#include "server/graph/room_measurement.h"
#include "server/graph/room_segmentation.h"
#include "server/graph/sparse_grid_layout.h"
#include "server/graph/stand_poses.h"
#include "server/graph/storey_plan.h"
#include "server/graph/unscanned_walls.h"

namespace sope {
namespace {

using Eigen::Vector2d;
using Eigen::Vector3d;
using Kind = Relation::Kind;

constexpr double kUnseenCornerM = 2;  // How far beyond the points a wall's corner may be drawn.

// In the scene's frame.
Eigen::AlignedBox3d BoundsOf(std::span<const Eigen::Vector3f> points, const Vector3d& origin) {
  Eigen::AlignedBox3f bounds;
  for (const Eigen::Vector3f& point : points) bounds.extend(point);
  return bounds.cast<double>().translate(origin);
}

Eigen::AlignedBox2d FromAbove(const Eigen::AlignedBox3d& bounds) {
  return {bounds.min().head<2>(), bounds.max().head<2>()};
}

// The shortest and the longest that a true metre may be, in the scene's metres. The cloud's own
// unit counts only if it gives the storey a height that some building has.
std::pair<double, double> TrueMetre(const ScaleUncertainty& uncertainty, double storey_m) {
  constexpr double kLowestStoreyM = 1.8;
  constexpr double kHighestStoreyM = 40;
  const double height = storey_m / uncertainty.unit_m;
  const double unit_m =
      height >= kLowestStoreyM && height <= kHighestStoreyM ? uncertainty.unit_m : 1;
  return {std::min(1 / uncertainty.error, unit_m), std::max(uncertainty.error, unit_m)};
}

// Runs the steps that build a graph, in order.
class Builder {
 public:
  Builder(const Scene& layout, GraphInput input, const LabelSpace& labels)
      : layout_(layout), labels_(labels), input_(std::move(input)) {
    std::erase_if(input_.storeys, [](const auto& storey) { return storey.points.empty(); });
    for (const GraphInput::Storey& storey : input_.storeys) {
      bounds_.push_back(BoundsOf(storey.points, input_.origin));
    }
    plans_.resize(bounds_.size());
    graph_.objects = std::move(input_.objects);
    graph_.walls = MergeWallFaces(layout.walls);
    graph_.doors = MergeOpeningSides(layout.doors, graph_.walls);
    graph_.windows = MergeOpeningSides(layout.windows, graph_.walls);
    AssignToStoreys();
  }

  BuiltGraph Build(NodeIdAssigner& ids) && {
    for (int i = 0; i < std::ssize(plans_); ++i) {
      BuildOccupancy(i);
      BuildRooms(i);
    }
    AssignToRooms();
    ids.NameObjects(graph_.objects);
    ids.NameLayout(layout_, graph_);
    ids.NameStoreys(graph_.storeys);
    ids.NameRooms(graph_.rooms, room_centers_);
    BoundBuilding();
    AddRoomRelations();

    bool started = false;
    for (int i = 0; i < std::ssize(plans_); ++i) started |= FinishStorey(i, ids);
    for (ObjectNode& object : graph_.objects) {
      const ClassInfo& info = labels_.Lookup(object.box.MostSpecificLabel());
      object.affordances = {.opens = info.opens, .supports = info.supports, .seats = info.seats};
      if (plans_.empty()) object.no_stand = NoStand::kUnseen;
      ids.NumberStandPoses(object);
    }
    return {std::move(graph_), input_.robot_position && !started};
  }

 private:
  // Each storey's points begin just under its floor.
  [[nodiscard]] int StoreyAt(double z) const {
    int storey = static_cast<int>(bounds_.size()) - 1;
    while (storey > 0 && z < bounds_[storey].min().z()) --storey;
    return storey;
  }
  // The wall of a hall may reach past its mezzanine.
  [[nodiscard]] int StoreyOf(const Wall& wall) const {
    return StoreyAt(wall.start.z() + std::min(wall.height / 2, 1.0));
  }

  void AssignToStoreys() {
    if (plans_.empty()) return;
    for (int wall = 0; wall < std::ssize(graph_.walls); ++wall) {
      StoreyPlan& plan = plans_[StoreyOf(graph_.walls[wall].wall)];
      for (const int face : graph_.walls[wall].faces) {
        plan.face_index.Add(plan.faces.emplace_back(layout_.walls[face]).bounds());
        plan.face_walls.push_back(wall);
      }
    }
    for (const OpeningNode& door : graph_.doors) {
      const Wall& wall = graph_.walls[door.opening.wall].wall;
      const Vector2d center = door.opening.center.head<2>();
      const Vector2d half = Segment2d(wall).direction * (door.opening.width / 2);
      plans_[StoreyOf(wall)].doors.emplace_back(center - half, center + half);
    }
    for (int i = 0; i < std::ssize(graph_.objects); ++i) {
      plans_[StoreyAt(graph_.objects[i].box.center.z())].objects.push_back(i);
    }
  }

  // The area that a storey's grid must cover: its points, and the corners of walls near them.
  [[nodiscard]] Eigen::AlignedBox2d GridBounds(int storey) const {
    Eigen::AlignedBox2d cover = FromAbove(bounds_[storey]);
    const Eigen::AlignedBox2d limit = Inflated(cover, kUnseenCornerM);
    for (const Segment2d& face : plans_[storey].faces) {
      if (limit.contains(face.bounds())) cover.extend(face.bounds());
    }
    return Inflated(cover, kGridMarginM);
  }

  void BuildOccupancy(int storey) {
    StoreyPlan& plan = plans_[storey];
    std::vector<Eigen::Vector3f> points = std::move(input_.storeys[storey].points);
    plan.grid = SparseGrid(SparseGridLayout(GridBounds(storey), points, input_.origin.head<2>()));
    const SparseGrid& grid = plan.grid;
    const Eigen::Vector2f shift = (input_.origin.head<2>() - grid.origin()).cast<float>();
    for (Eigen::Vector3f& point : points) point.head<2>() += shift;

    // To be safe at any plausible scale, obstacles are separated from the floor with the shortest
    // metre, and the robot is sized with the longest.
    const auto [shortest, longest] =
        TrueMetre(input_.scale_uncertainty, bounds_[storey].sizes().z());
    const double robot_height_m = longest * input_.robot.height_m;
    const Eigen::Vector2f size = Eigen::Vector2f(grid.width(), grid.height()) * kGridCellM;
    const FloorSurface floor =
        FindFloor(points, size,
                  static_cast<float>(input_.storeys[storey].floor - input_.origin.z()), shortest);
    plan.level = input_.origin.z() + floor.level;
    plan.columns = BuildPointColumns(grid, points, floor, robot_height_m);
    BlockDrops(grid, plan.columns);
    BlockUnscannedWalls(plan);
    for (const int i : plan.objects) {
      // An object that the caller added blocks the robot even if the scan does not show it.
      const Box& box = graph_.objects[i].box;
      if (!graph_.objects[i].added || BottomOf(box) > plan.level + robot_height_m) continue;
      grid.ForEachNear(OrientedRect(box), kHalfDiagonalCells * kGridCellM,
                       [&](int cell, const Vector2d&) { plan.columns[cell].BlockWholeCell(); });
    }
    plan.space = ClassifySpace(grid, plan.columns, floor.resolution);
    plan.drivable = FindDrivable(grid, plan.columns, plan.space,
                                 (longest * input_.robot.radius_m) + input_.point_radius_m);
    plan.tall = FindTallCells(grid, plan.columns);
    plan.open_to_below = storey > 0 ? FindOpenToBelow(plan, plans_[storey - 1]) : Mask(grid.size());
  }

  void BuildRooms(int storey) {
    StoreyPlan& plan = plans_[storey];
    StoreyRooms found = MeasureRooms(plan, SegmentRooms(plan, graph_.objects),
                                     static_cast<int>(graph_.rooms.size()));
    plan.rooms = std::move(found.labels);
    const Vector2d& corner = plan.grid.origin();
    graph_.storeys.push_back(
        {.height = found.rooms.empty() ? bounds_[storey].max().z() - plan.level : found.height,
         .grid = {.origin = {corner.x(), corner.y(), plan.level},
                  .space = plan.grid.ToRaster(plan.space, Space::kUnknown),
                  .drivable = plan.grid.ToRaster(plan.drivable, uint8_t{0})}});
    for (RoomNode& room : found.rooms) {
      room.storey = storey;
      graph_.rooms.push_back(std::move(room));
    }
    std::ranges::copy(found.centers, std::back_inserter(room_centers_));
    std::ranges::copy(found.passages, std::back_inserter(passages_));
  }

  void AssignToRooms() {
    if (plans_.empty()) return;
    std::vector<std::vector<std::string_view>> contents(graph_.rooms.size());
    for (ObjectNode& object : graph_.objects) {
      object.room = RoomOf(plans_[StoreyAt(object.box.center.z())], object.box);
      if (object.room >= 0) contents[object.room].push_back(object.box.MostSpecificLabel());
    }
    for (size_t i = 0; i < contents.size(); ++i) {
      graph_.rooms[i].kind = ClassifyRoom(contents[i], labels_);
    }
    for (WallNode& node : graph_.walls)
      node.rooms = RoomsAlong(plans_[StoreyOf(node.wall)], node.wall);
    for (std::vector<OpeningNode>* nodes : {&graph_.doors, &graph_.windows}) {
      for (OpeningNode& node : *nodes) {
        const Wall& wall = graph_.walls[node.opening.wall].wall;
        node.rooms = RoomsAcross(plans_[StoreyOf(wall)], node.opening, wall);
      }
    }
  }

  void BoundBuilding() {
    graph_.building_id = "building_0";
    Eigen::AlignedBox3d all;
    for (const RoomNode& room : graph_.rooms) {
      for (const Vector3d& corner : room.polygon) {
        all.extend(corner).extend(corner + Vector3d(0, 0, room.height));
      }
    }
    if (graph_.rooms.empty()) {
      for (const Eigen::AlignedBox3d& bounds : bounds_) all.extend(bounds);
    }
    if (!all.isEmpty()) graph_.building = {.center = all.center(), .size = all.sizes()};
  }

  void AddRoomRelations() {
    std::vector<Relation>& relations = graph_.relations;
    const std::vector<RoomNode>& rooms = graph_.rooms;
    for (const StoreyNode& storey : graph_.storeys) {
      relations.push_back({storey.id, Kind::kIn, graph_.building_id});
    }
    for (const RoomNode& room : rooms) {
      relations.push_back({room.id, Kind::kIn, graph_.storeys[room.storey].id});
    }
    for (const OpeningNode& door : graph_.doors) {
      for (const int room : door.rooms)
        relations.push_back({door.id, Kind::kConnects, rooms[room].id});
    }
    for (const auto& [a, b] : passages_) {
      relations.push_back({rooms[a].id, Kind::kConnects, rooms[b].id});
      relations.push_back({rooms[b].id, Kind::kConnects, rooms[a].id});
    }
    for (const ObjectNode& object : graph_.objects) {
      if (object.room >= 0) relations.push_back({object.id, Kind::kIn, rooms[object.room].id});
    }
  }

  // Adds fronts, stand poses and relations. Returns whether the robot can drive from its position
  // on this storey.
  bool FinishStorey(int storey, const NodeIdAssigner& ids) {
    constexpr double kBelowFloorM = 0.3;
    StoreyPlan& plan = plans_[storey];
    std::optional<Vector2d> position;
    if (input_.robot_position) {
      // A robot on another storey is nowhere on this one.
      const bool here = StoreyAt(input_.robot_position->z() + kBelowFloorM) == storey;
      position = here ? Vector2d(input_.robot_position->head<2>()) : Vector2d::Constant(NAN);
    }
    StandPlanner planner(plan, graph_.storeys[storey].grid, input_.robot, position, input_.paths);
    for (const int i : plan.objects) {
      ObjectNode& object = graph_.objects[i];
      const ClassInfo& info = labels_.Lookup(object.box.MostSpecificLabel());
      const Sides fronts = FindFronts(plan, object.box, info.front);
      for (int side = 0; side < 4 && fronts.count() == 1; ++side) {
        if (fronts[side]) object.front = OrientedRect(object.box).OutwardNormal(side);
      }
      planner.Place(fronts, info.door_swing_m, ids.PreviousStandPoses(object), object);
    }
    std::ranges::move(RelateObjects(plan, graph_.objects, graph_.walls, labels_),
                      std::back_inserter(graph_.relations));
    return planner.started();
  }

  const Scene& layout_;
  const LabelSpace& labels_;
  GraphInput input_;
  std::vector<Eigen::AlignedBox3d> bounds_;  // Of each storey's points.
  std::vector<StoreyPlan> plans_;
  std::vector<Vector2d> room_centers_;  // One for each room.
  std::vector<std::pair<int, int>> passages_;
  Graph graph_;
};

}  // namespace

absl::StatusOr<GraphSize> MeasureGraph(const GraphInput& input) {
  constexpr double kMaxGridsM2 = 200'000;
  constexpr double kMaxFloorM2 = 50'000;
  // A few scattered points may not ask for a vast floor: past this, each pays for a square metre.
  constexpr double kAlwaysAllowedM2 = 2500;
  constexpr std::string_view kCure =
      "send a part of it, or ask for only the objects and the layout";

  GraphSize size;
  double points = 0;
  for (const auto& [storey, floor] : input.storeys) {
    if (storey.empty()) continue;
    const Eigen::AlignedBox2d bounds =
        Inflated(FromAbove(BoundsOf(storey, input.origin)), kUnseenCornerM + kGridMarginM);
    size.grids_m2 += bounds.volume();
    if (size.grids_m2 > kMaxGridsM2) {
      return Invalid(
          "the bounding rectangles of the scan's storeys exceed the occupancy grids' limit of %.0f "
          "square metres: %s",
          kMaxGridsM2, kCure);
    }
    size.floor_m2 += SparseGridLayout(bounds, storey, input.origin.head<2>()).AreaM2();
    points += static_cast<double>(storey.size());
  }
  if (const double limit = std::clamp(points, kAlwaysAllowedM2, kMaxFloorM2);
      size.floor_m2 > limit) {
    return Invalid(
        "the scan's floors cover %.0f square metres, and a graph of %.0f points covers at most "
        "%.0f: %s",
        size.floor_m2, points, limit, kCure);
  }
  return size;
}

absl::StatusOr<BuiltGraph> BuildGraph(const Scene& layout, GraphInput input,
                                      const LabelSpace& labels, GraphMemory& memory) {
  SOPE_RETURN_IF_ERROR(MeasureGraph(input).status());
  NodeIdAssigner ids(std::move(memory));
  BuiltGraph built = Builder(layout, std::move(input), labels).Build(ids);
  memory = std::move(ids).TakeMemory();
  return built;
}

}  // namespace sope

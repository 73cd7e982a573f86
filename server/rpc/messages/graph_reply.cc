#include "server/rpc/messages/graph_reply.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "google/protobuf/util/time_util.h"
#include "server/graph/prompt.h"

namespace sope {
namespace {

v1::Relation::Kind ToProto(Relation::Kind kind) {
  switch (kind) {
    case Relation::Kind::kIn:
      return v1::Relation::KIND_IN;
    case Relation::Kind::kOn:
      return v1::Relation::KIND_ON;
    case Relation::Kind::kUnder:
      return v1::Relation::KIND_UNDER;
    case Relation::Kind::kAgainst:
      return v1::Relation::KIND_AGAINST;
    case Relation::Kind::kNextTo:
      return v1::Relation::KIND_NEXT_TO;
    case Relation::Kind::kFaces:
      return v1::Relation::KIND_FACES;
    case Relation::Kind::kConnects:
      return v1::Relation::KIND_CONNECTS;
  }
  return v1::Relation::KIND_UNSPECIFIED;
}

v1::NoStand ToProto(NoStand reason) {
  switch (reason) {
    case NoStand::kHasOne:
      break;
    case NoStand::kBlocked:
      return v1::NO_STAND_BLOCKED;
    case NoStand::kUnseen:
      return v1::NO_STAND_UNSEEN;
    case NoStand::kBehindWall:
      return v1::NO_STAND_BEHIND_WALL;
    case NoStand::kInDoorSwing:
      return v1::NO_STAND_IN_DOOR_SWING;
  }
  return v1::NO_STAND_UNSPECIFIED;
}

void Write(const StandPose& pose, const CallerFrame& frame, v1::StandPose* out) {
  out->set_number(pose.number);
  frame.WriteUpright(pose.position, pose.yaw, out->mutable_pose());
  if (pose.reachable) {
    out->set_reachability(*pose.reachable ? v1::StandPose::REACHABILITY_REACHABLE
                                          : v1::StandPose::REACHABILITY_UNREACHABLE);
  }
  out->set_path_length(frame.Length(pose.path_length));
  for (const Eigen::Vector3d& corner : pose.path) frame.WritePoint(corner, out->add_path());
}

void Write(const StoreyNode& storey, const CallerFrame& frame, v1::Storey* out) {
  out->set_id(storey.id);
  out->set_name(storey.name);
  out->set_height(frame.Length(storey.height));
  const auto& [origin, space, drivable] = storey.grid;
  v1::OccupancyGrid* grid = out->mutable_grid();
  frame.WriteUpright(origin, 0, grid->mutable_pose());
  grid->set_resolution(frame.Length(kGridCellM));
  grid->set_width(space.width);
  grid->set_height(space.height);
  grid->set_cells(space.values.data(), space.values.size());
  grid->set_drivable(drivable.values.data(), drivable.values.size());
}

void Write(const RoomNode& room, const Graph& graph, const CallerFrame& frame, v1::Room* out) {
  out->set_id(room.id);
  out->set_name(room.name);
  out->set_kind(room.kind);
  out->set_storey_id(graph.storeys[room.storey].id);
  for (const Eigen::Vector3d& corner : room.polygon) frame.WritePoint(corner, out->add_polygon());
  out->set_area(frame.Length(frame.Length(room.area)));
  out->set_height(frame.Length(room.height));
  out->set_closed(room.closed);
}

void Write(const WallNode& node, const Graph& graph, const CallerFrame& frame, v1::GraphWall* out) {
  out->set_id(node.id);
  for (const int face : node.faces) out->add_face_ids(graph.face_ids[face]);
  frame.Place(node.wall, out);
  for (const int room : node.rooms) out->add_room_ids(graph.rooms[room].id);
}

void Write(const OpeningNode& node, const std::vector<std::string>& side_ids, const Graph& graph,
           const CallerFrame& frame, v1::GraphOpening* out) {
  const WallNode& wall = graph.walls[node.opening.wall];
  out->set_id(node.id);
  out->set_name(node.name);
  for (const int side : node.sides) out->add_side_ids(side_ids[side]);
  out->set_wall_id(wall.id);
  out->set_state(ToProto(node.opening.state));
  frame.Place(node.opening, wall.wall, out);
  for (const int room : node.rooms) out->add_room_ids(graph.rooms[room].id);
}

void WriteRelations(const Graph& graph, const BoxFilter& filter, v1::Graph& out) {
  absl::flat_hash_set<std::string_view> hidden;
  for (const ObjectNode& object : graph.objects) {
    if (!IsShown(object, filter)) hidden.insert(object.id);
  }
  for (const auto& [subject, kind, object] : graph.relations) {
    if (hidden.contains(subject) || hidden.contains(object)) continue;
    v1::Relation* relation = out.add_relations();
    relation->set_subject_id(subject);
    relation->set_kind(ToProto(kind));
    relation->set_object_id(object);
  }
}

}  // namespace

v1::Opening::State ToProto(DoorState state) {
  if (state == DoorState::kUnknown) return v1::Opening::STATE_UNSPECIFIED;
  return state == DoorState::kOpen ? v1::Opening::STATE_OPEN : v1::Opening::STATE_CLOSED;
}

void WriteGraphFields(const ObjectNode& object, const Graph& graph, const CallerFrame& frame,
                      v1::Object* out) {
  out->set_id(object.id);
  out->set_name(object.name);
  if (object.room >= 0) out->set_room_id(graph.rooms[object.room].id);
  if (object.front) frame.WriteDirection(*object.front, out->mutable_front());
  if (object.affordances.opens) out->add_affordances(v1::AFFORDANCE_OPENS);
  if (object.affordances.supports) out->add_affordances(v1::AFFORDANCE_SUPPORTS);
  if (object.affordances.seats) out->add_affordances(v1::AFFORDANCE_SEATS);
  out->mutable_states()->Assign(object.states.begin(), object.states.end());
  for (const StandPose& pose : object.stand_poses) Write(pose, frame, out->add_stand_poses());
  out->set_no_stand(ToProto(object.no_stand));
  out->set_added(object.added);
  if (object.last_seen_ns) {
    *out->mutable_last_seen() =
        google::protobuf::util::TimeUtil::NanosecondsToTimestamp(*object.last_seen_ns);
  }
}

v1::Graph WriteGraph(const Perception& perception, const BoxFilter& filter, bool with_prompt) {
  v1::Graph out;
  if (!perception.graph) return out;
  const Graph& graph = *perception.graph;
  const CallerFrame frame(perception.frame);
  out.mutable_building()->set_id(graph.building_id);
  frame.Place(graph.building, out.mutable_building());
  for (const StoreyNode& storey : graph.storeys) Write(storey, frame, out.add_storeys());
  for (const RoomNode& room : graph.rooms) Write(room, graph, frame, out.add_rooms());
  for (const WallNode& wall : graph.walls) Write(wall, graph, frame, out.add_walls());
  for (const OpeningNode& door : graph.doors) {
    Write(door, graph.door_side_ids, graph, frame, out.add_doors());
  }
  for (const OpeningNode& window : graph.windows) {
    Write(window, graph.window_side_ids, graph, frame, out.add_windows());
  }
  WriteRelations(graph, filter, out);
  if (with_prompt) {
    out.set_prompt(WritePrompt(graph, frame.cloud_from_levelled(),
                               [&](const ObjectNode& object) { return IsShown(object, filter); }));
  }
  return out;
}

}  // namespace sope

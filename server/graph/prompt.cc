#include "server/graph/prompt.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace sope {
namespace {

using Eigen::Vector3d;

constexpr size_t kStandsShown = 2;  // Each is about 15 tokens.

std::string Word(std::string_view text) {
  const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-'; };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  // Unicode has three more characters that end a line.
  return absl::StrCat(
      "\"",
      absl::StrReplaceAll(absl::Utf8SafeCEscape(text),
                          {{"\u0085", "\\u0085"}, {"\u2028", "\\u2028"}, {"\u2029", "\\u2029"}}),
      "\"");
}

template <typename Range>
std::string List(const Range& items) {
  return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
}

std::string Number(double value, int decimals) {
  const double unit = std::pow(10, decimals);
  return std::format("{:.{}f}", (std::round(value * unit) / unit) + 0.0, decimals);  // Never -0.
}

// Writes places to about a decimetre, in the caller's frame.
class Coordinates {
 public:
  explicit Coordinates(const Eigen::Affine3d& cloud_from_scene)
      : cloud_from_scene_(cloud_from_scene),
        units_in_metre_(cloud_from_scene.linear().col(2).norm()),
        up_(cloud_from_scene.linear().col(2) / units_in_metre_),
        decimals_(std::clamp(std::ceil(0.99 - std::log10(units_in_metre_)), 0.0, 20.0)),
        zero_axis_(std::abs(up_.x()) < 0.9 ? 0 : 1) {}

  [[nodiscard]] std::string Legend() const {
    std::string legend = std::format(
        "# Lengths are in {}. pos is a centre, ori is the yaw that a thing faces, and stand lists "
        "the robot's poses as [{}, yaw], best first and numbered from 0 unless a number is given. "
        "Yaw is in radians from {}",
        std::abs(units_in_metre_ - 1) < 1e-6
            ? "metres"
            : std::format("units of {:.3g} m", 1 / units_in_metre_),
        z_is_up() ? "x, y" : "x, y, z", "xy"[zero_axis_]);
    if (!z_is_up()) {
      absl::StrAppend(&legend, ", about up, which is [", Number(up_.x(), 2), ", ",
                      Number(up_.y(), 2), ", ", Number(up_.z(), 2), "]");
    }
    return legend + ".\n";
  }

  [[nodiscard]] std::string Position(const Vector3d& point) const { return List(Numbers(point)); }

  [[nodiscard]] std::string Yaw(double x, double y) const {
    const Vector3d heading = cloud_from_scene_.linear() * Vector3d(x, y, 0);
    const Vector3d zero = Vector3d::Unit(zero_axis_) - (up_[zero_axis_] * up_);
    return Number(std::atan2(up_.cross(zero).dot(heading), zero.dot(heading)), 1);
  }

  [[nodiscard]] std::string Stand(const StandPose& pose) const {
    std::vector<std::string> numbers = Numbers(pose.position);
    if (z_is_up()) numbers.pop_back();
    numbers.push_back(Yaw(std::cos(pose.yaw), std::sin(pose.yaw)));
    return List(numbers);
  }

 private:
  [[nodiscard]] bool z_is_up() const { return up_.z() > 0.98; }

  [[nodiscard]] std::vector<std::string> Numbers(const Vector3d& point) const {
    const Vector3d own = cloud_from_scene_ * point;
    return {Number(own.x(), decimals_), Number(own.y(), decimals_), Number(own.z(), decimals_)};
  }

  Eigen::Affine3d cloud_from_scene_;
  double units_in_metre_;
  Vector3d up_;
  int decimals_;
  int zero_axis_;
};

std::string_view WhyNot(NoStand reason) {
  switch (reason) {
    case NoStand::kHasOne:
      return "unreachable";
    case NoStand::kBlocked:
      return "blocked";
    case NoStand::kUnseen:
      return "unseen";
    case NoStand::kBehindWall:
      return "behind_wall";
    case NoStand::kInDoorSwing:
      return "in_door_swing";
  }
  return "";
}

std::string Stands(const ObjectNode& object, const Coordinates& coordinates) {
  std::vector<std::string> listed;
  std::vector<std::string> numbered;
  bool in_order = true;
  for (const StandPose& pose : object.stand_poses) {
    if (!pose.reachable.value_or(true) || listed.size() == kStandsShown) break;
    in_order = in_order && pose.number == std::ssize(listed);
    listed.push_back(coordinates.Stand(pose));
    numbered.push_back(absl::StrCat(pose.number, ": ", listed.back()));
  }
  if (listed.empty()) return absl::StrCat("[], why: ", WhyNot(object.no_stand));
  return in_order ? List(listed) : absl::StrCat("{", absl::StrJoin(numbered, ", "), "}");
}

std::string WritePlaces(const Graph& graph, const Coordinates& coordinates) {
  std::map<std::string_view, std::string> names;
  for (const RoomNode& room : graph.rooms) names[room.id] = Word(room.name);
  std::map<std::string_view, std::set<std::string_view>> neighbors;
  for (const auto& [subject, kind, object] : graph.relations) {
    if (kind == Relation::Kind::kConnects) neighbors[subject].insert(names.at(object));
  }
  std::string doors;
  for (const OpeningNode& door : graph.doors) {
    absl::StrAppend(&doors, Word(door.name), ": (rooms: ", List(neighbors[door.id]),
                    ", pos: ", coordinates.Position(door.opening.center), ")\n");
    for (const int a : door.rooms) {
      for (const int b : door.rooms) {
        if (a != b) neighbors[graph.rooms[a].id].insert(names.at(graph.rooms[b].id));
      }
    }
  }
  std::string text;
  for (const RoomNode& room : graph.rooms) {
    absl::StrAppend(&text, names.at(room.id), ": (kind: ", room.kind);
    if (graph.storeys.size() > 1) {
      absl::StrAppend(&text, ", storey: ", Word(graph.storeys[room.storey].name));
    }
    absl::StrAppend(&text, ", connects: ", List(neighbors[room.id]), ")\n");
  }
  return text + doors;
}

}  // namespace

std::string WritePrompt(const Graph& graph, const Eigen::Affine3d& cloud_from_scene,
                        absl::FunctionRef<bool(const ObjectNode&)> is_shown) {
  const Coordinates coordinates(cloud_from_scene);
  std::map<std::string_view, std::string> names;
  for (const ObjectNode& object : graph.objects) {
    if (is_shown(object)) names[object.id] = Word(object.name);
  }
  std::map<std::string_view, std::string> holders;  // The nearest object that each is in or on.
  for (const auto& [subject, kind, object] : graph.relations) {
    if ((kind != Relation::Kind::kIn && kind != Relation::Kind::kOn) || !names.contains(object))
      continue;
    holders.emplace(
        subject, absl::StrCat(kind == Relation::Kind::kIn ? ", in: " : ", on: ", names.at(object)));
  }

  std::string text = coordinates.Legend() + WritePlaces(graph, coordinates);
  for (const ObjectNode& object : graph.objects) {
    if (!names.contains(object.id)) continue;
    absl::StrAppend(&text, names.at(object.id),
                    ": (room: ", object.room < 0 ? "none" : Word(graph.rooms[object.room].name),
                    ", pos: ", coordinates.Position(object.box.center), ", ori: [",
                    object.front ? coordinates.Yaw(object.front->x(), object.front->y()) : "",
                    "], stand: ", Stands(object, coordinates), holders[object.id]);
    if (!object.name.starts_with(object.box.label)) {
      absl::StrAppend(&text, ", class: ", Word(object.box.label));
    }
    if (!object.box.kind.empty()) absl::StrAppend(&text, ", kind: ", Word(object.box.kind));
    if (!object.states.empty()) {
      std::vector<std::string> states(object.states.size());
      std::ranges::transform(object.states, states.begin(), Word);
      absl::StrAppend(&text, ", state: ", List(states));
    }
    absl::StrAppend(&text, ")\n");
  }
  return text;
}

}  // namespace sope

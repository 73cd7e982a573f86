#include "server/graph/room_kind.h"

#include <algorithm>
#include <map>

namespace sope {

std::string ClassifyRoom(std::span<const std::string_view> object_labels,
                         const LabelSpace& labels) {
  constexpr int kMinWeight = 2;
  std::map<std::string_view, int> counts;
  std::map<std::string_view, int> weights;
  for (const std::string_view label : object_labels) {
    if (labels.Lookup(label).transient) continue;
    const RoomVote& vote = labels.Lookup(label).room;
    if (++counts[vote.voter] == 1) weights[vote.kind] += vote.weight;
  }
  // Tables and chairs are in every kind of room, so they vote only in these two combinations.
  if (counts["table"] > 0 && counts["chair"] > 0) {
    if (counts["tv_monitor"] >= 2) {
      weights["office"] += kMinWeight;
    } else if (counts["table"] == 1 && counts["chair"] >= 4) {
      weights["dining_room"] += kMinWeight;
    }
  }
  const auto best =
      std::ranges::max_element(weights, {}, [](const auto& kind) { return kind.second; });
  if (best == weights.end() || best->second < kMinWeight) return "room";
  return std::string(best->first);
}

}  // namespace sope

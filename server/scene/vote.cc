#include "server/scene/vote.h"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <numbers>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/geometry.h"
#include "core/segment2d.h"

namespace sope {
namespace {

constexpr double kQuarterTurn = std::numbers::pi / 2;
constexpr size_t kMaxRunnerUps = 3;  // The API promises this many at most.

double Similarity(const Box& a, const Box& b) { return BoxIou(a, b); }

// Some checkpoints write a wall in either direction, so opposite walls may match, at half the
// score.
double Similarity(const Wall& a, const Wall& b) {
  const double shared = OverlapLength(a, b);
  if (shared == 0) return 0;
  const double iou = shared / (Segment2d(a).length + Segment2d(b).length - shared);
  return HaveSameDirection(a, b) ? iou : iou / 2;
}

// Detections of one entity, from different views.
template <typename Entity>
using Group = std::vector<const Entity*>;

// Greedy agglomerative clustering, most similar pair first. A group never holds two detections from
// one view.
template <typename Entity>
std::vector<Group<Entity>> Match(std::span<const FlatScene> views,
                                 std::vector<Entity> FlatScene::* list,
                                 const VoteOptions& options) {
  std::vector<const Entity*> all;
  std::vector<uint64_t> seen_in;  // For each group, a bit for each view.
  for (size_t view = 0; view < views.size(); ++view) {
    for (const Entity& entity : views[view].*list) all.push_back(&entity);
    seen_in.resize(all.size(), uint64_t{1} << view);
  }
  std::multimap<double, std::pair<size_t, size_t>, std::greater<>> pairs;
  for (size_t a = 0; a < all.size(); ++a) {
    for (size_t b = 0; seen_in[b] != seen_in[a]; ++b) {
      const double similarity = Similarity(*all[a], *all[b]);
      if (similarity > options.min_iou) pairs.emplace(similarity, std::pair(a, b));
    }
  }
  std::vector<size_t> group_of(all.size());
  std::iota(group_of.begin(), group_of.end(), 0);
  for (const auto& [similarity, pair] : pairs) {
    const size_t from = group_of[pair.first];
    const size_t into = group_of[pair.second];
    if ((seen_in[from] & seen_in[into]) != 0) continue;
    seen_in[into] |= seen_in[from];
    std::ranges::replace(group_of, from, into);
  }
  std::vector<Group<Entity>> groups(all.size());
  for (size_t i = 0; i < all.size(); ++i) groups[group_of[i]].push_back(all[i]);
  std::erase_if(groups, [](const Group<Entity>& group) { return group.empty(); });
  return groups;
}

// Views may split a wall in different places, which splits its votes too, so half of them are
// enough.
template <std::derived_from<Wall> Rectangle>
std::optional<Rectangle> Merge(const Group<Rectangle>& group, int views) {
  if (2 * std::ssize(group) < views) return std::nullopt;
  const auto count = static_cast<double>(group.size());
  Wall mean = {.score = 0};
  for (const Wall* wall : group) {
    const bool same_way = HaveSameDirection(*wall, *group.front());
    mean.start += (same_way ? wall->start : wall->end) / count;
    mean.end += (same_way ? wall->end : wall->start) / count;
    mean.height += wall->height / count;
    mean.thickness += wall->thickness / count;
    mean.score += wall->score / static_cast<float>(views);
  }
  return Rectangle{mean};
}

// Each class's mean probability, likeliest first.
std::vector<LabelScore> PoolLabels(const Group<Box>& group) {
  const auto count = static_cast<float>(group.size());
  std::map<std::string, float> chances;
  for (const Box* box : group) {
    float rest = 1;
    for (const auto& [label, chance] : box->runner_ups) {
      chances[label] += chance / count;
      rest -= chance;
    }
    chances[box->label] += std::max(rest, 0.0F) / count;
  }
  std::vector<LabelScore> labels;
  labels.reserve(chances.size());
  for (const auto& [label, chance] : chances) labels.push_back({label, std::min(chance, 1.0F)});
  std::ranges::stable_sort(labels, std::greater(), &LabelScore::score);
  labels.resize(std::min(labels.size(), 1 + kMaxRunnerUps));
  return labels;
}

// The commonest kind among the detections of this class. Having no kind gets a vote too.
std::string PoolKinds(const Group<Box>& group, const std::string& label) {
  std::map<std::string, float> votes = {{"", 0}};
  for (const Box* box : group) {
    if (box->label == label) votes[box->kind] += box->score;
  }
  return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

// A box needs more than half of the votes, where a view splits its vote among classes.
std::optional<Box> Merge(const Group<Box>& group, int views) {
  const auto count = static_cast<double>(group.size());
  const std::vector<LabelScore> labels = PoolLabels(group);
  if (2 * count * labels.front().score <= views) return std::nullopt;
  Box mean = {.label = labels.front().label,
              .score = 0,
              .runner_ups = {labels.begin() + 1, labels.end()},
              .kind = PoolKinds(group, labels.front().label)};
  for (const Box* box : group) {
    // A box that is turned by a quarter, with its sides swapped, is the same box.
    int quarters = 0;
    const double turn = std::remquo(box->yaw - group.front()->yaw, kQuarterTurn, &quarters);
    Eigen::Vector3d size = box->size;
    if (quarters % 2 != 0) std::swap(size.x(), size.y());
    mean.center += box->center / count;
    mean.yaw += (group.front()->yaw + turn) / count;
    mean.size += size / count;
    mean.score += labels.front().score * box->score / static_cast<float>(views);
  }
  return mean;
}

template <typename Entity>
std::vector<Entity> MatchAndMerge(std::span<const FlatScene> views,
                                  std::vector<Entity> FlatScene::* list,
                                  const VoteOptions& options) {
  std::vector<Entity> merged;
  for (const Group<Entity>& group : Match(views, list, options)) {
    if (std::optional<Entity> entity = Merge(group, static_cast<int>(views.size()))) {
      merged.push_back(*std::move(entity));
    }
  }
  return merged;
}

}  // namespace

FlatScene VoteAcrossViews(std::span<const FlatScene> views, const VoteOptions& options) {
  FlatScene detached = {.walls = MatchAndMerge(views, &FlatScene::walls, options),
                        .doors = MatchAndMerge(views, &FlatScene::doors, options),
                        .windows = MatchAndMerge(views, &FlatScene::windows, options),
                        .boxes = MatchAndMerge(views, &FlatScene::boxes, options)};
  NonMaxSuppression(detached);
  return detached;
}

}  // namespace sope

#include "server/stream/tracker.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/geometry.h"

namespace sope {
namespace {

constexpr double kPaddingM = 0.1;  // Lets a thin box overlap itself after drift.
constexpr double kSameObject = 0.15;
constexpr double kSamePlace = 0.4;
constexpr double kSameBox = 0.75;
constexpr double kSmallBoxM = 0.6;
constexpr double kLikeSize = 1.5;
constexpr double kClearedShare = 0.4;
constexpr double kThinnedShare = 0.8;  // Carving also shows that its place was in view.
constexpr int kMaxHits = 3;            // A track is dropped when its misses reach its hits.

double Overlap(const Box& a, const Box& b) {
  const auto padded = [](const Box& box) {
    return Box{.center = box.center, .yaw = box.yaw, .size = box.size.array() + kPaddingM};
  };
  return BoxIou(padded(a), padded(b));
}

// A few points more or fewer change a small box's overlap by much.
bool IsSameBox(const Box& a, const Box& b) {
  return Overlap(a, b) > kSameBox || ((a.center - b.center).norm() < kPaddingM &&
                                      std::max(a.size.norm(), b.size.norm()) < kSmallBoxM);
}

// The comparison ignores which way each box is turned.
bool HaveLikeSizes(const Box& a, const Box& b) {
  const auto sides = [](const Box& box) -> Eigen::Array3d {
    const Eigen::Vector2d plan = box.size.head<2>();
    return Eigen::Array3d(plan.minCoeff(), plan.maxCoeff(), box.size.z()) + kPaddingM;
  };
  return (sides(a) < kLikeSize * sides(b)).all() && (sides(b) < kLikeSize * sides(a)).all();
}

// Each track's detection, and each detection's track. -1 is none.
struct GreedyMatching {
  std::vector<int> box_of;
  std::vector<int> track_of;

  // Matches those that are still free, highest affinity first. An affinity of 0 or less never
  // matches.
  void Extend(absl::FunctionRef<double(int track, int box)> affinity) {
    std::vector<std::tuple<double, int, int>> pairs;
    for (int t = 0; t < std::ssize(box_of); ++t) {
      for (int b = 0; b < std::ssize(track_of) && box_of[t] < 0; ++b) {
        if (track_of[b] >= 0) continue;
        if (const double value = affinity(t, b); value > 0) pairs.emplace_back(-value, t, b);
      }
    }
    std::ranges::sort(pairs);
    for (const auto& [value, t, b] : pairs) {
      if (box_of[t] >= 0 || track_of[b] >= 0) continue;
      box_of[t] = b;
      track_of[b] = t;
    }
  }
};

}  // namespace

void UpdateTracks(std::vector<Box> detections,
                  absl::FunctionRef<BoxOccupancy(const Box&)> occupancy_in, bool is_new,
                  Tracks& tracks) {
  std::vector<Track> old = std::exchange(tracks.list, {});
  std::vector<BoxOccupancy> occupancy;
  occupancy.reserve(old.size());
  for (const Track& track : old) occupancy.push_back(occupancy_in(track.box));
  const auto is_cleared = [&](int t) { return occupancy[t].cells <= kClearedShare * old[t].cells; };

  GreedyMatching matching = {std::vector(old.size(), -1), std::vector(detections.size(), -1)};
  matching.Extend([&](int t, int b) {
    return old[t].box.label == detections[b].label
               ? Overlap(old[t].box, detections[b]) - kSameObject
               : 0;
  });
  matching.Extend([&](int t, int b) {
    const Box& box = old[t].box;
    const bool may_be =
        is_cleared(t) && box.label == detections[b].label && HaveLikeSizes(box, detections[b]);
    return may_be ? 1 / (1 + (box.center - detections[b].center).norm()) : 0;
  });

  const auto keep_detected = [&](Track track, const Box& box) {
    const BoxOccupancy now = occupancy_in(box);
    // A second detection in the same points is no new evidence.
    if (track.hits == 0 || now.seen.frame != track.seen.frame) {
      track.hits = std::min(track.hits + 1, kMaxHits);
    }
    tracks.list.push_back(
        {track.id, box, now.cells, track.hits, 0, now.cells > 0 ? now.seen : track.seen});
  };
  for (int t = 0; t < std::ssize(old); ++t) {
    Track& track = old[t];
    if (matching.box_of[t] >= 0) {
      // Rounding can move a second detection in the same points, as after a reconnection.
      const Box& box = detections[matching.box_of[t]];
      keep_detected(track, !is_new && IsSameBox(track.box, box) ? track.box : box);
      continue;
    }
    if (is_cleared(t)) continue;
    const auto overlapping = std::ranges::find_if(
        detections, [&](const Box& box) { return Overlap(track.box, box) > kSamePlace; });
    const bool was_seen = occupancy[t].seen.frame > track.seen.frame ||
                          occupancy[t].cells < kThinnedShare * track.cells;
    // An object that the model misses comes back as an unknown one, which is no rival class.
    const bool has_rival = overlapping != detections.end() && overlapping->label != kUnknownLabel;
    if (is_new && (was_seen || has_rival)) ++track.misses;
    if (track.misses >= track.hits) continue;
    if (overlapping != detections.end()) {
      // The model wavers between similar classes, so a new class must be detected twice.
      int& claim = matching.track_of[overlapping - detections.begin()];
      if (claim >= 0 || (has_rival && track.misses > 1)) continue;
      claim = t;
    }
    track.seen = occupancy[t].seen;
    tracks.list.push_back(std::move(track));
  }
  for (int b = 0; b < std::ssize(detections); ++b) {
    if (matching.track_of[b] < 0) keep_detected({.id = tracks.next_id++}, detections[b]);
  }
}

void DropDepartedTracks(const LabelSpace& labels, int64_t now_ns, Tracks& tracks) {
  constexpr double kLongestUnseenNs = 5e9;
  std::erase_if(tracks.list, [&](const Track& track) {
    const double unseen_ns = static_cast<double>(now_ns) - static_cast<double>(track.seen.stamp_ns);
    return labels.Lookup(track.box.MostSpecificLabel()).transient &&
           (track.misses > 0 || unseen_ns > kLongestUnseenNs);
  });
}

}  // namespace sope

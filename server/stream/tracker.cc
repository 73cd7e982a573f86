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
constexpr double kLikeSize = 1.5;
constexpr double kClearedShare = 0.4;
constexpr double kThinnedShare = 0.8;  // Rays through its place show that it was in view, too.
constexpr int kEstablished = 3;        // Readings.

double Overlap(const Box& a, const Box& b) {
  const auto padded = [](const Box& box) {
    return Box{.center = box.center, .yaw = box.yaw, .size = box.size.array() + kPaddingM};
  };
  return BoxIou(padded(a), padded(b));
}

// Whichever way each is turned.
bool HaveLikeSizes(const Box& a, const Box& b) {
  const auto sides = [](const Box& box) -> Eigen::Array3d {
    const Eigen::Vector2d plan = box.size.head<2>();
    return Eigen::Array3d(plan.minCoeff(), plan.maxCoeff(), box.size.z()) + kPaddingM;
  };
  return (sides(a) < kLikeSize * sides(b)).all() && (sides(b) < kLikeSize * sides(a)).all();
}

// Which found box each track has, and the reverse. -1 is none.
struct Pairing {
  std::vector<int> box_of;
  std::vector<int> track_of;

  // Pairs those that are still free, likeliest first. An affinity of 0 never pairs.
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

void Follow(std::vector<Box> found, absl::FunctionRef<Evidence(const Box&)> evidence_in,
            bool is_new, Tracks& tracks) {
  std::vector<Track> old = std::exchange(tracks.list, {});
  std::vector<Evidence> evidence;
  evidence.reserve(old.size());
  for (const Track& track : old) evidence.push_back(evidence_in(track.box));
  const auto is_cleared = [&](int t) { return evidence[t].cells <= kClearedShare * old[t].cells; };

  Pairing pairing = {std::vector(old.size(), -1), std::vector(found.size(), -1)};
  pairing.Extend([&](int t, int b) {
    return old[t].box.label == found[b].label ? Overlap(old[t].box, found[b]) - kSameObject : 0;
  });
  pairing.Extend([&](int t, int b) {
    const Box& box = old[t].box;
    const bool may_be =
        is_cleared(t) && box.label == found[b].label && HaveLikeSizes(box, found[b]);
    return may_be ? 1 / (1 + (box.center - found[b].center).norm()) : 0;
  });

  const auto keep_found = [&](Track track, const Box& box) {
    const Evidence now = evidence_in(box);
    // Reading the same points again proves nothing.
    if (track.found == 0 || now.seen.frame != track.seen.frame) {
      track.found = std::min(track.found + 1, kEstablished);
    }
    tracks.list.push_back(
        {track.id, box, now.cells, track.found, 0, now.cells > 0 ? now.seen : track.seen});
  };
  for (int t = 0; t < std::ssize(old); ++t) {
    Track& track = old[t];
    if (pairing.box_of[t] >= 0) {
      keep_found(std::move(track), found[pairing.box_of[t]]);
      continue;
    }
    if (is_cleared(t)) continue;
    const auto rival = std::ranges::find_if(
        found, [&](const Box& box) { return Overlap(track.box, box) > kSamePlace; });
    const bool was_seen = evidence[t].seen.frame > track.seen.frame ||
                          evidence[t].cells < kThinnedShare * track.cells;
    if (is_new && (was_seen || rival != found.end())) ++track.missed;
    if (track.missed >= track.found) continue;
    if (rival != found.end()) {
      // The model wavers between like classes. A new one has to come up twice.
      int& claim = pairing.track_of[rival - found.begin()];
      if (claim >= 0 || track.missed > 1) continue;
      claim = t;
    }
    track.seen = evidence[t].seen;
    tracks.list.push_back(std::move(track));
  }
  for (int b = 0; b < std::ssize(found); ++b) {
    if (pairing.track_of[b] < 0) keep_found({.id = tracks.next_id++}, found[b]);
  }
}

}  // namespace sope

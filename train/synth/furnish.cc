#include "train/synth/furnish.h"

#include <algorithm>
#include <optional>

#include "train/synth/placer.h"

namespace sope::synth {
namespace {

constexpr int kMaxSamples = 3;  // Resample a piece that does not fit: the next may be smaller.

class Furnisher {
 public:
  Furnisher(std::span<const std::string> labelled, Random& random, Room& room, Building& building)
      : labelled_(labelled), random_(random), room_(room), placer_(random, room, building) {}

  // `style` seeds the piece if its copies are alike.
  void RunStep(const Step& step, const Placed* anchor, uint64_t style) {
    if (!step.if_labelled.empty() && !RunsFor(step.if_labelled)) return;
    Values values = room_.builder.room_values();
    if (anchor != nullptr) {
      values.insert(values.end(), anchor->block.size.begin(), anchor->block.size.end());
    }
    const int count = EvaluateCount(step.count, values, random_) *
                      (step.place == Place::kOn ? static_cast<int>(room_.tops.size()) : 1);
    const bool searches = step.place == Place::kWall || step.place == Place::kOpen;
    StepState state = {.anchor = anchor, .side = random_.Sign()};
    std::optional<PieceInstance> instance;
    bool placed_one = false;  // One of the identical copies has been placed.
    for (int i = 0; i < count && !state.ended && room_.builder.Spend(10); ++i) {
      const Values copy = WithCounters(values, i, count);
      for (int sample = 0; sample < (searches && !placed_one ? kMaxSamples : 1); ++sample) {
        if (!instance || !step.alike || sample > 0) {
          Random maker(step.alike ? style + sample : random_.Bits());
          instance = room_.builder.Make(step.piece, Evaluate(step.size, copy, maker), maker);
        }
        const std::optional<Placed> placed = placer_.PlaceCopy(step, copy, *instance, state);
        if (!placed) continue;
        placed_one = step.alike;
        uint64_t companion_style = instance->style;
        for (const Step* with : instance->companions)
          RunStep(*with, &*placed, companion_style += kMaxSamples);
        break;
      }
    }
  }

 private:
  // Many added classes share the chance, so that rooms do not fill up with rare things.
  bool RunsFor(const std::string& label) {
    constexpr float kAddedClassesAtFullRate = 4;
    const std::vector<std::string>& usual = room_.builder.recipes().labelled;
    const auto added = static_cast<float>(std::ranges::count_if(
        labelled_, [&](const std::string& name) { return std::ranges::count(usual, name) == 0; }));
    return std::ranges::count(labelled_, label) != 0 &&
           (added <= kAddedClassesAtFullRate || random_.Bernoulli(kAddedClassesAtFullRate / added));
  }

  std::span<const std::string> labelled_;
  Random& random_;
  Room& room_;
  Placer placer_;
};

// Whether `b` continues `a` at the same depth and height, with almost no gap.
bool Continues(const Object& a, const Object& b) {
  if (!a.joins || !b.joins || a.label != b.label || a.pose.x_axis.dot(b.pose.x_axis) < 0.9999F) {
    return false;
  }
  const Bounds first = BoundsOf(a.faces);
  const Bounds second = BoundsOf(b.faces).translated(a.pose.ToLocal(b.pose.origin));
  const auto near = [](const Vec3& p, const Vec3& q) { return (p - q).tail<2>().norm() < 0.04F; };
  return near(first.min(), second.min()) && near(first.max(), second.max()) &&
         first.exteriorDistance(second) < 0.06F;
}

void MergeAdjacentUnits(std::span<Object> objects) {
  for (auto first = objects.begin(); first != objects.end(); ++first) {
    for (auto next = first + 1; first->joins && next != objects.end(); ++next) {
      if (!Continues(*first, *next)) continue;
      AppendTransformed(next->faces, {first->pose.ToLocal(next->pose.origin)}, first->faces);
      *next = {};
    }
  }
}

}  // namespace

void Furnish(std::span<const std::string> labelled, Random& random, Room& room,
             Building& building) {
  const size_t first = building.objects.size();
  Furnisher furnisher(labelled, random, room, building);
  for (const Step& step : room.kind->steps) furnisher.RunStep(step, nullptr, random.Bits());
  MergeAdjacentUnits(std::span(building.objects).subspan(first));
}

}  // namespace sope::synth

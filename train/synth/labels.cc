#include "train/synth/labels.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

namespace sope::synth {
namespace {

constexpr float kMidHeightM = 1.2F;  // Where a wall's ends are measured, in a tilted scan.
constexpr float kSnapM = 0.3F;       // A wall that is scanned this near its end is labelled to it.

struct Seen {
  Bounds bounds;  // In the object's frame.
  float area_m2 = 0;
};

struct Span {
  float from;
  float to;
};

float LargestFace(const Vec3& size) {
  return size.cwiseProduct(Vec3(size.y(), size.z(), size.x())).maxCoeff();
}

class Labeller {
 public:
  Labeller(const Building& building, std::span<const Surfel> surfels, const ScanFrame& frame)
      : building_(building), frame_(frame), seen_(building.objects.size()) {
    const size_t stride = 1 + (surfels.size() / 5000);
    for (size_t i = 0; i < surfels.size(); ++i) {
      const Surfel& surfel = surfels[i];
      const Object& object = building.objects[surfel.object];
      seen_[surfel.object].bounds.extend(object.pose.ToLocal(surfel.center));
      seen_[surfel.object].area_m2 += surfel.area_m2;
      top_m_ = std::max(top_m_, surfel.center.z() + 0.03F);
      if (object.role != Role::kFloorOrCeiling && i % stride == 0)
        upright_.push_back(surfel.center);
    }
  }

  void AddWall(const RoomWall& wall, float ceiling, Scene& scene) const {
    const std::optional<Span> span = ScannedSpan(wall);
    if (!span) return;
    Vec3 start = frame_ * (wall.pose * Vec3(span->to, 0, kMidHeightM));
    Vec3 end = frame_ * (wall.pose * Vec3(span->from, 0, kMidHeightM));
    start.z() = end.z() = ((start.z() + end.z()) / 2) - kMidHeightM;
    const float height = ceiling < top_m_ + 0.1F ? ceiling : top_m_;
    const int index = static_cast<int>(scene.walls.size());
    scene.walls.push_back({start.cast<double>(), end.cast<double>(), height});

    for (const Aperture& aperture : wall.apertures) {
      const float from = std::max(aperture.middle - (aperture.width / 2), span->from);
      const float to = std::min(aperture.middle + (aperture.width / 2), span->to);
      const float tall = std::min(aperture.height, height - aperture.bottom);
      const Seen& seen = seen_[aperture.object];
      if (seen.area_m2 < 0.04F || tall < 0.25F ||
          std::min(seen.bounds.sizes().x(), to - from) < 0.45F * aperture.width ||
          seen.bounds.sizes().z() < 0.25F * aperture.height) {
        continue;
      }
      const float fraction = (span->to - ((from + to) / 2)) / (span->to - span->from);
      const Vec3 center =
          start + (fraction * (end - start)) + Vec3(0, 0, aperture.bottom + (tall / 2));
      (aperture.is_door ? scene.doors : scene.windows)
          .push_back({index, center.cast<double>(), to - from, tall});
    }
  }

  void AddBoxes(std::span<const std::string> classes, Scene& scene) const {
    const auto name_of = [&](const Object& object) {
      return std::ranges::count(classes, object.kind) != 0 ? object.kind : object.label;
    };
    std::vector<std::pair<float, size_t>> by_area;
    for (size_t i = 0; i < seen_.size(); ++i) {
      const bool wanted = std::ranges::count(classes, name_of(building_.objects[i])) != 0;
      if (wanted && seen_[i].area_m2 >= 0.03F) by_area.emplace_back(seen_[i].area_m2, i);
    }
    std::ranges::sort(by_area, std::greater());
    for (const auto [area_m2, i] : by_area) {
      const Object& object = building_.objects[i];
      const Bounds whole = BoundsOf(object.faces);
      const Vec3 shown = seen_[i].bounds.sizes() + Vec3::Constant(0.03F);  // Surfels have width.
      const float face = LargestFace(whole.sizes());
      if (area_m2 < 0.11F * face || LargestFace(shown) < 0.3F * face ||
          shown.x() < 0.4F * whole.sizes().x()) {
        continue;
      }
      scene.boxes.push_back({.label = std::string(name_of(object)),
                             .center = (frame_ * (object.pose * whole.center())).cast<double>(),
                             .yaw = std::remainder(object.pose.yaw() + frame_.yaw(), 2 * kPi),
                             .size = whole.sizes().cwiseMax(0.01F).cast<double>()});
    }
  }

 private:
  // Furniture that hides part of a wall still shows that the scan reached it.
  std::optional<Span> ScannedSpan(const RoomWall& wall) const {
    if (wall.open || seen_[wall.object].area_m2 < std::min(0.3F, 0.04F + (0.1F * wall.length))) {
      return std::nullopt;
    }
    Span span = {seen_[wall.object].bounds.min().x(), seen_[wall.object].bounds.max().x()};
    for (const Vec3& point : upright_) {
      const Vec3 local = wall.pose.ToLocal(point);
      if (local.y() > -0.7F && local.y() < 0.05F && local.x() > 0 && local.x() < wall.length) {
        span = {std::min(span.from, local.x()), std::max(span.to, local.x())};
      }
    }
    if (span.from < kSnapM) span.from = 0;
    if (span.to > wall.length - kSnapM) span.to = wall.length;
    if (span.to - span.from < std::min(0.4F, wall.length) || wall.length < 0.2F)
      return std::nullopt;
    return span;
  }

  const Building& building_;
  const ScanFrame& frame_;
  std::vector<Seen> seen_;     // For each object.
  std::vector<Vec3> upright_;  // A sample of all but floors and ceilings.
  float top_m_ = 0;
};

}  // namespace

Scene LabelScene(const Building& building, std::span<const Surfel> surfels,
                 std::span<const std::string> classes, const ScanFrame& frame) {
  const Labeller labeller(building, surfels, frame);
  Scene scene;
  for (const Room& room : building.rooms) {
    for (const RoomWall& wall : room.walls) {
      labeller.AddWall(wall, std::min(room.space.height(), wall.top_m), scene);
    }
  }
  labeller.AddBoxes(classes, scene);
  return scene;
}

}  // namespace sope::synth

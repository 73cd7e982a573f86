#include "server/cloud/stance.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "server/cloud/axes.h"

namespace sope {
namespace {

using Surface = Stance::Surface;

constexpr float kFringeArea = 0.005;  // Left out of the extent at each end.
constexpr int kExtentBins = 1024;
constexpr int kSlabBins = 64;
// A slab has this much of the largest one's area, which may be a ceiling and a floor together.
constexpr float kSlabShare = 0.35;
constexpr float kStoreyShare = 0.6;   // A storey has this much of the tallest one's height,
constexpr float kStoreysFill = 0.75;  // and together they fill this much of the building.

// The `weight` in each of `bins` slices of [low, high] across `axis`.
std::vector<float> Profile(std::span<const Surface> surfaces, float Surface::* weight, int axis,
                           float low, float high, int bins) {
  std::vector<float> profile(bins);
  for (const Surface& surface : surfaces) {
    const float place = (surface.center[axis] - low) / (high - low);
    profile[static_cast<int>(std::clamp(place * bins, 0.0F, bins - 1.0F))] += surface.*weight;
  }
  return profile;
}

Eigen::AlignedBox3f ExtentOf(std::span<const Surface> surfaces, float facet_size) {
  Eigen::AlignedBox3f hull;
  for (const Surface& surface : surfaces) hull.extend(surface.center);
  const Eigen::Vector3f margin =
      Eigen::Vector3f::Constant(facet_size + 1e-3F * hull.sizes().norm());
  hull = {hull.min() - margin, hull.max() + margin};

  Eigen::AlignedBox3f extent;
  for (int axis = 0; axis < 3; ++axis) {
    const float low = hull.min()[axis];
    std::vector<float> below =
        Profile(surfaces, &Surface::area, axis, low, hull.max()[axis], kExtentBins);
    std::partial_sum(below.begin(), below.end(), below.begin());
    const auto first = std::ranges::lower_bound(below, kFringeArea * below.back());
    const auto last = std::ranges::lower_bound(below, (1 - kFringeArea) * below.back()) + 1;
    const float step = hull.sizes()[axis] / kExtentBins;
    extent.min()[axis] = low + step * static_cast<float>(first - below.begin());
    extent.max()[axis] = low + step * static_cast<float>(last - below.begin());
  }
  return extent;
}

// The spaces between large level slabs, if they are several and alike. A table is not a slab,
// however large, because the spaces above and below it differ.
std::vector<Storey> StoreysOf(std::span<const Surface> surfaces, Storey whole) {
  const std::vector<float> level =
      Profile(surfaces, &Surface::level, 2, whole.bottom, whole.top, kSlabBins);
  std::vector<float> near = level;
  for (int i = 1; i < kSlabBins; ++i) {
    near[i] += level[i - 1];
    near[i - 1] += level[i];
  }
  const float height = whole.top - whole.bottom;
  const float least = kSlabShare * std::ranges::max(near);
  std::vector<Storey> spaces = {whole};
  for (int i = 1; i + 1 < kSlabBins; ++i) {
    if (near[i] <= least || level[i] < level[i - 1] || level[i] <= level[i + 1]) continue;
    const float slab = whole.bottom + height * (static_cast<float>(i) + 0.5F) / kSlabBins;
    spaces.back().top = slab;
    spaces.push_back({slab, whole.top});
  }

  const auto height_of = [](const Storey& space) { return space.top - space.bottom; };
  const float tallest = height_of(std::ranges::max(spaces, {}, height_of));
  std::erase_if(spaces, [&](Storey space) { return height_of(space) <= kStoreyShare * tallest; });
  float filled = 0;
  for (const Storey& space : spaces) filled += height_of(space);
  if (spaces.size() < 2 || filled < kStoreysFill * height) return {whole};
  return spaces;
}

void PlaceInStorey(Surface& surface, std::span<const Storey> storeys) {
  const float z = surface.center.z();
  int& i = surface.storey;
  while (i + 1 < std::ssize(storeys) && 2 * z > storeys[i].top + storeys[i + 1].bottom) ++i;
  surface.rise =
      std::clamp((z - storeys[i].bottom) / (storeys[i].top - storeys[i].bottom), 0.0F, 1.0F);
}

// The quarter turn about z that lays the points' long side along x. Of those two, it is the one
// that makes their stronger skew positive.
Eigen::Matrix3f OwnQuarterTurn(std::span<const Facet> facets, const Eigen::Matrix3f& rotation,
                               const Eigen::Vector3d& centroid) {
  Eigen::Array2d spread = Eigen::Array2d::Zero();
  Eigen::Array2d skew = Eigen::Array2d::Zero();
  for (const Facet& facet : facets) {
    const Eigen::Array2d offset =
        (rotation * (facet.center - centroid.cast<float>())).head<2>().cast<double>();
    spread += facet.points * offset.square();
    skew += facet.points * offset.cube();
  }
  Eigen::Matrix3f turn = Eigen::Matrix3f::Identity();
  if (spread.y() > spread.x()) turn.topLeftCorner<2, 2>() << 0, 1, -1, 0;
  const Eigen::Vector2d turned = turn.topLeftCorner<2, 2>().cast<double>() * skew.matrix();
  if (turned.sum() < 0) turn.topLeftCorner<2, 2>() *= -1;
  return turn;
}

}  // namespace

Stance Stand(std::span<const Facet> facets, const Eigen::Matrix3f& rotation) {
  double total = 0;
  double points = 0;
  Eigen::Vector3d centroid = Eigen::Vector3d::Zero();
  for (const Facet& facet : facets) {
    total += facet.area;
    points += facet.points;
    centroid += facet.points * facet.center.cast<double>();
  }
  centroid /= points;

  Stance stance = {.rotation = OwnQuarterTurn(facets, rotation, centroid) * rotation};
  stance.centroid = stance.rotation * centroid.cast<float>();
  const Eigen::Vector3f x = rotation.row(0), y = rotation.row(1), z = rotation.row(2);
  stance.surfaces.reserve(facets.size());
  for (const Facet& facet : facets) {
    const auto area = static_cast<float>(facet.area / total);
    const float wall = area * Flanking(facet.normal, z);
    stance.surfaces.push_back(
        {.center = stance.rotation * facet.center,
         .area = area,
         .flat = facet.flat() ? area : 0,
         .level = area * Facing(facet.normal, z),
         .wall = wall,
         .oblique = wall - area * (Facing(facet.normal, x) + Facing(facet.normal, y))});
  }
  stance.extent = ExtentOf(stance.surfaces, static_cast<float>(std::sqrt(total / facets.size())));
  stance.storeys = StoreysOf(stance.surfaces, {stance.extent.min().z(), stance.extent.max().z()});
  for (Surface& surface : stance.surfaces) PlaceInStorey(surface, stance.storeys);
  return stance;
}

}  // namespace sope

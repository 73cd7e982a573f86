#include "server/pipeline/tiles.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iterator>
#include <utility>

#include "kernels/cpu/parallel.h"

namespace sope {
namespace {

// A cut is judged on cells that are thin across it, so as to find the gap inside a partition.
constexpr double kAcrossM = 0.05;
constexpr double kAlongM = 0.25;
constexpr double kBandM = 0.2;  // Of height.
constexpr int kWallBands = 8;   // What fills this many bands is a wall.
constexpr int kMaxCells = 4096;

constexpr double kLeastSideM = 2;
constexpr double kWallOverlapM = 0.3;  // Takes in both faces of a partition.
constexpr double kOpenOverlapM = 1.5;  // Takes in the rest of a bed or a sofa.
constexpr double kDoorwayShare = 0.3;  // A cut along a wall is open for at most this much.

struct Cut {
  int axis = 0;
  double at = 0;
  double overlap = 0;  // How far each side reaches past the cut.
  double cost = std::numeric_limits<double>::infinity();
};

// For each cell, by slice across `axis`, a bit for each band of height that has a point.
using Columns = Eigen::Array<uint32_t, Eigen::Dynamic, Eigen::Dynamic>;

Columns Rasterize(const Cloud& cloud, const Eigen::AlignedBox3d& bounds, int axis) {
  const auto cell_of = [](float offset, double size, float last) {
    return static_cast<int>(std::min(offset * static_cast<float>(1 / size), last));
  };
  const Eigen::Vector3f corner = bounds.min().cast<float>();
  const Eigen::Vector3f sides = bounds.max().cast<float>() - corner;
  Columns columns = Columns::Zero(cell_of(sides[1 - axis], kAlongM, kMaxCells) + 1,
                                  cell_of(sides[axis], kAcrossM, kMaxCells) + 1);
  for (const CloudPoint& point : cloud) {
    const auto offset = [&](int i) { return point.position[i] - corner[i]; };
    columns(cell_of(offset(1 - axis), kAlongM, kMaxCells),
            cell_of(offset(axis), kAcrossM, kMaxCells)) |= 1U << cell_of(offset(2), kBandM, 31);
  }
  return columns;
}

// The cut across `axis` that crosses the least open floor for the size of its two sides.
Cut FindCut(const Tile& tile, const Eigen::AlignedBox3d& bounds, int axis) {
  const double low = std::max(bounds.min()[axis], tile.core.min()[axis]);
  const double high = std::min(bounds.max()[axis], tile.core.max()[axis]);
  const Columns columns = Rasterize(tile.cloud, bounds, axis);
  Cut best;
  for (int slice = 1; slice + 1 < columns.cols(); ++slice) {
    const double at = bounds.min()[axis] + ((slice + 0.5) * kAcrossM);
    if (std::min(at - low, high - at) < kLeastSideM) continue;
    double open_m = 0;
    double crossed_m = 0;
    double walled_m = 0;
    for (int i = 0; i < columns.rows(); ++i) {
      const uint32_t around = columns(i, slice - 1) | columns(i, slice) | columns(i, slice + 1);
      const bool walled = std::popcount(around) >= kWallBands;
      if (walled) walled_m += kAlongM;
      if (columns(i, slice) == 0) continue;
      crossed_m += kAlongM;
      if (!walled) open_m += kAlongM;
    }
    const double cost = (open_m + (crossed_m / 10) + kAlongM) / ((at - low) * (high - at));
    if (cost >= best.cost) continue;
    const bool follows_wall = open_m <= kDoorwayShare * (open_m + walled_m);
    const double overlap = follows_wall ? kWallOverlapM : kOpenOverlapM;
    best = {axis, at, crossed_m == 0 ? 0 : overlap, cost};
  }
  return best;
}

std::optional<Cut> FindCut(const Tile& tile) {
  if (tile.cloud.empty()) return std::nullopt;
  const Eigen::AlignedBox3d bounds = BoundsOf(tile.cloud);
  std::array<Cut, 2> cuts;
  cpu::ParallelFor(2, 1, [&](int axis, int /*last*/) { cuts[axis] = FindCut(tile, bounds, axis); });
  const Cut cut = std::ranges::min(cuts, {}, &Cut::cost);
  return std::isfinite(cut.cost) ? std::optional(cut) : std::nullopt;
}

std::array<Tile, 2> Apply(const Cut& cut, const Tile& tile) {
  std::array<Tile, 2> sides = {Tile{.core = tile.core}, Tile{.core = tile.core}};
  sides[0].core.max()[cut.axis] = sides[1].core.min()[cut.axis] = cut.at;
  cpu::ParallelFor(2, 1, [&](int side, int /*last*/) {
    const auto is_its = [&](const CloudPoint& point) {
      const double beyond = point.position[cut.axis] - cut.at;
      return side == 0 ? beyond < cut.overlap : beyond >= -cut.overlap;
    };
    sides[side].cloud.reserve(std::ranges::count_if(tile.cloud, is_its));
    std::ranges::copy_if(tile.cloud, std::back_inserter(sides[side].cloud), is_its);
  });
  return sides;
}

bool Fits(const Tile& tile) {
  return tile.cloud.empty() || BoundsOf(tile.cloud).sizes().head<2>().maxCoeff() <= kMaxTileM;
}

}  // namespace

Eigen::AlignedBox3d BoundsOf(const Cloud& cloud) {
  Eigen::AlignedBox3f bounds;
  for (const CloudPoint& point : cloud) bounds.extend(point.position);
  return bounds.cast<double>();
}

Cloud Moved(Cloud cloud, const Eigen::Affine3d& to_from) {
  const Eigen::Affine3f move = to_from.cast<float>();
  for (CloudPoint& point : cloud) point.position = move * point.position;
  return cloud;
}

std::vector<Tile> CutIntoTiles(Cloud storey) {
  std::vector<Tile> uncut;
  uncut.push_back({.cloud = std::move(storey)});
  if (Fits(uncut.front())) return uncut;

  std::vector<Tile> tiles;
  while (!uncut.empty()) {
    Tile tile = std::move(uncut.back());
    uncut.pop_back();
    const std::optional<Cut> cut = FindCut(tile);
    // The model reads one room better than several, and a cut through a gap costs nothing.
    if (cut && (cut->overlap == 0 || !Fits(tile))) {
      for (Tile& side : Apply(*cut, tile)) uncut.push_back(std::move(side));
    } else {
      tiles.push_back(std::move(tile));
    }
  }
  return tiles;
}

std::optional<std::array<Tile, 2>> Halve(const Tile& tile) {
  const std::optional<Cut> cut = FindCut(tile);
  return cut ? std::optional(Apply(*cut, tile)) : std::nullopt;
}

}  // namespace sope

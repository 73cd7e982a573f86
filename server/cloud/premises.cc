#include "server/cloud/premises.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <vector>

#include "server/cloud/quantile.h"

namespace sope {
namespace {

// Lengths are in radii: half of the scan lies within one radius of its middle, 2.5 m in a room.
constexpr float kCellRadii = 0.2F;       // Facets in neighbouring cells touch.
constexpr float kFragmentRadii = 1;      // How far out a small piece may lie,
constexpr float kAnnexRadii = 20;        // and a comparable one.
constexpr float kComparableShare = 0.2;  // Of the largest piece's facets.

using Cell = std::array<int, 3>;

struct Piece {
  Eigen::AlignedBox3f box;
  int facets = 0;

  void Add(const Piece& other) {
    box.extend(other.box);
    facets += other.facets;
  }
};

// Merges the cells that touch, by flood fill.
std::vector<Piece> JoinNeighbors(std::map<Cell, Piece> cells) {
  std::vector<Piece> pieces;
  std::vector<Cell> frontier;
  const auto absorb = [&](std::map<Cell, Piece>::iterator cell) {
    if (cell == cells.end()) return;
    pieces.back().Add(cell->second);
    frontier.push_back(cell->first);
    cells.erase(cell);
  };
  while (!cells.empty()) {
    pieces.emplace_back();
    absorb(cells.begin());
    while (!frontier.empty()) {
      const auto [x, y, z] = frontier.back();
      frontier.pop_back();
      for (int i = 0; i < 27; ++i) {
        absorb(cells.find({x + i / 9 - 1, y + i / 3 % 3 - 1, z + i % 3 - 1}));
      }
    }
  }
  return pieces;
}

}  // namespace

Premises FindPremises(std::span<const Facet> facets, const Eigen::Matrix3f& axes) {
  std::vector<Facet> flat;
  std::ranges::copy_if(facets, std::back_inserter(flat), &Facet::flat);
  for (Facet& facet : flat) facet.center = axes * facet.center;

  Eigen::Vector3f middle;
  for (int axis = 0; axis < 3; ++axis) {
    middle[axis] = Quantile(flat, 0.5, [&](const Facet& facet) { return facet.center[axis]; });
  }
  const float radius =
      Quantile(flat, 0.5, [&](const Facet& facet) { return (facet.center - middle).norm(); });
  // In a sparse scan the facets are large, and their centres far apart.
  const float cell_size =
      std::max(kCellRadii * radius, 1.5F * std::sqrt(Quantile(flat, 0.9, &Facet::area)));

  std::map<Cell, Piece> cells;
  for (const Facet& facet : flat) {
    const Eigen::Array3f cell = ((facet.center - middle) / cell_size).array().round();
    const Eigen::Array3i index = cell.max(-1e9F).min(1e9F).cast<int>();
    cells[{index.x(), index.y(), index.z()}].Add({Eigen::AlignedBox3f(facet.center), 1});
  }
  const std::vector<Piece> pieces = JoinNeighbors(std::move(cells));
  const Piece& largest = *std::ranges::max_element(pieces, {}, &Piece::facets);

  Eigen::AlignedBox3f rooms = largest.box;
  for (const Piece& piece : pieces) {
    if (piece.facets >= kComparableShare * largest.facets &&
        largest.box.exteriorDistance(piece.box) <= kAnnexRadii * radius) {
      rooms.extend(piece.box);
    }
  }
  Eigen::AlignedBox3f box = rooms;
  for (const Piece& piece : pieces) {
    if (rooms.exteriorDistance(piece.box.center()) <= kFragmentRadii * radius)
      box.extend(piece.box);
  }
  // Points reach beyond the centres of their facets.
  const Eigen::Vector3f margin = Eigen::Vector3f::Constant(2 * cell_size);
  return {axes, {box.min() - margin, box.max() + margin}};
}

}  // namespace sope

#include "server/scene/fit_boxes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <utility>

#include "server/scene/fit_walls.h"
#include "server/scene/top_surface.h"

namespace sope {
namespace {

using Eigen::Vector3f;

constexpr float kLowThingsM = 0.4F;  // How far above a table the box of a chair may reach.

// Papers and mats count as part of the table that they lie on.
float FlatHeight(const TopSurface& top) { return std::max(top.noise_m, 0.04F); }

// Returns the range of `values` without the outliers at each end.
std::pair<float, float> TrimmedRange(std::vector<float>& values, float outlier_share) {
  const auto outliers = static_cast<ptrdiff_t>(outlier_share * static_cast<float>(values.size()));
  std::ranges::nth_element(values, values.begin() + outliers);
  const float low = values[outliers];
  std::ranges::nth_element(values, values.end() - 1 - outliers);
  return {low, *(values.end() - 1 - outliers)};
}

// `coordinates` are those of the box's points, along each of its axes.
void FitToPoints(std::array<std::vector<float>, 3>& coordinates, const FitBoxOptions& options,
                 Box& box) {
  Eigen::Vector3d low;
  Eigen::Vector3d high;
  for (int axis = 0; axis < 3; ++axis)
    std::tie(low[axis], high[axis]) = TrimmedRange(coordinates[axis], options.outlier_share);
  // An object that stands on the floor lost its lowest points with the floor's.
  if (box.center.z() + low.z() < 2 * options.floor_m) low.z() = -box.center.z();
  box.center = PoseOf(box) * ((low + high) / 2);
  box.size = (high - low).cwiseMax(options.min_size_m);
}

}  // namespace

int64_t CountVoxels(const PointGrid& grid, const Box& box, double voxel_m) {
  const Vector3f half = box.size.cast<float>() / 2;
  const auto per_m = static_cast<float>(1 / voxel_m);
  const Eigen::Array3i cells = (half.array() * 2 * per_m).cast<int>() + 1;
  std::vector<bool> occupied(cells.cast<int64_t>().prod());
  int64_t count = 0;
  grid.ForEachNear(box, 0, [&](int /*index*/, const Vector3f& local, float /*outside*/) {
    const Eigen::Array3i cell = ((local + half).array() * per_m).cast<int>().min(cells - 1);
    auto bit = occupied[(((int64_t{cell.z()} * cells.y()) + cell.y()) * cells.x()) + cell.x()];
    count += bit ? 0 : 1;
    bit = true;
  });
  return count;
}

std::vector<bool> FitBoxes(const PointGrid& grid, std::span<const Wall> walls,
                           const LabelSpace& labels, std::vector<Box>& boxes,
                           const FitBoxOptions& options) {
  if (grid.points().empty()) boxes.clear();
  std::vector<bool> in_object(grid.points().size());
  if (boxes.empty()) return in_object;
  const std::vector<bool> on_wall = MarkWallPoints(grid, walls);

  // A point belongs to every box that holds it, and otherwise to the nearest.
  std::vector<float> nearest(grid.points().size(), std::numeric_limits<float>::infinity());
  std::vector<bool> on_a_top(grid.points().size());
  std::vector<std::optional<TopSurface>> tops;
  for (const Box& box : boxes) {
    // The top of a seat is its backrest, which may be level with the table that it stands at.
    const ClassInfo& info = labels.Lookup(box.MostSpecificLabel());
    const std::optional<TopSurface>& top =
        tops.emplace_back(info.supports && !info.seats ? FindTopSurface(grid, box) : std::nullopt);
    const Eigen::Vector2f half = box.size.head<2>().cast<float>() / 2;
    grid.ForEachNear(box, options.reach_m, [&](int i, const Vector3f& /*local*/, float outside) {
      nearest[i] = std::min(nearest[i], outside);
    });
    if (!top) continue;
    grid.ForEachNear(box, kLowThingsM, [&](int i, const Vector3f& local, float /*outside*/) {
      const bool is_over = (local.head<2>().cwiseAbs() - half).maxCoeff() < 0;
      if (!is_over || top->HeightAbove(local) < 0) return;
      (top->HeightAbove(local) > FlatHeight(*top) ? on_a_top : in_object)[i] = true;
    });
  }

  std::vector<Box> fitted;
  for (size_t b = 0; b < boxes.size(); ++b) {
    Box& box = boxes[b];
    const std::optional<TopSurface>& top = tops[b];
    const bool is_seat = labels.Lookup(box.MostSpecificLabel()).seats;
    std::array<std::vector<float>, 3> coordinates;
    int shared_with_wall = 0;
    grid.ForEachNear(box, options.reach_m, [&](int i, Vector3f local, float outside) {
      if (outside > nearest[i] || grid.points()[i].z() < options.floor_m) return;
      const float above = top ? top->HeightAbove(local) : 0;
      const bool lies_on_it = top && above > FlatHeight(*top);
      // A chair's box may reach over the table that it is pushed under.
      if (!lies_on_it && (!is_seat || !on_a_top[i])) in_object[i] = true;
      // What lies on an object shows how far its top extends, but not how high it is.
      if (top && above > top->noise_m) local.z() -= above;
      if (on_wall[i]) {
        ++shared_with_wall;
      } else {
        for (int axis = 0; axis < 3; ++axis) coordinates[axis].push_back(local[axis]);
      }
    });
    if (std::ssize(coordinates[0]) >= options.min_points) {
      FitToPoints(coordinates, options, box);
    } else if (shared_with_wall < options.min_points) {
      continue;  // It is in empty space. A box flush with a wall, such as a picture, is kept.
    }
    fitted.push_back(std::move(box));
  }
  boxes = std::move(fitted);
  return in_object;
}

}  // namespace sope

#include "client/export/page.h"

#include <algorithm>
#include <array>
#include <format>
#include <vector>

#include "core/geometry.h"

namespace sope {
namespace {

using Eigen::Vector2d;

constexpr double kPlanPx = 900;
constexpr double kMinWidthPx = 620;  // Room for the caption and the key.
constexpr int kDotPx = 3;

// Bounds a sample of the points, less the outermost half percent on each side.
Eigen::AlignedBox2d BulkOf(const PointView& points) {
  std::array<std::vector<double>, 2> sample;
  for (int64_t i = 0; i < points.count; i += 1 + (points.count / 20'000)) {
    const std::array<double, 3> p = points.Position(i);
    for (int axis = 0; axis < 2 && IsFinite(p); ++axis) sample[axis].push_back(p[axis]);
  }
  Eigen::AlignedBox2d bulk;
  for (int axis = 0; axis < 2 && !sample[axis].empty(); ++axis) {
    std::vector<double>& values = sample[axis];
    std::ranges::sort(values);
    const size_t strays = values.size() / 200;
    bulk.min()[axis] = values[strays];
    bulk.max()[axis] = values[values.size() - 1 - strays];
  }
  return bulk;
}

}  // namespace

Page::Page(const Scene& scene, const PointView& points) : area_m_(BulkOf(points)) {
  for (const Wall& wall : scene.walls) {
    area_m_.extend(wall.start.head<2>()).extend(wall.end.head<2>());
  }
  for (const Box& box : scene.boxes) {
    for (const Vector2d& corner : Footprint(box)) area_m_.extend(corner);
  }
  if (area_m_.isEmpty()) area_m_.extend(Vector2d::Zero());
  const double rim_m = std::max(0.02 * area_m_.sizes().maxCoeff(), 0.1);
  area_m_.min().array() -= rim_m;
  area_m_.max().array() += rim_m;

  const Vector2d size_m = area_m_.sizes().cwiseMax(rim_m).cwiseMin(1e9);
  px_per_m_ = kPlanPx / size_m.maxCoeff();
  size_px_ = {std::max(size_m.x() * px_per_m_, kMinWidthPx) + (2 * kMarginPx),
              (size_m.y() * px_per_m_) + kHeaderPx + kFooterPx + (2 * kMarginPx)};
}

Vector2d Page::At(const Vector2d& position_m) const {
  const Vector2d from_center = (position_m - area_m_.center()) * px_per_m_;
  return {(size_px_.x() / 2) + from_center.x(),
          ((size_px_.y() + kHeaderPx - kFooterPx) / 2) - from_center.y()};
}

std::string DrawStipple(const PointView& points, const Page& page) {
  const Eigen::Array2d cells = (page.size_px() / kDotPx).array().ceil();
  Eigen::ArrayXXi counts =
      Eigen::ArrayXXi::Zero(static_cast<int>(cells.x()), static_cast<int>(cells.y()));
  for (int64_t i = 0; i < points.count; ++i) {
    const std::array<double, 3> p = points.Position(i);
    if (!IsFinite(p) || !page.Shows({p[0], p[1]})) continue;
    const Eigen::Array2d cell = page.At({p[0], p[1]}) / kDotPx;
    if ((cell >= 0).all() && (cell < cells).all()) {
      ++counts(static_cast<int>(cell.x()), static_cast<int>(cell.y()));
    }
  }

  // Upright surfaces stack many points on one spot, so they come out dark on a pale floor.
  const double mean = static_cast<double>(counts.sum()) / std::max<int64_t>(counts.count(), 1);
  constexpr std::array<std::string_view, 3> kShades = {"#dde1e6", "#b4bcc6", "#7d8896"};
  std::array<std::string, kShades.size()> dots;
  for (int y = 0; y < counts.cols(); ++y) {
    for (int x = 0; x < counts.rows(); ++x) {
      const int count = counts(x, y);
      if (count == 0) continue;
      const int shade = count > 3 * mean ? 2 : (count > 1.2 * mean ? 1 : 0);
      dots[shade] += std::format("M{} {}h2", x * kDotPx, (y * kDotPx) + 1);
    }
  }
  std::string svg;
  for (size_t shade = 0; shade < kShades.size(); ++shade) {
    svg += std::format("<path class='points' stroke='{}' stroke-width='2' d='{}'/>\n",
                       kShades[shade], dots[shade]);
  }
  return svg;
}

}  // namespace sope

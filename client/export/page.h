#pragma once

#include <Eigen/Geometry>
#include <string>

#include "core/point_view.h"
#include "core/scene.h"

namespace sope {

// Where a floor plan lies on its page. A page's y runs down.
class Page {
 public:
  static constexpr double kMarginPx = 48;
  static constexpr double kHeaderPx = 56;
  static constexpr double kFooterPx = 40;

  // Fits the scene and all but the stray points.
  Page(const Scene& scene, const PointView& points);

  [[nodiscard]] Eigen::Vector2d At(const Eigen::Vector2d& position_m) const;
  [[nodiscard]] const Eigen::Vector2d& size_px() const { return size_px_; }
  [[nodiscard]] double px_per_m() const { return px_per_m_; }
  [[nodiscard]] bool Shows(const Eigen::Vector2d& position_m) const {
    return area_m_.contains(position_m);
  }

 private:
  Eigen::AlignedBox2d area_m_;
  double px_per_m_ = 0;
  Eigen::Vector2d size_px_;
};

// SVG paths that show the points as a stipple, darker where more of them lie above each other.
// Their length depends on the page's size and not on the cloud's.
std::string DrawStipple(const PointView& points, const Page& page);

}  // namespace sope

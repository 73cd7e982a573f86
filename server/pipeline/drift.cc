#include "server/pipeline/drift.h"

#include <cmath>
#include <numbers>
#include <optional>

#include "server/cloud/axes.h"
#include "server/cloud/sketch.h"
#include "server/pipeline/tiles.h"

namespace sope {
namespace {

// What leans further is a roof or a stair, and not a floor that has drifted.
constexpr double kMaxDrift = 20 * std::numbers::pi / 180;

}  // namespace

Eigen::Isometry3d UndoDrift(const Cloud& part) {
  const std::optional<Sketch> sketch = part.empty() ? std::nullopt : SketchScan(ViewOf(part));
  if (!sketch) return Eigen::Isometry3d::Identity();
  const Eigen::Matrix3f& axes = sketch->premises.axes;
  Eigen::Index steepest = 0;
  axes.col(2).cwiseAbs().maxCoeff(&steepest);
  Eigen::Vector3d up = RefineVertical(sketch->facets, axes.row(steepest)).cast<double>();
  if (up.z() < 0) up = -up;
  if (up.z() < std::cos(kMaxDrift)) return Eigen::Isometry3d::Identity();

  const Eigen::Translation3d middle(BoundsOf(part).center());
  const Eigen::Vector3d axis = up.cross(Eigen::Vector3d::UnitZ());
  return middle * Eigen::AngleAxisd(std::asin(axis.norm()), axis.normalized()) * middle.inverse();
}

}  // namespace sope

#pragma once

#include <string>
#include <string_view>

#include "core/point_view.h"
#include "core/scene.h"

namespace sope {

// A self-contained SVG of the scene over its points, from above, with x to the right and y up.
std::string DrawFloorPlan(const Scene& scene, const PointView& points, std::string_view title,
                          std::string_view caption);

}  // namespace sope

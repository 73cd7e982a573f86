#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "core/point_view.h"
#include "server/cloud/facets.h"
#include "server/cloud/frame.h"
#include "server/cloud/premises.h"
#include "server/cloud/sample.h"
#include "server/cloud/stance.h"

namespace sope {

// What can be learnt of a scan before its scale or its vertical is known. Positions are measured
// from the sample's origin.
struct Sketch {
  Sample sample;  // Near points lie near each other in it.
  Premises premises;
  std::vector<Facet> facets;  // Those on the premises. Never empty.
};

// None if the scan has next to no flat surface.
std::optional<Sketch> SketchScan(const PointView& points);

// The frame in which `stance` stands at `scale`, with its middle over the origin and its `floor`,
// in the caller's units, at z = 0. The confidences are left to the caller.
Frame FrameOf(const Sketch& sketch, const Stance& stance, double floor, double scale);

// Whether the scan lies as a depth camera's frame does: all in front of the origin along z, and
// filling a lens's field of view.
bool LiesInCameraView(const Sketch& sketch);

}  // namespace sope

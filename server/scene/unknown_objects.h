// Boxes the things that the model has no class for.
#pragma once

#include <vector>

#include "core/label_space.h"
#include "core/scene.h"
#include "server/scene/flat_scene.h"
#include "server/scene/point_grid.h"

namespace sope {

// Clusters the points that are not floor, wall or `in_object`, and returns a box labelled
// kUnknownLabel for each cluster that stands on the floor or on one of the scene's boxes. The scene
// has been fitted to the points, and the floor is at z = 0.
std::vector<Box> FindUnknownObjects(const PointGrid& grid, const FlatScene& scene,
                                    const LabelSpace& labels, std::vector<bool> in_object);

}  // namespace sope

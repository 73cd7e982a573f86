// The canonical order of a scene's entities, so that targets do not depend on how the labels were
// written.
#pragma once

#include "core/label_space.h"
#include "core/scene.h"
#include "server/cloud/point_cloud.h"
#include "train/data/random.h"

namespace sope::train {

// Each wall has its room on its left, if `cloud` shows which side that is, and a room's walls
// follow each other head to tail. Openings, and the boxes of a class, go from left to right. A
// box's yaw is within 45 degrees of zero. Near ties are broken at random, so the model learns to
// continue from either order. The classes in the writing order come first, and the rest follow in
// alphabetical order. A kind is written among the other boxes of its class.
Scene InWritingOrder(Scene scene, const Cloud& cloud, const LabelSpace& labels, Random& random);

}  // namespace sope::train

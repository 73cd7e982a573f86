#pragma once

#include <span>

#include "server/scene/draft.h"

namespace sope {

// What several views of one place, all in one frame, agree on. Each entity is the mean of its
// sightings, and its score is their sum over the number of views. The model's mistakes change from
// view to view and the room does not, so what too few of them saw is dropped.
Draft Vote(std::span<const Draft> views);

}  // namespace sope

#pragma once

#include "absl/status/statusor.h"
#include "server/cloud/frame.h"
#include "server/cloud/sketch.h"
#include "server/cloud/stance.h"
#include "server/pipeline/reader.h"

namespace sope {

struct UpChoice {
  Stance stance;
  double confidence = 1;
};

// Stands the scan as the hint says, or else as its shape does. Where shape leaves a doubt the model
// is asked, and where that does too, the scan stays as it came.
absl::StatusOr<UpChoice> ChooseUp(const Sketch& sketch, const FrameHints& hints, Reader& reader);

}  // namespace sope

#pragma once

#include "client/export/levelled_scan.h"
#include "train/labelled_scan.h"

namespace sope::train {

// A scan and its labels, as the command's floor plan takes them.
LevelledScan ForDrawing(const LabelledScan& scan);

}  // namespace sope::train

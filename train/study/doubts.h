#pragma once

#include <span>
#include <string>
#include <vector>

#include "train/data/scan_folder.h"

namespace sope::train {

// Labels that can be trained on, and are probably wrong. `scan` is what ReadEntry() gave, and
// `known` the classes of the model.
std::vector<Fault> Doubts(const FolderEntry& entry, const LabelledScan& scan,
                          std::span<const std::string> known);

}  // namespace sope::train

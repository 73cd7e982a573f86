// Pseudo-labelling against catastrophic forgetting. A model that is trained on scans that label
// only pianos learns that rooms have no walls and no chairs. So the source checkpoint labels, once,
// the classes that the scans do not.
#pragma once

#include <atomic>
#include <filesystem>

#include "absl/status/status.h"
#include "console/console.h"
#include "core/label_space.h"
#include "server/model/checkpoint/config.h"
#include "train/data/dataset.h"
#include "train/fit/predict.h"

namespace sope::train {

struct PseudoLabelOptions {
  PredictOptions model;
  const ModelConfig& config;  // The model's.
  const LabelSpace& labels;
  std::filesystem::path folder;  // Caches the predictions.
  const std::atomic<bool>& stop;
  Console& console;
};

// Makes `data.training` return its labels with the pseudo-labels, and adds their classes to
// `data.classes`.
absl::Status AddPseudoLabels(const PseudoLabelOptions& options, Dataset& data);

// Adds what was `found` to the labels, for the classes that the scan does not label. A box that is
// labelled with only its class takes the kind that was found there, unless the scan labels that
// kind.
void MergePseudoLabels(const Scene& found, const LabelSpace& space, LabelledScan& scan);

}  // namespace sope::train

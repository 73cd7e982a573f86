// A training example: the inputs and targets from one augmented scan.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "train/data/random.h"
#include "train/example/script_tokenizer.h"
#include "train/example/tensors.h"
#include "train/example/voxelized_cloud.h"
#include "train/labelled_scan.h"

namespace sope::train {

// A batch concatenates each of these along its first dimension. See TokenizedScript and
// ProbeTargets.
struct ExampleTensors {
  Tensor tokens;     // The prompt, with a point_token for each cell, and then the script.
  Tensor targets;    // For the last rows of `tokens`.
  Tensor centers;    // Of the point tokens.
  Tensor distilled;  // 1 for each target that the teacher has a say in. Undefined without one.
  Tensor kinds, openings, numbers;

  // The first two are defined if the encoder runs, and `encoded` if its output is cached.
  Tensor fine_kinds, fine_boxes, encoded;
};

inline constexpr auto kExampleTensorFields =
    std::to_array<std::pair<std::string_view, Tensor ExampleTensors::*>>({
        {"tokens", &ExampleTensors::tokens},
        {"targets", &ExampleTensors::targets},
        {"centers", &ExampleTensors::centers},
        {"distilled", &ExampleTensors::distilled},
        {"kinds", &ExampleTensors::kinds},
        {"openings", &ExampleTensors::openings},
        {"numbers", &ExampleTensors::numbers},
        {"fine_kinds", &ExampleTensors::fine_kinds},
        {"fine_boxes", &ExampleTensors::fine_boxes},
        {"encoded", &ExampleTensors::encoded},
    });

struct Example {
  ExampleTensors tensors;
  std::unique_ptr<VoxelizedCloud> cloud;  // Null where the encoder's output is cached.
};

struct ExampleOptions {
  // If unset, a task is sampled: mostly everything, and sometimes the layout or the boxes alone.
  std::optional<Task> task;
  bool color = false;
  bool augment = true;
  std::span<const std::string> teacher_classes;  // Empty if the run does not distil.
};

// Returns INVALID_ARGUMENT if the scan exceeds the model's limits. Thread-safe.
absl::StatusOr<Example> MakeExample(const LabelledScan& scan, const ModelConfig& config,
                                    const ScriptTokenizer& tokenizer, const ExampleOptions& options,
                                    Random& random);

// Fills in `tokens`, `targets` and `centers`, with `lines` (in bins) as the answer to `task`.
absl::StatusOr<ExampleTensors> TokenizeExample(const VoxelizedCloud& cloud, Task task,
                                               std::span<const ScriptEntity> lines,
                                               const ModelConfig& config,
                                               const ScriptTokenizer& tokenizer, Random* jitter);

}  // namespace sope::train

// One view of one scan, and all that a model is to learn from it.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "train/data/random.h"
#include "train/example/tensors.h"
#include "train/example/vocabulary.h"
#include "train/example/voxelized.h"
#include "train/labelled_scan.h"

namespace sope::train {

// Each of these joins another's along its first dimension. See Answer and ProbeTargets.
struct Lesson {
  Tensor tokens;   // The prompt, with a point_token for each cell, and then what is fed.
  Tensor targets;  // For the last rows of `tokens`.
  Tensor centers;  // Of the point tokens.
  Tensor kinds, openings, numbers;

  // While the encoder runs, there are the first two. Where its output is cached, the third.
  Tensor fine_kinds, fine_boxes, encoded;
};

inline constexpr auto kLessonParts = std::to_array<std::pair<std::string_view, Tensor Lesson::*>>({
    {"tokens", &Lesson::tokens},
    {"targets", &Lesson::targets},
    {"centers", &Lesson::centers},
    {"kinds", &Lesson::kinds},
    {"openings", &Lesson::openings},
    {"numbers", &Lesson::numbers},
    {"fine_kinds", &Lesson::fine_kinds},
    {"fine_boxes", &Lesson::fine_boxes},
    {"encoded", &Lesson::encoded},
});

struct Example {
  Lesson lesson;
  std::unique_ptr<Voxelized> cloud;  // Null where the encoder's output is cached.
};

struct ExampleOptions {
  // None asks for everything, and now and then for layout or boxes alone.
  std::optional<Task> task;
  bool color = false;
  bool augment = true;
};

// INVALID_ARGUMENT if the scan is more than the model can take. Thread-safe.
absl::StatusOr<Example> MakeExample(const LabelledScan& scan, const ModelConfig& config,
                                    const Vocabulary& vocabulary, const ExampleOptions& options,
                                    Random& random);

// The first three parts of a lesson: `lines`, in bins, as the answer to `task`.
absl::StatusOr<Lesson> SpellLesson(const Voxelized& cloud, Task task,
                                   std::span<const ScriptEntity> lines, const ModelConfig& config,
                                   const Vocabulary& vocabulary, Random* slips);

}  // namespace sope::train

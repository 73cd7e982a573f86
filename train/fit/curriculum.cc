#include "train/fit/curriculum.h"

#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/invalid.h"
#include "core/status_macros.h"
#include "io/file.h"

namespace sope::train {
namespace {

constexpr int kMostTries = 20;

}  // namespace

absl::StatusOr<Example> Curriculum::Draw(int64_t place, uint64_t seed) {
  Random random = StreamOf(~seed, place);
  const auto make = [&](int64_t index) -> absl::StatusOr<Example> {
    SOPE_ASSIGN_OR_RETURN(const LabelledScan scan, with_.data.training.read(index));
    ExampleOptions options = {with_.recipe.task, with_.recipe.color, with_.recipe.augment};
    if (with_.data.has_layout && scan.labels.walls.empty() &&
        !absl::c_linear_search(scan.classes, "wall")) {
      options.task = Task{.layout = false};  // Or it would teach that this room has no walls.
    }
    absl::StatusOr<Example> example =
        MakeExample(scan, with_.config, with_.vocabulary, options, random);
    if (!example.ok()) return InFile(scan.name, example.status());
    return example;
  };
  int64_t index = Shuffled(place, with_.data.training.size, seed);
  for (int tries = 1;; ++tries, index = random.Below(with_.data.training.size)) {
    absl::StatusOr<Example> example = make(index);
    // A file that is gone for now would make the run depend on when it was read.
    if (!absl::IsInvalidArgument(example.status())) return example;
    if (tries == kMostTries) {
      return Invalid("too few scans can be used; the last was %s", example.status().message());
    }
    const absl::MutexLock lock(mutex_);
    if (reported_.insert(index).second) {
      console_.Note(absl::StrCat("passing over ", example.status().message()));
    }
  }
}

absl::StatusOr<Packed> Curriculum::Examples(int64_t first, int count, at::Device device) {
  const Recipe& recipe = with_.recipe;
  std::vector<Example> examples(count);
  for (int64_t place = first; Example& example : examples) {
    if (with_.cache) {
      // Runs of every seed share the examples, and see them in their own order.
      const int64_t index = Shuffled(place++, recipe.cached_examples, recipe.seed);
      SOPE_ASSIGN_OR_RETURN(example, with_.cache->Get(index, [&] { return Draw(index, 0); }));
    } else {
      SOPE_ASSIGN_OR_RETURN(example, Draw(place++, recipe.seed));
    }
  }
  return Pack(examples, with_.config, recipe.projection, device);
}

}  // namespace sope::train

#include "train/fit/data_loader.h"

#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/invalid.h"
#include "core/status_macros.h"
#include "io/file.h"

namespace sope::train {
namespace {

constexpr int kMaxTries = 20;

}  // namespace

absl::StatusOr<Example> DataLoader::MakeExampleAt(int64_t position, uint64_t seed) {
  Random random = RandomStream(~seed, position);
  const auto make = [&](int64_t index) -> absl::StatusOr<Example> {
    SOPE_ASSIGN_OR_RETURN(const LabelledScan scan, sources_.data.training.read(index));
    ExampleOptions options = {sources_.recipe.task, sources_.recipe.color, sources_.recipe.augment,
                              sources_.teacher_classes};
    if (sources_.data.has_layout && scan.labels.walls.empty() &&
        !absl::c_linear_search(scan.classes, "wall")) {
      options.task = Task{.layout = false};  // Otherwise the example would have no walls.
    }
    absl::StatusOr<Example> example =
        MakeExample(scan, sources_.config, sources_.tokenizer, options, random);
    if (!example.ok()) return InFile(scan.name, example.status());
    return example;
  };
  int64_t index = ShuffledIndex(position, sources_.data.training.size, seed);
  for (int tries = 1;; ++tries, index = random.UniformInt(sources_.data.training.size)) {
    absl::StatusOr<Example> example = make(index);
    // Other errors are fatal: skipping a file that is briefly missing would make the run depend on
    // timing.
    if (!absl::IsInvalidArgument(example.status())) return example;
    if (tries == kMaxTries) {
      return Invalid("too few scans can be used; the last was %s", example.status().message());
    }
    const absl::MutexLock lock(mutex_);
    if (reported_.insert(index).second) {
      console_.Note(absl::StrCat("skipping ", example.status().message()));
    }
  }
}

absl::StatusOr<PackedBatch> DataLoader::LoadBatch(int64_t first, int count, at::Device device) {
  const Recipe& recipe = sources_.recipe;
  std::vector<Example> examples(count);
  for (int64_t position = first; Example& example : examples) {
    if (sources_.cache) {
      // Runs of every seed share the examples, and see them in their own order.
      const int64_t index = ShuffledIndex(position++, recipe.cached_examples, recipe.seed);
      SOPE_ASSIGN_OR_RETURN(example,
                            sources_.cache->Get(index, [&] { return MakeExampleAt(index, 0); }));
    } else {
      SOPE_ASSIGN_OR_RETURN(example, MakeExampleAt(position++, recipe.seed));
    }
  }
  return Collate(examples, sources_.config, recipe.projection, device);
}

}  // namespace sope::train

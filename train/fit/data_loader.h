#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "console/console.h"
#include "train/example/packed_batch.h"
#include "train/fit/example_cache.h"
#include "train/fit/options.h"

namespace sope::train {

// Makes a run's examples by index. Each depends only on the recipe and its index, so a run can
// resume at any step, and sees the same examples with any number of threads and processes.
// Thread-safe.
class DataLoader {
 public:
  struct Sources {
    const Dataset& data;
    const ModelConfig& config;
    const ScriptTokenizer& tokenizer;
    const Recipe& recipe;
    std::optional<ExampleCache> cache;  // Set if `recipe.cached_examples` is.
    std::span<const std::string> teacher_classes;
  };

  DataLoader(Sources sources, Console& console) : sources_(std::move(sources)), console_(console) {}

  // A scan that cannot be used is reported once, and another takes its place.
  absl::StatusOr<PackedBatch> LoadBatch(int64_t first, int count, at::Device device);

 private:
  absl::StatusOr<Example> MakeExampleAt(int64_t position, uint64_t seed);

  Sources sources_;
  Console& console_;
  absl::Mutex mutex_;
  std::set<int64_t> reported_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace sope::train

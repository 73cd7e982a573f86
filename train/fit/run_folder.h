// A run's output: a checkpoint that the server loads as it is, and in training/ all that it takes
// to go on.
//
//   training/recipe.json        what decides the result, and this format's version
//   training/state.safetensors  the step, and the float32 parameters with their moments
//   training/history.csv        and curves.svg, which draws it
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "train/example/tensors.h"
#include "train/fit/history.h"

namespace sope::train {

class RunFolder {
 public:
  // Makes the folder, or takes one that the same `recipe` made, and keeps other runs out of it.
  // Refuses any other folder that holds a model or scans. `recipe` is DescribeRecipe()'s.
  static absl::StatusOr<RunFolder> Open(const std::filesystem::path& path,
                                        const std::string& recipe);

  [[nodiscard]] bool HasState() const;
  [[nodiscard]] bool HasModel() const;

  // Overwrites `state` and `history` with what was last saved, and returns its step, or else zero.
  absl::StatusOr<int64_t> Restore(const Tensors& state, History& history) const;

  // In this order, a kill at any moment leaves a state to go on from.
  [[nodiscard]] absl::Status SaveHistory(const History& history) const;
  [[nodiscard]] absl::Status SaveState(int64_t step, Tensors state) const;
  [[nodiscard]] absl::Status SaveModel(const Tensors& weights) const;

 private:
  std::filesystem::path path_;
  std::shared_ptr<void> lock_;
};

// Where a run in `out` keeps `name`.
inline std::filesystem::path TrainingFile(const std::filesystem::path& out, std::string_view name) {
  return out / "training" / name;
}

}  // namespace sope::train

// A run's output: a checkpoint that the server loads as it is, and in training/ the state that is
// needed to resume.
//
//   training/recipe.json        what decides the result, and this format's version
//   training/state.safetensors  the step, and the float32 parameters with their moments
//   training/history.csv        and curves.svg, which draws it
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "train/example/tensors.h"
#include "train/fit/history.h"
#include "train/fit/recipe_file.h"

namespace sope::train {

class RunFolder {
 public:
  // Creates the folder, or reopens one that the same `recipe` made, and locks it. Refuses any other
  // folder that holds a model or scans. `recipe` comes from DescribeRecipe().
  static absl::StatusOr<RunFolder> Open(const std::filesystem::path& path,
                                        const std::string& recipe);

  // Those of the run that Open() would resume, or nullopt if there is none.
  static std::optional<RunDefaults> SavedDefaults(const std::filesystem::path& path);

  [[nodiscard]] bool HasState() const;
  [[nodiscard]] bool HasModel() const;

  // Overwrites `state` and `history` with what was last saved, and returns its step, or else zero.
  absl::StatusOr<int64_t> Restore(const Tensors& state, History& history) const;

  // If these are called in this order, the run can resume after a kill at any moment.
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

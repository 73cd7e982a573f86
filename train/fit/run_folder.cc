#include "train/fit/run_folder.h"

#include <array>
#include <system_error>
#include <vector>

#include "core/invalid.h"
#include "core/mapped_file.h"
#include "core/status_macros.h"
#include "io/file.h"
#include "server/model/checkpoint/safetensors.h"
#include "train/data/scan_folder.h"
#include "train/fit/learning_curves.h"
#include "train/fit/recipe_file.h"
#include "train/folder_lock.h"

namespace sope::train {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRecipeFile = "recipe.json";
constexpr std::string_view kStateFile = "state.safetensors";
constexpr std::string_view kHistoryFile = "history.csv";

bool Exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// A run that saved no state, for example because a flag was wrong, may have its config overwritten.
absl::Status CheckNothingToOverwrite(const fs::path& path, bool is_a_run) {
  std::vector<std::string_view> files = {kWeightsFile, kShardIndexFile};
  if (!is_a_run) files.insert(files.end(), {"config.json", "tokenizer.json"});
  for (const std::string_view file : files) {
    if (!Exists(path / file)) continue;
    return Invalid("%s has a %s and no state to resume; name a new folder to train into",
                   path.string(), file);
  }
  if (!ListScanFolder(path).ok()) return absl::OkStatus();
  return Invalid("%s holds labelled scans; give it as --data, and name a new folder to train into",
                 path.string());
}

// A missing history does not prevent resuming.
absl::StatusOr<History> ReadHistory(const fs::path& file) {
  if (!Exists(file)) return History();
  SOPE_ASSIGN_OR_RETURN(const MappedFile text, MappedFile::Open(file));
  absl::StatusOr<History> history = ParseHistory(text.text());
  SOPE_RETURN_IF_ERROR(InFile(file, history.status()));
  return history;
}

}  // namespace

absl::StatusOr<RunFolder> RunFolder::Open(const fs::path& path, const std::string& recipe) {
  RunFolder run;
  run.path_ = path;
  const fs::path recipe_file = TrainingFile(path, kRecipeFile);
  const bool is_a_run = Exists(recipe_file);
  if (is_a_run) SOPE_RETURN_IF_ERROR(CheckFormat(recipe_file));
  if (!run.HasState()) SOPE_RETURN_IF_ERROR(CheckNothingToOverwrite(path, is_a_run));

  std::error_code error;
  fs::create_directories(recipe_file.parent_path(), error);
  if (error) return absl::ErrnoToStatus(error.value(), path.string());
  SOPE_ASSIGN_OR_RETURN(run.lock_, LockFolder(recipe_file.parent_path(), /*wait=*/false));
  SOPE_RETURN_IF_ERROR(run.HasState() ? CheckSameRecipe(recipe_file, recipe)
                                      : WriteFileDurably(recipe_file, {{recipe}}));
  return run;
}

std::optional<RunDefaults> RunFolder::SavedDefaults(const fs::path& path) {
  if (!Exists(TrainingFile(path, kStateFile))) return std::nullopt;
  return ReadRunDefaults(TrainingFile(path, kRecipeFile));
}

bool RunFolder::HasState() const { return Exists(TrainingFile(path_, kStateFile)); }

bool RunFolder::HasModel() const { return Exists(path_ / kWeightsFile); }

absl::StatusOr<int64_t> RunFolder::Restore(const Tensors& state, History& history) const {
  if (!HasState()) return 0;
  const fs::path file = TrainingFile(path_, kStateFile);
  SOPE_ASSIGN_OR_RETURN(const TensorStore store, TensorStore::Open(file));
  Tensors wanted = state;
  const Tensor step = wanted["step"] = ToTensor(std::array<int64_t, 1>());
  for (const auto& [name, tensor] : wanted) {
    const StoredTensor* stored = store.Find(name);
    if (stored == nullptr || tensor.sizes() != stored->shape) {
      return Invalid("%s has no %s of the right shape", file.string(), name);
    }
    tensor.copy_(ToTensor(*stored));
  }

  SOPE_ASSIGN_OR_RETURN(history, ReadHistory(TrainingFile(path_, kHistoryFile)));
  const auto saved = step.item<int64_t>();
  std::erase_if(history, [saved](const Measurement& entry) { return entry.step > saved; });
  return saved;
}

absl::Status RunFolder::SaveModel(const Tensors& weights) const {
  return WriteTensors(path_ / kWeightsFile, weights);
}

absl::Status RunFolder::SaveState(int64_t step, Tensors state) const {
  state["step"] = ToTensor(std::array{step});
  return WriteTensors(TrainingFile(path_, kStateFile), state);
}

absl::Status RunFolder::SaveHistory(const History& history) const {
  const std::string csv = ToCsv(history);
  SOPE_RETURN_IF_ERROR(WriteFileDurably(TrainingFile(path_, kHistoryFile), {{csv}}));
  return WriteFileAtomically(TrainingFile(path_, "curves.svg"), DrawLearningCurves(history));
}

}  // namespace sope::train

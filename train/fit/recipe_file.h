// recipe.json holds everything that determines a run's result, and the version of its folder's
// format.
//
// Later versions of sope must resume the runs that this one saves. So a new key needs a default for
// the files that lack it, and a new meaning for a saved tensor needs a new format.
// tests/train/saved checks this.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/model/checkpoint/checkpoint.h"
#include "train/fit/options.h"

namespace sope::train {

// The file's text. `options` must come from ResolveOptions() and ResolveForSavedRun().
std::string DescribeRecipe(const FitOptions& options, const Checkpoint& source,
                           const Dataset& data);

// INVALID_ARGUMENT if `file` is damaged, or of a later format.
absl::Status CheckFormat(const std::filesystem::path& file);

// The same, and also if it differs from `recipe`. The error names the first difference.
absl::Status CheckSameRecipe(const std::filesystem::path& file, const std::string& recipe);

// The settings that a resumed run keeps unless a flag says otherwise, because their defaults depend
// on the machine or on the release.
struct RunDefaults {
  bool bf16 = false;
  double distill = 0;
};

// Does not fail if `file` cannot be read, which the checks above report.
RunDefaults ReadRunDefaults(const std::filesystem::path& file);

// The name of the example cache's folder. It differs whenever the cached examples would.
std::string CacheName(const Recipe& recipe, const Checkpoint& source, const Dataset& data,
                      const std::vector<std::string>& class_order);

// The name that the server's --task uses, or "mixed" if there is no fixed task.
std::string TaskName(const std::optional<Task>& task);

}  // namespace sope::train

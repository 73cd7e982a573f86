#include "train/fit/recipe_file.h"

#include <array>
#include <nlohmann/json.hpp>
#include <string_view>

#include "absl/crc/crc32c.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/invalid.h"
#include "core/mapped_file.h"
#include "core/status_macros.h"
#include "server/model/checkpoint/label_space_file.h"

namespace sope::train {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int kFormat = 1;

// In the order of their enum.
constexpr auto kProjectionNames = std::to_array<std::string_view>({"none", "cca", "mca"});

Json Names(const Parts& parts) {
  Json names = Json::array();
  for (const Part part : parts) names.push_back(kPartNames.at(static_cast<size_t>(part)));
  return names;
}

absl::StatusOr<Json> Read(const fs::path& file) {
  SOPE_ASSIGN_OR_RETURN(const MappedFile text, MappedFile::Open(file));
  Json stored = Json::parse(text.text(), nullptr, /*allow_exceptions=*/false);
  if (!stored.is_object() || !stored["format"].is_number_unsigned() || stored["format"] == 0) {
    return Invalid("%s is damaged; name a new folder to train into", file.string());
  }
  if (stored["format"] > kFormat) {
    return Invalid("%s is of format %s, and this sope reads up to %d; resume it with a later sope",
                   file.string(), stored["format"].dump(), kFormat);
  }
  stored.emplace("distill", 0);  // Runs of 0.1.0 lack it.
  return stored;
}

std::string Difference(const std::string& key, const Json& stored, const Json& wanted) {
  if (key == "from") return "that began from another model";
  if (key == "data") return "on other scans or labels";
  if (key == "validate-on") return "that is scored on other scans or labels";
  return absl::StrCat("with ", key, " ", stored.dump(), ", not ", wanted.dump());
}

}  // namespace

std::string DescribeRecipe(const FitOptions& options, const Checkpoint& source,
                           const Dataset& data) {
  const Recipe& recipe = options.recipe;
  Json patches = Json::array();
  for (const std::string& patch : recipe.config_patches) patches.push_back(Json::parse(patch));
  const Json json = {{"format", kFormat},
                     {"from", source.fingerprint()},
                     {"data", data.training.fingerprint},
                     {"config", patches},
                     {"scratch", Names(recipe.from_scratch)},
                     {"freeze", Names(recipe.frozen)},
                     {"forget", recipe.forget},
                     {"color", recipe.color},
                     {"augment", recipe.augment},
                     {"task", TaskName(recipe.task)},
                     {"projection", kProjectionNames.at(static_cast<size_t>(recipe.projection))},
                     {"steps", recipe.steps},
                     {"batch", recipe.batch},
                     {"learning-rate", *recipe.learning_rate},
                     {"optimizer", *recipe.muon ? "muon" : "adamw"},
                     {"distill", *recipe.distill},
                     {"seed", recipe.seed},
                     {"cached-examples", recipe.cached_examples},
                     {"precision", *options.bf16 ? "bfloat16" : "float32"},
                     {"validate-on", data.validation.size > 0 ? data.validation.fingerprint : ""},
                     {"validation-scans", data.validation.size}};
  return json.dump(1) + "\n";
}

absl::Status CheckFormat(const fs::path& file) { return Read(file).status(); }

absl::Status CheckSameRecipe(const fs::path& file, const std::string& recipe) {
  SOPE_ASSIGN_OR_RETURN(Json stored, Read(file));
  const Json wanted = Json::parse(recipe);
  for (const auto& [key, value] : wanted.items()) {
    if (stored[key] == value) continue;
    return Invalid(
        "%s holds a run %s; give the same flags to resume it, or another folder and --from this "
        "one to continue training from it",
        file.parent_path().parent_path().string(), Difference(key, stored[key], value));
  }
  return absl::OkStatus();
}

RunDefaults ReadRunDefaults(const fs::path& file) {
  Json stored = Read(file).value_or(Json::object());
  return {.bf16 = stored["precision"] == "bfloat16",
          .distill = stored["distill"].is_number() ? stored["distill"].get<double>() : 0};
}

std::string CacheName(const Recipe& recipe, const Checkpoint& source, const Dataset& data,
                      const std::vector<std::string>& class_order) {
  std::string name =
      absl::StrCat("examples-", kFormat, "-", source.fingerprint(), "-", data.training.fingerprint,
                   "-", TaskName(recipe.task), "-", recipe.forget, recipe.color, recipe.augment);
  if (*recipe.distill > 0) name += "-distilled";
  if (class_order != DefaultLabelSpace().writing_order()) {
    absl::StrAppend(&name, "-",
                    static_cast<uint32_t>(absl::ComputeCrc32c(absl::StrJoin(class_order, ","))));
  }
  return name;
}

std::string TaskName(const std::optional<Task>& task) {
  if (!task) return "mixed";
  if (task->layout == task->boxes) return "all";
  return task->layout ? "arch" : "object";
}

}  // namespace sope::train

// The config and the tokenizer of the model that a run makes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/model/checkpoint/checkpoint.h"
#include "train/model/parts.h"

namespace sope::train {

struct Blueprint {
  ModelConfig config;
  std::string config_json;
  std::string tokenizer_json;
  // Where a class is one token: those of `source`'s classes, and those that were added.
  std::vector<int64_t> class_tokens;
  std::vector<int64_t> new_tokens;
};

struct BlueprintOptions {
  std::span<const std::string> patches;  // JSON merge patches for config.json.
  std::span<const std::string> classes;
  bool any_name = false;  // The file lists no classes, so that the server admits others too.
  Parts fresh;            // These need not keep their shapes.
};

// `source`'s, with those changes. INVALID_ARGUMENT if the server could not run the result, or
// `source` lacks a weight that it is to give.
absl::StatusOr<Blueprint> MakeBlueprint(const Checkpoint& source, const BlueprintOptions& options);

absl::Status WriteBlueprint(const Blueprint& blueprint, const std::filesystem::path& folder);

}  // namespace sope::train

// The config and the tokenizer of the model that a run makes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/label_space.h"
#include "server/model/checkpoint/checkpoint.h"
#include "train/model/parts.h"

namespace sope::train {

struct ModelSpec {
  ModelConfig config;
  std::string config_json;
  std::string tokenizer_json;
  // If each class is one token: the tokens of the source's classes, and those that were added.
  std::vector<int64_t> class_tokens;
  std::vector<int64_t> new_tokens;
  // For each new token that is a kind of one of the source's classes, the token of that class.
  std::map<int64_t, int64_t> class_of_kind;
};

struct ModelSpecOptions {
  std::span<const std::string> patches;  // JSON merge patches for config.json.
  std::span<const std::string> classes;
  LabelSpace labels;
  bool open_vocabulary = false;  // config.json lists no classes, so the server accepts any.
  Parts from_scratch;            // Initialized from scratch, so their shapes may change.
};

// Applies `options` to the config and tokenizer of `source`. Returns INVALID_ARGUMENT if the server
// could not run the result, or if `source` lacks a weight that is to be inherited.
absl::StatusOr<ModelSpec> MakeModelSpec(const Checkpoint& source, const ModelSpecOptions& options);

absl::Status WriteModelSpec(const ModelSpec& model_spec, const std::filesystem::path& folder);

}  // namespace sope::train

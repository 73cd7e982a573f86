#include "train/model/model_spec.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/invalid.h"
#include "core/mapped_file.h"
#include "core/status_macros.h"
#include "io/file.h"
#include "server/model/checkpoint/expected_tensors.h"
#include "server/model/network/device_setup.h"
#include "server/model/script/tokenizer.h"

namespace sope::train {
namespace {

using Json = nlohmann::json;

// A vocabulary with one token for each number also gets one for each class. Any other vocabulary
// uses its ordinary tokens.
absl::Status AddClassTokens(const Checkpoint& source, std::span<const std::string> classes,
                            const LabelSpace& labels, ModelSpec& model_spec) {
  const std::filesystem::path path = source.folder() / "tokenizer.json";
  SOPE_ASSIGN_OR_RETURN(const Tokenizer tokenizer, Tokenizer::Load(path));
  SOPE_ASSIGN_OR_RETURN(const MappedFile file, MappedFile::Open(path));
  model_spec.tokenizer_json = file.text();
  SOPE_ASSIGN_OR_RETURN(const auto number, tokenizer.Encode(",1"));
  if (number.size() > 1) return absl::OkStatus();

  for (const std::string& name : source.config().categories) {
    SOPE_ASSIGN_OR_RETURN(const auto tokens, tokenizer.Encode("(" + name));
    if (tokens.size() == 1) model_spec.class_tokens.push_back(tokens.front());
  }
  Json json = Json::parse(file.text());
  for (int64_t id = std::ssize(tokenizer.token_bytes()); const std::string& name : classes) {
    SOPE_ASSIGN_OR_RETURN(const auto tokens, tokenizer.Encode("(" + name));
    if (tokens.size() == 1) continue;
    json["added_tokens"].push_back({{"id", id},
                                    {"content", "(" + name},
                                    {"single_word", false},
                                    {"lstrip", false},
                                    {"rstrip", false},
                                    {"normalized", false},
                                    {"special", false}});
    SOPE_ASSIGN_OR_RETURN(const auto of_class,
                          tokenizer.Encode(absl::StrCat("(", labels.ClassOf(name))));
    if (of_class.size() == 1) model_spec.class_of_kind[id] = of_class.front();
    model_spec.new_tokens.push_back(id++);
  }
  if (!model_spec.new_tokens.empty()) model_spec.tokenizer_json = json.dump();
  return absl::OkStatus();
}

// A misspelt key would otherwise be ignored.
absl::Status CheckKeys(const Json& patch, const Json& config, const std::string& prefix) {
  for (const auto& [key, value] : patch.items()) {
    if (prefix.empty() && key == "sope") continue;  // A RoPE checkpoint has none.
    if (!config.contains(key)) {
      return Invalid("--config sets %s%s, which config.json does not have", prefix, key);
    }
    if (value.is_object()) SOPE_RETURN_IF_ERROR(CheckKeys(value, config[key], prefix + key + "."));
  }
  return absl::OkStatus();
}

absl::Status ApplyPatch(const std::string& text, Json& config) {
  const Json patch = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!patch.is_object()) {
    return Invalid(R"(--config must be a JSON object such as {"hidden_size": 128}, not %s)", text);
  }
  if (patch.contains("categories")) {
    return Invalid("--config cannot set the categories, which come from the scans' labels");
  }
  SOPE_RETURN_IF_ERROR(CheckKeys(patch, config, ""));
  config.merge_patch(patch);
  return absl::OkStatus();
}

absl::Status CheckInherited(const Checkpoint& source, const ModelSpec& model_spec,
                            const Parts& from_scratch) {
  ModelConfig grown = source.config();
  if (!model_spec.new_tokens.empty())
    grown.decoder.vocab_size = model_spec.config.decoder.vocab_size;
  const std::vector<TensorSpec> inherited = ExpectedTensors(grown);
  for (const auto& [name, shape] : ExpectedTensors(model_spec.config)) {
    if (from_scratch.contains(PartOf(name))) continue;
    const auto found = std::ranges::find(inherited, name, &TensorSpec::name);
    if (found != inherited.end() && found->shape == shape) continue;
    return Invalid("--config needs %s of shape [%s], which %s lacks; add --scratch", name,
                   absl::StrJoin(shape, ", "), source.name());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ModelSpec> MakeModelSpec(const Checkpoint& source, const ModelSpecOptions& options) {
  const auto& [patches, classes, labels, open_vocabulary, from_scratch] = options;
  ModelSpec model_spec;
  SOPE_RETURN_IF_ERROR(AddClassTokens(source, classes, labels, model_spec));

  SOPE_ASSIGN_OR_RETURN(const MappedFile file, MappedFile::Open(source.folder() / "config.json"));
  Json json = Json::parse(file.text());
  for (const std::string& patch : patches) SOPE_RETURN_IF_ERROR(ApplyPatch(patch, json));
  json["categories"] = std::vector(classes.begin(), classes.end());
  json["category_prompts"] = false;  // Training never asks for a subset, so the server must filter.
  json["torch_dtype"] = "bfloat16";
  if (!model_spec.new_tokens.empty()) {
    json["vocab_size"] =
        std::max<int64_t>(source.config().decoder.vocab_size, model_spec.new_tokens.back() + 1);
  }
  SOPE_ASSIGN_OR_RETURN(model_spec.config,
                        ParseModelConfig(json.dump(), source.config().projector));
  if (open_vocabulary) json.erase("categories");
  model_spec.config_json = json.dump(1) + "\n";
  SOPE_RETURN_IF_ERROR(CheckShapes(model_spec.config));
  if (model_spec.config.encoder.stages.size() < 2) {
    return Invalid("config.json: training needs an encoder of at least two stages");
  }
  SOPE_RETURN_IF_ERROR(CheckInherited(source, model_spec, from_scratch));
  return model_spec;
}

absl::Status WriteModelSpec(const ModelSpec& model_spec, const std::filesystem::path& folder) {
  SOPE_RETURN_IF_ERROR(WriteFileAtomically(folder / "config.json", model_spec.config_json));
  return WriteFileAtomically(folder / "tokenizer.json", model_spec.tokenizer_json);
}

}  // namespace sope::train

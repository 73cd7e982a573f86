#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/label_space.h"
#include "core/script.h"
#include "server/model/script/prompt.h"
#include "server/model/script/script_language.h"
#include "train/data/random.h"

namespace sope::train {

// Gaussian label smoothing: a number's target distribution over its bin and two bins on each side.
inline constexpr std::array<float, 5> kSoftLabelWeights = {0.0219F, 0.2285F, 0.4992F, 0.2285F,
                                                           0.0219F};

// A script prepared for teacher forcing.
struct TokenizedScript {
  // For each token and the end token, the tokens that kSoftLabelWeights applies to.
  std::vector<std::array<int64_t, kSoftLabelWeights.size()>> targets;
  std::vector<int32_t> input_ids;  // The input that follows each target but the last.
};

// Tokenizes prompts and scripts with the server's own tokenizer and grammar. Thread-safe.
class ScriptTokenizer {
 public:
  // `folder` holds tokenizer.json, and perhaps labels.json.
  static absl::StatusOr<ScriptTokenizer> Load(const std::filesystem::path& folder,
                                              const ModelConfig& config);

  // The result contains the config's point_token once.
  [[nodiscard]] std::vector<int32_t> Prompt(Task task) const;

  // `lines` are in bins. With `jitter`, the inputs get small errors like those in the model's own
  // output, to reduce exposure bias. Returns INVALID_ARGUMENT if there are more lines of a kind
  // than the model can generate.
  [[nodiscard]] absl::StatusOr<TokenizedScript> Encode(std::span<const ScriptEntity> lines,
                                                       Random* jitter) const;

  // If each number is one token, the tokens of 0, 1, 2... after each delimiter. Otherwise empty.
  [[nodiscard]] const std::vector<std::vector<int32_t>>& numbers() const { return numbers_; }

  [[nodiscard]] const LabelSpace& labels() const { return labels_; }

 private:
  struct Number {
    int delimiter_index = -1;  // In `numbers_`. -1 for any other token.
    int value = 0;
  };

  [[nodiscard]] absl::Status CheckLineCounts(std::span<const ScriptEntity> lines) const;

  std::shared_ptr<const ScriptLanguage> language_;
  LabelSpace labels_;
  std::vector<std::vector<int32_t>> numbers_;
  std::vector<Number> number_of_;  // By token.
};

}  // namespace sope::train

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/label_space.h"
#include "server/model/checkpoint/checkpoint.h"
#include "server/model/script/grammar.h"
#include "server/model/script/tokenizer.h"

namespace sope {

struct LanguageOptions {
  std::string task = "all";  // all, arch or object.
  // The classes to write; empty leaves it to the checkpoint. The prompt names them if the
  // checkpoint was trained for that, and otherwise they filter the answer.
  std::vector<std::string> categories;
  LabelSpace labels;  // Says which of the classes are only kinds of others.
};

// A checkpoint's prompt, tokenizer and grammar. Immutable, and so thread-safe.
class ScriptLanguage {
 public:
  // The result does not refer to `checkpoint`.
  static absl::StatusOr<std::unique_ptr<ScriptLanguage>> Create(const Checkpoint& checkpoint,
                                                                const LanguageOptions& options);
  static absl::StatusOr<std::unique_ptr<ScriptLanguage>> Create(const ModelConfig& config,
                                                                Tokenizer tokenizer,
                                                                const LanguageOptions& options);

  // The prompt's tokens. They contain the config's point_token exactly once, and not at the end.
  [[nodiscard]] std::span<const int32_t> prompt() const { return prompt_; }
  // What a TokenSet indexes. Every token is below the config's vocab_size.
  [[nodiscard]] std::span<const int32_t> token_table() const { return grammar_.token_table(); }
  // The labels that an answer may have. Empty for an open vocabulary.
  [[nodiscard]] const std::vector<std::string>& categories() const { return categories_; }

  // The tokens of a script in bins, and then eos. INVALID_ARGUMENT if the grammar rejects it.
  [[nodiscard]] absl::StatusOr<std::vector<int32_t>> Tokenize(std::string_view script) const;

  [[nodiscard]] const Tokenizer& tokenizer() const { return tokenizer_; }
  [[nodiscard]] const Grammar& grammar() const { return grammar_; }
  // The classes that a box's Line::tag indexes. They are a superset of categories() if those only
  // filter the answer.
  [[nodiscard]] const std::vector<std::string>& classes() const { return classes_; }
  // For each of classes(), the index of the first that is reported as the same class.
  [[nodiscard]] std::span<const int> class_groups() const { return class_groups_; }
  [[nodiscard]] const LabelSpace& labels() const { return labels_; }
  [[nodiscard]] float repetition_penalty() const { return repetition_penalty_; }

 private:
  ScriptLanguage(Tokenizer tokenizer, Grammar grammar)
      : tokenizer_(std::move(tokenizer)), grammar_(std::move(grammar)) {}

  Tokenizer tokenizer_;
  Grammar grammar_;
  std::vector<int32_t> prompt_;
  std::vector<std::string> categories_;
  std::vector<std::string> classes_;
  std::vector<int> class_groups_;
  LabelSpace labels_;
  int32_t eos_token_ = 0;
  float repetition_penalty_ = 1;
};

}  // namespace sope

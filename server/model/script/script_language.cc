#include "server/model/script/script_language.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/memory/memory.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/status_macros.h"
#include "server/model/script/kinds.h"
#include "server/model/script/prompt.h"

namespace sope {
namespace {

using Names = std::vector<std::string>;

// Validates `asked`, and returns it without duplicates.
absl::StatusOr<Names> CheckCategories(const Names& asked, const Names& known) {
  Names names;
  for (const std::string& name : asked) {
    if (!known.empty() && !absl::c_linear_search(known, name)) {
      return absl::InvalidArgumentError(absl::StrCat("the model has no class \"", name,
                                                     "\"; it knows ", absl::StrJoin(known, ", ")));
    }
    if (!IsCategoryName(name)) {
      return absl::InvalidArgumentError(
          absl::StrCat("the class \"", name, "\" must be a short name such as dining_chair"));
    }
    if (!absl::c_linear_search(names, name)) names.push_back(name);
  }
  return names;
}

// A short script that contains every transition between two phrases that `task` allows.
std::string SampleScript(Task task, const Names& classes) {
  std::string script;
  if (task.layout) script = "wall_0=Wall(1,0,1,0,1,0,1,0)\ndoor_0=Door(wall_0,1,0,1,0,1)\n";
  if (task.boxes) {
    absl::StrAppend(&script, "bbox_0=Bbox(", classes.empty() ? "bed" : classes.front(),
                    ",1,0,1,0,1,0,1)");
  }
  return script;
}

absl::Status CheckTokens(const ScriptLanguage& language, const ModelConfig& config) {
  if (std::ssize(language.tokenizer().token_bytes()) > config.decoder.vocab_size) {
    return absl::InvalidArgumentError(
        "tokenizer.json has more tokens than config.json's vocab_size");
  }
  const std::span<const int32_t> prompt = language.prompt();
  if (std::ranges::count(prompt, config.point_token) != 1 ||
      language.tokenizer().Decode(std::span(&config.point_token, 1)) != "<|point_pad|>") {
    return absl::InvalidArgumentError(
        "config.json's point_token_id must be <|point_pad|> in tokenizer.json");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<ScriptLanguage>> ScriptLanguage::Create(
    const Checkpoint& checkpoint, const LanguageOptions& options) {
  SOPE_ASSIGN_OR_RETURN(Tokenizer tokenizer,
                        Tokenizer::Load(checkpoint.folder() / "tokenizer.json"));
  return Create(checkpoint.config(), std::move(tokenizer), options);
}

absl::StatusOr<std::unique_ptr<ScriptLanguage>> ScriptLanguage::Create(
    const ModelConfig& config, Tokenizer tokenizer, const LanguageOptions& options) {
  SOPE_ASSIGN_OR_RETURN(const Task task, ParseTask(options.task));
  SOPE_ASSIGN_OR_RETURN(Names asked, CheckCategories(options.categories, config.categories));
  if (asked.size() == config.categories.size()) asked.clear();  // Not a subset, but all of them.
  const Names prompted = config.category_prompts ? asked : Names();
  Names classes = prompted.empty() ? config.categories : prompted;
  SOPE_ASSIGN_OR_RETURN(
      Grammar grammar,
      Grammar::Compile(tokenizer, {task, classes, config.encoder.num_bins, config.eos_token}));

  auto language = absl::WrapUnique(new ScriptLanguage(std::move(tokenizer), std::move(grammar)));
  SOPE_ASSIGN_OR_RETURN(language->prompt_, language->tokenizer_.Encode(PromptText(task, prompted)));
  language->categories_ = asked.empty() ? config.categories : asked;
  language->classes_ = std::move(classes);
  language->class_groups_ = GroupKinds(language->classes_, options.labels);
  language->labels_ = options.labels;
  language->eos_token_ = config.eos_token;
  language->repetition_penalty_ = config.repetition_penalty;
  SOPE_RETURN_IF_ERROR(CheckTokens(*language, config));
  if (!language->Tokenize(SampleScript(task, language->classes_)).ok()) {
    return absl::InvalidArgumentError(
        "tokenizer.json is not supported: it joins a script's fields into one token");
  }
  return language;
}

absl::StatusOr<std::vector<int32_t>> ScriptLanguage::Tokenize(std::string_view script) const {
  SOPE_ASSIGN_OR_RETURN(std::vector<int32_t> tokens, tokenizer_.Encode(script));
  tokens.push_back(eos_token_);
  Cursor cursor = grammar_.Start();
  int line = 1;
  for (const int32_t& token : tokens) {
    const int choice = grammar_.FindChoice(cursor, token);
    if (choice < 0) {
      return absl::InvalidArgumentError(
          absl::StrCat("line ", line, " of the script leaves the grammar at \"",
                       absl::CEscape(tokenizer_.Decode(std::span(&token, 1))), "\""));
    }
    if (grammar_.Accept(cursor, choice)) ++line;
  }
  return tokens;
}

}  // namespace sope

#include "train/example/script_tokenizer.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/invalid.h"
#include "core/script_lines.h"
#include "core/status_macros.h"
#include "server/model/checkpoint/label_space_file.h"

namespace sope::train {
namespace {

constexpr double kJitterBins = 0.6;
// A wrong wall id teaches the model to locate an opening from the points, and not from that wall.
constexpr double kWrongWallChance = 0.4;

std::string Print(std::span<const ScriptEntity> lines) {
  return PrintEntities(lines, /*decimals=*/0);
}

std::vector<ScriptEntity> Jittered(std::span<const ScriptEntity> lines, int bins, Random& random) {
  const int walls = std::ranges::count(lines, EntityKind::kWall, &ScriptEntity::kind);
  std::vector jittered(lines.begin(), lines.end());
  for (ScriptEntity& line : jittered) {
    for (double& bin : line.values) {
      bin = std::clamp(bin + (kJitterBins * random.Normal()), 0.0, bins - 1.0);
    }
    if (SchemaOf(line.kind).tag == "wall_id" && random.Bernoulli(kWrongWallChance)) {
      line.tag = EntityName(EntityKind::kWall, random.UniformInt(walls));
    }
  }
  return jittered;
}

}  // namespace

absl::StatusOr<ScriptTokenizer> ScriptTokenizer::Load(const std::filesystem::path& folder,
                                                      const ModelConfig& config) {
  SOPE_ASSIGN_OR_RETURN(Tokenizer tokenizer, Tokenizer::Load(folder / "tokenizer.json"));
  ScriptTokenizer result;
  SOPE_ASSIGN_OR_RETURN(result.labels_, LoadLabelSpace(folder));
  SOPE_ASSIGN_OR_RETURN(result.language_, ScriptLanguage::Create(config, std::move(tokenizer), {}));
  result.number_of_.resize(config.decoder.vocab_size);
  if (!result.language_->grammar().single_token_numbers()) return result;

  for (int delimiter_index = 0; const std::string_view delimiter : {",", "("}) {
    std::vector<int32_t>& tokens = result.numbers_.emplace_back();
    for (int value = 0; value < config.encoder.num_bins; ++value) {
      SOPE_ASSIGN_OR_RETURN(const auto encoded,
                            result.language_->tokenizer().Encode(absl::StrCat(delimiter, value)));
      tokens.push_back(encoded.back());
      result.number_of_[encoded.back()] = {delimiter_index, value};
    }
    ++delimiter_index;
  }
  return result;
}

std::vector<int32_t> ScriptTokenizer::Prompt(Task task) const {
  return language_->tokenizer().Encode(PromptText(task, {})).value();
}

absl::Status ScriptTokenizer::CheckLineCounts(std::span<const ScriptEntity> lines) const {
  for (const EntitySchema& schema : kScriptSchema) {
    const int count = std::ranges::count(lines, schema.kind, &ScriptEntity::kind);
    if (const int most = language_->grammar().MaxLines(schema.kind); count > most) {
      return Invalid("it has %d %s lines, and the model can write %d; cut the scan into rooms",
                     count, schema.name, most);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<TokenizedScript> ScriptTokenizer::Encode(std::span<const ScriptEntity> lines,
                                                        Random* jitter) const {
  SOPE_RETURN_IF_ERROR(CheckLineCounts(lines));
  const int bins = language_->grammar().num_bins();
  TokenizedScript answer;
  SOPE_ASSIGN_OR_RETURN(answer.input_ids, language_->Tokenize(Print(lines)));
  for (const int32_t token : answer.input_ids) {
    const auto [delimiter_index, value] = number_of_[token];
    for (int step = -2; int64_t& target : answer.targets.emplace_back()) {
      target = delimiter_index < 0
                   ? token
                   : numbers_[delimiter_index][std::clamp(value + step++, 0, bins - 1)];
    }
  }
  // Jitter could change the script's length if numbers were tokenized as digits.
  if (jitter != nullptr && !numbers_.empty()) {
    SOPE_ASSIGN_OR_RETURN(auto jittered,
                          language_->Tokenize(Print(Jittered(lines, bins, *jitter))));
    if (jittered.size() == answer.input_ids.size()) answer.input_ids = std::move(jittered);
  }
  answer.input_ids.pop_back();
  return answer;
}

}  // namespace sope::train

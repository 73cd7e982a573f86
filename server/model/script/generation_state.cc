#include "server/model/script/generation_state.h"

#include <algorithm>
#include <string>

#include "absl/algorithm/container.h"
#include "server/model/script/kinds.h"
#include "server/model/script/loop_detection.h"

namespace sope {
namespace {

constexpr int kLoopLines = 3;   // This many consecutive looping lines trigger backtracking.
constexpr int kMaxRetries = 6;  // After this many, a loop ends the lines of its kind.

}  // namespace

GenerationState::GenerationState(const ScriptLanguage& language, const Occupancy& occupancy,
                                 int max_tokens, bool catch_loops)
    : language_(language),
      grammar_(language.grammar()),
      occupancy_(occupancy),
      max_tokens_(max_tokens),
      catch_loops_(catch_loops),
      cursor_(grammar_.Start()) {
  // Enough for a large room, so that steps do not allocate.
  tokens_.reserve(2048);
  decisions_.reserve(1024);
  lines_.reserve(128);
  ends_.reserve(128);
  tokens_.push_back(language.prompt().back());
  AppendForced();
}

bool GenerationState::done() const {
  return stopped_ || cursor_.phrase == Phrase::kEnded || position() > max_tokens_;
}

bool GenerationState::Write(int choice, std::span<const float> probabilities) {
  decisions_.push_back(MakeDecision(grammar_, cursor_, position(), choice, probabilities));
  return Append(choice) && AppendForced();
}

bool GenerationState::Append(int choice) {
  tokens_.push_back(grammar_.Token(cursor_, choice));
  return !grammar_.Accept(cursor_, choice) || EndLine();
}

bool GenerationState::AppendForced() {
  while (!done() && grammar_.Choices(cursor_).count == 1) {
    if (!Append(0)) return false;
  }
  return true;
}

bool GenerationState::IsCanonicalTokenization(int choice) const {
  if (!grammar_.InOpenVocabLabel(cursor_) || choice < grammar_.Exits(cursor_)) return true;
  std::vector<int32_t> name(tokens_.end() - cursor_.field, tokens_.end());
  name.push_back(grammar_.Token(cursor_, choice));
  const auto own = language_.tokenizer().Encode(language_.tokenizer().Decode(name));
  return own.ok() && *own == name;
}

bool GenerationState::EndLine() {
  const Line& line = cursor_.previous;
  const Line* repeated = FindRepeated(line, lines_, grammar_.num_bins());
  const bool looping =
      repeated != nullptr || DriftsIntoEmptySpace(line, lines_, occupancy_, grammar_.num_bins());
  LineEnd end = {position(), static_cast<int>(decisions_.size()), looping && catch_loops_,
                 line.index};
  if (end.looping && repeated != nullptr) {
    end.original_index = ends_[repeated - lines_.data() + 1].original_index;
  }
  ends_.push_back(end);
  lines_.push_back(line);

  if (cursor_.phrase == Phrase::kEnded || lines_.size() < kLoopLines ||
      !std::ranges::all_of(std::span(ends_).last(kLoopLines), &LineEnd::looping)) {
    return true;
  }
  Backtrack(lines_.size() - kLoopLines);
  return false;
}

// Finds the model's least confident decision, up to the line's x and y. Once the retries are used
// up, returns the decision that chose the kind of line.
const Decision& GenerationState::FindBacktrackPoint(std::span<const Decision> line) const {
  const Decision* target = &line.front();  // EOS is always an alternative here.
  for (size_t i = 1; i < line.size(); ++i) {
    const Cursor& at = line[i].cursor;
    const bool number = at.phrase == Phrase::kNumber;
    if (number && at.field > kBoxY) break;
    // Changing a later digit would barely move the line.
    if (number && SamePhrase(line[i - 1].cursor, at)) continue;
    const auto banned = std::ranges::count(bans_, line[i].position, &BannedRange::position);
    if (banned + 1 >= grammar_.Choices(at).count) continue;
    const bool less_confident =
        retries_ < kMaxRetries && line[i].nearby_probability < target->nearby_probability;
    if (less_confident || at.phrase == Phrase::kHead) target = &line[i];
  }
  return *target;
}

void GenerationState::Backtrack(size_t line) {
  const Decision& target = FindBacktrackPoint(DecisionsOf(line));
  ++retries_;
  const bool single_token =
      grammar_.single_token_numbers() && target.cursor.phrase == Phrase::kNumber;
  const int spread = single_token ? kSpreadBins : 0;
  std::erase_if(bans_, [&](const BannedRange& ban) { return ban.position > target.position; });
  bans_.push_back({target.position, target.choice - spread, target.choice + spread});

  cursor_ = target.cursor;
  tokens_.resize(target.position);
  decisions_.resize(&target - decisions_.data());
  backtracked_lines_ += static_cast<int>(lines_.size() - line);
  lines_.resize(line);
  ends_.resize(line + 1);
}

std::span<const Decision> GenerationState::DecisionsOf(size_t line) const {
  return std::span(decisions_).first(ends_[line + 1].decisions).subspan(ends_[line].decisions);
}

ScriptEntity GenerationState::EntityOf(size_t line) const {
  const auto& [kind, index, tag, bins] = lines_[line];
  ScriptEntity entity = {.kind = kind, .index = index, .score = LineScore(kind, DecisionsOf(line))};
  entity.values.assign(bins.begin(), bins.begin() + FieldCount(kind));
  if (kind == EntityKind::kBox) {
    const std::string text = language_.tokenizer().Decode(
        tokens().first(ends_[line + 1].tokens).subspan(ends_[line].tokens));
    const size_t name = text.find('(') + 1;
    entity.tag = text.substr(name, text.find(',') - name);
    entity.runner_ups = RunnerUps(grammar_, language_.classes(), DecisionsOf(line));
  } else if (kind != EntityKind::kWall) {
    entity.tag = EntityName(EntityKind::kWall, ends_[tag + 1].original_index);  // Walls come first.
  }
  return BinsToMetres(std::move(entity), grammar_.num_bins(), Eigen::Vector3d::Zero());
}

GeneratedScript GenerationState::Finish() const {
  GeneratedScript script = {.tokens = position() - 1,
                            .looping_lines = backtracked_lines_,
                            .truncated = cursor_.phrase != Phrase::kEnded};
  const std::vector<std::string>& categories = language_.categories();
  std::vector<ScriptEntity> entities;
  for (size_t i = 0; i < lines_.size(); ++i) {
    const Line& line = lines_[i];
    if (line.index + 1 == grammar_.MaxLines(line.kind)) script.truncated = true;
    const bool opening = line.kind == EntityKind::kDoor || line.kind == EntityKind::kWindow;
    if (ends_[i + 1].looping ||
        (opening && ends_[ends_[line.tag + 1].original_index + 1].looping)) {
      ++script.looping_lines;
      continue;
    }
    ScriptEntity entity = EntityOf(i);
    const bool filtered =
        line.kind == EntityKind::kBox && !categories.empty() &&
        !absl::c_linear_search(categories, entity.tag) &&
        !absl::c_linear_search(categories, language_.labels().ClassOf(entity.tag));
    if (!filtered) entities.push_back(std::move(entity));
  }
  script.scene = MakeScene(entities);
  for (Box& box : script.scene.boxes) SeparateKind(language_.labels(), box);
  return script;
}

}  // namespace sope

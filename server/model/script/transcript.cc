#include "server/model/script/transcript.h"

#include <algorithm>
#include <string>

#include "absl/algorithm/container.h"
#include "server/model/script/loops.h"

namespace sope {
namespace {

constexpr int kLoopLines = 3;   // This many looping lines in a row are taken back.
constexpr int kMaxRetries = 6;  // After these, a loop ends its kind of line.

}  // namespace

Transcript::Transcript(const ScriptLanguage& language, const Occupancy& occupancy, int max_tokens,
                       bool catch_loops)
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

bool Transcript::done() const {
  return stopped_ || cursor_.phrase == Phrase::kEnded || position() > max_tokens_;
}

bool Transcript::Write(int choice, std::span<const float> chances) {
  decisions_.push_back(Decide(grammar_, cursor_, position(), choice, chances));
  return Append(choice) && AppendForced();
}

bool Transcript::Append(int choice) {
  tokens_.push_back(grammar_.Token(cursor_, choice));
  return !grammar_.Take(cursor_, choice) || EndLine();
}

bool Transcript::AppendForced() {
  while (!done() && grammar_.Choices(cursor_).count == 1) {
    if (!Append(0)) return false;
  }
  return true;
}

bool Transcript::KeepsOwnSplit(int choice) const {
  if (!grammar_.InFreeName(cursor_) || choice < grammar_.Exits(cursor_)) return true;
  std::vector<int32_t> name(tokens_.end() - cursor_.field, tokens_.end());
  name.push_back(grammar_.Token(cursor_, choice));
  const auto own = language_.tokenizer().Encode(language_.tokenizer().Decode(name));
  return own.ok() && *own == name;
}

bool Transcript::EndLine() {
  const Line& line = cursor_.previous;
  const Line* repeated = FindRepeated(line, lines_, grammar_.num_bins());
  const bool looping =
      repeated != nullptr || MarchesOff(line, lines_, occupancy_, grammar_.num_bins());
  LineEnd end = {position(), static_cast<int>(decisions_.size()), looping && catch_loops_,
                 line.index};
  if (end.looping && repeated != nullptr) {
    end.stands_for = ends_[repeated - lines_.data() + 1].stands_for;
  }
  ends_.push_back(end);
  lines_.push_back(line);

  if (cursor_.phrase == Phrase::kEnded || lines_.size() < kLoopLines ||
      !std::ranges::all_of(std::span(ends_).last(kLoopLines), &LineEnd::looping)) {
    return true;
  }
  TakeBack(lines_.size() - kLoopLines);
  return false;
}

// Where the model came nearest to writing something else, up to the line's place on the floor. Once
// the retries are spent, where it chose the kind of line.
const Decision& Transcript::Culprit(std::span<const Decision> line) const {
  const Decision* culprit = &line.front();  // Eos is always a way out of this one.
  for (size_t i = 1; i < line.size(); ++i) {
    const Cursor& at = line[i].cursor;
    const bool number = at.phrase == Phrase::kNumber;
    if (number && at.field > kBoxY) break;
    // Another last digit would only move the line by a hair.
    if (number && SamePhrase(line[i - 1].cursor, at)) continue;
    const auto barred = std::ranges::count(bars_, line[i].position, &Bar::position);
    if (barred + 1 >= grammar_.Choices(at).count) continue;
    const bool doubted = retries_ < kMaxRetries && line[i].near_chance < culprit->near_chance;
    if (doubted || at.phrase == Phrase::kHead) culprit = &line[i];
  }
  return *culprit;
}

void Transcript::TakeBack(size_t line) {
  const Decision& culprit = Culprit(DecisionsOf(line));
  ++retries_;
  const bool whole_number = grammar_.whole_numbers() && culprit.cursor.phrase == Phrase::kNumber;
  const int spread = whole_number ? kSpreadBins : 0;
  std::erase_if(bars_, [&](const Bar& bar) { return bar.position > culprit.position; });
  bars_.push_back({culprit.position, culprit.choice - spread, culprit.choice + spread});

  cursor_ = culprit.cursor;
  tokens_.resize(culprit.position);
  decisions_.resize(&culprit - decisions_.data());
  lines_taken_back_ += static_cast<int>(lines_.size() - line);
  lines_.resize(line);
  ends_.resize(line + 1);
}

std::span<const Decision> Transcript::DecisionsOf(size_t line) const {
  return std::span(decisions_).first(ends_[line + 1].decisions).subspan(ends_[line].decisions);
}

ScriptEntity Transcript::EntityOf(size_t line) const {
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
    entity.tag = EntityName(EntityKind::kWall, ends_[tag + 1].stands_for);  // Walls come first.
  }
  return BinsToMetres(std::move(entity), grammar_.num_bins(), Eigen::Vector3d::Zero());
}

WrittenScript Transcript::Finish() const {
  WrittenScript script = {.tokens = position() - 1,
                          .looping_lines = lines_taken_back_,
                          .truncated = cursor_.phrase != Phrase::kEnded};
  const std::vector<std::string>& categories = language_.categories();
  std::vector<ScriptEntity> entities;
  for (size_t i = 0; i < lines_.size(); ++i) {
    const Line& line = lines_[i];
    if (line.index + 1 == grammar_.MaxLines(line.kind)) script.truncated = true;
    const bool opening = line.kind == EntityKind::kDoor || line.kind == EntityKind::kWindow;
    if (ends_[i + 1].looping || (opening && ends_[ends_[line.tag + 1].stands_for + 1].looping)) {
      ++script.looping_lines;
      continue;
    }
    ScriptEntity entity = EntityOf(i);
    const bool filtered = line.kind == EntityKind::kBox && !categories.empty() &&
                          !absl::c_linear_search(categories, entity.tag);
    if (!filtered) entities.push_back(std::move(entity));
  }
  script.scene = MakeScene(entities);
  return script;
}

}  // namespace sope

#include "server/model/script/script_writer.h"

#include <algorithm>
#include <vector>

#include "absl/log/check.h"

namespace sope {

ScriptWriter::ScriptWriter(const ScriptLanguage& language, const Occupancy& occupancy,
                           const WriterOptions& options)
    : grammar_(language.grammar()),
      replay_(options.replay),
      transcript_(language, occupancy, options.max_tokens, /*catch_loops=*/replay_.empty()),
      picker_(options.sampling, language.repetition_penalty(), language.prompt()),
      drafter_(grammar_, occupancy) {
  proposal_.rows.reserve(size_t{2} * kMaxGuesses);
}

const Proposal& ScriptWriter::Propose(int max_guesses) {
  CHECK(!done());
  std::vector<Proposal::Row>& rows = proposal_.rows;
  rows.clear();
  for (const int32_t token : transcript_.tokens().subspan(cached_)) {
    rows.push_back({.token = token, .parent = static_cast<int32_t>(rows.size()) - 1});
  }
  rows.back().choices = grammar_.Choices(transcript_.cursor());
  proposal_.cached = cached_;
  proposal_.trunk = trunk();
  if (max_guesses > 0) {
    drafter_.Draft(transcript_.cursor(), transcript_.lines(), std::min(max_guesses, kMaxGuesses),
                   rows);
  }
  return proposal_;
}

void ScriptWriter::Advance(std::span<const float> logits) {
  cached_ = proposal_.cached + proposal_.trunk;
  for (int row = proposal_.trunk - 1; row >= 0 && !done();) {
    const int choice = Choose(proposal_.rows[row].choices, LogitsOf(row, logits));
    if (choice < 0) return transcript_.Stop();
    const size_t settled = transcript_.tokens().size();
    if (!transcript_.Write(choice, picker_.chances())) break;

    for (const int32_t token : transcript_.tokens().subspan(settled)) {
      row = FindChild(row, token);
      if (row < 0) break;
      // A guess is in its token's slot only if no other branch was laid out before it.
      if (proposal_.cached + row == cached_) ++cached_;
    }
  }
  // After a loop is taken back, the last token that stands is run again for its logits.
  cached_ = std::min(cached_, static_cast<int>(transcript_.tokens().size()) - 1);
}

std::span<const float> ScriptWriter::LogitsOf(int row, std::span<const float> logits) const {
  size_t offset = 0;
  for (int i = proposal_.trunk - 1; i < row; ++i) offset += proposal_.rows[i].choices.count;
  const size_t count = proposal_.rows[row].choices.count;
  CHECK_LE(offset + count, logits.size());
  return logits.subspan(offset, count);
}

int ScriptWriter::FindChild(int row, int32_t token) const {
  for (int i = row + 1; i < std::ssize(proposal_.rows); ++i) {
    if (proposal_.rows[i].parent == row && proposal_.rows[i].token == token) return i;
  }
  return -1;
}

int ScriptWriter::Choose(TokenSet choices, std::span<const float> logits) {
  const auto allowed = grammar_.token_table().subspan(choices.offset, choices.count);
  while (true) {
    const int choice = picker_.Pick(logits, allowed, transcript_.tokens(), transcript_.bars());
    if (!replay_.empty()) {
      const size_t next = tokens().size();
      return next < replay_.size() ? grammar_.FindChoice(transcript_.cursor(), replay_[next]) : -1;
    }
    if (choice < 0 || transcript_.KeepsOwnSplit(choice)) return choice;
    transcript_.BarChoice(choice);
  }
}

}  // namespace sope

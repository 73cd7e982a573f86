#include "server/model/script/script_generator.h"

#include <algorithm>
#include <vector>

#include "absl/log/check.h"
#include "server/model/script/kinds.h"

namespace sope {

ScriptGenerator::ScriptGenerator(const ScriptLanguage& language, const Occupancy& occupancy,
                                 const GenerationOptions& options)
    : grammar_(language.grammar()),
      class_groups_(language.class_groups()),
      replay_(options.replay),
      state_(language, occupancy, options.max_tokens, /*catch_loops=*/replay_.empty()),
      sampler_(options.sampling, language.repetition_penalty(), language.prompt()),
      drafter_(grammar_, occupancy) {
  proposal_.rows.reserve(size_t{2} * kMaxDraftTokens);
}

const Proposal& ScriptGenerator::Propose(int max_draft_tokens) {
  CHECK(!done());
  std::vector<Proposal::Row>& rows = proposal_.rows;
  rows.clear();
  for (const int32_t token : state_.tokens().subspan(cached_)) {
    rows.push_back({.token = token, .parent = static_cast<int32_t>(rows.size()) - 1});
  }
  rows.back().choices = grammar_.Choices(state_.cursor());
  proposal_.cached = cached_;
  proposal_.uncached = uncached();
  if (max_draft_tokens > 0) {
    drafter_.Draft(state_.cursor(), state_.lines(), std::min(max_draft_tokens, kMaxDraftTokens),
                   rows);
  }
  return proposal_;
}

void ScriptGenerator::Advance(std::span<const float> logits) {
  cached_ = proposal_.cached + proposal_.uncached;
  for (int row = proposal_.uncached - 1; row >= 0 && !done();) {
    const int choice = Choose(proposal_.rows[row].choices, LogitsOf(row, logits));
    if (choice < 0) return state_.Stop();
    const size_t settled = state_.tokens().size();
    if (!state_.Write(choice, sampler_.probabilities())) break;

    for (const int32_t token : state_.tokens().subspan(settled)) {
      row = FindChild(row, token);
      if (row < 0) break;
      // An accepted draft token's keys and values are in the right slot only if no other branch
      // precedes it.
      if (proposal_.cached + row == cached_) ++cached_;
    }
  }
  // After backtracking, the last remaining token is run again to get its logits.
  cached_ = std::min(cached_, static_cast<int>(state_.tokens().size()) - 1);
}

std::span<const float> ScriptGenerator::LogitsOf(int row, std::span<const float> logits) const {
  size_t offset = 0;
  for (int i = proposal_.uncached - 1; i < row; ++i) offset += proposal_.rows[i].choices.count;
  const size_t count = proposal_.rows[row].choices.count;
  CHECK_LE(offset + count, logits.size());
  return logits.subspan(offset, count);
}

int ScriptGenerator::FindChild(int row, int32_t token) const {
  for (int i = row + 1; i < std::ssize(proposal_.rows); ++i) {
    if (proposal_.rows[i].parent == row && proposal_.rows[i].token == token) return i;
  }
  return -1;
}

int ScriptGenerator::Choose(TokenSet choices, std::span<const float> logits) {
  const auto allowed = grammar_.token_table().subspan(choices.offset, choices.count);
  if (grammar_.InClass(state_.cursor()) && !class_groups_.empty()) {
    pooled_logits_.assign(logits.begin(), logits.end());
    PoolKindLogits(grammar_, state_.cursor(), class_groups_, pooled_logits_);
    logits = pooled_logits_;
  }
  while (true) {
    const int choice = sampler_.Sample(logits, allowed, state_.tokens(), state_.bans());
    if (!replay_.empty()) {
      const size_t next = tokens().size();
      return next < replay_.size() ? grammar_.FindChoice(state_.cursor(), replay_[next]) : -1;
    }
    if (choice < 0 || state_.IsCanonicalTokenization(choice)) return choice;
    state_.BanChoice(choice);
  }
}

}  // namespace sope

// Drives the decoding of one scene script.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/cloud/voxel_occupancy.h"
#include "server/model/script/drafter.h"
#include "server/model/script/generation_state.h"
#include "server/model/script/proposal.h"
#include "server/model/script/sampler.h"
#include "server/model/script/sampling_params.h"
#include "server/model/script/script_language.h"

namespace sope {

struct GenerationOptions {
  SamplingParams sampling;
  int max_tokens = 4096;
  // For benchmarks on random weights: ScriptLanguage::Tokenize's result, which is taken in place of
  // the model's choices. Loops are left alone, and the drafter never sees it.
  std::span<const int32_t> replay;
};

// Generates one script, with constrained and speculative decoding. It proposes the rows of each
// decoder step, and verifies the draft tokens against the logits that come back:
//
//   while (!generator.done()) generator.Advance(RunDecoder(generator.Propose(max_draft_tokens)));
//
// The prompt's last token is the generator's token 0, so the caller prefills all tokens before it.
// The result does not depend on `max_draft_tokens`. Not thread-safe.
class ScriptGenerator {
 public:
  // `language`, `occupancy` and `options.replay` must outlive the generator.
  ScriptGenerator(const ScriptLanguage& language, const Occupancy& occupancy,
                  const GenerationOptions& options);

  // Must not be done(). `cached + rows.size()` is at most `max_tokens + kMaxDraftTokens`. A
  // proposal that is not run can simply be replaced by another.
  const Proposal& Propose(int max_draft_tokens);

  // Takes the last proposal's raw logits: those of each row's `choices`, concatenated.
  void Advance(std::span<const float> logits);

  // The number of accepted tokens that are not yet in the KV cache. They start the next proposal.
  [[nodiscard]] int uncached() const { return static_cast<int>(state_.tokens().size()) - cached_; }

  [[nodiscard]] bool done() const { return state_.done(); }
  // The script so far.
  [[nodiscard]] std::span<const int32_t> tokens() const { return state_.tokens().subspan(1); }
  [[nodiscard]] GeneratedScript Finish() && { return state_.Finish(); }

 private:
  [[nodiscard]] std::span<const float> LogitsOf(int row, std::span<const float> logits) const;
  [[nodiscard]] int FindChild(int row, int32_t token) const;
  int Choose(TokenSet choices, std::span<const float> logits);

  const Grammar& grammar_;
  std::span<const int> class_groups_;
  std::vector<float> pooled_logits_;
  std::span<const int32_t> replay_;
  GenerationState state_;
  Sampler sampler_;
  Drafter drafter_;
  Proposal proposal_;
  int cached_ = 0;
};

}  // namespace sope

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kernels/batch.h"
#include "server/engine/job.h"
#include "server/engine/scheduler.h"
#include "server/model/network/network.h"
#include "server/model/script/script_writer.h"

namespace sope {

// What every sequence is asked.
struct Prompt {
  const ScriptLanguage* language = nullptr;
  int point_index = 0;  // Of the one token that stands for all the point tokens.
  double voxel_m = 0;
  int max_slots = 0;  // For a prompt, its script and its guesses together.
  int max_script_tokens = 0;
  std::vector<int32_t> replay;

  // The prompt's last token is left to the script's writer.
  [[nodiscard]] int text_slots() const { return static_cast<int>(language->prompt().size()) - 2; }
};

// An encoded job in the decoder: it turns its prompt and its writer's proposals into rows.
class Sequence {
 public:
  // `prompt` must outlive it.
  Sequence(const Prompt& prompt, Job job, EncodedCloud cloud);
  Sequence(const Sequence&) = delete;  // The writer refers to the occupancy.
  Sequence& operator=(const Sequence&) = delete;

  [[nodiscard]] int prompt_slots() const { return prompt_slots_; }
  Job& job() { return job_; }

  // As Scheduler::Propose.
  Scheduler::Slots Propose(int rows);

  // Adds a segment, and returns how many logits it asks for.
  int64_t AppendTo(Batch& batch, const Scheduler::Work& work, absl::Time now);

  // Takes the logits of a decoding segment. True once the script has ended.
  bool Advance(std::span<const float> logits);

  // Hands the script to the job's owner.
  void Finish() &&;

 private:
  [[nodiscard]] Row PrefillRow(int slot) const;
  int64_t AppendProposal(std::vector<Row>& rows);

  const Prompt& prompt_;
  Job job_;
  EncodedCloud cloud_;
  Occupancy occupancy_;
  int prompt_slots_;
  ScriptWriter writer_;
  const Proposal* proposal_ = nullptr;
  bool started_ = false;
  std::vector<int32_t> script_slots_;  // The token in each, to fill them again after an eviction.
};

}  // namespace sope

// The engine's description of its model, its current load, and each job's usage and timings.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "core/label_space.h"

namespace sope {

struct ModelInfo {
  std::string name;         // The folder's name, or the Hugging Face id.
  std::string fingerprint;  // Identifies the checkpoint.
  std::string positions;    // "RoPE", "RoPE-3D" or, say, "SoPE 24:2:3:3".
  std::string device;       // "cpu (AVX2)", or "cuda:0 (NVIDIA H100 80GB HBM3)".
  std::string precision;    // The arithmetic's: "int8", "float32" or "bfloat16".
  int64_t parameters = 0;
  double voxel_size_m = 0;
  std::vector<std::string> categories;  // Empty for an open vocabulary.
  int64_t max_points = 0;
  double max_extent_m = 0;
  int max_prompt_tokens = 0;
  LabelSpace labels;
  // False if the server was started for the layout alone, or for only some classes.
  bool reports_every_object = false;
};

struct EngineLoad {
  int queued = 0;   // Accepted, and not yet in the decoder's batch.
  int running = 0;  // In the decoder's batch.
  int kv_pages_used = 0;
  int kv_pages = 0;

  int64_t host_budget_bytes = 0;      // For the whole process.
  int64_t host_resident_bytes = 0;    // The process's resident memory.
  int64_t host_reservable_bytes = 0;  // The part of the budget that callers may reserve.
  int64_t host_reserved_bytes = 0;    // The part that they have reserved.
  int64_t device_budget_bytes = 0;    // Zero on the CPU. With no budget, the card's size.
  int64_t device_used_bytes = 0;      // With the allowance for the context.
  int64_t out_of_memory_retries = 0;  // Since the start.
  double backlog_seconds = 0;         // The estimated time to finish all accepted calls.
  int threads = 0;
};

struct Usage {
  int64_t points = 0;  // As received.
  int64_t non_finite_points = 0;
  int64_t outliers = 0;  // Counted after downsampling to 2.5 cm voxels.
  int64_t voxels = 0;
  int prompt_tokens = 0;
  int script_tokens = 0;
  int steps = 0;  // Decoder steps that wrote the script.
};

// Wall-clock time. The stages follow each other and do not overlap.
struct StageTimes {
  absl::Duration queue;    // Waiting, for the encoder and then for the decoder.
  absl::Duration prepare;  // Clean-up and voxels.
  absl::Duration encode;
  absl::Duration prefill;
  absl::Duration decode;
  absl::Duration finish;  // From the script to the scene.
};

}  // namespace sope

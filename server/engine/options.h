#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace sope {

struct EngineOptions {
  std::string model;                    // A folder, or a Hugging Face id.
  std::string device = "auto";          // auto, cpu, cuda or cuda:N.
  std::string task = "all";             // all, arch or object: what the prompt asks for.
  std::vector<std::string> categories;  // The classes to write. Empty leaves it to the checkpoint.
  bool cpu_bf16_weights = false;        // Rounds wider weights to bfloat16, as a GPU always does.

  int64_t max_points = 10'000'000;
  int max_queue = 256;           // Calls that may wait. One more is RESOURCE_EXHAUSTED.
  int max_batch = 128;           // Scripts that are written at once.
  int max_script_tokens = 4096;  // A longer script is cut off, with a warning.
  int kv_cache_mib = 1024;

  // Called on the decoder's thread after every step.
  std::function<void(int sequences, int rows)> on_step;

  // For benchmarks on random weights: a script, in bins, that is chosen in place of the model's.
  std::string replay;
};

}  // namespace sope

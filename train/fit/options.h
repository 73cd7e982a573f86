// docs/reference/training.md explains each of these under its flag's name.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "server/model/script/prompt.h"
#include "train/data/dataset.h"
#include "train/example/position_ids.h"
#include "train/model/parts.h"

namespace sope::train {

struct DistributedOptions {
  int processes = 1;
  int rank = 0;
  std::string rendezvous = "127.0.0.1:29500";  // Where the process of rank 0 listens.
  std::string interface;                       // If empty, the one with the host name's address.
};

// The hyperparameters. With the source checkpoint and the scans, they determine the result.
struct Recipe {
  std::vector<std::string> config_patches;
  Parts from_scratch;
  Parts frozen;
  bool forget = false;  // Drops the source's classes that the scans do not label.
  bool color = false;   // Uses colour even if the source does not.
  bool augment = true;
  std::optional<Task> task;
  Projection projection = Projection::kNone;

  int steps = 400;
  int batch = 2;  // The global batch size, in scans.
  std::optional<double> learning_rate;
  std::optional<bool> muon;
  std::optional<double> distill;  // See ResolveForSavedRun() for the default.
  uint64_t seed = 0;
  // If not zero, the run uses this many fixed examples, and encodes each of them once.
  int cached_examples = 0;
};

struct FitOptions {
  std::filesystem::path out;
  std::string source;            // A checkpoint's folder or Hugging Face id.
  std::filesystem::path labels;  // A label-space file to use in place of the source's.
  DataOptions data;
  Recipe recipe;

  std::string device = "auto";
  std::optional<bool> bf16;     // See ResolveForSavedRun() for the default.
  int micro_batch = 0;          // Zero means one on the CPU, and the whole batch on a GPU.
  int workers = 0;              // The data loader's threads. Zero chooses for the device.
  std::filesystem::path cache;  // A shared folder for `cached_examples`. The default is `out`.
  double save_minutes = 5;
  int validate_every = 0;  // In steps. Zero validates only at the start and the end.
  DistributedOptions distributed;
};

}  // namespace sope::train

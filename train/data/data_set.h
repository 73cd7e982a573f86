// The scans that a run trains and validates on, from a folder or from the generator.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "train/labelled_scan.h"
#include "train/synth/generator.h"

namespace sope::train {

struct ScanSet {
  static constexpr int64_t kEndless = INT32_MAX;

  int64_t size = 0;
  std::function<absl::StatusOr<LabelledScan>(int64_t index)> read;  // Thread-safe.
  std::string fingerprint;                                          // Tells one set from another.
};

struct DataSet {
  ScanSet training;
  ScanSet validation;
  bool has_layout = true;            // In any training scan.
  std::vector<std::string> classes;  // Of the boxes that any training scan is labelled with.
  std::vector<std::string> always_labelled;  // In every training scan, the layout's among them.
  std::vector<std::string> notes;            // For the user.
};

struct DataOptions {
  std::filesystem::path folder;  // Empty generates scans.
  GeneratorOptions generator;
  std::filesystem::path validation_folder;  // Empty holds some of the scans out.
  int validation_scans = 48;                // At most. Zero holds none out.
};

// A fault in any label file is INVALID_ARGUMENT.
absl::StatusOr<DataSet> OpenDataSet(const DataOptions& options);

// Which of `size` scans comes `place`th: each once an epoch, in an order that the seed shuffles.
int64_t Shuffled(int64_t place, int64_t size, uint64_t seed);

}  // namespace sope::train

// A folder of clouds and their scene scripts, in one of two layouts:
//
//   NAME.ply  NAME.txt  index.json            as `sope-train synth` writes it
//   pcd/NAME.ply  layout/NAME.txt  split.csv  as SpatialLM's data sets have it
//
// A cloud may be of any kind that sope reads, and either layout may have or lack both other files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "train/data/label_file.h"
#include "train/labelled_scan.h"

namespace sope::train {

enum class Split : uint8_t { kUnstated, kTraining, kValidation, kTest, kReserved };

struct FolderEntry {
  std::string name;
  std::filesystem::path cloud;
  std::filesystem::path script;
  LabelFile labels;
  // From index.json, or else every class that any of the folder's scripts has. But a script with no
  // walls is a partial one, and marks only what such scripts have.
  std::vector<std::string> classes;
  Split split = Split::kUnstated;
};

struct ScanFolder {
  std::vector<FolderEntry> entries;   // By name. Never empty.
  std::vector<std::string> left_out;  // A message for each file that is no part of an entry.
};

// Reads every script, and no cloud.
absl::StatusOr<ScanFolder> ListScanFolder(const std::filesystem::path& folder);

// Both cloud and labels are moved by whole metres, to where floats are precise.
absl::StatusOr<LabelledScan> ReadEntry(const FolderEntry& entry);

}  // namespace sope::train

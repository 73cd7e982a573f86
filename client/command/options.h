// What the command line can say. docs/command.md describes each flag.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "sope/v1/perception.pb.h"

namespace sope {

enum class Rpc : uint8_t { kDetectObjects, kEstimateLayout, kSceneGraph };
enum class Format : uint8_t { kTable, kJson, kScript, kSvg };

struct ServerFlags {
  std::string address;  // Empty starts a private server, to which `model` and `device` are passed.
  std::string model;
  std::string device;
  double timeout_s = 300;
  double retry_for_s = 10;
};

struct RequestFlags {
  Rpc rpc = Rpc::kSceneGraph;
  v1::Quality quality = v1::QUALITY_UNSPECIFIED;
  v1::FrameHints hints;
  float temperature = 0;
  uint32_t top_k = 0;
  float top_p = 1;
  uint64_t seed = 0;
  std::vector<std::string> classes;
  float min_score = 0;
};

struct LoadOptions {
  int concurrency = 1;    // Calls in flight: always in a closed loop, at most in an open one.
  double rate_per_s = 0;  // Zero is a closed loop.
  int64_t count = 0;      // The run stops at whichever of these two comes first.
  double seconds = 0;     // Zero is no limit, for either.
};

struct CommandOptions {
  std::vector<std::filesystem::path> scans;
  ServerFlags server;
  RequestFlags request;
  Format format = Format::kTable;
  std::filesystem::path output;  // Empty is standard output.
  int jobs = 16;

  std::filesystem::path labelled_dir;
  std::filesystem::path predicted_dir;

  LoadOptions load;
  int warmup = 3;
};

}  // namespace sope

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"

namespace sope {

// What --device says, to the server and to the trainer.
struct DeviceName {
  enum Kind : uint8_t { kAuto, kCpu, kCuda };

  // Takes auto, cpu, cuda or cuda:N.
  static absl::StatusOr<DeviceName> Parse(std::string_view name);

  // FAILED_PRECONDITION, for a GPU that was asked for.
  static absl::Status Unusable(int index, std::string_view why);

  Kind kind = kAuto;
  std::optional<int> index;  // The N of cuda:N.
};

}  // namespace sope

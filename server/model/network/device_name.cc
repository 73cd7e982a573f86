#include "server/model/network/device_name.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/invalid.h"

namespace sope {

absl::StatusOr<DeviceName> DeviceName::Parse(std::string_view name) {
  if (name == "auto") return DeviceName{kAuto};
  if (name == "cpu") return DeviceName{kCpu};
  if (name == "cuda") return DeviceName{kCuda};
  int index = 0;
  if (name.starts_with("cuda:") && absl::SimpleAtoi(name.substr(5), &index) && index >= 0) {
    return DeviceName{kCuda, index};
  }
  return Invalid("the device \"%s\" is not auto, cpu, cuda or cuda:N", name);
}

absl::Status DeviceName::Unusable(int index, std::string_view why) {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot use cuda:", index, ": ", why, "; --device cpu needs no GPU"));
}

}  // namespace sope

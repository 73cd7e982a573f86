#pragma once

#include "absl/strings/string_view.h"

namespace sope {

// Whether a gRPC target names only Unix sockets or loopback. One that it cannot read does not.
bool IsLocalAddress(absl::string_view target);

}  // namespace sope

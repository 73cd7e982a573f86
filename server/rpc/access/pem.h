// Checks on PEM text. gRPC takes any text, and then fails every handshake.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace sope {

// That it holds at least one certificate, and that each is whole.
absl::Status CheckCertificates(std::string_view pem);

// That too, and that `key` belongs to the first. Returns when that one expires.
absl::StatusOr<absl::Time> CheckKeyPair(std::string_view chain, std::string_view key);

}  // namespace sope

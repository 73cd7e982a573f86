#pragma once

#include <map>
#include <ostream>
#include <string>

#include "absl/status/statusor.h"

namespace sope {

struct HttpReply {
  int code = 0;
  std::map<std::string, std::string> headers;  // Names are in lower case.
};

// One GET into `body`, or a HEAD if that is null. Follows no redirect. An empty `bearer_token` is
// not sent. UNAVAILABLE if there is no whole reply, and UNIMPLEMENTED in a build without cpr.
absl::StatusOr<HttpReply> HttpRequest(const std::string& url, const std::string& bearer_token,
                                      std::ostream* body);

}  // namespace sope

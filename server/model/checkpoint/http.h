#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace sope {

struct HttpReply {
  int code = 0;
  std::map<std::string, std::string> headers;  // Names are in lower case.
};

// One GET, or a HEAD if `save_as` is null. Follows no redirect. An empty `bearer_token` is not
// sent. UNAVAILABLE if there is no whole reply, and UNIMPLEMENTED in a build without cpr.
//
// A GET asks for what `save_as` still lacks, and starts the file again if the server sends it all.
// Only a success is written, and what arrived stays if it breaks off.
absl::StatusOr<HttpReply> HttpRequest(const std::string& url, const std::string& bearer_token,
                                      const std::filesystem::path* save_as);

}  // namespace sope

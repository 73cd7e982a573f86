#include "server/model/checkpoint/http.h"

namespace sope {

absl::StatusOr<HttpReply> HttpRequest(const std::string& /*url*/,
                                      const std::string& /*bearer_token*/, std::ostream* /*body*/) {
  return absl::UnimplementedError(
      "this build cannot download, as it lacks cpr; give a folder, or fill the Hugging Face cache");
}

}  // namespace sope

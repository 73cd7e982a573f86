#include "client/library/local_address.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace sope {
namespace {

bool IsLoopback(absl::string_view host_and_port) {
  absl::string_view host = host_and_port;
  const size_t colon = host.rfind(':');
  if (colon != absl::string_view::npos &&
      std::ranges::all_of(host.substr(colon + 1), absl::ascii_isdigit)) {
    host = host.substr(0, colon);
  }
  in_addr ipv4 = {};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, std::string(host).c_str(), &ipv4) == 1 &&
          ntohl(ipv4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

}  // namespace

bool IsLocalAddress(absl::string_view target) {
  if (absl::StartsWith(target, "unix:") || absl::StartsWith(target, "unix-abstract:")) return true;
  if (absl::ConsumePrefix(&target, "ipv4:") || absl::ConsumePrefix(&target, "ipv6:")) {
    const std::vector<absl::string_view> list =
        absl::StrSplit(absl::StripPrefix(target, "///"), ',');
    return std::ranges::all_of(list, IsLoopback);
  }
  return IsLoopback(absl::StripPrefix(target, "dns:///"));
}

}  // namespace sope

#include <cpr/cpr.h>

#include <chrono>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "server/model/checkpoint/http.h"

namespace sope {

absl::StatusOr<HttpReply> HttpRequest(const std::string& url, const std::string& bearer_token,
                                      std::ostream* body) {
  constexpr std::chrono::seconds kPatience(15);
  cpr::Header headers = {{"Accept-Encoding", "identity"}, {"User-Agent", "sope"}};
  if (!bearer_token.empty()) headers["Authorization"] = "Bearer " + bearer_token;

  cpr::Session session;
  session.SetUrl(url);
  session.SetHeader(headers);
  session.SetRedirect(cpr::Redirect(/*p_follow=*/false));
  session.SetConnectTimeout(cpr::ConnectTimeout(kPatience));
  session.SetLowSpeed(cpr::LowSpeed(/*p_limit=*/1, kPatience));
  // libcurl leaves this variable, which a company's proxy often needs, to its callers.
  if (const char* authorities = std::getenv("SSL_CERT_FILE");
      authorities != nullptr && *authorities != '\0') {
    session.SetSslOptions(cpr::Ssl(cpr::ssl::CaInfo(authorities)));
  }
  const auto write = [body](std::string_view bytes, intptr_t /*user_data*/) {
    return (*body << bytes).good();
  };
  const cpr::Response response =
      body == nullptr ? session.Head() : session.Download(cpr::WriteCallback(write));
  if (response.error) return absl::UnavailableError(response.error.message);

  HttpReply reply = {.code = static_cast<int>(response.status_code)};
  for (const auto& [name, value] : response.header)
    reply.headers[absl::AsciiStrToLower(name)] = value;
  return reply;
}

}  // namespace sope

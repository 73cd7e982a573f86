#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <functional>
#include <string>
#include <thread>
#include <utility>

#include "absl/log/check.h"

namespace sope {

// Answers HTTP requests on a free loopback port, one at a time and one to a connection.
class LoopbackServer {
 public:
  // From a request's line and headers to the whole reply.
  using Handler = std::function<std::string(const std::string&)>;

  explicit LoopbackServer(Handler handler) : listener_(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    PCHECK(bind(listener_, generic, size) == 0 && listen(listener_, 8) == 0 &&
           getsockname(listener_, generic, &size) == 0);
    url_ = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
    thread_ = std::thread([this, handler = std::move(handler)] { Serve(handler); });
  }
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;

  ~LoopbackServer() {
    shutdown(listener_, SHUT_RDWR);
    thread_.join();
    close(listener_);
  }

  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  void Serve(const Handler& handler) const {
    for (int client = 0; (client = accept(listener_, nullptr, nullptr)) >= 0; close(client)) {
      std::string request;
      for (char c = 0; !request.ends_with("\r\n\r\n") && read(client, &c, 1) == 1;) request += c;
      const std::string reply = handler(request);
      send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
    }
  }

  int listener_;
  std::string url_;
  std::thread thread_;
};

}  // namespace sope

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "absl/status/statusor.h"

namespace httplib {
class Server;
}  // namespace httplib

namespace sope {

// Answers GET /metrics until it is destroyed. prometheus-cpp's own Exposer would add series that
// are not named sope_*.
class MetricsEndpoint {
 public:
  // `scrape` gives the page, and is called on the endpoint's threads.
  static absl::StatusOr<std::unique_ptr<MetricsEndpoint>> Start(
      std::string_view address, std::function<std::string()> scrape);

  ~MetricsEndpoint();

  // With the port that was chosen, if 0 was asked for.
  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  MetricsEndpoint(std::unique_ptr<httplib::Server> bound, std::string address);

  std::unique_ptr<httplib::Server> http_;
  std::string address_;
  std::jthread listener_;
};

}  // namespace sope

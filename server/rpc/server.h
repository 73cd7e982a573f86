#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/pipeline/pipeline.h"
#include "server/rpc/metrics.h"
#include "server/rpc/metrics_endpoint.h"
#include "server/rpc/options.h"
#include "server/rpc/perception_service.h"

namespace sope {

// The listening server: sope.v1.Perception, health, reflection and metrics.
class Server {
 public:
  // Listens at once. Calls are UNAVAILABLE, and health is NOT_SERVING, until Serve().
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);

  // Takes no new calls, lets those in flight run for the drain time, and cancels the rest.
  ~Server();

  // Call it once.
  void Serve(std::unique_ptr<Pipeline> pipeline);

  Metrics& metrics() { return metrics_; }

  // The page at /metrics.
  [[nodiscard]] std::string Scrape() const;

  // Both have the port that was chosen, if 0 was asked for.
  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] std::string metrics_address() const;  // Empty if metrics are off.

 private:
  explicit Server(ServerOptions options);

  absl::Status Listen();

  // Each may use those above it, which outlive it.
  ServerOptions options_;
  std::string address_;
  Metrics metrics_;
  std::unique_ptr<Pipeline> pipeline_;
  PerceptionService service_;
  std::unique_ptr<grpc::Server> grpc_;
  std::unique_ptr<MetricsEndpoint> metrics_endpoint_;
};

}  // namespace sope

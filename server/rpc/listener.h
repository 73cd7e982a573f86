// The two gRPC listeners, and the limits that gRPC itself keeps on them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "grpcpp/server.h"
#include "server/rpc/access/access.h"
#include "server/rpc/gate/arrivals.h"
#include "server/rpc/options.h"

namespace sope {

struct Listener {
  std::unique_ptr<grpc::Server> grpc;
  std::string address;  // With the port that was chosen, if 0 was asked for.
};

// On `options.listen`, with reflection. All that it receives is counted in `arrivals`.
absl::StatusOr<Listener> ListenForCalls(const ServerOptions& options, const Access& access,
                                        Arrivals& arrivals,
                                        const std::vector<grpc::Service*>& services);

// In plaintext, with little memory of its own.
absl::StatusOr<Listener> ListenForProbes(const std::string& address, grpc::Service& health);

}  // namespace sope

#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "grpcpp/security/credentials.h"
#include "sope/v1/perception.pb.h"

namespace sope {

// The way to a server: transport and retries. Derive from it to test code that uses a Client.
// Implementations must be thread-safe.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual absl::StatusOr<v1::DetectObjectsResponse> DetectObjects(
      const v1::DetectObjectsRequest& request, absl::Time deadline) = 0;
  virtual absl::StatusOr<v1::EstimateLayoutResponse> EstimateLayout(
      const v1::EstimateLayoutRequest& request, absl::Time deadline) = 0;
  virtual absl::StatusOr<v1::SceneGraphResponse> SceneGraph(const v1::SceneGraphRequest& request,
                                                            absl::Time deadline) = 0;
  virtual absl::StatusOr<v1::GetModelInfoResponse> GetModelInfo(
      const v1::GetModelInfoRequest& request, absl::Time deadline) = 0;
};

struct ConnectionOptions {
  // Null is plaintext.
  std::shared_ptr<grpc::ChannelCredentials> credentials;

  // How long after a call's first failure it may still be sent again; zero sends each call once.
  // A call is retried when the server is unreachable, loading or stopping, or when its queue is
  // full, after the delay that the server asks for. No retry starts past the call's deadline.
  absl::Duration retry_for = absl::Seconds(10);
};

// `address` is a gRPC target, such as "localhost:50051" or "unix:/run/sope.sock". Nothing is sent
// before the first call, which is where a wrong address shows.
std::shared_ptr<Connection> Connect(const std::string& address,
                                    const ConnectionOptions& options = {});

}  // namespace sope

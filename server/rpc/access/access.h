#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/rpc/access/tokens.h"
#include "server/rpc/access/watched_files.h"
#include "server/rpc/options.h"
#include "server/rpc/ticker.h"

namespace grpc {
class ServerContextBase;
class ServerCredentials;
}  // namespace grpc

namespace sope {

// Refuses options that are incomplete, or that would open the server to the network unasked.
absl::Status CheckExposure(const ServerOptions& options);

// The server's certificate, and who may call. It follows its files as they change. Thread-safe.
class Access {
 public:
  struct State {
    bool stale = false;  // Some file has changed to something that cannot be loaded.
    std::optional<absl::Time> certificate_expiry;
  };

  static absl::StatusOr<std::unique_ptr<Access>> Load(const AccessOptions& options);

  // For the listener. Client certificates are checked there, before any call exists.
  [[nodiscard]] std::shared_ptr<grpc::ServerCredentials> credentials() const {
    return credentials_;
  }

  // The token's name, else the certificate's subject, else the peer's host. Or UNAUTHENTICATED.
  [[nodiscard]] absl::StatusOr<std::string> Identify(const grpc::ServerContextBase& context) const;

  [[nodiscard]] State state() const;

 private:
  Access() = default;

  absl::Status Watch(std::vector<std::string> paths, WatchedFiles::Adopt adopt);
  absl::Status LoadTokens(const std::string& path);
  absl::Status LoadTls(const AccessOptions& options);
  void Reload();

  std::shared_ptr<grpc::ServerCredentials> credentials_;
  mutable absl::Mutex mutex_;
  std::optional<Tokens> tokens_ ABSL_GUARDED_BY(mutex_);
  State state_ ABSL_GUARDED_BY(mutex_);
  std::vector<WatchedFiles> watched_;
  std::optional<Ticker> reloader_;  // Last, so that it stops first.
};

}  // namespace sope

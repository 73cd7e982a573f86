#pragma once

#include <cstdint>
#include <functional>

#include "absl/container/flat_hash_set.h"
#include "absl/synchronization/mutex.h"
#include "server/rpc/access/access.h"
#include "server/rpc/gate/arrivals.h"
#include "server/rpc/raw_service.h"

namespace sope {

// Where the server is in its life, and the health calls that ask. "liveness" is SERVING unless the
// server has failed. "readiness", "sope.v1.Perception" and "" are SERVING while it is ready.
// Thread-safe.
class Health {
 public:
  enum class State : uint8_t { kLoading, kReady, kStopping, kFailed };

  // Moves on to `state`, unless it is already further.
  void Advance(State state);
  [[nodiscard]] State state() const;

  // Ends the calls that watch, which would otherwise hold a stop up.
  void EndWatches();

 private:
  friend class HealthService;
  class Query;

  void UpdateWatches() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable absl::Mutex mutex_;
  State state_ ABSL_GUARDED_BY(mutex_) = State::kLoading;
  bool watches_ended_ ABSL_GUARDED_BY(mutex_) = false;
  absl::flat_hash_set<Query*> watches_ ABSL_GUARDED_BY(mutex_);
};

// grpc.health.v1.Health, for one listener. gRPC's own would buffer a stranger's request of any
// size.
class HealthService final : public RawService {
 public:
  // Reads anybody's request.
  explicit HealthService(Health& health);

  // A caller that `access` does not know is told of readiness, and its request is never read.
  HealthService(Health& health, const Access& access, Arrivals& arrivals);

 private:
  void Route(const std::function<RawReactor*(bool watch, grpc::ServerContextBase&)>& serve);
};

}  // namespace sope

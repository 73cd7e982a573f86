#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/synchronization/mutex.h"
#include "server/rpc/access/access.h"
#include "server/rpc/gate/ticket.h"
#include "server/rpc/gate/turnstile.h"
#include "server/rpc/monitoring/metrics.h"
#include "server/rpc/options.h"
#include "server/rpc/ticker.h"

namespace sope {

// Decides on every call from its headers alone, and keeps the time of those that it has let in. It
// must outlive its tickets. Thread-safe.
class Gate {
 public:
  Gate(ServerOptions options, const Access& access, Arrivals& arrivals, Metrics& metrics);

  // Until this is called, every call is UNAVAILABLE. The pipeline must outlive the tickets.
  void Open(Pipeline& pipeline);

  // From now on every call is UNAVAILABLE, and streams are interrupted.
  void Drain();

  // The ticket says whether the call was admitted.
  std::unique_ptr<Ticket> Enter(Method method, grpc::CallbackServerContext& context);

  // All that the gate can see: not whether the server is ready.
  [[nodiscard]] Gauges gauges() const;

 private:
  friend class Ticket;

  absl::Status AddStream(const std::string& caller);
  void RemoveStream(const std::string& caller);
  void CheckTickets();

  const ServerOptions options_;
  const Access& access_;
  Arrivals& arrivals_;
  Metrics& metrics_;
  std::atomic<Pipeline*> pipeline_ = nullptr;
  std::atomic<bool> draining_ = false;
  Turnstile unannounced_;
  std::optional<Turnstile> stream_work_;  // Set before `pipeline_` is.

  mutable absl::Mutex mutex_;
  absl::flat_hash_set<Ticket*> tickets_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, int> streams_by_caller_ ABSL_GUARDED_BY(mutex_);
  int streams_ ABSL_GUARDED_BY(mutex_) = 0;

  Ticker clock_;  // Last, so that it stops first.
};

}  // namespace sope

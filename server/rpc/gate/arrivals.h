// The bytes that gRPC has received and not yet handed over.
//
// gRPC reads a message of any size to its end, and if that fills its quota it turns everybody away.
// It says nothing of a message until it is whole, and under TLS nobody else can see inside it. So
// each connection's bytes are counted, and set against the messages that have come out of it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/server_context.h"
#include "server/engine/memory_budget.h"

namespace sope {

// What arrives beyond the calls' reservations is an overdraft, which callers share as they do any
// MemoryBudget. A call whose caller has no more room there is cancelled. Thread-safe.
class Arrivals {
  class Connection;

 public:
  // One call's part. Destroy it before the call and the Arrivals.
  class Account {
   public:
    Account(Arrivals& arrivals, grpc::ServerContextBase& context, std::string identity);
    Account(const Account&) = delete;
    Account& operator=(const Account&) = delete;
    ~Account();

    // The call has reserved memory for this many of gRPC's bytes.
    void Cover(int64_t bytes);

    // Call the first before a read starts, and the second once its message has been freed.
    void BeginMessage();
    void EndMessage(int64_t bytes);

    // OK, or what the call was cancelled with.
    [[nodiscard]] absl::Status verdict() const;

   private:
    friend class Connection;

    Arrivals& arrivals_;
    const std::shared_ptr<Connection> connection_;
    grpc_call* const call_;
    const std::string identity_;

    // Under the connection's lock.
    int64_t covered_ = 0;
    std::optional<int64_t> reading_from_;  // The connection's count when the read began.
    bool has_had_company_ = false;         // Whether other calls' bytes may have come since.
    absl::Status verdict_;
  };

  Arrivals();

  // Sets the room for all that no call has reserved, connections and headers included.
  void SetSpareBytes(int64_t bytes);

  // For gRPC. It follows the reservations, and overdrafts cannot fill it.
  [[nodiscard]] const grpc::ResourceQuota& quota() const { return quota_; }

  // Returns what to call with the size of each read from a new connection, before gRPC has it. That
  // may outlive this. `host` is as PeerHost() gives it, and `port` is what ends a call's peer().
  std::function<void(int64_t)> Meter(std::string_view host, uint64_t port);

 private:
  std::shared_ptr<Connection> ConnectionOf(std::string_view host, std::string_view port);
  void AddCover(int64_t bytes);
  absl::StatusOr<MemoryBudget::Reservation> OpenOverdraft(std::string_view identity);

  absl::Mutex mutex_;  // Taken under a connection's lock, and never around it.
  absl::flat_hash_map<std::string, std::weak_ptr<Connection>> connections_ ABSL_GUARDED_BY(mutex_);
  MemoryBudget overdrafts_ ABSL_GUARDED_BY(mutex_);
  int64_t spare_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t covered_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  bool is_resizing_ ABSL_GUARDED_BY(mutex_) = false;
  grpc::ResourceQuota quota_;
};

}  // namespace sope

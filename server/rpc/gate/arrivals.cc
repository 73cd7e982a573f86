#include "server/rpc/gate/arrivals.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/status_macros.h"
#include "grpc/grpc.h"
#include "server/rpc/gate/wire.h"
#include "server/rpc/headers.h"
#include "sope/v1/limits.h"

namespace sope {
namespace {

constexpr int64_t kLeastSpareBytes = 64 << 20;
constexpr int kMaxReflectionThreads = 16;

// TLS's and HTTP/2's framing is counted with the messages, and is well under this part of them.
constexpr int kBytesPerFramingByte = 32;

absl::Status Overdrawn(bool is_final) {
  const std::string cause = absl::StrCat(
      "more has arrived on this connection than the server has room for: send fewer points at "
      "once, give a request's true size in the header ",
      v1::kRequestBytesHeader, ", or raise --host-memory-mib");
  return is_final ? absl::ResourceExhaustedError(cause) : absl::UnavailableError(cause);
}

std::string PeerPort(const grpc::ServerContextBase& context) {
  const std::string peer = context.peer();
  return peer.substr(peer.find_last_not_of("0123456789") + 1);
}

}  // namespace

class Arrivals::Connection {
 public:
  explicit Connection(Arrivals& arrivals) : arrivals_(arrivals) {}

  // Makes a change to the counts or the calls, and settles the overdraft.
  template <typename Change>
  void Update(Change change) {
    std::vector<Cancellation> cancellations;
    absl::ReleasableMutexLock lock(mutex);
    change();
    while (const std::optional<Cancellation> next = Settle()) cancellations.push_back(*next);
    lock.Release();  // gRPC may read from the connection inside a cancellation.
    for (const auto& [call, is_final] : cancellations) {
      const absl::Status why = Overdrawn(is_final);
      grpc_call_cancel_with_status(call, static_cast<grpc_status_code>(why.code()),
                                   std::string(why.message()).c_str(), nullptr);
      grpc_call_unref(call);
    }
  }

  absl::Mutex mutex;
  std::vector<Account*> calls;
  int64_t received = 0;
  // At least what gRPC holds. It includes what gRPC dropped with the calls that ended early, until
  // the reads that were under way then are over.
  int64_t held = 0;

 private:
  struct Cancellation {
    grpc_call* call;  // With a reference of its own.
    bool is_final;
  };

  [[nodiscard]] int64_t ReceivedDuringRead(const Account& call) const {
    return received - call.reading_from_.value_or(received);
  }

  // What `held` has that neither the calls' reservations nor the debts pay for.
  int64_t Excess() {
    int64_t covered = 0;
    int64_t longest_read = 0;
    for (const Account* call : calls) {
      covered += call->covered_;
      longest_read = std::max(longest_read, ReceivedDuringRead(*call));
    }
    held = std::clamp<int64_t>(held, 0, std::ssize(calls) * kWindowBytes + longest_read);
    int64_t excess = std::max<int64_t>(0, held - held / kBytesPerFramingByte - covered);
    for (MemoryBudget::Reservation& debt : debts_) {
      debt.Resize(std::min(debt.bytes(), excess)).IgnoreError();  // It only shrinks.
      excess -= debt.bytes();
    }
    std::erase_if(debts_, [](const auto& debt) { return debt.bytes() == 0; });
    return excess;
  }

  // Of the calls that could have sent all of `excess`, the one whose read began last, since a quiet
  // stream could have sent anything. If there is none, the one that could have sent most.
  [[nodiscard]] Account& Suspect(int64_t excess) const {
    return **std::ranges::max_element(calls, {}, [&](const Account* call) {
      const int64_t most = kWindowBytes + ReceivedDuringRead(*call) - call->covered_;
      return std::pair(std::min(most, excess), call->reading_from_);
    });
  }

  absl::Status Overdraw(const std::string& identity, int64_t bytes) {
    if (overdraft_.bytes() == 0 || identity != owner_) {
      SOPE_ASSIGN_OR_RETURN(overdraft_, arrivals_.OpenOverdraft(identity));
      owner_ = identity;
    }
    return overdraft_.Resize(bytes);
  }

  // Has the excess paid for, or else takes a call off the connection.
  std::optional<Cancellation> Settle() {
    const int64_t excess = Excess();
    if (excess == 0) {
      overdraft_ = {};
      return std::nullopt;
    }
    Account& call = Suspect(excess);
    const absl::Status room = Overdraw(call.identity_, excess);
    if (room.ok()) return std::nullopt;

    // A call may try again if the room was only taken, or if it may have been taken for another.
    const bool is_final = absl::IsInvalidArgument(room) && !call.has_had_company_;
    call.verdict_ = Overdrawn(is_final);
    debts_.push_back(std::exchange(overdraft_, {}));
    std::erase(calls, &call);
    grpc_call_ref(call.call_);
    return Cancellation{call.call_, is_final};
  }

  Arrivals& arrivals_;  // Used only while there are calls.
  MemoryBudget::Reservation overdraft_;
  std::string owner_;
  // The overdrafts of calls that were cut off. Those bytes may yet prove to be another call's, so
  // they stay reserved for as long as they are in `held`.
  std::vector<MemoryBudget::Reservation> debts_;
};

Arrivals::Account::Account(Arrivals& arrivals, grpc::ServerContextBase& context,
                           std::string identity)
    : arrivals_(arrivals),
      connection_(arrivals.ConnectionOf(PeerHost(context), PeerPort(context))),
      call_(context.c_call()),
      identity_(std::move(identity)) {
  const absl::MutexLock lock(connection_->mutex);
  for (Account* other : connection_->calls) other->has_had_company_ = true;
  connection_->calls.push_back(this);
}

Arrivals::Account::~Account() {
  connection_->Update([this] { std::erase(connection_->calls, this); });
  arrivals_.AddCover(-covered_);
}

void Arrivals::Account::Cover(int64_t bytes) {
  int64_t before = 0;
  connection_->Update([&] { before = std::exchange(covered_, bytes); });
  arrivals_.AddCover(bytes - before);
}

void Arrivals::Account::BeginMessage() {
  const absl::MutexLock lock(connection_->mutex);
  reading_from_ = connection_->received;
  has_had_company_ = connection_->calls.size() > 1;
}

void Arrivals::Account::EndMessage(int64_t bytes) {
  connection_->Update([&] {
    reading_from_.reset();
    connection_->held -= bytes;
  });
}

absl::Status Arrivals::Account::verdict() const {
  const absl::MutexLock lock(connection_->mutex);
  return verdict_;
}

Arrivals::Arrivals() {
  quota_.SetMaxThreads(kMaxReflectionThreads);
  SetSpareBytes(0);
}

void Arrivals::SetSpareBytes(int64_t bytes) {
  absl::ReleasableMutexLock lock(mutex_);
  spare_bytes_ = std::max(kLeastSpareBytes, bytes);
  overdrafts_ = MemoryBudget(spare_bytes_ / 4 * 3);  // gRPC starts to refuse before it is full.
  lock.Release();
  AddCover(0);
}

std::function<void(int64_t)> Arrivals::Meter(std::string_view host, uint64_t port) {
  return [connection = ConnectionOf(host, absl::StrCat(port))](int64_t bytes) {
    connection->Update([&] {
      connection->received += bytes;
      connection->held += bytes;
    });
  };
}

// A call whose connection has just closed gets one on which nothing arrives.
std::shared_ptr<Arrivals::Connection> Arrivals::ConnectionOf(std::string_view host,
                                                             std::string_view port) {
  const std::string key = absl::StrCat(host.substr(0, host.find('%')), " ", port);  // No zone.
  const absl::MutexLock lock(mutex_);
  if (std::shared_ptr<Connection> known = connections_[key].lock()) return known;
  absl::erase_if(connections_, [](const auto& entry) { return entry.second.expired(); });
  auto connection = std::make_shared<Connection>(*this);
  connections_[key] = connection;
  return connection;
}

// gRPC may read from a connection inside Resize(), so no lock is held around it. A thread that
// finds another at it leaves its change to that one.
void Arrivals::AddCover(int64_t bytes) {
  const absl::MutexLock lock(mutex_);
  covered_bytes_ += bytes;
  if (std::exchange(is_resizing_, true)) return;
  for (int64_t size = 0; size != spare_bytes_ + covered_bytes_;) {
    size = spare_bytes_ + covered_bytes_;
    mutex_.unlock();
    quota_.Resize(size);
    mutex_.lock();
  }
  is_resizing_ = false;
}

absl::StatusOr<MemoryBudget::Reservation> Arrivals::OpenOverdraft(std::string_view identity) {
  const absl::MutexLock lock(mutex_);
  return overdrafts_.Reserve(identity, 0);
}

}  // namespace sope

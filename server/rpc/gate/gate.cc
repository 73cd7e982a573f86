#include "server/rpc/gate/gate.h"

#include <algorithm>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/engine/refusal.h"

namespace sope {
namespace {

// Of one caller's requests whose size is not known until they have arrived.
constexpr int kUnannouncedAtOnce = 4;

// A caller opens a stream only while it has fewer than this many for each that is free: three
// quarters of them at most, so that a newcomer finds one.
constexpr int kStreamsHeldPerFree = 3;

constexpr absl::Duration kStreamRetryDelay = absl::Seconds(2);
constexpr absl::Duration kCheckPeriod = absl::Milliseconds(250);

}  // namespace

Gate::Gate(ServerOptions options, const Access& access, Arrivals& arrivals, Metrics& metrics)
    : options_(std::move(options)),
      access_(access),
      arrivals_(arrivals),
      metrics_(metrics),
      unannounced_(kUnannouncedAtOnce),
      clock_(kCheckPeriod, [this] { CheckTickets(); }) {}

void Gate::Open(Pipeline& pipeline) {
  stream_work_.emplace(std::max(pipeline.load().threads / 2, 1));
  pipeline_ = &pipeline;
}

void Gate::Drain() {
  draining_ = true;
  CheckTickets();
}

std::unique_ptr<Ticket> Gate::Enter(Method method, grpc::CallbackServerContext& context) {
  auto ticket = absl::WrapUnique(new Ticket(*this, method, context));
  if (ticket->admission().ok()) {
    const absl::MutexLock lock(mutex_);
    tickets_.insert(ticket.get());
  }
  return ticket;
}

Gauges Gate::gauges() const {
  const Access::State access = access_.state();
  Gauges now = {.max_streams = options_.max_streams,
                .credentials_stale = access.stale,
                .certificate_expiry = access.certificate_expiry};
  if (const Pipeline* pipeline = pipeline_) {
    now.model = &pipeline->model();
    now.load = pipeline->load();
  }
  const absl::MutexLock lock(mutex_);
  now.open_calls = static_cast<int>(tickets_.size());
  now.streams = streams_;
  return now;
}

absl::Status Gate::AddStream(const std::string& caller) {
  const absl::MutexLock lock(mutex_);
  const auto entry = streams_by_caller_.find(caller);
  const int held = entry == streams_by_caller_.end() ? 0 : entry->second;
  if (held >= kStreamsHeldPerFree * int64_t{options_.max_streams - streams_}) {
    return Refuse({.retry_after = kStreamRetryDelay},
                  absl::StrCat(streams_, " of the server's ", options_.max_streams,
                               " streams are open, and ", held, " are this caller's"));
  }
  ++streams_by_caller_[caller];
  ++streams_;
  return absl::OkStatus();
}

void Gate::RemoveStream(const std::string& caller) {
  const absl::MutexLock lock(mutex_);
  if (--streams_by_caller_[caller] == 0) streams_by_caller_.erase(caller);
  --streams_;
}

void Gate::CheckTickets() {
  const absl::Time now = absl::Now();
  const absl::MutexLock lock(mutex_);
  for (Ticket* ticket : tickets_) ticket->Check(now);
}

}  // namespace sope

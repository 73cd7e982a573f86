#include "server/rpc/stream/stream_call.h"

#include <thread>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "server/rpc/stream/conversation.h"

namespace sope {
namespace {

// gRPC's threads only post events here. All the work is on the stream's own thread.
class StreamCall final : public RawReactor, private Wire {
 public:
  StreamCall(std::unique_ptr<Ticket> ticket, grpc::CallbackServerContext& context)
      : context_(context), ticket_(std::move(ticket)) {
    ticket_->OnInterrupt([this](absl::Status why) {
      Post([&](Events& events) { events.interrupted = std::move(why); });
    });
    StartSendInitialMetadata();
    thread_ = std::jthread([this] { Finish(ticket_->Close(Converse(*this, *ticket_))); });
  }

 private:
  void Read() override {
    ticket_->StartWaiting(Ticket::Wait::kMessage);
    StartRead(&incoming_);
  }

  grpc::ByteBuffer& incoming() override { return incoming_; }

  void Write(const google::protobuf::Message& response) override {
    outgoing_ = Pack(response);
    ticket_->StartWaiting(Ticket::Wait::kReader);
    StartWrite(&outgoing_);
  }

  void Post(absl::FunctionRef<void(Events&)> change) override {
    const absl::MutexLock lock(mutex_);
    change(events_);
    has_events_ = true;
  }

  Events Await(absl::Time until) override {
    const absl::MutexLock lock(mutex_);
    mutex_.AwaitWithDeadline(absl::Condition(&has_events_), until);
    has_events_ = false;
    return std::exchange(events_, {});
  }

  void OnReadDone(bool ok) override {
    ticket_->StopWaiting(Ticket::Wait::kMessage);
    // A cancelled read may fail before OnCancel() comes, and is no request for a last update.
    if (!ok && context_.IsCancelled()) return OnCancel();
    Post([&](Events& events) { (ok ? events.read : events.closed) = true; });
  }

  void OnWriteDone(bool ok) override {
    ticket_->StopWaiting(Ticket::Wait::kReader);
    if (!ok) OnCancel();
    Post([](Events& events) { events.written = true; });
  }

  void OnCancel() override {
    ticket_->call()->Cancel();
    Post([](Events&) {});
  }

  void OnDone() override {
    Post([](Events&) {});  // gRPC puts this after OnCancel(), but only the lock shows TSan so.
    if (thread_.get_id() == std::this_thread::get_id()) thread_.detach();  // It is in Finish().
    delete this;
  }

  grpc::CallbackServerContext& context_;
  absl::Mutex mutex_;
  Events events_ ABSL_GUARDED_BY(mutex_);
  bool has_events_ ABSL_GUARDED_BY(mutex_) = false;
  grpc::ByteBuffer incoming_;
  grpc::ByteBuffer outgoing_;
  std::unique_ptr<Ticket> ticket_;  // It posts until it is destroyed.
  std::jthread thread_;
};

}  // namespace

RawReactor* ServeStream(std::unique_ptr<Ticket> ticket, grpc::CallbackServerContext& context) {
  return new StreamCall(std::move(ticket), context);
}

}  // namespace sope

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/server_callback.h"
#include "server/engine/call.h"
#include "server/rpc/metrics.h"

namespace sope {

// One call, from its request until gRPC has done with it. It then deletes itself.
class UnaryCall final : public grpc::ServerUnaryReactor {
 public:
  // `method` is a literal.
  UnaryCall(std::string_view method, grpc::CallbackServerContext& context, Metrics& metrics);

  // Counts the call and answers it. Call it once, on any thread, and touch nothing of the call's
  // afterwards.
  void End(const absl::Status& status);

  // Tells the pipeline of the deadline and of a cancellation.
  [[nodiscard]] std::shared_ptr<const Call> caller() const { return caller_; }

  // Bytes that live as long as the request does.
  std::string& scratch() { return scratch_; }

 private:
  void OnCancel() override { caller_->Cancel(); }
  void OnDone() override { delete this; }

  std::string_view method_;
  grpc::CallbackServerContext& context_;
  Metrics& metrics_;
  absl::Time start_;
  std::shared_ptr<Call> caller_;
  std::string scratch_;
};

}  // namespace sope

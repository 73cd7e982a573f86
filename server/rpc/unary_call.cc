#include "server/rpc/unary_call.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "sope/v1/limits.h"

namespace sope {
namespace {

// A place in the queue opens whenever a call ends, which takes about this long.
constexpr int kRetryAfterMs = 250;

}  // namespace

UnaryCall::UnaryCall(std::string_view method, grpc::CallbackServerContext& context,
                     Metrics& metrics)
    : method_(method),
      context_(context),
      metrics_(metrics),
      start_(absl::Now()),
      caller_(std::make_shared<Call>(absl::FromChrono(context.deadline()))) {}

void UnaryCall::End(const absl::Status& status) {
  if (absl::IsResourceExhausted(status)) {
    context_.AddTrailingMetadata(v1::kRetryPushbackTrailer, absl::StrCat(kRetryAfterMs));
  }
  metrics_.RecordCall(method_, status.code(), absl::Now() - start_);
  // Abseil and gRPC number their codes alike.
  Finish({static_cast<grpc::StatusCode>(status.code()), std::string(status.message())});
}

}  // namespace sope

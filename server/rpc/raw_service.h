#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "grpcpp/impl/server_callback_handlers.h"
#include "grpcpp/impl/service_type.h"
#include "server/rpc/gate/ticket.h"

namespace sope {

// A service whose methods are all served by a RawReactor. It registers them as generated code
// registers a method that streams both ways.
class RawService : public grpc::Service {
 public:
  using Handler = std::function<RawReactor*(grpc::CallbackServerContext*)>;

 protected:
  void Add(std::string_view service, std::string_view method, Handler handler) {
    using ::grpc::internal::RpcMethod;
    const int index = static_cast<int>(paths_.size());
    const std::string& path = paths_.emplace_back(absl::StrCat("/", service, "/", method));
    AddMethod(
        new grpc::internal::RpcServiceMethod(path.c_str(), RpcMethod::BIDI_STREAMING, nullptr));
    MarkMethodRawCallback(
        index, new grpc::internal::CallbackBidiHandler<grpc::ByteBuffer, grpc::ByteBuffer>(
                   std::move(handler)));
  }

 private:
  std::deque<std::string> paths_;  // gRPC keeps pointers into them.
};

}  // namespace sope

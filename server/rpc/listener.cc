#include "server/rpc/listener.h"

#include <algorithm>
#include <climits>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/status_macros.h"
#include "grpc/grpc.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/impl/server_builder_option.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server_builder.h"
#include "grpcpp/support/server_interceptor.h"
#include "server/rpc/address.h"
#include "server/rpc/gate/metered_event_engine.h"
#include "server/rpc/gate/wire.h"

namespace sope {
namespace {

namespace hooks = ::grpc::experimental;

// Reflection is gRPC's own service, so its callers are checked and counted on the way to it.
class ReflectionGuard final : public hooks::ServerInterceptorFactoryInterface {
 public:
  ReflectionGuard(const Access& access, Arrivals& arrivals)
      : access_(access), arrivals_(arrivals) {}

  hooks::Interceptor* CreateServerInterceptor(hooks::ServerRpcInfo* call) override {
    if (!std::string_view(call->method()).starts_with("/grpc.reflection.")) return nullptr;
    return new Check(*this, *call->server_context());
  }

 private:
  class Check final : public hooks::Interceptor {
   public:
    Check(const ReflectionGuard& guard, grpc::ServerContextBase& context)
        : guard_(guard), context_(context) {}

    void Intercept(hooks::InterceptorBatchMethods* batch) override {
      if (batch->QueryInterceptionHookPoint(
              hooks::InterceptionHookPoints::POST_RECV_INITIAL_METADATA)) {
        Admit();
      }
      batch->Proceed();
    }

   private:
    void Admit() {
      const absl::StatusOr<std::string> identity = guard_.access_.Identify(context_);
      if (identity.ok()) {  // All its questions count as one message.
        account_.emplace(guard_.arrivals_, context_, *identity).BeginMessage();
      } else {
        grpc_call_cancel_with_status(context_.c_call(), GRPC_STATUS_UNAUTHENTICATED,
                                     std::string(identity.status().message()).c_str(), nullptr);
      }
    }

    const ReflectionGuard& guard_;
    grpc::ServerContextBase& context_;
    std::optional<Arrivals::Account> account_;
  };

  const Access& access_;
  Arrivals& arrivals_;
};

// Linking the reflection library adds its plugin to every builder.
class WithoutReflection final : public grpc::ServerBuilderOption {
  void UpdateArguments(grpc::ChannelArguments* /*arguments*/) override {}
  void UpdatePlugins(std::vector<std::unique_ptr<grpc::ServerBuilderPlugin>>* plugins) override {
    plugins->clear();
  }
};

void SetCommonLimits(grpc::ServerBuilder& builder) {
  // Otherwise a second server on the port would quietly take half of the connections.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);  // See wire.h.
  // The window stays small for a call that is not being read. gRPC opens it for one that is.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kWindowBytes);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 10'000);
  // Finds peers that have vanished, and lets clients do the same.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 4'000);
}

absl::StatusOr<Listener> Start(grpc::ServerBuilder& builder, std::string_view flag,
                               const std::string& address,
                               const std::shared_ptr<grpc::ServerCredentials>& credentials) {
  const auto cannot_listen = [&](std::string_view cause) {
    return absl::UnavailableError(absl::StrCat("cannot listen on ", address, ": ", cause, ". Give ",
                                               flag, " another address"));
  };
  std::optional<HostPort> tcp;
  if (std::string_view path = address; !absl::ConsumePrefix(&path, "unix:")) {
    SOPE_ASSIGN_OR_RETURN(tcp, ParseHostPort(address));
  } else if (UnixSocketIsLive(path)) {  // gRPC would replace it.
    return cannot_listen("the socket is in use");
  }
  SetCommonLimits(builder);
  builder.AddListeningPort(address, credentials, tcp ? &tcp->port : nullptr);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) {
    return cannot_listen(tcp ? "the port is in use, or this process cannot bind that address"
                             : "the path is too long, or not one that this process can create");
  }
  return Listener{std::move(server), tcp ? tcp->ToString() : address};
}

}  // namespace

absl::StatusOr<Listener> ListenForCalls(const ServerOptions& options, const Access& access,
                                        Arrivals& arrivals,
                                        const std::vector<grpc::Service*>& services) {
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  for (grpc::Service* service : services) builder.RegisterService(service);
  std::vector<std::unique_ptr<hooks::ServerInterceptorFactoryInterface>> guards;
  guards.push_back(std::make_unique<ReflectionGuard>(access, arrivals));
  builder.experimental().SetInterceptorCreators(std::move(guards));

  builder.SetEventEngine(MeteredEventEngine(arrivals));
  builder.SetResourceQuota(arrivals.quota());
  // gRPC checks this only once it has the whole message, and does not say what to do. So it stands
  // behind the real limit, which is in Measure().
  builder.SetMaxReceiveMessageSize(std::min(options.max_message_bytes, INT_MAX / 2) * 2);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 4 << 20);
  builder.AddChannelArgument(GRPC_ARG_MAX_ALLOWED_INCOMING_CONNECTIONS, options.max_connections);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 1024);
  // An old connection takes no new calls, so its client looks for replicas again. Those that it has
  // may last for ever.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS,
                             static_cast<int>(options.connection_age_seconds * 1000));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_GRACE_MS, INT_MAX);
  return Start(builder, "--listen", options.listen, access.credentials());
}

absl::StatusOr<Listener> ListenForProbes(const std::string& address, grpc::Service& health) {
  grpc::ServerBuilder builder;
  builder.SetOption(std::make_unique<WithoutReflection>());
  builder.RegisterService(&health);
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(16 << 20));
  builder.AddChannelArgument(GRPC_ARG_MAX_ALLOWED_INCOMING_CONNECTIONS, 64);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 8);
  // Nobody keeps a place here for long.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, 10'000);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_GRACE_MS, 5'000);
  return Start(builder, "--probe-listen", address, grpc::InsecureServerCredentials());
}

}  // namespace sope

#include "server/rpc/server.h"

#include <optional>
#include <string_view>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "core/status_macros.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/rpc/address.h"

namespace sope {
namespace {

void EnableHealthAndReflection() {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  // Nothing else names this message, and reflection can describe only what the linker has kept.
  grpc::health::v1::HealthCheckRequest::descriptor();
}

void TuneTransport(const ServerOptions& options, grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(options.max_message_bytes);
  // Otherwise a second server on the port would quietly take half of the connections.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // gRPC would grow its window over several round trips. A fixed one that holds a million points
  // lets a connection's first cloud arrive in one.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 16 << 20);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 4 << 20);
}

absl::Status CannotListen(std::string_view address, std::string_view cause) {
  return absl::UnavailableError(
      absl::StrCat("cannot listen on ", address, ": ", cause, ". Give --listen another address"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  auto server = absl::WrapUnique(new Server(options));
  SOPE_RETURN_IF_ERROR(server->Listen());
  if (!options.metrics_listen.empty()) {
    const auto scrape = [self = server.get()] { return self->Scrape(); };
    SOPE_ASSIGN_OR_RETURN(server->metrics_endpoint_,
                          MetricsEndpoint::Start(options.metrics_listen, scrape));
  }
  return server;
}

Server::Server(ServerOptions options) : options_(std::move(options)), service_(metrics_) {}

Server::~Server() {
  if (grpc_ == nullptr) return;
  grpc_->GetHealthCheckService()->Shutdown();
  grpc_->Shutdown(absl::ToChronoTime(absl::Now() + absl::Seconds(options_.drain_seconds)));
}

absl::Status Server::Listen() {
  std::optional<HostPort> tcp;
  if (std::string_view path = options_.listen; !absl::ConsumePrefix(&path, "unix:")) {
    SOPE_ASSIGN_OR_RETURN(tcp, ParseHostPort(options_.listen));
  } else if (UnixSocketIsLive(path)) {  // gRPC would replace it.
    return CannotListen(options_.listen, "the socket is in use");
  }

  EnableHealthAndReflection();
  grpc::ServerBuilder builder;
  TuneTransport(options_, builder);
  builder.RegisterService(&service_);
  builder.AddListeningPort(options_.listen, grpc::InsecureServerCredentials(),
                           tcp ? &tcp->port : nullptr);
  grpc_ = builder.BuildAndStart();
  if (grpc_ == nullptr) {
    return CannotListen(options_.listen,
                        tcp ? "the port is in use, or this process cannot bind that address"
                            : "the path is too long, or not one that this process can create");
  }
  // gRPC starts the unnamed service as SERVING, so it comes first.
  grpc_->GetHealthCheckService()->SetServingStatus(false);
  grpc_->GetHealthCheckService()->SetServingStatus(v1::Perception::service_full_name(), false);
  address_ = tcp ? tcp->ToString() : options_.listen;
  return absl::OkStatus();
}

void Server::Serve(std::unique_ptr<Pipeline> pipeline) {
  pipeline_ = std::move(pipeline);
  service_.Serve(*pipeline_);
  grpc_->GetHealthCheckService()->SetServingStatus(true);
}

std::string Server::metrics_address() const {
  return metrics_endpoint_ != nullptr ? metrics_endpoint_->address() : "";
}

std::string Server::Scrape() const {
  const Pipeline* pipeline = service_.pipeline();
  return metrics_.Scrape(pipeline != nullptr ? std::optional(pipeline->load()) : std::nullopt);
}

}  // namespace sope

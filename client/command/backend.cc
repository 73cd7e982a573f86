#include "client/command/backend.h"

#include <system_error>

#include "absl/functional/overload.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/export/text.h"
#include "core/status_macros.h"
#include "io/file.h"
#include "io/scan.h"

namespace sope {
namespace {

// The time from a dying process's sockets closing to its parent hearing of it.
constexpr absl::Duration kDyingTime = absl::Milliseconds(200);

void SetCloud(Scan scan, v1::PointCloud& cloud) {
  for (const PointField& field : scan.layout.fields) {
    v1::PointField& out = *cloud.add_fields();
    out.set_name(field.name);
    out.set_offset(field.offset);
    out.set_datatype(static_cast<v1::PointField::Datatype>(field.type));
  }
  cloud.set_point_step(scan.layout.point_step);
  cloud.set_data(std::move(scan.data));
}

void SetOptions(const RequestFlags& flags, v1::Options& options) {
  options.set_quality(flags.quality);
  if (flags.hints.ByteSizeLong() > 0) *options.mutable_hints() = flags.hints;
  if (flags.temperature == 0) return;
  v1::Sampling& sampling = *options.mutable_sampling();
  sampling.set_temperature(flags.temperature);
  sampling.set_top_k(flags.top_k);
  sampling.set_top_p(flags.top_p);
  sampling.set_seed(flags.seed);
}

template <typename Response>
absl::StatusOr<Reply> ToReply(absl::StatusOr<Response> response) {
  if (!response.ok()) return response.status();
  Reply reply;
  *reply.parts.mutable_report() = response->report();
  if constexpr (requires { response->objects(); }) {
    *reply.parts.mutable_objects() = response->objects();
  }
  if constexpr (requires { response->layout(); }) {
    *reply.parts.mutable_layout() = response->layout();
  }
  reply.message = std::make_unique<Response>(*std::move(response));
  return reply;
}

absl::StatusOr<std::unique_ptr<PrivateServer>> StartBesideThisProgram(const ServerFlags& flags) {
  std::error_code error;
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot find this program's folder");
  std::vector<std::string> arguments;
  if (!flags.model.empty()) arguments.insert(arguments.end(), {"--model", flags.model});
  if (!flags.device.empty()) arguments.insert(arguments.end(), {"--device", flags.device});
  return PrivateServer::Start(self.parent_path() / "sope-server", std::move(arguments));
}

}  // namespace

absl::StatusOr<Request> Request::Read(const std::filesystem::path& scan,
                                      const RequestFlags& flags) {
  SOPE_ASSIGN_OR_RETURN(Scan points, ReadScan(scan));
  Request request = {.layout = points.layout};
  if (flags.rpc == Rpc::kEstimateLayout) request.message = v1::EstimateLayoutRequest();
  if (flags.rpc == Rpc::kSceneGraph) request.message = v1::SceneGraphRequest();
  std::visit(
      [&](auto& message) {
        SetCloud(std::move(points), *message.mutable_cloud());
        message.mutable_cloud()->set_frame_id(Printable(scan.string()));
        SetOptions(flags, *message.mutable_options());
        if constexpr (requires { message.filter(); }) {
          message.mutable_filter()->mutable_labels()->Assign(flags.classes.begin(),
                                                             flags.classes.end());
          message.mutable_filter()->set_min_score(flags.min_score);
        }
      },
      request.message);
  return request;
}

PointView Request::points() const {
  return std::visit([&](const auto& m) { return *ViewPoints(layout, m.cloud().data()); }, message);
}

absl::StatusOr<Backend> Backend::Open(const ServerFlags& flags, Console& console) {
  std::unique_ptr<PrivateServer> server;
  std::string address = flags.address;
  ConnectionOptions options = {.retry_for = absl::Seconds(flags.retry_for_s)};
  if (address.empty()) {
    console.Progress("loading the model");
    SOPE_ASSIGN_OR_RETURN(server, StartBesideThisProgram(flags));
    address = server->address();
    options.retry_for = absl::ZeroDuration();  // If it goes, it will not come back.
  } else {
    if (!flags.model.empty() || !flags.device.empty()) {
      console.Note("warning: --model and --device do nothing with --server");
    }
    console.Progress(absl::StrCat("waiting for ", Printable(address)));
  }
  Client client(Connect(address, options), absl::Seconds(flags.timeout_s));
  absl::StatusOr<v1::GetModelInfoResponse> model = client.GetModelInfo();
  console.Progress("");
  if (!model.ok()) return InFile(address, model.status());
  return Backend(std::move(server), std::move(client), *std::move(model));
}

absl::StatusOr<Reply> Backend::Send(const Request& request) const {
  absl::StatusOr<Reply> reply = std::visit(
      absl::Overload{
          [&](const v1::DetectObjectsRequest& m) { return ToReply(client_.DetectObjects(m)); },
          [&](const v1::EstimateLayoutRequest& m) { return ToReply(client_.EstimateLayout(m)); },
          [&](const v1::SceneGraphRequest& m) { return ToReply(client_.SceneGraph(m)); }},
      request.message);
  if (server_ != nullptr && absl::IsUnavailable(reply.status())) {
    if (server_->CheckRunning().ok()) absl::SleepFor(kDyingTime);
    SOPE_RETURN_IF_ERROR(server_->CheckRunning());
  }
  return reply;
}

}  // namespace sope

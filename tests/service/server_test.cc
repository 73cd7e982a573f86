// The server, over loopback, in front of a pipeline that the test plays.

#include "server/rpc/server.h"

#include <unistd.h>

#include <future>
#include <memory>
#include <string>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "gmock/gmock.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "gtest/gtest.h"
#include "tests/core/status_matchers.h"
#include "tests/service/fake_pipeline.h"
#include "tests/service/messages.h"

namespace sope {
namespace {

using ::absl::StatusCode;
using ::grpc::health::v1::HealthCheckRequest;
using ::grpc::health::v1::HealthCheckResponse;
using ::testing::AllOf;
using ::testing::HasSubstr;

// A call in flight, to any method.
template <typename Request, typename Response>
class Rpc {
 public:
  Rpc(const Server& server, const std::string& method, Request request,
      absl::Time deadline = absl::InfiniteFuture())
      : request_(std::move(request)),
        stub_(grpc::CreateChannel(server.address(), grpc::InsecureChannelCredentials())) {
    context.set_deadline(absl::ToChronoTime(deadline));
    stub_.UnaryCall(&context, method, {}, &request_, &response, [this](const grpc::Status& status) {
      ended_.set_value({static_cast<StatusCode>(status.error_code()), status.error_message()});
    });
  }
  ~Rpc() { status_.wait(); }

  const absl::Status& Wait() { return status_.get(); }

  grpc::ClientContext context;
  Response response;

 private:
  Request request_;
  grpc::TemplatedGenericStub<Request, Response> stub_;
  std::promise<absl::Status> ended_;
  std::shared_future<absl::Status> status_ = ended_.get_future();
};

// The three methods' messages agree on their field numbers, so the widest pair stands for all. It
// would also show a part that a method should have left out.
using CloudRpc = Rpc<v1::SceneGraphRequest, v1::SceneGraphResponse>;

Perception Bedroom() {
  return {.scene = {.walls = {{.end = {4, 0, 0}}}, .boxes = {{.label = "bed"}, {.label = "chair"}}},
          .times = {.encode = absl::Seconds(2)}};
}

absl::Status AwaitTheEndOf(const Call& call) {
  const absl::Time patience = absl::Now() + absl::Minutes(1);
  while (call.Check(absl::Now()).ok() && absl::Now() < patience) {
    absl::SleepFor(absl::Milliseconds(1));
  }
  return call.Check(absl::Now());
}

class LoadingServerTest : public testing::Test {
 protected:
  void Load() {
    auto pipeline = std::make_unique<FakePipeline>();
    pipeline_ = pipeline.get();
    server_->Serve(std::move(pipeline));
  }

  CloudRpc Send(const std::string& method = "SceneGraph", const std::string& text = "",
                absl::Time deadline = absl::InfiniteFuture()) {
    auto request = Parse<v1::SceneGraphRequest>(text);
    *request.mutable_cloud() = cloud_;
    return {*server_, "/sope.v1.Perception/" + method, std::move(request), deadline};
  }

  HealthCheckResponse::ServingStatus Health(const char* service) {
    HealthCheckRequest request;
    request.set_service(service);
    Rpc<HealthCheckRequest, HealthCheckResponse> rpc(*server_, "/grpc.health.v1.Health/Check",
                                                     request);
    EXPECT_THAT(rpc.Wait(), IsOk());
    return rpc.response.status();
  }

  std::unique_ptr<Server> server_ =
      Server::Start({.listen = "127.0.0.1:0", .metrics_listen = "127.0.0.1:0"}).value();
  FakePipeline* pipeline_ = nullptr;
  v1::PointCloud cloud_ = XyzCloud();
};

class ServerTest : public LoadingServerTest {
 protected:
  ServerTest() { Load(); }
};

TEST_F(LoadingServerTest, IsUnavailableUntilTheModelHasLoaded) {
  using InfoRpc = Rpc<v1::GetModelInfoRequest, v1::GetModelInfoResponse>;
  const std::string get_info = "/sope.v1.Perception/GetModelInfo";
  const auto is_loading = StatusIs(StatusCode::kUnavailable, HasSubstr("loading"));
  EXPECT_THAT(Send().Wait(), is_loading);
  EXPECT_THAT(InfoRpc(*server_, get_info, {}).Wait(), is_loading);
  EXPECT_EQ(Health(""), HealthCheckResponse::NOT_SERVING);
  EXPECT_EQ(Health("sope.v1.Perception"), HealthCheckResponse::NOT_SERVING);
  EXPECT_THAT(server_->Scrape(), HasSubstr("\nsope_ready 0\n"));

  Load();
  InfoRpc info(*server_, get_info, {});
  EXPECT_THAT(info.Wait(), IsOk());
  EXPECT_THAT(info.response.labels(), testing::ElementsAre("bed", "chair", "sofa"));
  EXPECT_EQ(Health(""), HealthCheckResponse::SERVING);
  EXPECT_EQ(Health("sope.v1.Perception"), HealthCheckResponse::SERVING);
  EXPECT_THAT(server_->Scrape(), HasSubstr("\nsope_ready 1\n"));
}

TEST_F(ServerTest, EachMethodReturnsItsPartsOfOneScene) {
  const auto count_objects_and_walls = [&](const char* method, const char* filter) {
    CloudRpc rpc = Send(method, std::string("options { sampling { seed: 7 } }") + filter);
    FakePipeline::Job job = pipeline_->Take();
    EXPECT_THAT(job.points.Position(1), testing::ElementsAre(4, 5, 6));
    EXPECT_EQ(job.settings.sampling.seed, 7);
    job.Answer(Bedroom());
    EXPECT_THAT(rpc.Wait(), IsOk());
    EXPECT_EQ(rpc.response.report().checkpoint().name(), "fake");
    return std::pair(rpc.response.objects_size(), rpc.response.layout().walls_size());
  };
  EXPECT_EQ(count_objects_and_walls("SceneGraph", ""), std::pair(2, 1));
  EXPECT_EQ(count_objects_and_walls("SceneGraph", "filter { labels: 'bed' }"), std::pair(1, 1));
  EXPECT_EQ(count_objects_and_walls("DetectObjects", "filter { labels: 'bed' }"), std::pair(1, 0));
  EXPECT_EQ(count_objects_and_walls("EstimateLayout", ""), std::pair(0, 1));
}

TEST_F(ServerTest, RefusesBadRequestsWhileAGoodOneWaits) {
  CloudRpc good = Send();
  FakePipeline::Job job = pipeline_->Take();

  EXPECT_THAT(Send("DetectObjects", "filter { labels: 'piano' }").Wait(),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("bed, chair, sofa")));
  EXPECT_THAT(Send("EstimateLayout", "options { sampling { top_p: 2 } }").Wait(),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("top_p")));
  cloud_.mutable_data()->pop_back();
  EXPECT_THAT(Send().Wait(), StatusIs(StatusCode::kInvalidArgument, HasSubstr("point step")));

  job.Answer(Bedroom());
  EXPECT_THAT(good.Wait(), IsOk());
}

TEST_F(ServerTest, PassesOnACancellationAndKeepsThePointsUntilTheAnswer) {
  CloudRpc rpc = Send();
  FakePipeline::Job job = pipeline_->Take();
  EXPECT_THAT(job.call->Check(absl::Now() + absl::Hours(1000)), IsOk());

  rpc.context.TryCancel();
  EXPECT_THAT(AwaitTheEndOf(*job.call), StatusIs(StatusCode::kCancelled));
  EXPECT_THAT(job.points.Position(0), testing::ElementsAre(1, 2, 3));
  job.Answer(Bedroom());
  EXPECT_THAT(server_->Scrape(),
              HasSubstr(R"(sope_calls_total{code="CANCELLED",method="SceneGraph"} 1)"));
}

TEST_F(ServerTest, PassesOnTheDeadline) {
  const absl::Time deadline = absl::Now() + absl::Hours(10);
  const CloudRpc rpc = Send("SceneGraph", "", deadline);
  FakePipeline::Job job = pipeline_->Take();
  EXPECT_THAT(job.call->Check(deadline - absl::Hours(1)), IsOk());
  EXPECT_THAT(job.call->Check(deadline + absl::Hours(1)), StatusIs(StatusCode::kDeadlineExceeded));
  job.Answer(Bedroom());
}

TEST_F(ServerTest, SaysWhenToRetryOnlyIfTheQueueIsFull) {
  for (const StatusCode code : {StatusCode::kResourceExhausted, StatusCode::kInternal}) {
    CloudRpc rpc = Send();
    pipeline_->Take().Answer(absl::Status(code, "why"));
    EXPECT_THAT(rpc.Wait(), StatusIs(code, "why"));
    EXPECT_EQ(rpc.context.GetServerTrailingMetadata().contains("grpc-retry-pushback-ms"),
              code == StatusCode::kResourceExhausted);
  }
}

TEST_F(ServerTest, AdmitsTenMillionPoints) {
  cloud_.set_point_step(32);  // PCL's PointXYZRGB.
  cloud_.mutable_data()->resize(size_t{32} * 10'000'000);
  CloudRpc rpc = Send();
  FakePipeline::Job job = pipeline_->Take();
  EXPECT_EQ(job.points.count, 10'000'000);
  job.Answer(Bedroom());
  EXPECT_THAT(rpc.Wait(), IsOk());
}

TEST_F(ServerTest, CountsCallsStagesStepsAndLoad) {
  CloudRpc rpc = Send("DetectObjects");
  pipeline_->Take().Answer(Bedroom());
  EXPECT_THAT(rpc.Wait(), IsOk());
  EXPECT_FALSE(Send("SceneGraph", "filter { min_score: 9 }").Wait().ok());
  server_->metrics().RecordStep(4, 100);

  EXPECT_THAT(
      server_->Scrape(),
      AllOf(HasSubstr("sope_calls_total{code=\"OK\",method=\"DetectObjects\"} 1\n"),
            HasSubstr("sope_calls_total{code=\"INVALID_ARGUMENT\",method=\"SceneGraph\"} 1\n"),
            HasSubstr("sope_call_seconds_count{method=\"DetectObjects\"} 1\n"),
            HasSubstr("sope_stage_seconds_sum{stage=\"encode\"} 2\n"),
            HasSubstr("sope_batch_sequences_sum 4\n"), HasSubstr("sope_batch_rows_sum 100\n"),
            HasSubstr("sope_queue_depth 3\n"), HasSubstr("sope_running_calls 2\n"),
            HasSubstr("sope_kv_pages_used 5\n"), HasSubstr("sope_kv_pages 64\n")));
}

TEST_F(ServerTest, AnswersACallInFlightAfterItHasStoppedListening) {
  server_ =
      Server::Start({.listen = "127.0.0.1:0", .metrics_listen = "", .drain_seconds = 600}).value();
  Load();
  CloudRpc rpc = Send();
  FakePipeline::Job job = pipeline_->Take();

  const ServerOptions successor = {.listen = server_->address(), .metrics_listen = ""};
  const std::jthread stopping([this] { server_.reset(); });
  while (!Server::Start(successor).ok()) absl::SleepFor(absl::Milliseconds(10));
  job.Answer(Bedroom());
  EXPECT_THAT(rpc.Wait(), IsOk());
}

TEST_F(ServerTest, CancelsACallThatOutlastsTheDrain) {
  server_ =
      Server::Start({.listen = "127.0.0.1:0", .metrics_listen = "", .drain_seconds = 0}).value();
  Load();
  CloudRpc rpc = Send();
  FakePipeline::Job job = pipeline_->Take();

  const std::jthread stopping([this] { server_.reset(); });
  job.Answer(AwaitTheEndOf(*job.call));
  EXPECT_THAT(rpc.Wait(), StatusIs(StatusCode::kUnavailable));
}

TEST_F(ServerTest, SharesNoAddressWithAnotherServer) {
  const auto is_in_use = StatusIs(StatusCode::kUnavailable, HasSubstr("is in use"));
  EXPECT_THAT(Server::Start({.listen = server_->address(), .metrics_listen = ""}), is_in_use);
  EXPECT_THAT(
      Server::Start({.listen = "127.0.0.1:0", .metrics_listen = server_->metrics_address()}),
      is_in_use);

  const ServerOptions on_socket = {
      .listen = absl::StrCat("unix:", testing::TempDir(), "sope-", getpid(), ".sock"),
      .metrics_listen = ""};
  server_ = Server::Start(on_socket).value();
  EXPECT_THAT(Server::Start(on_socket), is_in_use);
  EXPECT_EQ(Health(""), HealthCheckResponse::NOT_SERVING);
}

TEST(ServerAddressTest, NeedsAHostAndAPort) {
  for (const char* address : {"127.0.0.1", "50051", "127.0.0.1:65536", "[::1]"}) {
    EXPECT_THAT(Server::Start({.listen = address, .metrics_listen = ""}),
                StatusIs(StatusCode::kInvalidArgument, HasSubstr("HOST:PORT")));
  }
}

}  // namespace
}  // namespace sope

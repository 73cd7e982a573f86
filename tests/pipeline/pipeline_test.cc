#include "server/pipeline/pipeline.h"

#include <gmock/gmock.h>

#include <future>
#include <vector>

#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "tests/core/status_matchers.h"
#include "tests/scene/shapes.h"

namespace sope {
namespace {

using absl::StatusCode;
using Answer = std::future<absl::StatusOr<Perception>>;

// The real model behind one worker and a queue of two. Its decoder waits until `go_` is notified.
class PipelineTest : public testing::Test {
 protected:
  PipelineTest() {
    scanner_.Room(0, 0, 3, 2.5);
    scanner_.Add(Box{.center = {1, 1, 0.4}, .size = {1.2, 0.7, 0.8}});
    const auto hold = [this](int, int) {
      if (!decoding_.HasBeenNotified()) decoding_.Notify();
      go_.WaitForNotification();
    };
    pipeline_ = Pipeline::Create(
                    {.model = "models/sope-mini", .device = "cpu", .max_queue = 2, .on_step = hold})
                    .value();
  }

  Answer Perceive(std::shared_ptr<const Call> call = std::make_shared<Call>()) {
    std::promise<absl::StatusOr<Perception>> promise;
    Answer answer = promise.get_future();
    pipeline_->Perceive(ViewOf(scanner_.cloud()), {.hints = {Eigen::Vector3d::UnitZ(), 1}},
                        std::move(call),
                        [promise = std::move(promise)](absl::StatusOr<Perception> result) mutable {
                          promise.set_value(std::move(result));
                        });
    return answer;
  }

  Scanner scanner_{1};
  absl::Notification decoding_;
  absl::Notification go_;
  std::unique_ptr<Pipeline> pipeline_;
};

TEST_F(PipelineTest, MoreViewsThanTheQueueHoldsTakeTurnsAndTheirTimesAddUp) {
  go_.Notify();
  const absl::Time began = absl::Now();
  const Perception perception = Perceive().get().value();
  const absl::Duration elapsed = absl::Now() - began;
  EXPECT_EQ(perception.passes, 4);
  EXPECT_EQ(perception.scene.walls.size(), 4);
  const auto& [queue, prepare, encode, prefill, decode, finish] = perception.times;
  EXPECT_THAT((std::vector{queue, prepare, encode, prefill, decode, finish}),
              testing::Each(testing::Gt(absl::ZeroDuration())));
  const absl::Duration sum = queue + prepare + encode + prefill + decode + finish;
  EXPECT_LE(sum, elapsed);
  EXPECT_GT(sum, elapsed / 2);
}

TEST_F(PipelineTest, AFullQueueRefusesAndACancelledCallMakesRoom) {
  const auto running = std::make_shared<Call>();
  const auto waiting = std::make_shared<Call>();
  Answer first = Perceive(running);
  decoding_.WaitForNotification();
  Answer second = Perceive(waiting);
  Answer third = Perceive();
  EXPECT_THAT(Perceive().get(), StatusIs(StatusCode::kResourceExhausted));

  waiting->Cancel();
  Answer fourth = Perceive();
  EXPECT_THAT(second.get(), StatusIs(StatusCode::kCancelled));
  running->Cancel();
  go_.Notify();
  EXPECT_THAT(first.get(), StatusIs(StatusCode::kCancelled));
  EXPECT_THAT(third.get(), IsOk());
  EXPECT_THAT(fourth.get(), IsOk());
}

TEST_F(PipelineTest, StoppingFailsTheCallsThatRunAndThatWait) {
  Answer running = Perceive();
  Answer waiting = Perceive();
  decoding_.WaitForNotification();
  go_.Notify();
  pipeline_.reset();
  EXPECT_THAT(running.get(), StatusIs(StatusCode::kUnavailable));
  EXPECT_THAT(waiting.get(), StatusIs(StatusCode::kUnavailable));
}

}  // namespace
}  // namespace sope

#include "server/pipeline/pipeline.h"

#include <algorithm>
#include <functional>
#include <semaphore>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "core/status_macros.h"
#include "server/engine/engine.h"
#include "server/pipeline/engine_reader.h"
#include "server/pipeline/perceive.h"
#include "server/pipeline/workers.h"

namespace sope {
namespace {

// A worker mostly waits for the engine, so there are enough to fill its batch at four views a call.
int WorkersFor(const EngineOptions& options) {
  return std::max(std::min(options.max_batch, options.max_queue) / 4, 1);
}

class ModelPipeline final : public Pipeline {
 public:
  ModelPipeline(std::unique_ptr<Engine> engine, const EngineOptions& options)
      : model_(engine->model()),
        places_(options.max_queue),
        engine_(std::move(engine)),
        workers_(WorkersFor(options), options.max_queue) {}

  // The engine goes first, which fails the jobs that the workers are waiting for.
  ~ModelPipeline() override {
    std::unique_ptr<Engine> stopping;
    const absl::MutexLock lock(mutex_);
    stopping = std::move(engine_);
  }

  void Perceive(const PointView& points, const Settings& settings, std::shared_ptr<const Call> call,
                Done done) override {
    if (settings.quality == Quality::kRaw) {
      Submit({points, settings.sampling, std::move(call),
              [done = std::move(done)](absl::StatusOr<Reading> reading) mutable {
                if (!reading.ok()) return std::move(done)(std::move(reading).status());
                std::move(done)(Interpret(*std::move(reading)));
              }});
      return;
    }
    workers_.Schedule(call, [this, points, settings, call, done = std::move(done),
                             arrived = absl::Now()](absl::Status turn) mutable {
      if (!turn.ok()) return std::move(done)(std::move(turn));
      const absl::Duration waited = absl::Now() - arrived;
      EngineReader reader(std::bind_front(&ModelPipeline::Submit, this), places_, settings.sampling,
                          std::move(call));
      absl::StatusOr<Perception> perception = AlignAndSurvey(points, settings, model_, reader);
      if (perception.ok()) perception->times.queue += waited;
      std::move(done)(std::move(perception));
    });
  }

  [[nodiscard]] const ModelInfo& model() const override { return model_; }

  [[nodiscard]] EngineLoad load() const override {
    const absl::ReaderMutexLock lock(mutex_);
    EngineLoad load = engine_->load();
    load.queued += workers_.waiting();
    return load;
  }

 private:
  void Submit(Job job) {
    const absl::ReaderMutexLock lock(mutex_);
    if (engine_ == nullptr) return job.Fail(StoppingError());
    engine_->Submit(std::move(job));
  }

  ModelInfo model_;
  std::counting_semaphore<> places_;
  mutable absl::Mutex mutex_;
  std::unique_ptr<Engine> engine_ ABSL_GUARDED_BY(mutex_);  // Null once stopping.
  Workers workers_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Pipeline>> Pipeline::Create(const EngineOptions& options) {
  SOPE_ASSIGN_OR_RETURN(std::unique_ptr<Engine> engine, Engine::Create(options));
  return std::make_unique<ModelPipeline>(std::move(engine), options);
}

}  // namespace sope

#include "server/pipeline/pipeline.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/status_macros.h"
#include "server/engine/engine.h"

namespace sope {
namespace {

void Translate(Scene& scene, const Eigen::Vector3d& offset) {
  for (Wall& wall : scene.walls) {
    wall.start += offset;
    wall.end += offset;
  }
  for (Opening& door : scene.doors) door.center += offset;
  for (Opening& window : scene.windows) window.center += offset;
  for (Box& box : scene.boxes) box.center += offset;
}

std::vector<Warning> WarningsOf(const Reading& reading) {
  std::vector<Warning> warnings;
  if (reading.usage.non_finite_points > 0) {
    warnings.push_back({Warning::Kind::kPointsDropped,
                        absl::StrCat(reading.usage.non_finite_points, " of ", reading.usage.points,
                                     " points were NaN or infinite, and were dropped")});
  }
  if (reading.script.looping_lines > 0) {
    warnings.push_back({Warning::Kind::kLoopBroken,
                        absl::StrCat("the model began to loop, and ", reading.script.looping_lines,
                                     " of its lines were dropped")});
  }
  if (reading.script.truncated) {
    warnings.push_back({Warning::Kind::kTruncated,
                        "the model reached the most that it can write, so entities may be missing; "
                        "send a smaller part of the scan"});
  }
  return warnings;
}

Perception Interpret(Reading reading) {
  const absl::Time began = absl::Now();
  Perception perception = {
      .warnings = WarningsOf(reading), .usage = reading.usage, .times = reading.times};
  perception.scene = std::move(reading.script.scene);
  for (Box& box : perception.scene.boxes) box.support = reading.occupancy.CountInside(box);
  Translate(perception.scene, reading.corner);
  perception.times.finish = absl::Now() - began;
  return perception;
}

class ModelPipeline final : public Pipeline {
 public:
  explicit ModelPipeline(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {}

  void Perceive(const PointView& points, const Sampling& sampling, std::shared_ptr<const Call> call,
                Done done) override {
    engine_->Submit({points, sampling, std::move(call),
                     [done = std::move(done)](absl::StatusOr<Reading> reading) mutable {
                       if (!reading.ok()) return std::move(done)(std::move(reading).status());
                       std::move(done)(Interpret(*std::move(reading)));
                     }});
  }

  [[nodiscard]] const ModelInfo& model() const override { return engine_->model(); }
  [[nodiscard]] EngineLoad load() const override { return engine_->load(); }

 private:
  std::unique_ptr<Engine> engine_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Pipeline>> Pipeline::Create(const EngineOptions& options) {
  SOPE_ASSIGN_OR_RETURN(std::unique_ptr<Engine> engine, Engine::Create(options));
  return std::make_unique<ModelPipeline>(std::move(engine));
}

}  // namespace sope

#include "train/fit/predict.h"

#include <algorithm>
#include <future>
#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/status_macros.h"
#include "core/transform.h"
#include "io/file.h"
#include "server/engine/engine.h"
#include "train/data/augment.h"
#include "train/fit/prefetcher.h"
#include "train/fit/projected_network.h"

namespace sope::train {
namespace {

constexpr int kMaxConcurrency = 16;
constexpr int kKvCacheMib = 512;

absl::StatusOr<Prediction> PredictOne(Engine& engine, const ScanSet& scans, int64_t index) {
  SOPE_ASSIGN_OR_RETURN(LabelledScan scan, scans.read(index));
  const View view = PlainView(scan);
  std::promise<absl::StatusOr<JobResult>> promise;
  std::future<absl::StatusOr<JobResult>> future = promise.get_future();
  engine.Submit({.points = ViewOf(view.cloud),
                 .call = std::make_shared<Call>(),
                 .done = [promise = std::move(promise)](absl::StatusOr<JobResult> result) mutable {
                   promise.set_value(std::move(result));
                 }});
  absl::StatusOr<JobResult> result = future.get();
  SOPE_RETURN_IF_ERROR(InFile(scan.name, result.status()));
  // A scan that does not label a kind labels those objects with their class.
  for (Box& box : result->script.scene.boxes) {
    if (absl::c_linear_search(scan.classes, box.kind)) box.label = box.kind;
  }
  const Eigen::Affine3d scan_from_corner(Eigen::Translation3d(result->corner));
  return Prediction{std::move(scan),
                    Transformed(std::move(result->script.scene), scan_from_corner)};
}

}  // namespace

absl::Status Predict(const PredictOptions& options, const ScanSet& scans,
                     const std::function<absl::Status(absl::StatusOr<Prediction>)>& take) {
  SOPE_ASSIGN_OR_RETURN(
      const std::unique_ptr<Engine> engine,
      Engine::Create({.model = options.model,
                      .device = options.device,
                      .task = options.task,
                      .max_points = INT32_MAX,
                      .kv_cache_mib = kKvCacheMib},
                     [&](const Checkpoint& checkpoint, const NetworkOptions& network) {
                       return LoadProjected(checkpoint, network, options.projection);
                     }));
  Prefetcher<absl::StatusOr<Prediction>> answers(
      0, scans.size, std::min(engine->max_concurrency(), kMaxConcurrency),
      [&](int64_t index) { return PredictOne(*engine, scans, index); });
  for (int64_t i = 0; i < scans.size; ++i) SOPE_RETURN_IF_ERROR(take(answers.Next()));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<ScoreRow>> Validate(const PredictOptions& options, const ScanSet& scans,
                                               Console& console) {
  Scorer scorer;
  SOPE_RETURN_IF_ERROR(Predict(options, scans, [&](const absl::StatusOr<Prediction>& prediction) {
    if (absl::IsInvalidArgument(prediction.status())) {
      console.Note(absl::StrCat("not scoring ", prediction.status().message()));
      return absl::OkStatus();
    }
    SOPE_RETURN_IF_ERROR(prediction.status());
    const auto& [scan, found] = *prediction;
    std::vector<std::string> asked = scan.classes;
    std::erase_if(asked, [&](const std::string& name) {
      return options.task == (IsLayoutClass(name) ? "object" : "arch");
    });
    scorer.Add(found, scan.labels, asked);
    return absl::OkStatus();
  }));
  return scorer.Rows();
}

}  // namespace sope::train

#include "server/pipeline/align_and_detect.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/packed_cloud.h"
#include "core/status_macros.h"
#include "server/cloud/float_precision.h"
#include "server/model/network/cloud_limits.h"
#include "server/pipeline/aligner.h"
#include "server/pipeline/augmented_views.h"
#include "server/pipeline/tiled_inference.h"
#include "server/pipeline/working_memory.h"

namespace sope {
namespace {

TiledInferenceOptions InferenceOptionsFor(Quality quality, const ModelInfo& model,
                                          const ModelProfile& profile, double zoom) {
  return {.views = {PassesFor(quality), profile.oblique_views, profile.tile_m, zoom},
          .tiles = {.max_side_m = profile.tile_m / zoom},
          .refine = {model.voxel_size_m / zoom, model.reports_every_object, model.labels}};
}

void AddWarnings(int looping_lines, bool truncated, Perception& perception) {
  WarnOfDroppedPoints(perception);
  std::vector<Warning>& warnings = perception.warnings;
  if (looping_lines > 0) {
    warnings.push_back(
        {Warning::Kind::kLoopBroken, absl::StrCat("the model began to loop, and ", looping_lines,
                                                  " of its lines were dropped")});
  }
  if (truncated) {
    warnings.push_back({Warning::Kind::kTruncated,
                        "the model reached the most that it can write, so entities may be missing; "
                        "send a smaller part of the scan"});
  }
}

// The engine's limits on a cloud's points hold here too. Those on its extent wait for its scale.
absl::StatusOr<CloudBounds> CheckCounts(const PointView& points, int64_t max_points) {
  if (points.count <= max_points) {
    if (const CloudBounds bounds = MeasureBounds(points); bounds.points > 0) return bounds;
  }
  return CheckPoints(points, max_points);
}

}  // namespace

void WarnOfDroppedPoints(Perception& perception) {
  const Usage& usage = perception.usage;
  if (usage.non_finite_points == 0) return;
  perception.warnings.push_back({Warning::Kind::kPointsDropped,
                                 absl::StrCat(usage.non_finite_points, " of ", usage.points,
                                              " points were NaN or infinite, and were dropped")});
}

Perception PerceptionFromRaw(JobResult result) {
  const absl::Time began = absl::Now();
  Perception perception = {
      .scene = TakeScene(result), .usage = result.usage, .passes = 1, .times = result.times};
  AddWarnings(result.script.looping_lines, result.script.truncated, perception);
  perception.times.finish = absl::Now() - began;
  return perception;
}

absl::StatusOr<Perception> AlignAndDetect(const PointView& points, const Settings& settings,
                                          const ModelInfo& model, const ModelProfile& profile,
                                          EngineDetector& detector, OnAligned on_aligned) {
  const absl::Time began = absl::Now();
  SOPE_ASSIGN_OR_RETURN(const CloudBounds bounds, CheckCounts(points, model.max_points));
  SOPE_ASSIGN_OR_RETURN(Aligner aligner, Aligner::Create(points, bounds, settings.hints, profile,
                                                         model.labels, detector));
  SOPE_ASSIGN_OR_RETURN(Aligned aligned, aligner.Level());
  if (aligned.building) SOPE_RETURN_IF_ERROR(CheckPrecision(points, aligned.frame.scale));
  TiledDetections detected;
  int looping_lines = 0;
  for (bool needs_detection = true; needs_detection && aligned.building;) {
    SOPE_RETURN_IF_ERROR(on_aligned(
        {.frame = aligned.frame, .building = aligned.building, .warnings = aligned.warnings}));
    const auto options = InferenceOptionsFor(settings.quality, model, profile, aligned.zoom);
    const int looping_lines_before = detector.looping_lines();
    SOPE_ASSIGN_OR_RETURN(detected, DetectInTiles(std::move(aligned.storeys), options, detector));
    looping_lines = detector.looping_lines() - looping_lines_before;
    SOPE_ASSIGN_OR_RETURN(needs_detection, aligner.CheckScale(detected.views, aligned));
  }
  if (!aligned.building) detected = {};
  if (!detected.refusal.ok()) {
    aligned.warnings.push_back(
        {Warning::Kind::kNotARoom,
         absl::StrCat("the model could read none of the cloud, so the scene is empty: ",
                      detected.refusal.message())});
  }

  Perception perception = {.scene = std::move(detected.scene),
                           .frame = aligned.frame,
                           .building = aligned.building,
                           .warnings = std::move(aligned.warnings),
                           .usage = detector.usage(),
                           .strays = aligned.strays,
                           .passes = detector.passes(),
                           .times = detector.times()};
  perception.usage.points = points.count;
  perception.usage.non_finite_points = points.count - bounds.points;
  // Where there are other views, they make up for one that looped.
  AddWarnings(PassesFor(settings.quality) == 1 ? looping_lines : 0, detected.truncated, perception);

  StageTimes& times = perception.times;
  times.finish += detected.finishing;
  // The rest went on alignment, tiles and views.
  times.prepare = absl::Now() - began - times.queue - times.encode - times.prefill - times.decode -
                  times.finish;
  return perception;
}

}  // namespace sope

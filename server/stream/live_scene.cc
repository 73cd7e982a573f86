#include "server/stream/live_scene.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/invalid.h"
#include "core/status_macros.h"
#include "core/transform.h"
#include "server/pipeline/align_and_detect.h"
#include "server/pipeline/graph_step.h"
#include "server/stream/stable_frame.h"

namespace sope {
namespace {

constexpr double kChangeWorthAnUpdateM2 = 0.5;  // Less than a chair that comes or goes.
constexpr double kMovedM = 0.2;
// Bounds the work on a forged snapshot, whose boxes could each hold the whole map.
constexpr int64_t kMaxReadsOfAPoint = 200;
constexpr double kDegree = std::numbers::pi / 180;
constexpr double kWrongWayUp = 25 * kDegree;  // More than TrackUpAxis() takes for drift.

// A corner's three planes could stand any way up, however confident alignment is. So the up axis is
// locked once the map has a small room's surface and alignment is confident, or has several rooms'
// surface in any case. No better evidence is likely to come, and by then a robot relies on the
// frame.
constexpr double kSureOfUp = 0.9;
constexpr double kSmallRoomM2 = 30;
constexpr double kSeveralRoomsM2 = 300;

double ReachOf(const Scene& scene) {
  double reach = 1;
  for (const Wall& wall : scene.walls)
    reach = std::max({reach, wall.start.norm(), wall.end.norm()});
  for (const Box& box : scene.boxes) reach = std::max(reach, box.center.norm());
  return reach;
}

// The transform from the earlier map to the later one.
Eigen::Isometry3d CorrectionBetween(const Progress& earlier, const Progress& later) {
  return later.map_from_first * earlier.map_from_first.inverse();
}

// The pipeline saw only the map, so the counts of points come from the frames that were fused.
void ReportPointCounts(const Capture& capture, Perception& perception) {
  const auto [points, non_finite] = capture.counts;
  perception.usage.points = points;
  perception.usage.non_finite_points = non_finite;
  WarnOfDroppedPoints(perception);
}

// A full map may have evicted an obstacle but not the floor beneath it, and a large one may exceed
// a graph's limit. The stream then continues with a graph of the objects alone.
absl::Status AddGraphOfMap(const Capture& capture, const GraphSettings& settings,
                           const LabelSpace& labels, Perception& perception,
                           GraphHistory& history) {
  PointView points = capture.points.view();
  std::string why_full = capture.why_full;
  if (why_full.empty()) {
    const absl::Status whole = AddGraph(points, settings, labels, perception, &history);
    if (whole.ok()) return absl::OkStatus();
    why_full = whole.message();
  }
  perception.warnings.push_back(
      {Warning::Kind::kMapFull, absl::StrCat("the map has no rooms or free space: ", why_full)});
  points.count = 0;
  return AddGraph(points, settings, labels, perception, &history);
}

}  // namespace

absl::Status LiveScene::Replace(const Eigen::Isometry3d& new_from_old) {
  const Eigen::Isometry3d map_from_first = new_from_old * state_.progress.map_from_first;
  if (map_from_first.translation().norm() > VoxelMap::kFarthestM) {
    return Invalid(
        "the `new_from_old` corrections have moved the map too far from the origin: check their "
        "unit");
  }
  state_.map = VoxelMap(state_.map.max_voxels());
  ++state_.progress.replacements;
  state_.progress.map_from_first = map_from_first;
  return absl::OkStatus();
}

bool LiveScene::IsWhole() const {
  const Progress& read = state_.ids.progress;
  return state_.progress.replacements == read.replacements && state_.progress.frames >= read.frames;
}

bool LiveScene::IsWorthAnUpdate() const {
  return IsWhole() && state_.progress.frames > state_.ids.progress.frames &&
         state_.map.ChangedAreaM2() >= kChangeWorthAnUpdateM2;
}

Capture LiveScene::BeginUpdate(bool up_is_hinted) {
  constexpr const char* kForgotten =
      "it is full, and has evicted its oldest voxels; send `replace_map`, or use a separate stream "
      "for each part of the building";
  state_.map.ResetChangeDetection();
  Capture capture = {MapPoints(state_.map, metres_per_unit_), state_.progress, counts_,
                     state_.map.has_evicted() ? kForgotten : "", state_.map.AreaM2()};
  if (up_is_hinted) state_.ids.up_confidence.reset();
  if (state_.ids.up_confidence) {
    capture.up = TrackUpAxis(FrameAt(capture.progress), capture.points.view(), metres_per_unit_);
  }
  return capture;
}

absl::Status LiveScene::FinishUpdate(const Capture& capture, const GraphSettings& settings,
                                     const LabelSpace& labels, Perception& perception) {
  SceneIds& ids = state_.ids;
  const bool is_new_map = capture.progress.frames != ids.progress.frames ||
                          capture.progress.replacements != ids.progress.replacements;
  ApplyCorrections(capture.progress);
  StabilizeFrame(perception);
  LockUpAxis(capture, perception);
  int64_t reads_left = kMaxReadsOfAPoint * capture.points.view().count;
  const auto occupancy_in = [&](const Box& box) {
    if (reads_left < 0) return BoxOccupancy{};
    const BoxOccupancy occupancy =
        capture.points.Inside(box, perception.frame.levelled_from_scaled);
    reads_left -= occupancy.points_read;
    return occupancy;
  };
  UpdateTracks(std::exchange(perception.scene.boxes, {}), occupancy_in, is_new_map, ids.tracks);
  DropDepartedTracks(labels, capture.progress.stamp_ns, ids.tracks);
  ReportPointCounts(capture, perception);

  GraphHistory history = {.point_radius_m = capture.points.cell_m() / std::numbers::sqrt2,
                          .memory = ids.graph};
  for (const Track& track : ids.tracks.list) {
    perception.scene.boxes.push_back(track.box);
    history.tracks.push_back({absl::StrCat("bbox_", track.id)});
    if (track.seen.frame > 0) history.tracks.back().last_seen_ns = track.seen.stamp_ns;
  }
  history.memory.Move(Eigen::Affine3d(Eigen::Scaling(1 / metres_per_unit_)));
  SOPE_RETURN_IF_ERROR(AddGraphOfMap(capture, settings, labels, perception, history));
  history.memory.Move(Eigen::Affine3d(Eigen::Scaling(metres_per_unit_)));
  ids.graph = std::move(history.memory);
  return absl::OkStatus();
}

Eigen::Isometry3d LiveScene::FrameAt(const Progress& progress) const {
  const SceneIds& ids = state_.ids;
  Eigen::Isometry3d frame = *ids.levelled_from_map;
  if (progress.replacements != ids.progress.replacements) {
    frame = frame * CorrectionBetween(ids.progress, progress).inverse();
  }
  return frame;
}

void LiveScene::ApplyCorrections(const Progress& progress) {
  SceneIds& ids = state_.ids;
  if (ids.levelled_from_map) *ids.levelled_from_map = FrameAt(progress);
  if (progress.replacements != ids.progress.replacements) {
    const Eigen::Isometry3d new_from_old = CorrectionBetween(ids.progress, progress);
    ids.graph.Move(new_from_old);
    for (ReportedObject& object : ids.reported) object.center = new_from_old * object.center;
  }
  ids.progress = progress;
}

void LiveScene::StabilizeFrame(Perception& perception) {
  std::optional<Eigen::Isometry3d>& previous = state_.ids.levelled_from_map;
  std::vector<Track>& tracks = state_.ids.tracks.list;
  Eigen::Isometry3d& current = perception.frame.levelled_from_scaled;
  perception.frame.scale = metres_per_unit_;
  perception.frame.scale_source = ScaleSource::kHinted;
  perception.frame.scale_confidence = 1;
  if (perception.Warns(Warning::Kind::kNotARoom)) {
    current = previous.value_or(current);
    return;
  }
  if (!previous) {
    previous = current;
    return;
  }
  if (const double tilt = TiltBetween(*previous, current); tilt > kWrongWayUp) {
    perception.warnings.push_back(
        {Warning::Kind::kUpUncertain,
         absl::StrCat("the up direction has changed by ", std::lround(tilt / kDegree),
                      " degrees since the last update, whose objects were dropped; give the up "
                      "hint (--up) to fix it from the first frame")});
    tracks.clear();  // They were detected with the wrong up axis.
    previous = current;
    return;
  }
  const Eigen::Isometry3d stable = NearestLevelFrame(*previous, current, ReachOf(perception.scene));
  perception.scene = Transformed(std::move(perception.scene), stable * current.inverse());
  for (Track& track : tracks) {
    track.box = Transformed({.boxes = {track.box}}, stable * previous->inverse()).boxes[0];
  }
  previous = current = stable;
}

void LiveScene::LockUpAxis(const Capture& capture, Perception& perception) {
  if (perception.Warns(Warning::Kind::kNotARoom)) return;
  std::optional<double>& locked = state_.ids.up_confidence;
  double& confidence = perception.frame.up_confidence;
  if (!locked) {
    if (capture.surface_m2 >= (confidence >= kSureOfUp ? kSmallRoomM2 : kSeveralRoomsM2)) {
      locked = confidence;
    }
    return;
  }
  // Alignment was given the stream's own up as a hint, and so took it for certain.
  confidence = *locked;
  if (confidence < kSureOfUp && !perception.Warns(Warning::Kind::kUpUncertain)) {
    perception.warnings.push_back({Warning::Kind::kUpUncertain,
                                   "the map did not show clearly which way is up, and the stream "
                                   "keeps its guess; give the up hint (--up)"});
  }
}

Changes LiveScene::DiffObjects(std::vector<ReportedObject> objects) {
  absl::flat_hash_map<std::string_view, Eigen::Vector3d> before;
  for (const ReportedObject& object : state_.ids.reported) before[object.id] = object.center;
  Changes changes;
  for (ReportedObject& object : objects) {
    const auto known = before.extract(object.id);
    if (known.empty()) {
      changes.added.push_back(object.id);
    } else if ((object.center - known.mapped()).norm() > kMovedM) {
      changes.moved.push_back(object.id);
    } else {
      object.center = known.mapped();  // So that small steps add up.
    }
  }
  for (const ReportedObject& object : state_.ids.reported) {
    if (before.contains(object.id)) changes.removed.push_back(object.id);
  }
  state_.ids.reported = std::move(objects);
  ++state_.ids.update;
  return changes;
}

absl::Status LiveScene::Restore(std::string_view snapshot, std::string_view ids) {
  if (!snapshot.empty()) {
    SOPE_ASSIGN_OR_RETURN(state_, ReadSnapshot(snapshot, state_.map.max_voxels()));
  }
  if (!ids.empty()) {
    SOPE_ASSIGN_OR_RETURN(state_.ids, ReadIds(ids));
  }
  return absl::OkStatus();
}

}  // namespace sope

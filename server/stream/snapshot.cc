#include "server/stream/snapshot.h"

#include <bit>
#include <limits>
#include <utility>
#include <vector>

#include "absl/crc/crc32c.h"
#include "absl/strings/strip.h"
#include "core/invalid.h"
#include "core/status_macros.h"
#include "server/stream/binary_io.h"
#include "utf8_validity.h"

namespace sope {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kSnapshotName = "sope-map";
constexpr std::string_view kIdsName = "sope-ids";
constexpr uint32_t kVersion = 3;

constexpr double kFarM = 8 * VoxelMap::kFarthestM;
constexpr double kLargestBoxM = 100;
constexpr int kMaxCount32 = 1 << 30;  // Both leave headroom for further increments.
constexpr int64_t kMaxCount64 = int64_t{1} << 60;
constexpr uint32_t kMaxText = 1024;
constexpr uint32_t kMaxRunnerUps = 64;
constexpr uint32_t kMaxObjects = 1 << 14;
constexpr uint32_t kMaxRecords = 1 << 18;

// A field is mutable when it is read, and const when it is written.
template <typename Io, typename T>
using Field = std::conditional_t<Io::kReads, T, const T>;

template <typename Io>
void Serialize(Io& io, Field<Io, std::string>& text) {
  io.Size(text, kMaxText);
  io.Bytes(text.data(), text.size());
  io.Require(utf8_range::IsStructurallyValid(text));
}

template <typename Io>
void Serialize(Io& io, Field<Io, Eigen::Vector3d>& point) {
  for (auto& value : point) io.Number(value, -kFarM, kFarM);
}

template <typename Io>
void Serialize(Io& io, Field<Io, Eigen::Isometry3d>& pose) {
  for (int i = 0; i < 12; ++i) io.Number(pose(i % 3, i / 3), -kFarM, kFarM);
  io.Require(pose.linear().isUnitary(1e-6) && pose.linear().determinant() > 0);
}

template <typename Io>
void SerializeStamp(Io& io, Field<Io, int64_t>& stamp_ns) {
  io.Number(stamp_ns, std::numeric_limits<int64_t>::min(), std::numeric_limits<int64_t>::max());
}

template <typename Io>
void Serialize(Io& io, Field<Io, FrameStamp>& seen) {
  io.Number(seen.frame, 0, kMaxCount64);
  SerializeStamp(io, seen.stamp_ns);
}

template <typename Io>
void Serialize(Io& io, Field<Io, Progress>& progress) {
  io.Number(progress.frames, 0, kMaxCount64);
  SerializeStamp(io, progress.stamp_ns);
  io.Number(progress.replacements, 0, kMaxCount64);
  Serialize(io, progress.map_from_first);
}

template <typename Io>
void Serialize(Io& io, Field<Io, Box>& box, uint32_t version) {
  Serialize(io, box.label);
  if (version > 2) Serialize(io, box.kind);
  Serialize(io, box.center);
  io.Number(box.yaw, -kFarM, kFarM);
  for (auto& side : box.size) io.Number(side, 0, kLargestBoxM);
  io.Number(box.score, 0, 2);
  io.Size(box.runner_ups, kMaxRunnerUps);
  for (auto& [label, score] : box.runner_ups) {
    Serialize(io, label);
    io.Number(score, 0, 2);
  }
  io.Number(box.support, 0, kMaxCount32);
}

template <typename Io>
void Serialize(Io& io, Field<Io, Tracks>& tracks, uint32_t version) {
  io.Number(tracks.next_id, 0, kMaxCount64);
  io.Size(tracks.list, kMaxObjects);
  int64_t least_id = 0;
  for (auto& track : tracks.list) {
    io.Number(track.id, least_id, tracks.next_id - 1);
    least_id = track.id + 1;
    Serialize(io, track.box, version);
    for (auto* count : {&track.cells, &track.hits, &track.misses}) {
      io.Number(*count, 0, kMaxCount32);
    }
    Serialize(io, track.seen);
  }
}

template <typename Io>
void Serialize(Io& io, Field<Io, GraphMemory>& memory) {
  using Kind = GraphMemory::NodeRecord::Kind;
  io.Size(memory.records, kMaxRecords);
  for (auto& record : memory.records) {
    io.Number(record.kind, Kind::kStorey, Kind::kStandPose);
    Serialize(io, record.id);
    Serialize(io, record.name);
    io.Number(record.number, 0, kMaxCount32);
    Serialize(io, record.start);
    Serialize(io, record.end);
  }
  std::vector<std::pair<std::string, int64_t>> counts(memory.counts.begin(), memory.counts.end());
  io.Size(counts, kMaxRecords);
  for (auto& [stem, count] : counts) {
    Serialize(io, stem);
    io.Number(count, 0, kMaxCount64);
  }
  if constexpr (Io::kReads) memory.counts = {counts.begin(), counts.end()};
}

template <typename Io>
void Serialize(Io& io, Field<Io, SceneIds>& ids, uint32_t version = kVersion) {
  io.Number(ids.update, 0, kMaxCount64);
  Serialize(io, ids.progress);
  uint8_t is_levelled = ids.levelled_from_map ? 1 : 0;
  io.Number(is_levelled, 0, 1);
  if (is_levelled != 0) {
    if constexpr (Io::kReads) ids.levelled_from_map = Eigen::Isometry3d::Identity();
    Serialize(io, *ids.levelled_from_map);
    // Version 1 stored no confidence, and its up axis counts as locked.
    constexpr double kUnsettled = -1;
    double confidence = version == 1 ? 1 : ids.up_confidence.value_or(kUnsettled);
    if (version > 1) io.Number(confidence, kUnsettled, 1);
    if constexpr (Io::kReads) {
      if (confidence >= 0) ids.up_confidence = confidence;
    }
  }
  Serialize(io, ids.tracks, version);
  io.Require(is_levelled != 0 || ids.tracks.list.empty());
  Serialize(io, ids.graph);
  io.Size(ids.reported, kMaxObjects);
  for (auto& [id, center] : ids.reported) {
    Serialize(io, id);
    Serialize(io, center);
  }
}

template <typename Io>
void Serialize(Io& io, Field<Io, VoxelBlock>& block, double block_m) {
  const auto farthest = static_cast<int32_t>(VoxelMap::kFarthestM / block_m) + 1;
  for (auto& part : block.key) io.Number(part, -farthest, farthest);
  Serialize(io, block.seen);
  io.Bytes(&block.baseline, sizeof(block.baseline));
  io.Bytes(block.occupied.data(), sizeof(block.occupied));
  size_t count = 0;
  for (const uint64_t word : block.occupied) count += std::popcount(word);
  io.Require(count > 0);
  if constexpr (Io::kReads) block.voxels.resize(count);
  for (auto& voxel : block.voxels) {
    io.Bytes(voxel.offset.data(), sizeof(voxel.offset));
    io.Bytes(voxel.color.data(), sizeof(voxel.color));
    io.Bytes(voxel.bearing.data(), sizeof(voxel.bearing));
    io.Bytes(&voxel.weight, sizeof(voxel.weight));
  }
}

BinaryWriter WriteHeader(std::string_view name) {
  BinaryWriter io;
  io.Bytes(name.data(), name.size());
  io.Bytes(&kVersion, sizeof(kVersion));
  return io;
}

std::string AppendChecksum(BinaryWriter io) {
  const auto crc = static_cast<uint32_t>(absl::ComputeCrc32c(io.bytes()));
  io.Bytes(&crc, sizeof(crc));
  return std::move(io.bytes());
}

absl::Status Damaged(std::string_view what) {
  return Invalid("the stream's %s cannot be read: send the bytes complete and unchanged", what);
}

struct Payload {
  BinaryReader io;
  uint32_t version = 0;
};

absl::StatusOr<Payload> CheckHeaderAndChecksum(std::string_view bytes, std::string_view name,
                                               std::string_view what) {
  uint32_t version = 0;
  uint32_t crc = 0;
  std::string_view body = bytes;
  if (!absl::ConsumePrefix(&body, name) || body.size() < sizeof(version) + sizeof(crc)) {
    return Damaged(what);
  }
  body.remove_suffix(sizeof(crc));
  BinaryReader io(body);
  io.Bytes(&version, sizeof(version));
  if (version < 1 || version > kVersion) {
    return Invalid(
        "the version of the stream's %s is %d, and this server reads up to %d: upgrade it", what,
        version, kVersion);
  }
  const std::string_view checked = bytes.substr(0, bytes.size() - sizeof(crc));
  BinaryReader(bytes.substr(checked.size())).Bytes(&crc, sizeof(crc));
  if (absl::ComputeCrc32c(checked) != absl::crc32c_t{crc}) return Damaged(what);
  return Payload{io, version};
}

}  // namespace

std::string WriteSnapshot(const Snapshot& snapshot) {
  const VoxelMap& map = snapshot.map;
  BinaryWriter io = WriteHeader(kSnapshotName);
  Serialize(io, snapshot.progress);
  Serialize(io, snapshot.ids);
  io.bytes().reserve(io.bytes().size() + map.voxels() * sizeof(Voxel) +
                     (map.blocks().size() + 1) * sizeof(VoxelBlock));
  io.Number<uint8_t>(map.cell_m() == VoxelMap::kCoarseCellM ? 1 : 0, 0, 1);
  io.Number<uint8_t>(map.has_evicted() ? 1 : 0, 0, 1);
  io.Size(map.blocks(), kMaxCount32);
  for (const VoxelBlock& block : map.blocks()) Serialize(io, block, map.block_m());
  return AppendChecksum(std::move(io));
}

std::string WriteIds(const SceneIds& ids) {
  BinaryWriter io = WriteHeader(kIdsName);
  Serialize(io, ids);
  return AppendChecksum(std::move(io));
}

absl::StatusOr<Snapshot> ReadSnapshot(std::string_view bytes, int64_t max_voxels) {
  SOPE_ASSIGN_OR_RETURN(Payload payload, CheckHeaderAndChecksum(bytes, kSnapshotName, "snapshot"));
  auto& [io, version] = payload;
  Snapshot snapshot = {.map = VoxelMap(max_voxels)};
  Serialize(io, snapshot.progress);
  Serialize(io, snapshot.ids, version);
  uint8_t coarse = 0;
  uint8_t has_evicted = 0;
  uint32_t blocks = 0;
  io.Number(coarse, 0, 1);
  io.Number(has_evicted, 0, 1);
  io.Number(blocks, 0, kMaxCount32);
  VoxelMap& map = snapshot.map = VoxelMap(max_voxels, coarse != 0, has_evicted != 0);
  for (uint32_t i = 0; i < blocks && io.ok(); ++i) {
    VoxelBlock block;
    Serialize(io, block, map.block_m());
    io.Require(map.Insert(std::move(block)));
  }
  if (!io.ok() || !io.at_end()) return Damaged("snapshot");
  map.EnforceLimit();
  return snapshot;
}

absl::StatusOr<SceneIds> ReadIds(std::string_view bytes) {
  SOPE_ASSIGN_OR_RETURN(Payload payload, CheckHeaderAndChecksum(bytes, kIdsName, "ids"));
  auto& [io, version] = payload;
  SceneIds ids;
  Serialize(io, ids, version);
  if (!io.ok() || !io.at_end()) return Damaged("ids");
  return ids;
}

}  // namespace sope

#include "server/stream/live_scene.h"

#include <gmock/gmock.h>

#include <numbers>
#include <random>

#include "absl/crc/crc32c.h"
#include "core/transform.h"
#include "server/model/checkpoint/label_space_file.h"
#include "tests/core/status_matchers.h"
#include "tests/io/temp_folder.h"
#include "tests/stream/room.h"

namespace sope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using enum absl::StatusCode;

constexpr int64_t kRoomy = 1'000'000;
const char* const kVersion1 = "tests/stream/snapshot_v1.bin";

struct Update {
  Perception perception;
  Changes changes;
  std::vector<std::string> objects;  // Each one's id and name.
};

// As if the model had found `boxes`, which are in the map's frame.
Update Read(LiveScene& scene, std::vector<Box> boxes,
            const Eigen::Isometry3d& levelled_from_map = Eigen::Isometry3d::Identity()) {
  Update update = {{.scene = Transformed({.boxes = std::move(boxes)}, levelled_from_map),
                    .frame = {levelled_from_map}}};
  EXPECT_THAT(scene.FinishUpdate(scene.BeginUpdate(), {}, DefaultLabelSpace(), update.perception),
              IsOk());
  std::vector<ReportedObject> reported;
  for (const ObjectNode& object : update.perception.graph->objects) {
    reported.push_back(
        {object.id, update.perception.frame.levelled_from_scaled.inverse() * object.box.center});
    update.objects.push_back(object.id + " " + object.name);
  }
  update.changes = scene.DiffObjects(std::move(reported));
  return update;
}

std::vector<std::pair<int, int>> StandPoses(const Update& update) {
  std::vector<std::pair<int, int>> poses;
  for (const StandPose& pose : update.perception.graph->objects.at(0).stand_poses) {
    poses.emplace_back(pose.number, std::lround(100 * pose.position.sum()));
  }
  return poses;
}

class LiveSceneTest : public testing::Test {
 protected:
  void Chunk(const std::vector<Box>& boxes, int64_t stamp_ns = 1,
             const Eigen::Isometry3d& motion = Eigen::Isometry3d::Identity()) {
    Cloud cloud = CloudOf(With(Shell(), boxes));
    for (CloudPoint& point : cloud) point.position = motion.cast<float>() * point.position;
    scene.Fuse(PointsFrame{ViewOf(cloud)}, stamp_ns);
  }

  // Sees the far half of the room, and not `table`.
  void Look(const std::vector<Box>& boxes, int64_t stamp_ns) {
    scene.Fuse(Shoot(camera, With(Shell(), boxes), Looking({1, 2, 1.2}, 0, -0.3)), stamp_ns);
  }

  LiveScene scene{kRoomy, 1};
  Camera camera{320};
  const Box chair = Crate(3, 1.5);
  const Box table = Crate(0.6, 3.3, "table");
};

TEST_F(LiveSceneTest, KeepsIdsItsFrameAndStandPosesHoweverTheMapIsRead) {
  Chunk({chair, table});
  const Update first = Read(scene, {chair, table});
  EXPECT_THAT(first.objects, ElementsAre("bbox_0 chair_0", "bbox_1 table_0"));
  EXPECT_THAT(first.changes.added, ElementsAre("bbox_0", "bbox_1"));

  const Eigen::Isometry3d turned =
      Eigen::Translation3d(2, -1, 0.01) *
      Eigen::AngleAxisd(std::numbers::pi / 2 + 0.01, Eigen::Vector3d::UnitZ());
  const Update second = Read(scene, {table, chair}, turned);
  EXPECT_EQ(second.objects, first.objects);
  EXPECT_TRUE(second.perception.frame.levelled_from_scaled.matrix().isIdentity());
  EXPECT_THAT(StandPoses(first), testing::Not(IsEmpty()));
  EXPECT_EQ(StandPoses(second), StandPoses(first));
  EXPECT_THAT(second.changes, testing::FieldsAre(IsEmpty(), IsEmpty(), IsEmpty()));
}

const Eigen::Isometry3d kOnItsSide(Eigen::AngleAxisd(std::numbers::pi / 2,
                                                     Eigen::Vector3d::UnitX()));

// As if alignment, left to itself, would stand the map as `preferred` does.
Perception Align(LiveScene& scene, const Eigen::Isometry3d& preferred, double confidence = 1) {
  const Capture capture = scene.BeginUpdate();
  Perception perception = {
      .frame = {.levelled_from_scaled = preferred, .up_confidence = confidence}};
  if (capture.up) {
    perception.frame = {.up_confidence = 1};
    perception.frame.levelled_from_scaled.rotate(
        Eigen::Quaterniond::FromTwoVectors(*capture.up, Eigen::Vector3d::UnitZ()));
  }
  EXPECT_THAT(scene.FinishUpdate(capture, {}, DefaultLabelSpace(), perception), IsOk());
  return perception;
}

double DegreesOff(const Perception& perception, const Eigen::Vector3d& up) {
  const double cosine = perception.frame.levelled_from_scaled.linear().row(2).dot(up);
  return std::acos(std::min(cosine, 1.0)) * 180 / std::numbers::pi;
}

TEST_F(LiveSceneTest, KeepsItsUpThroughLaterUpdatesAndASnapshot) {
  Chunk({chair, table});
  Align(scene, Eigen::Isometry3d::Identity());
  Chunk({Crate(2, 2)});
  LiveScene replica(kRoomy, 1);
  ASSERT_THAT(replica.Restore(WriteSnapshot(scene.state()), ""), IsOk());
  for (LiveScene* each : {&scene, &replica}) {
    const Perception later = Align(*each, kOnItsSide);
    EXPECT_LT(DegreesOff(later, Eigen::Vector3d::UnitZ()), 0.1);
    EXPECT_THAT(later.warnings, IsEmpty());
  }
  EXPECT_FALSE(scene.BeginUpdate(/*up_is_hinted=*/true).up);
}

TEST_F(LiveSceneTest, ACornerSettlesNothingAndATurnIsNotSilent) {
  scene.Fuse(Shoot(camera, Shell(), Looking({1.5, 1.5, 1.2}, -2.4, -0.4)), 1);
  EXPECT_THAT(Align(scene, kOnItsSide).warnings, IsEmpty());
  Chunk({chair, table});
  const Perception whole = Align(scene, Eigen::Isometry3d::Identity());
  EXPECT_LT(DegreesOff(whole, Eigen::Vector3d::UnitZ()), 0.1);
  ASSERT_EQ(whole.warnings.size(), 1);
  EXPECT_THAT(whole.warnings[0].message, HasSubstr("changed by 90 degrees"));
  EXPECT_TRUE(scene.BeginUpdate().up);
}

TEST_F(LiveSceneTest, AnUnsureUpIsSettledOnlyInALargeMapAndStaysUnsure) {
  Chunk({});
  Align(scene, Eigen::Isometry3d::Identity(), 0.6);
  EXPECT_FALSE(scene.BeginUpdate().up);
  for (const int x : {6, 12, 18}) Chunk({}, 2, Eigen::Isometry3d(Eigen::Translation3d(x, 0, 0)));
  Align(scene, Eigen::Isometry3d::Identity(), 0.6);
  const Perception later = Align(scene, kOnItsSide);
  EXPECT_LT(DegreesOff(later, Eigen::Vector3d::UnitZ()), 0.1);
  EXPECT_EQ(later.frame.up_confidence, 0.6);
  EXPECT_TRUE(later.Warns(Warning::Kind::kUpUncertain));
}

TEST_F(LiveSceneTest, ItsUpFollowsDriftAndALoopClosure) {
  Chunk({chair, table});
  Align(scene, Eigen::Isometry3d::Identity());
  const Eigen::Isometry3d drift(Eigen::AngleAxisd(0.05, Eigen::Vector3d::UnitY()));
  ASSERT_THAT(scene.Replace(Eigen::Isometry3d::Identity()), IsOk());
  Chunk({chair, table}, 2, drift);
  EXPECT_LT(DegreesOff(Align(scene, kOnItsSide), drift.linear().col(2)), 0.2);

  ASSERT_THAT(scene.Replace(kOnItsSide), IsOk());
  Chunk({chair, table}, 3, kOnItsSide * drift);
  const Perception closed = Align(scene, Eigen::Isometry3d::Identity());
  EXPECT_LT(DegreesOff(closed, (kOnItsSide * drift).linear().col(2)), 0.2);
  EXPECT_THAT(closed.warnings, IsEmpty());
}

TEST_F(LiveSceneTest, AMapThatHasForgottenOffersNoFreeSpace) {
  scene = LiveScene(10'000, 1);
  Chunk({chair, table});
  const Perception perception = Read(scene, {chair}).perception;
  EXPECT_THAT(perception.warnings,
              testing::Contains(testing::Field(&Warning::kind, Warning::Kind::kMapFull)));
  EXPECT_THAT(perception.graph->storeys, IsEmpty());
}

TEST_F(LiveSceneTest, AnAddedObjectTakesNoOthersName) {
  Chunk({chair, table});
  const auto name_of = [&](const char* name, const char* label) {
    const GraphSettings settings = {
        .objects = {{.name = name,
                     .label = label,
                     .pose = Eigen::Isometry3d(Eigen::Translation3d(2, 2, 0.8)),
                     .size = {0.1, 0.1, 0.1}}}};
    Perception perception;
    EXPECT_THAT(scene.FinishUpdate(scene.BeginUpdate(), settings, DefaultLabelSpace(), perception),
                IsOk());
    return perception.graph->objects.at(0).name;
  };
  EXPECT_EQ(name_of("", "cup"), "cup_0");
  EXPECT_EQ(name_of("", "cup"), "cup_0");
  EXPECT_EQ(name_of("", "knife"), "knife_0");
  EXPECT_EQ(name_of("book_0", "book"), "book_0");
  EXPECT_EQ(name_of("", "book"), "book_1");
}

TEST_F(LiveSceneTest, AnObjectOutOfViewStaysWithWhenItWasLastSeen) {
  Chunk({chair, table}, 100);
  Read(scene, {chair, table});
  for (int stamp = 101; stamp < 106; ++stamp) {
    Look({chair}, stamp);
    const Update update = Read(scene, {chair});
    ASSERT_THAT(update.objects, ElementsAre("bbox_0 chair_0", "bbox_1 table_0"));
    EXPECT_EQ(update.perception.graph->objects[0].last_seen_ns, stamp);
    EXPECT_EQ(update.perception.graph->objects[1].last_seen_ns, 100);
  }
}

TEST_F(LiveSceneTest, AChairThatIsMovedKeepsItsIdAndOneThatIsTakenAwayGoes) {
  Look({chair}, 1);
  Read(scene, {chair});
  const Box moved = Crate(3.5, 2.8);
  Look({moved}, 2);
  EXPECT_TRUE(scene.IsWorthAnUpdate());
  const Update update = Read(scene, {moved});
  EXPECT_THAT(update.objects, ElementsAre("bbox_0 chair_0"));
  EXPECT_THAT(update.changes.moved, ElementsAre("bbox_0"));
  Look({moved}, 3);
  EXPECT_FALSE(scene.IsWorthAnUpdate());

  Look({}, 4);
  EXPECT_THAT(Read(scene, {}).changes.removed, ElementsAre("bbox_0"));
  Look({chair}, 5);
  EXPECT_THAT(Read(scene, {chair}).objects, ElementsAre("bbox_1 chair_1"));
}

TEST_F(LiveSceneTest, RidesOutOneWaverOfTheModelAndNotTwo) {
  const auto read = [&](const char* label) {
    Look({chair}, 1);
    return Read(scene, {Crate(3, 1.5, label)}).objects;
  };
  for (const char* label : {"chair", "chair", "stool", "chair", "stool"}) {
    EXPECT_THAT(read(label), ElementsAre("bbox_0 chair_0"));
  }
  EXPECT_THAT(read("stool"), ElementsAre("bbox_1 stool_0"));
}

TEST_F(LiveSceneTest, APersonGoesAtTheFirstMissOrOnceLongOutOfView) {
  constexpr int64_t kSecondNs = 1'000'000'000;
  Box person = chair;
  person.label = "person";
  for (int second = 1; second <= 3; ++second) {
    Chunk({person}, second * kSecondNs);
    ASSERT_THAT(Read(scene, {person}).objects, ElementsAre("bbox_0 person_0"));
  }
  Chunk({person}, 4 * kSecondNs);
  EXPECT_THAT(Read(scene, {}).objects, IsEmpty());

  EXPECT_THAT(Read(scene, {person}).objects, testing::SizeIs(1));
  const Cloud elsewhere = {{Eigen::Vector3f(9, 9, 0)}};
  scene.Fuse(PointsFrame{ViewOf(elsewhere)}, 20 * kSecondNs);
  EXPECT_THAT(Read(scene, {person}).objects, IsEmpty());
}

TEST_F(LiveSceneTest, AnObjectOutOfViewDoesNotTurnIntoAnUnknownOne) {
  Chunk({table});
  Read(scene, {table});
  Box leftover = table;
  leftover.label = kUnknownLabel;
  for (int stamp = 2; stamp < 6; ++stamp) {
    const Cloud elsewhere = {{Eigen::Vector3f(9, 9, 0)}};
    scene.Fuse(PointsFrame{ViewOf(elsewhere)}, stamp);
    EXPECT_THAT(Read(scene, {leftover}).objects, ElementsAre("bbox_0 table_0"));
  }
}

TEST_F(LiveSceneTest, ASnapshotKeepsAnObjectsKind) {
  Box armchair = chair;
  armchair.kind = "armchair";
  Chunk({armchair});
  Read(scene, {armchair});
  const Snapshot snapshot = ReadSnapshot(WriteSnapshot(scene.state()), kRoomy).value();
  EXPECT_EQ(snapshot.ids.tracks.list.at(0).box.kind, "armchair");
}

TEST_F(LiveSceneTest, ReadingOneMapAgainAndAgainRemovesNothing) {
  for (int stamp = 1; stamp < 4; ++stamp) {
    Look({chair}, stamp);
    Read(scene, {chair});
  }
  Look({chair}, 4);
  for (int again = 0; again < 5; ++again) {
    EXPECT_THAT(Read(scene, {Crate(3, 1.5, "stool")}).objects, ElementsAre("bbox_0 chair_0"));
  }
}

TEST_F(LiveSceneTest, KeepsIdsThroughALoopClosureEvenIfItIsReplayed) {
  const Box other = Crate(2, 1.5);
  Chunk({chair, other});
  const Update before = Read(scene, {chair, other});
  const std::string older = WriteSnapshot(scene.state());

  // It puts each chair where the other was, or further.
  const Eigen::Isometry3d correction(Eigen::Translation3d(1, 0, 0));
  const auto close_the_loop = [&] {
    ASSERT_THAT(scene.Replace(correction), IsOk());
    EXPECT_FALSE(scene.IsWhole());
    Chunk({chair, other}, 2, correction);
    const Update after = Read(scene, {Crate(3, 1.5), Crate(4, 1.5)}, correction.inverse());
    EXPECT_EQ(after.objects, before.objects);
    EXPECT_NEAR(after.perception.scene.boxes[0].center.x(), 3, 1e-9);
    EXPECT_THAT(after.changes, testing::FieldsAre(IsEmpty(), IsEmpty(), IsEmpty()));
  };
  close_the_loop();
  ASSERT_THAT(scene.Restore(older, WriteIds(scene.state().ids)), IsOk());
  close_the_loop();
  EXPECT_EQ(scene.state().ids.update, 3);
}

TEST_F(LiveSceneTest, ASnapshotHoldsEverything) {
  Chunk({chair, table});
  Look({chair}, 2);
  const Update before = Read(scene, {chair, table});
  const std::string bytes = WriteSnapshot(scene.state());
  LiveScene replica(kRoomy, 1);
  ASSERT_THAT(replica.Restore(bytes, ""), IsOk());
  EXPECT_TRUE(WriteSnapshot(replica.state()) == bytes);
  const Update after = Read(replica, {table, chair});
  EXPECT_EQ(after.objects, before.objects);
  EXPECT_EQ(StandPoses(after), StandPoses(before));

  LiveScene smaller(10'000, 1);
  ASSERT_THAT(smaller.Restore(bytes, ""), IsOk());
  EXPECT_LE(smaller.state().map.voxels(), 10'000);
}

TEST_F(LiveSceneTest, DropsForgedTracksThatWouldTakeMinutesToCheck) {
  scene.Fuse(PointsFrame{ViewOf(CloudOf(With({}, {chair})))}, 1);
  SceneIds forged = {.levelled_from_map = Eigen::Isometry3d::Identity()};
  for (int64_t& id = forged.tracks.next_id; id < 10'000; ++id) {
    forged.tracks.list.push_back({.id = id, .box = {.size = {50, 50, 50}}, .hits = 3});
  }
  ASSERT_THAT(scene.Restore("", WriteIds(forged)), IsOk());
  EXPECT_LE(Read(scene, {}).objects.size(), 201);
}

TEST(Snapshot, OfVersion1StillOpens) {
  LiveScene scene(kRoomy, 1);
  ASSERT_THAT(scene.Restore(ReadText(kVersion1), ""), IsOk());
  const Update update = Read(scene, {});
  EXPECT_THAT(update.objects, ElementsAre("bbox_0 chair_0"));
  EXPECT_EQ(update.perception.graph->objects[0].last_seen_ns, 1234);
  EXPECT_EQ(update.perception.graph->objects[0].box.center, Eigen::Vector3d(1, 1, 0.4));
  EXPECT_EQ(scene.state().ids.update, 2);
  EXPECT_TRUE(scene.BeginUpdate().up);
}

TEST(Snapshot, OfVersion2StillOpens) {
  const Snapshot snapshot = ReadSnapshot(ReadText("tests/stream/snapshot_v2.bin"), kRoomy).value();
  EXPECT_EQ(snapshot.ids.up_confidence, 0.75);
  EXPECT_EQ(snapshot.ids.tracks.list.at(0).box.center, Eigen::Vector3d(1, 1, 0.4));
}

TEST(Snapshot, OfVersion3StillOpens) {
  const Snapshot snapshot = ReadSnapshot(ReadText("tests/stream/snapshot_v3.bin"), kRoomy).value();
  EXPECT_EQ(snapshot.ids.tracks.list.at(0).box.kind, "armchair");
  EXPECT_EQ(snapshot.ids.tracks.list.at(0).box.center, Eigen::Vector3d(1, 1, 0.4));
}

TEST(Snapshot, ThatIsDamagedOrNewerIsRefused) {
  const std::string good = ReadText(kVersion1);
  for (const size_t size : {size_t{1}, size_t{14}, good.size() / 2, good.size() - 1}) {
    EXPECT_THAT(ReadSnapshot(good.substr(0, size), kRoomy), StatusIs(kInvalidArgument));
  }
  std::string bytes = good;
  bytes[good.size() - 9] ^= 1;
  EXPECT_THAT(ReadSnapshot(bytes, kRoomy), StatusIs(kInvalidArgument, HasSubstr("unchanged")));
  bytes[8] = 4;
  EXPECT_THAT(ReadSnapshot(bytes, kRoomy), StatusIs(kInvalidArgument, HasSubstr("upgrade")));
  EXPECT_THAT(ReadIds(good), StatusIs(kInvalidArgument));
}

TEST(Snapshot, WithAnyBytesUnderATrueChecksumIsRefusedOrWorks) {
  const std::string good = ReadText(kVersion1);
  std::mt19937 random(1);
  int opened = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::string bytes = good.substr(0, good.size() - 4);
    for (int i = 0; i < 2; ++i) bytes[12 + random() % 2000] = static_cast<char>(random());
    const auto crc = static_cast<uint32_t>(absl::ComputeCrc32c(bytes));
    bytes.append(reinterpret_cast<const char*>(&crc), sizeof(crc));
    LiveScene scene(kRoomy, 1);
    const absl::Status status = scene.Restore(bytes, "");
    ASSERT_THAT(status, testing::AnyOf(IsOk(), StatusIs(kInvalidArgument)));
    if (!status.ok()) continue;
    ++opened;
    Perception perception;
    ASSERT_THAT(scene.FinishUpdate(scene.BeginUpdate(), {}, DefaultLabelSpace(), perception),
                testing::AnyOf(IsOk(), StatusIs(kInvalidArgument)));
  }
  EXPECT_THAT(opened, testing::AllOf(testing::Gt(20), testing::Lt(380)));
}

}  // namespace
}  // namespace sope

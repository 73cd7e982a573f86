#include "server/rpc/messages/request.h"

#include <algorithm>
#include <climits>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/core/status_matchers.h"
#include "tests/service/messages.h"

namespace sope {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;

auto IsInvalid(const char* cause) {
  return StatusIs(absl::StatusCode::kInvalidArgument, testing::HasSubstr(cause));
}

class ReadCloudTest : public testing::Test {
 protected:
  // Reads the cloud with the fields of `changes` set.
  absl::StatusOr<PointView> Read(const std::string& changes = "") {
    changed_ = cloud_;
    changed_.MergeFrom(Parse<v1::PointCloud>(changes));
    return ReadCloud(changed_, repacked_);
  }

  v1::PointCloud cloud_ = XyzCloud();
  v1::PointCloud changed_;
  std::string repacked_;
};

TEST_F(ReadCloudTest, ViewsPackedPointsWhereTheyLie) {
  for (const char* shape : {"", "height: 1", "width: 2", "width: 1 height: 2 row_step: 12"}) {
    const absl::StatusOr<PointView> points = Read(shape);
    ASSERT_THAT(points, IsOk()) << shape;
    EXPECT_EQ(points->count, 2);
    EXPECT_EQ(static_cast<const void*>(points->data), changed_.data().data());
  }
}

TEST_F(ReadCloudTest, ReadsPaddedBigEndianRows) {
  cloud_ = XyzCloud({1, 2, 3, -1, 4, 5, 6, -1});
  for (const bool big_endian : {false, true}) {
    std::string& data = *cloud_.mutable_data();
    for (auto at = data.begin(); big_endian && at != data.end(); at += 4) std::reverse(at, at + 4);
    cloud_.set_is_bigendian(big_endian);

    const absl::StatusOr<PointView> points = Read("width: 1 height: 2 row_step: 16");
    ASSERT_THAT(points, IsOk());
    ASSERT_EQ(points->count, 2);
    EXPECT_THAT(points->Position(0), ElementsAre(1, 2, 3));
    EXPECT_THAT(points->Position(1), ElementsAre(4, 5, 6));
  }
}

TEST_F(ReadCloudTest, RefusesAShapeThatDisagreesWithTheData) {
  EXPECT_THAT(Read("width: 3"), IsInvalid("24 bytes of data are not 1 rows of 36"));
  EXPECT_THAT(Read("width: 2 height: 2"), IsInvalid("not 2 rows of 24"));
  EXPECT_THAT(Read("width: 2 row_step: 12"), IsInvalid("row step, 12, is less"));
  EXPECT_THAT(Read("row_step: 24"), IsInvalid("width is 0"));
  EXPECT_THAT(Read("width: 4294967295 height: 4294967295 point_step: 4294967295"),
              IsInvalid("are not 4294967295 rows"));
  EXPECT_THAT(Read("point_step: 16"), IsInvalid("not a multiple of its point step"));
}

TEST_F(ReadCloudTest, RefusesBadFields) {
  cloud_.mutable_fields()->RemoveLast();
  EXPECT_THAT(Read(), IsInvalid("no field 'z'"));
  EXPECT_THAT(Read("is_bigendian: true"), IsInvalid("no field 'z'"));
  EXPECT_THAT(Read("fields { name: 'z' offset: 8 }"), IsInvalid("datatype 0"));
  // 263 is FLOAT32 in its lowest byte.
  EXPECT_THAT(Read("fields { name: 'z' offset: 8 datatype: 263 }"), IsInvalid("datatype"));
}

TEST_F(ReadCloudTest, RefusesAMissingCloud) {
  cloud_.Clear();
  EXPECT_THAT(Read(), IsInvalid("cloud is missing"));
}

absl::StatusOr<Settings> SettingsOf(const char* text) {
  return ReadOptions(Parse<v1::Options>(text));
}

absl::StatusOr<SamplingParams> SamplingOf(const char* text) {
  const absl::StatusOr<Settings> settings = SettingsOf(text);
  if (!settings.ok()) return settings.status();
  return settings->sampling;
}

TEST(ReadOptionsTest, TakesUpFromGravityOrAnAxis) {
  EXPECT_EQ(SettingsOf("").value().hints.up, std::nullopt);
  EXPECT_EQ(SettingsOf("hints { gravity { y: 9.8 } }").value().hints.up, Eigen::Vector3d(0, -1, 0));
  EXPECT_EQ(SettingsOf("hints { up_axis: AXIS_Z }").value().hints.up, Eigen::Vector3d(0, 0, 1));
  EXPECT_EQ(SettingsOf("hints { up_axis: AXIS_NEGATIVE_X }").value().hints.up,
            Eigen::Vector3d(-1, 0, 0));
}

TEST(ReadOptionsTest, RefusesAHintThatMeansNothingOrThatRawWouldIgnore) {
  EXPECT_THAT(SettingsOf("hints { gravity {} }"), IsInvalid("gravity"));
  EXPECT_THAT(SettingsOf("hints { gravity { x: nan } }"), IsInvalid("gravity"));
  EXPECT_THAT(SettingsOf("hints { up_axis: 9 }"), IsInvalid("up_axis"));
  EXPECT_THAT(SettingsOf("hints { metres_per_unit: -1 }"), IsInvalid("metres_per_unit"));
  EXPECT_THAT(SettingsOf("quality: QUALITY_RAW hints { up_axis: AXIS_Y }"), IsInvalid("raw"));
  EXPECT_THAT(SettingsOf("quality: QUALITY_RAW hints { up_axis: AXIS_Z metres_per_unit: 1 }"),
              IsOk());
}

TEST(ReadOptionsTest, IsGreedyByDefault) {
  EXPECT_THAT(SamplingOf("").value(), FieldsAre(0, 0, 1, 0));
}

TEST(ReadOptionsTest, KeepsAHugeTopKPositive) {
  EXPECT_THAT(
      SamplingOf("sampling { temperature: 2 top_k: 4294967295 top_p: 0.5 seed: 7 }").value(),
      FieldsAre(2, INT_MAX, 0.5, 7));
}

TEST(ReadOptionsTest, NamesTheFieldThatIsOutOfRange) {
  EXPECT_THAT(SamplingOf("sampling { temperature: -1 }"), IsInvalid("temperature"));
  EXPECT_THAT(SamplingOf("sampling { temperature: nan }"), IsInvalid("temperature"));
  EXPECT_THAT(SamplingOf("sampling { temperature: inf }"), IsInvalid("temperature"));
  EXPECT_THAT(SamplingOf("sampling { top_p: 1.5 }"), IsInvalid("top_p"));
  EXPECT_THAT(SamplingOf("sampling { top_p: nan }"), IsInvalid("top_p"));
  EXPECT_THAT(SamplingOf("quality: 99"), IsInvalid("quality 99"));
}

TEST(ReadFilterTest, ListsTheClassesOfAModelThatHasAList) {
  const auto filter = Parse<v1::ObjectFilter>("labels: ['bed', 'piano']");
  EXPECT_THAT(ReadFilter(filter, {.categories = {"bed", "sofa"}}),
              IsInvalid("no class 'piano': it knows bed, sofa"));
  EXPECT_THAT(ReadFilter(filter, {.categories = {}}), IsOk());
}

TEST(ReadFilterTest, TakesAClassOrAKindAndUnknownIfThatIsReported) {
  const Box desk = {.label = "table", .kind = "desk"};
  EXPECT_TRUE(BoxFilter{{"table"}}.Keeps(desk));
  EXPECT_TRUE(BoxFilter{{"desk"}}.Keeps(desk));
  EXPECT_FALSE(BoxFilter{{"desk"}}.Keeps({.label = "table"}));
  const LabelSpace labels({{"desk", {.kind_of = "table"}}}, {});
  for (const char* served : {"desk", "table"}) {
    EXPECT_THAT(ReadFilter(Parse<v1::ObjectFilter>("labels: ['desk', 'table']"),
                           {.categories = {served}, .labels = labels}),
                IsOk());
  }
  const auto filter = Parse<v1::ObjectFilter>("labels: 'unknown'");
  EXPECT_THAT(ReadFilter(filter, {.categories = {"bed"}, .reports_every_object = true}), IsOk());
  EXPECT_THAT(ReadFilter(filter, {.categories = {"bed"}}), IsInvalid("no class 'unknown'"));
}

TEST(ReadFilterTest, RefusesAScoreThatIsNoFraction) {
  EXPECT_THAT(ReadFilter(Parse<v1::ObjectFilter>("min_score: 50"), {}), IsInvalid("min_score"));
}

}  // namespace
}  // namespace sope

#include <gmock/gmock.h>

#include <random>

#include "client/export/floor_plan.h"
#include "client/export/page.h"
#include "client/export/reply.h"
#include "client/export/text.h"
#include "core/packed_cloud.h"
#include "tests/client/fake_server.h"
#include "tests/core/bytes.h"

namespace sope {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

PointView View(const std::string& data) {
  return ViewPoints({12, {{"x", 0}, {"y", 4}, {"z", 8}}}, data).value();
}

std::string FloorPoints(int count) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> unit;
  std::string data;
  for (int i = 0; i < count; ++i) data += Bytes(4 * unit(random), 3 * unit(random), 0.F);
  return data;
}

TEST(Export, AScriptNamesWallsByPlaceAndNotById) {
  EXPECT_EQ(ToScript(FakeScene()),
            "wall_0=Wall(0.0000,0.0000,0.0000,4.0000,0.0000,0.0000,2.5000,0.0000)\n"
            "wall_1=Wall(4.0000,0.0000,0.0000,4.0000,3.0000,0.0000,2.5000,0.1000)\n"
            "door_0=Door(wall_1,4.0000,1.0000,1.0000,0.9000,2.0000)\n"
            "window_0=Window(wall_0,2.0000,0.0000,1.5000,1.2000,1.0000)\n"
            "bbox_0=Bbox(sofa,1.0000,2.0000,0.5000,-1.5708,2.0000,1.0000,0.8000)\n");
}

TEST(Export, ACutOffAnswerNeverLooksComplete) {
  v1::SceneGraphResponse reply = FakeScene();
  EXPECT_EQ(Summarize(reply), "2 walls, 1 door, 1 window, 1 object");
  reply.mutable_report()->set_complete(false);
  EXPECT_THAT(ToScript(reply), StartsWith("# INCOMPLETE"));
  EXPECT_THAT(ToTable(reply), HasSubstr("INCOMPLETE"));
  EXPECT_THAT(ToJson(reply, /*one_line=*/true), HasSubstr(R"("complete":false)"));
}

TEST(Export, PrintableKeepsUnicodeAndNothingHarmful) {
  EXPECT_EQ(Printable("K\xC3\xBC"
                      "che\x1B[2J\n\xFF\xC3"),
            "K\xC3\xBC"
            "che?[2J???");
}

TEST(FloorPlan, KeepsLabelsAndTitlesAsText) {
  Scene scene = ToScene(FakeScene());
  scene.boxes[0].label = "<script>&";
  EXPECT_THAT(DrawFloorPlan(scene, View(FloorPoints(9)), "<b>.ply", "\x01"),
              AllOf(HasSubstr(">&lt;script&gt;&amp;</text>"), HasSubstr(">&lt;b&gt;.ply</text>"),
                    Not(HasSubstr("<script")), Not(HasSubstr("\x01"))));
}

TEST(FloorPlan, HasYUpAndIgnoresStrayPoints) {
  const std::string data = FloorPoints(1000) + Bytes(500.F, 0.F, 0.F);
  const Page page(ToScene(FakeScene()), View(data));
  EXPECT_GT(page.px_per_m(), 200);
  EXPECT_TRUE(
      (page.At({1, 1}) - page.At({0, 0})).isApprox(Eigen::Vector2d(1, -1) * page.px_per_m()));
  EXPECT_THAT(DrawFloorPlan({}, View(data), "", ""), HasSubstr(">1 m</text>"));
}

TEST(FloorPlan, StaysSmallForALargeCloudAndFiniteForNone) {
  EXPECT_LT(DrawFloorPlan({}, View(FloorPoints(1'000'000)), "", "").size(), 1'000'000);
  for (const std::string& data : {std::string(), Bytes(1.F, 1.F, 1.F), Bytes(NAN, NAN, NAN)}) {
    EXPECT_THAT(DrawFloorPlan({}, View(data), "", ""),
                AllOf(Not(HasSubstr("nan")), Not(HasSubstr("inf"))));
  }
}

}  // namespace
}  // namespace sope

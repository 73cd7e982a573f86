#include <gmock/gmock.h>

#include "absl/strings/str_format.h"
#include "absl/strings/substitute.h"
#include "tests/core/bytes.h"
#include "tests/io/points.h"

namespace sope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A scene that starts at the first of `nodes`, whose one mesh is a coloured triangle.
std::string Glb(std::string_view nodes, int vertices = 3) {
  const std::string data = Bytes(1.F, 0.F, 0.F, 0.F, 1.F, 0.F, 0.F, 0.F, 1.F) +
                           Bytes(0xFF0033FF, 0xFF0033FF, 0xFF030201);
  std::string json = absl::Substitute(
      R"({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [$0],
          "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "COLOR_0": 1}}]}],
          "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": $1},
                        {"bufferView": 1, "componentType": 5121, "type": "VEC4", "count": 3,
                         "normalized": true}],
          "bufferViews": [{"buffer": 0, "byteLength": 36},
                          {"buffer": 0, "byteOffset": 36, "byteLength": 12}],
          "buffers": [{"byteLength": 48}]})",
      nodes, vertices);
  json.resize((json.size() + 3) / 4 * 4, ' ');
  const std::string chunks = Bytes<uint32_t>(json.size()) + "JSON" + json +
                             Bytes<uint32_t>(data.size()) + Bytes('B', 'I', 'N', '\0') + data;
  return "glTF" + Bytes<uint32_t, uint32_t>(2, 12 + chunks.size()) + chunks;
}

TEST(Glb, PlacesAMeshAtEachOfItsNestedNodes) {
  const absl::StatusOr<Scan> scan =
      ReadAs("a.glb", Glb(R"({"mesh": 0, "scale": [2, 2, 2], "children": [1]},
                             {"translation": [10, 0, 0], "children": [2]},
                             {"mesh": 0, "rotation": [0, 0, 1, 0]})"));
  ASSERT_THAT(PointsOf(scan), ElementsAre(Point{2, 0, 0, 255, 51, 0}, Point{0, 2, 0, 255, 51, 0},
                                          Point{0, 0, 2, 1, 2, 3}, Point{18, 0, 0, 255, 51, 0},
                                          Point{20, -2, 0, 255, 51, 0}, Point{20, 0, 2, 1, 2, 3}));
  EXPECT_THAT(scan->triangles, ElementsAre(Triangle{0, 1, 2}, Triangle{3, 4, 5}));
}

TEST(Glb, LyingCountsAndEndlessNestingAreErrors) {
  EXPECT_THAT(ErrorOf(ReadAs("a.glb", Glb(R"({"mesh": 0})", 2'000'000'000))), HasSubstr("assimp"));
  EXPECT_THAT(ErrorOf(ReadAs("a.glb", Glb(R"({"children": [0]})"))), HasSubstr("assimp"));
  std::string chain;  // Deep enough to overflow the library's stack.
  for (int i = 1; i < 100'000; ++i) absl::StrAppendFormat(&chain, R"({"children": [%d]},)", i);
  EXPECT_THAT(ErrorOf(ReadAs("a.glb", Glb(chain + R"({"mesh": 0})"))), HasSubstr("damaged"));
}

TEST(Glb, SurvivesCutsAndDamage) { ExpectCutsAndDamageAreHandled("a.glb", Glb(R"({"mesh": 0})")); }

}  // namespace
}  // namespace sope

// From a labelled scan to a training example.

#include "train/example/example.h"

#include <algorithm>

#include "core/geometry.h"
#include "core/transform.h"
#include "server/model/checkpoint/label_space_file.h"
#include "tests/core/status_matchers.h"
#include "train/data/augment.h"
#include "train/data/label_geometry.h"
#include "train/example/bins.h"
#include "train/example/position_ids.h"
#include "train/example/probe_targets.h"
#include "train/example/script_tokenizer.h"
#include "train/example/writing_order.h"
#include "train/synth/generator.h"

namespace sope::train {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

LabelledScan SmallRoom(uint64_t seed) {
  static const auto generator = Generator::Create({.max_floor_area_m2 = 14}).value();
  return generator->Generate(seed);
}

int CountInside(const View& view, const Box& box) {
  return std::ranges::count_if(view.cloud,
                               [padded = PaddedBox(box, 0.03)](const CloudPoint& point) {
                                 return padded.Contains(point.position.cast<double>());
                               });
}

TEST(Augment, BoxesKeepTheirFractionOfThePoints) {
  for (int seed = 0; seed < 12; ++seed) {
    const LabelledScan scan = SmallRoom(seed);
    Random random(seed);
    const View plain = PlainView(scan);
    const View moved = AugmentedView(scan, random);
    const double kept = static_cast<double>(moved.cloud.size()) / plain.cloud.size();
    for (size_t i = 0; i < scan.labels.boxes.size(); ++i) {
      const double before = kept * CountInside(plain, plain.labels.boxes[i]);
      EXPECT_NEAR(CountInside(moved, moved.labels.boxes[i]), before, 10 + (0.15 * before)) << seed;
    }
  }
}

TEST(WritingOrder, DoesNotDependOnHowTheLabelsWereWritten) {
  View view;
  for (int i = 0; i < 1200; ++i) view.cloud.push_back({{(i % 40) * 0.1F, i * 0.0025F, 0}});
  const Scene written =
      ParseScript(
          "wall_0=Wall(0,3,0,4,3,0,2,0)\nwall_1=Wall(0,0,0,4,0,0,2,0)\n"
          "wall_2=Wall(0,0,0,0,3,0,2,0)\nwall_3=Wall(4,0,0,4,3,0,2,0)\n"
          "door_0=Door(wall_3,4,1,1,1,2)\ndoor_1=Door(wall_2,0,1,1,1,2)\n"
          "bbox_0=Bbox(piano,0,0,0,0,1,1,1)\nbbox_1=Bbox(chair,3,0,0,-3.04159,1,2,1)\n"
          "bbox_2=Bbox(chair,1,0,0,0,1,1,1)\nbbox_3=Bbox(bed,2,2,0,1.6708,2,1,1)\n")
          .value();
  const Scene wanted = ParseScript(
                           "wall_0=Wall(0,0,0,4,0,0,2,0)\nwall_1=Wall(4,0,0,4,3,0,2,0)\n"
                           "wall_2=Wall(4,3,0,0,3,0,2,0)\nwall_3=Wall(0,3,0,0,0,0,2,0)\n"
                           "door_0=Door(wall_3,0,1,1,1,2)\ndoor_1=Door(wall_1,4,1,1,1,2)\n"
                           "bbox_0=Bbox(bed,2,2,0,0.1,1,2,1)\nbbox_1=Bbox(chair,1,0,0,0,1,1,1)\n"
                           "bbox_2=Bbox(chair,3,0,0,0.1,1,2,1)\nbbox_3=Bbox(piano,0,0,0,0,1,1,1)\n")
                           .value();
  Random random(0);
  EXPECT_EQ(PrintScript(InWritingOrder(written, view.cloud, DefaultLabelSpace(), random)),
            PrintScript(wanted));
}

TEST(WritingOrder, AKindIsWrittenAmongItsClass) {
  const auto box = [](const char* label, double x) {
    return Box{.label = label, .center = {x, 0, 0}};
  };
  Random random(0);
  const Scene scene =
      InWritingOrder({.boxes = {box("table", 4), box("bag", 0), box("desk", 2), box("table", 0)}},
                     {}, LoadLabelSpace("train/synth").value(), random);
  const auto is = [](const char* label) { return testing::Field(&Box::label, label); };
  EXPECT_THAT(scene.boxes, ElementsAre(is("table"), is("desk"), is("table"), is("bag")));
}

TEST(Example, TheTeacherHasASayUntilTheFirstClassThatItDoesNotKnow) {
  const ModelConfig config = Checkpoint::Open("models/sope-mini")->config();
  const ScriptTokenizer tokenizer = ScriptTokenizer::Load("models/sope-mini", config).value();
  LabelledScan scan = SmallRoom(0);
  scan.labels = {
      .boxes = {{"bed", {1, 1, 0.3}, 0, {2, 1.4, 0.6}}, {"chair", {1, 1, 0.3}, 0, {1, 1, 1}}}};
  const auto distilled = [&](const std::vector<std::string>& known) {
    Random random(0);
    return MakeExample(scan, config, tokenizer, {.task = Task(), .teacher_classes = known}, random)
        ->tensors.distilled;
  };
  const Tensor both = distilled({"bed", "chair"});
  const Tensor first = distilled({"bed"});
  EXPECT_TRUE(both.all().item<bool>());
  const int64_t line = both.numel() / 2;
  EXPECT_NEAR(first.sum().item<float>(), line, 1);
  EXPECT_TRUE(first.slice(0, 0, line - 1).all().item<bool>());
  EXPECT_FALSE(distilled({}).defined());
}

TEST(ScriptTokenizer, EncodesWhatTheServerDecodes) {
  for (const std::string folder : {"models/sope-mini", "tests/golden/tiny"}) {
    const ModelConfig config = Checkpoint::Open(folder)->config();
    const int bins = config.encoder.num_bins;
    const ScriptTokenizer tokenizer = ScriptTokenizer::Load(folder, config).value();
    const Scene scene = {.boxes = {{"bed", {1.234, 2, 0.3}, 0.2, {2, 1.4, 0.6}}}};
    Random random(1);
    const TokenizedScript answer = tokenizer.Encode(ToBins(scene, bins), &random).value();

    std::vector<int32_t> tokens;
    tokens.reserve(answer.targets.size());
    for (const auto& near : answer.targets) tokens.push_back(near[2]);
    EXPECT_EQ(tokens.back(), config.eos_token);
    tokens.pop_back();
    const Tokenizer text_tokenizer = Tokenizer::Load(folder + "/tokenizer.json").value();
    const ScriptEntity line = ParseEntities(text_tokenizer.Decode(tokens))->at(0);
    const Box read = MakeScene({{BinsToMetres(line, bins, {0, 0, 0})}}).boxes.at(0);
    EXPECT_LE((read.center - scene.boxes[0].center).cwiseAbs().maxCoeff(), kWorldSizeM / bins / 2);
    EXPECT_GT(BoxIou(read, scene.boxes[0]), 0.93);

    const Scene thin = {.walls = {{.end = {1, 0, 0}, .height = 2, .thickness = -0.0}}};
    EXPECT_TRUE(tokenizer.Encode(ToBins(thin, bins), nullptr).ok());

    // Only single-token numbers get jitter and soft labels.
    ASSERT_EQ(answer.input_ids.size(), tokens.size());
    EXPECT_EQ(answer.input_ids == tokens, tokenizer.numbers().empty());
    if (tokenizer.numbers().empty()) continue;
    EXPECT_THAT(answer.targets[1], Each(tokens[1]));
    const std::vector<int32_t> near(answer.targets[2].begin(), answer.targets[2].end());
    EXPECT_EQ(text_tokenizer.Decode(near), ",23,24,25,26,27");

    const Scene crowded = {.boxes = std::vector(65, scene.boxes[0])};
    EXPECT_THAT(tokenizer.Encode(ToBins(crowded, bins), nullptr),
                StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("65 bbox lines")));
  }
}

TEST(ProbeTargets, ACellsTargetIsTheBoxThatContainsIt) {
  const ModelConfig config = Checkpoint::Open("models/sope-mini")->config();
  const View view = PlainView(SmallRoom(1));
  const auto cloud = Voxelize(view.cloud, config.encoder, /*color=*/false).value();
  const Eigen::Vector3d corner(cloud->voxels.corner.data());
  const Scene labels = Transformed(view.labels, Eigen::Affine3d(Eigen::Translation3d(-corner)));
  const ProbeTargets targets = MakeProbeTargets(*cloud, labels, config);

  int in_boxes = 0;
  for (size_t i = 0; i < targets.kinds.size(); ++i) {
    const auto& numbers = targets.numbers[i];
    ASSERT_EQ(std::isnan(numbers[0]), targets.kinds[i] < kFirstClass);
    if (targets.kinds[i] < kFirstClass) continue;
    ++in_boxes;
    const ScriptEntity line = {.kind = EntityKind::kBox,
                               .tag = config.categories[targets.kinds[i] - kFirstClass],
                               .values = {numbers.begin(), numbers.begin() + 7}};
    const Box stated = MakeScene({{BinsToMetres(line, 640, {0, 0, 0})}}).boxes[0];
    const Eigen::Vector3f center(cloud->levels.back().centers.data()[i].data());
    EXPECT_TRUE(PaddedBox(stated, 0.5).Contains(center.cast<double>()));
    EXPECT_TRUE(std::ranges::any_of(labels.boxes, [&](const Box& box) {
      return box.label == stated.label && BoxIou(box, stated) > 0.99;
    }));
  }
  EXPECT_GT(in_boxes, 10);
  EXPECT_GT(std::ranges::count(targets.kinds, kWallCell), 10);
}

TEST(PositionIds, CountInwardsFromTheEdgeOfThePlan) {
  const std::vector<std::array<float, 3>> centers = {
      {0.5, 0.5, 0}, {1.5, 2.5, 0}, {2.5, 2.5, 9}, {4.5, 3.5, 0}, {0.5, 4.5, 0}};
  const auto places = [&](Projection projection) {
    std::vector<int> all(9);
    for (int slot = 0; slot < 9; ++slot)
      all[slot] = PositionIds(projection, 2, centers, 1).At(slot);
    return all;
  };
  EXPECT_THAT(places(Projection::kNone), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8));
  EXPECT_THAT(places(Projection::kCca), ElementsAre(0, 1, 2, 3, 4, 2, 2, 5, 6));
  EXPECT_THAT(places(Projection::kMca), ElementsAre(0, 1, 2, 5, 6, 3, 2, 7, 8));
}

}  // namespace
}  // namespace sope::train

#include "train/example/example.h"

#include <algorithm>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/invalid.h"
#include "core/status_macros.h"
#include "core/transform.h"
#include "train/data/augment.h"
#include "train/example/bins.h"
#include "train/example/probe_targets.h"
#include "train/example/writing_order.h"

namespace sope::train {
namespace {

Task SampleTask(Random& random) {
  const double draw = random.Uniform(0, 1);
  return {.layout = draw < 0.82, .boxes = draw < 0.7 || draw >= 0.82};
}

// A label far outside the cloud would be clamped to the first or last bin.
absl::Status CheckLabelsNearCloud(const Scene& labels, const Voxels& voxels) {
  constexpr double kReachM = 3;
  const Eigen::AlignedBox3d cloud(Eigen::Vector3d::Zero(), Eigen::Vector3d(voxels.extent.data()));
  double away = 0;
  for (const Box& box : labels.boxes) away = std::max(away, cloud.exteriorDistance(box.center));
  for (const Wall& wall : labels.walls) {
    away = std::max(away, cloud.exteriorDistance((wall.start + wall.end) / 2));
  }
  if (away <= kReachM) return absl::OkStatus();
  return Invalid("a label lies %.1f m outside the cloud; are both in one frame, and in metres?",
                 away);
}

// The teacher has a say until the script turns to a class that it does not know.
absl::StatusOr<Tensor> DistilledTargets(std::span<const ScriptEntity> lines,
                                        std::span<const std::string> teacher_classes,
                                        const ScriptTokenizer& tokenizer) {
  const auto is_known = [&](const ScriptEntity& line) {
    // A kind can count as its class only if each of them is one token.
    return line.kind != EntityKind::kBox || absl::c_linear_search(teacher_classes, line.tag) ||
           (!tokenizer.numbers().empty() &&
            absl::c_linear_search(teacher_classes, tokenizer.labels().ClassOf(line.tag)));
  };
  const std::span known(lines.begin(), std::ranges::find_if_not(lines, is_known));
  SOPE_ASSIGN_OR_RETURN(const TokenizedScript whole, tokenizer.Encode(lines, nullptr));
  SOPE_ASSIGN_OR_RETURN(const TokenizedScript part, tokenizer.Encode(known, nullptr));
  std::vector<float> distilled(
      std::ranges::mismatch(whole.targets, part.targets).in1 - whole.targets.begin(), 1);
  distilled.resize(whole.targets.size());
  return ToTensor(distilled);
}

}  // namespace

absl::StatusOr<Example> MakeExample(const LabelledScan& scan, const ModelConfig& config,
                                    const ScriptTokenizer& tokenizer, const ExampleOptions& options,
                                    Random& random) {
  View view = options.augment ? AugmentedView(scan, random) : PlainView(scan);
  if (options.task && !options.task->layout) view.labels = {.boxes = view.labels.boxes};
  Example example;
  SOPE_ASSIGN_OR_RETURN(example.cloud, Voxelize(view.cloud, config.encoder, options.color));
  const Eigen::Vector3d corner(example.cloud->voxels.corner.data());
  const Scene labels =
      Transformed(InWritingOrder(view.labels, view.cloud, tokenizer.labels(), random),
                  Eigen::Affine3d(Eigen::Translation3d(-corner)));

  SOPE_RETURN_IF_ERROR(CheckLabelsNearCloud(labels, example.cloud->voxels));

  const Task task = options.task ? *options.task : SampleTask(random);
  std::vector<ScriptEntity> lines = ToBins(labels, config.encoder.num_bins);
  std::erase_if(lines, [task](const ScriptEntity& line) {
    return !(line.kind == EntityKind::kBox ? task.boxes : task.layout);
  });
  ExampleTensors& tensors = example.tensors;
  SOPE_ASSIGN_OR_RETURN(tensors,
                        TokenizeExample(*example.cloud, task, lines, config, tokenizer, &random));
  if (!options.teacher_classes.empty()) {
    SOPE_ASSIGN_OR_RETURN(tensors.distilled,
                          DistilledTargets(lines, options.teacher_classes, tokenizer));
  }

  const ProbeTargets probes = MakeProbeTargets(*example.cloud, labels, config);
  tensors.kinds = ToTensor(probes.kinds);
  tensors.openings = ToTensor(probes.openings);
  tensors.numbers = ToTensor(probes.numbers);
  tensors.fine_kinds = ToTensor(probes.fine_kinds);
  tensors.fine_boxes = ToTensor(probes.fine_boxes);
  return example;
}

absl::StatusOr<ExampleTensors> TokenizeExample(const VoxelizedCloud& cloud, Task task,
                                               std::span<const ScriptEntity> lines,
                                               const ModelConfig& config,
                                               const ScriptTokenizer& tokenizer, Random* jitter) {
  SOPE_ASSIGN_OR_RETURN(const TokenizedScript answer, tokenizer.Encode(lines, jitter));
  const Level& cells = cloud.levels.back();
  std::vector<int32_t> tokens = tokenizer.Prompt(task);
  tokens.insert(std::ranges::find(tokens, config.point_token), cells.count - 1, config.point_token);
  tokens.insert(tokens.end(), answer.input_ids.begin(), answer.input_ids.end());
  if (std::ssize(tokens) > config.decoder.max_positions) {
    return Invalid("it makes %d tokens, and the model's context holds %d; cut the scan into rooms",
                   tokens.size(), config.decoder.max_positions);
  }
  return ExampleTensors{.tokens = ToTensor(tokens),
                        .targets = ToTensor(answer.targets),
                        .centers = ToTensor(std::span(cells.centers.data(), cells.count))};
}

}  // namespace sope::train

#include "train/model/weight_init.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/randn.h>

#include <algorithm>
#include <cmath>

#include "absl/crc/crc32c.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/model/checkpoint/expected_tensors.h"

namespace sope::train {
namespace {

constexpr std::string_view kStem = "point_backbone.embedding.stem.linear.weight";

// Each residual branch's output projection is initialized to zero, and so is the LM head.
bool StartsAtZero(std::string_view name) {
  constexpr auto kZeroInit =
      std::to_array<std::string_view>({"o_proj", "down_proj", "attn.proj", "fc2", "lm_head"});
  return std::ranges::any_of(kZeroInit, [&](auto part) { return absl::StrContains(name, part); });
}

Tensor InitializeTensor(const TensorSpec& spec, uint64_t seed) {
  const auto& [name, shape] = spec;
  if (StartsAtZero(name)) return at::full(shape, 0.0F);
  if (name == "point_backbone.embedding.stem.linear.bias")
    return RandomNormal(shape, seed, name) * 0.25;
  if (shape.size() == 1) return at::full(shape, name.ends_with(".weight") ? 1.0F : 0.0F);
  if (PartOf(name) == Part::kTokens) return RandomNormal(shape, seed, name) * 0.5;

  Tensor weight = RandomNormal(shape, seed, name);
  const bool is_convolution = shape.size() > 2;
  weight /= std::sqrt((is_convolution ? 1 : 3) * weight.numel() / shape[0]);
  if (name == kStem) {
    // A point's height predicts its class well, and its x and y hardly do.
    weight *= ToTensor(std::array{0.02F, 0.02F, 0.5F, 0.0F, 0.0F, 0.0F});
  } else if (name == "point_backbone.input_proj.weight") {
    weight.slice(1, shape[0]) *= 4;  // The cell's position.
  }
  return weight;
}

// A new class starts as the mean of the old ones, which makes it no likelier than any of them. A
// new kind starts as its class.
Tensor WithNewTokens(const Tensor& stored, const ModelSpec& model_spec) {
  if (model_spec.new_tokens.empty()) return stored;
  const Tensor similar = model_spec.class_tokens.empty()
                             ? stored
                             : stored.index_select(0, ToTensor(model_spec.class_tokens));
  const int64_t more = model_spec.config.decoder.vocab_size - stored.size(0);
  Tensor table = at::cat({stored, stored.new_zeros({more, stored.size(1)})});
  for (const int64_t token : model_spec.new_tokens) table[token] = similar.mean(0);
  for (const auto& [kind, of_class] : model_spec.class_of_kind) table[kind] = stored[of_class];
  return table;
}

}  // namespace

Tensor RandomNormal(at::IntArrayRef shape, uint64_t seed, std::string_view name) {
  const auto mixed = static_cast<uint32_t>(absl::ComputeCrc32c(absl::StrCat(seed, " ", name)));
  return at::randn(shape, at::detail::createCPUGenerator(mixed));
}

Tensors InitialWeights(const Checkpoint& source, const ModelSpec& model_spec,
                       const Parts& from_scratch, uint64_t seed) {
  Tensors weights;
  for (const TensorSpec& spec : ExpectedTensors(model_spec.config)) {
    const Part part = PartOf(spec.name);
    Tensor& weight = weights[spec.name];
    if (from_scratch.contains(part)) {
      weight = InitializeTensor(spec, seed);
      continue;
    }
    weight = ToTensor(source.tensor(spec.name)).to(at::kFloat);
    if (part == Part::kTokens) weight = WithNewTokens(weight, model_spec);
  }
  source.ReleasePages();
  return weights;
}

bool ReadsColor(const Checkpoint& checkpoint) {
  return ToTensor(checkpoint.tensor(kStem)).slice(1, 3).any().item<bool>();
}

}  // namespace sope::train

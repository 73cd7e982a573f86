// The operations that the layers are written in. There are three back ends: CpuOps and CudaOps
// serve, and AtenOps states each operation in plain LibTorch, as the yardstick for the other two.
//
// An Ops object is used by one thread at a time, and reports failure by throwing. What it loads may
// be read by other objects of its type, and must not outlive it.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/batch.h"
#include "kernels/cloud/voxels.h"
#include "kernels/matrix.h"
#include "kernels/rotary.h"
#include "server/model/checkpoint/stored_tensor.h"

namespace sope {

// Weights on their way from a checkpoint to a back end, which lays them out as it likes.
struct Affine {
  int out = 0;
  std::vector<float> weight;  // [out, in]
  std::vector<float> bias;    // May be empty.

  [[nodiscard]] int in() const { return static_cast<int>(weight.size() / out); }
};

struct NormWeights {
  std::vector<float> gain;
  std::vector<float> bias;  // For a layer norm.
  float rms_epsilon = 0;    // For an RMS norm.
};

// What a decoder keeps from step to step.
struct ContextOptions {
  AttentionShape shape;
  int layers = 0;
  int pages = 0;
  int max_rows = 0;                      // In one step.
  std::span<const int32_t> token_table;  // What Row::first_choice counts in. It is copied.
};

template <class O>
concept Ops = requires(O& ops, typename O::Tensor x, const Affine& affine, const NormWeights& scale,
                       const typename O::Linear& linear, const typename O::Norm& norm,
                       const typename O::Table& table, const Voxels& voxels, const Level& level,
                       typename O::Context& context, typename O::Turns turns, int n) {
  ops.machine();  // Holds the voxels and levels that the encoder's operations read.
  x = ops.Upload(std::span<const float>(), /*cols=*/n);
  { ops.Download(x) } -> std::same_as<std::vector<float>>;
  { ops.Publish(x) } -> std::same_as<const void*>;  // Finished rows, for Segment::points.

  // The encoder.
  x = ops.Embed(voxels, ops.LoadStem(affine, scale));  // gelu(norm(linear(features)))
  x = ops.Project(x, ops.LoadLinear(affine), Activation::kGelu);
  ops.AddProjection(/*sum=*/x, x, linear);
  x = ops.Normalize(x, ops.LoadNorm(scale));
  ops.AddNormalized(/*sum=*/x, x, norm);
  x = ops.Convolve(x, level, linear);
  x = ops.AttendPatches(/*qkv=*/x, level, /*curve=*/n, /*patch=*/n, /*heads=*/n);
  x = ops.Pool(x, level, norm);  // gelu(norm(the maximum over each voxel's children))

  // The decoder. Stage begins a step, Replay runs it (perhaps as a recording of an earlier step of
  // its size), and Collect ends it and returns what Logits computed.
  { ops.NewContext(ContextOptions()) } -> std::same_as<typename O::Context>;
  ops.Stage(context, Batch());
  ops.Replay(context, [] {});
  { ops.Collect(context) } -> std::same_as<std::span<const float>>;

  x = ops.Gather(context, ops.LoadTable(StoredTensor()));
  turns = ops.Phases(context, Rotary());
  x = ops.RotateAndCache(context, /*layer=*/n, x, ops.LoadQkv(scale, affine, AttentionShape()),
                         turns);
  x = ops.Attend(context, /*layer=*/n, /*queries=*/x);
  ops.AddProjection(context, /*sum=*/x, x, linear);
  x = ops.Gate(context, x, ops.LoadGated(scale, /*gate above up*/ affine));
  ops.Logits(context, x, norm, table);
  ops.Prefetch(linear);  // A hint that these weights will be read soon.
};

}  // namespace sope

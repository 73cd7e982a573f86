#include <optional>

#include "kernels/cuda/few_rows.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/projection.h"

namespace sope::cuda {
namespace {

constexpr int kMaxSlices = 8;
constexpr int kFinishThreads = 256;

struct WholeProduct {
  static constexpr int kPairs = 8;  // For each thread.
  const Bf16* product;

  __device__ float2 Read(const ProjectionArguments& p, int row, int col) const {
    return LoadPair(product + row * p.cols + col);
  }
};

struct SlicedProduct {
  static constexpr int kPairs = 1;
  const float2* sums;
  int slices;

  __device__ float2 Read(const ProjectionArguments& p, int row, int col) const {
    float2 sum = {};
#pragma unroll
    for (int s = 0; s < kMaxSlices; ++s) {
      const float2* at = &sums[((s * p.step.padded_rows + row) * p.cols + col) / 2];
      const float2 part = s < slices ? __ldcg(at) : float2{};
      sum = {sum.x + part.x, sum.y + part.y};
    }
    return sum;
  }
};

template <class Product>
__global__ void FinishKernel(const __grid_constant__ ProjectionArguments p, Product product) {
  ReleaseNextKernel();
  const int row = blockIdx.y;
  if (row >= p.step.counts->rows) return;
  AwaitPreviousKernel();
  const auto col = [&](int i) {
    return 2 * static_cast<int>((blockIdx.x * Product::kPairs + i) * kFinishThreads + threadIdx.x);
  };
  float2 pairs[Product::kPairs];
#pragma unroll
  for (int i = 0; i < Product::kPairs; ++i) {
    if (col(i) < p.cols) pairs[i] = product.Read(p, row, col(i));
  }
  const float scale = p.rms_epsilon > 0 ? p.RowScale(SumSquares(p.in + row * p.depth, p.depth)) : 1;
#pragma unroll
  for (int i = 0; i < Product::kPairs; ++i) {
    if (col(i) < p.cols) p.Deliver(row, col(i), pairs[i], scale);
  }
}

template <class Product>
void LaunchFinish(const ProjectionArguments& p, const Product& product, const Stream& stream) {
  const dim3 blocks(CeilDiv(p.cols / 2, Product::kPairs * kFinishThreads), p.step.padded_rows);
  Launch<FinishKernel<Product>>(stream, {blocks, kFinishThreads, 0, true}, p, product);
}

ProjectionArguments ToArguments(const Step& step, const Projection& projection) {
  const Linear& linear = *projection.linear;
  const Linear* upcoming = projection.upcoming;
  return {.step = step,
          .in = projection.in,
          .weight = linear.weight.data(),
          .bias = linear.bias.data(),
          .depth = linear.in,
          .cols = linear.out,
          .rms_epsilon = projection.rms_epsilon,
          .sink = projection.sink,
          .upcoming = upcoming != nullptr ? upcoming->weight.data() : nullptr,
          .upcoming_size = upcoming != nullptr ? upcoming->weight.size() : 0};
}

// The shape that should take the fewest cycles, or none if cuBLASLt should be faster than all.
std::optional<FewRowsShape> ChooseShape(int rows, const Linear& linear, const Device& device) {
  constexpr double kL2BytesPerCycle = 40;  // For one processor, as are these.
  constexpr double kSharedBytesPerCycle = 128;
  constexpr double kProductsPerCycle = 1280;
  constexpr double kKernelCycles = 3000;
  double fewest =
      12'000 + 0.5 * rows * linear.out * linear.in / kProductsPerCycle / device.processors;
  std::optional<FewRowsShape> best;
  for (const int block_rows : {16, 32, 64}) {
    for (const int cols : {16, 32, 64, 80}) {
      for (int slices = 1; slices <= kMaxSlices; ++slices) {
        const FewRowsShape shape = {block_rows, cols, slices};
        if (shape.SharedBytes(linear.in) + 2048 > device.shared_bytes) continue;
        const double depth = shape.Chunks(linear.in) * kChunk;
        const double multiply = std::max(block_rows * cols * depth / kProductsPerCycle,
                                         block_rows * depth * 2 / kL2BytesPerCycle);
        const double weights = cols * depth * 2 / kL2BytesPerCycle;
        const double reduce = shape.depth_warps() * block_rows * cols * 8 / kSharedBytesPerCycle;
        const int blocks = CeilDiv(rows, block_rows) * CeilDiv(linear.out, cols) * slices;
        // Half of the first blocks' wait for their weights is hidden behind the previous kernel.
        const double cycles = CeilDiv(blocks, device.processors) * (multiply + weights + reduce) -
                              weights / 2 + (slices > 1 ? kKernelCycles : 0);
        if (cycles < fewest) {
          fewest = cycles;
          best = shape;
        }
      }
    }
  }
  return best;
}

void ProjectFewRows(const ProjectionArguments& p, const FewRowsShape& shape, Machine& machine) {
  const int rows = p.step.padded_rows;
  const Buffer<float2> sums =
      machine.Borrow<float2>(shape.slices > 1 ? int64_t{shape.slices} * rows * p.cols / 2 : 0);
  const Grid grid = {dim3(CeilDiv(p.cols, shape.cols), shape.slices, CeilDiv(rows, shape.rows)),
                     kFewRowsWarps * kWarp, shape.SharedBytes(p.depth), true};
  WithConstant<16, 32, 64>(shape.rows, [&]<int kRows>(std::integral_constant<int, kRows>) {
    WithConstant<16, 32, 64, 80>(shape.cols, [&]<int kCols>(std::integral_constant<int, kCols>) {
      Launch<FewRowsKernel<kRows, kCols>>(machine.stream(), grid, p, sums.data());
    });
  });
  if (shape.slices > 1) LaunchFinish(p, SlicedProduct{sums.data(), shape.slices}, machine.stream());
}

}  // namespace

void Project(const Step& step, const Projection& projection, Machine& machine, Blas& blas) {
  const Linear& linear = *projection.linear;
  const int rows = step.padded_rows;
  if (const auto shape = ChooseShape(rows, linear, machine.device())) {
    ProjectFewRows(ToArguments(step, projection), *shape, machine);
  } else if (projection.sink.kind == Sink::Kind::kAdd && projection.rms_epsilon == 0) {
    blas.Multiply(projection.in, rows, linear, Blas::Ending::kBiasAndAdd, projection.sink.out);
  } else {
    const Buffer<Bf16> product = machine.Borrow<Bf16>(int64_t{Blas::PadRows(rows)} * linear.out);
    blas.Multiply(projection.in, rows, linear, Blas::Ending::kBare, product.data());
    Finish(step, projection, product.data(), machine.stream());
  }
}

void Finish(const Step& step, const Projection& projection, const Bf16* product,
            const Stream& stream) {
  LaunchFinish(ToArguments(step, projection), WholeProduct{product}, stream);
}

}  // namespace sope::cuda

#include "kernels/cuda/convolution.h"
#include "kernels/cuda/lanes.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/pairs.cuh"
#include "kernels/cuda/ptx.cuh"

namespace sope::cuda {
namespace {

// Eight warps, four down and two across.
constexpr int kThreads = 8 * kWarp;
constexpr int kRows = 128;
constexpr int kDepth = 32;
constexpr int kStages = 4;

template <int kCols>
struct Shared {
  Bf16 in[kStages][kRows][kDepth + kPiece];  // The padding keeps ldmatrix free of bank conflicts.
  Bf16 weight[kStages][kCols][kDepth + kPiece];
  int32_t neighbors[kRows * kTaps];
};

struct Arguments {
  const Bf16* in;
  const int32_t* neighbors;
  const Bf16* weight;
  const Bf16* bias;
  int rows, channels;
  Bf16* out;
};

template <int kCols>
__global__ void __launch_bounds__(kThreads, 2) ConvolveKernel(const Arguments p) {
  constexpr int kColTiles = kCols / 16;  // Of eight columns, for each warp.
  constexpr int kCopyRows = kThreads * kPiece / kDepth;
  auto& shared = *SharedMemory<Shared<kCols>>();
  const int first_row = blockIdx.x * kRows;
  const int first_col = blockIdx.y * kCols;
  const int depth = kTaps * p.channels;

  for (int i = threadIdx.x; i < kRows * kTaps; i += kThreads) {
    const int at = first_row * kTaps + i;
    shared.neighbors[i] = at < p.rows * kTaps ? p.neighbors[at] : -1;
  }
  __syncthreads();

  // The depth runs through every channel of one tap, then of the next.
  const int copy_row = threadIdx.x / (kDepth / kPiece);
  const int copy_depth = threadIdx.x % (kDepth / kPiece) * kPiece;
  int tap = 0;
  int channel = copy_depth;
  const auto fetch_next = [&](int stage) {
    for (; channel >= p.channels; channel -= p.channels) ++tap;
#pragma unroll
    for (int r = 0; r < kRows; r += kCopyRows) {
      const int neighbor = tap < kTaps ? shared.neighbors[(r + copy_row) * kTaps + tap] : -1;
      CopyPieceAsync(&shared.in[stage][r + copy_row][copy_depth],
                     p.in + int64_t{max(neighbor, 0)} * p.channels + channel, neighbor >= 0);
    }
#pragma unroll
    for (int c = 0; c < kCols; c += kCopyRows) {
      if (c + copy_row >= kCols) break;
      const int col = first_col + c + copy_row;
      const bool present = tap < kTaps && col < p.channels;
      CopyPieceAsync(&shared.weight[stage][c + copy_row][copy_depth],
                     p.weight + (present ? col * depth + tap * p.channels + channel : 0), present);
    }
    CommitCopies();
    channel += kDepth;
  };

  const int lane = threadIdx.x % kWarp;
  const int warp_row = threadIdx.x / kWarp % 4 * 32;
  const int warp_col = threadIdx.x / kWarp / 4 * (kCols / 2);
  float sums[2][kColTiles][4] = {};
  for (int stage = 0; stage < kStages - 1; ++stage) fetch_next(stage);
  for (int i = 0; i * kDepth < depth; ++i) {
    AwaitCopies<kStages - 2>();
    __syncthreads();
    uint4 left[2][2];
#pragma unroll
    for (int m = 0; m < 2; ++m) {
      const Bf16* row = shared.in[i % kStages][warp_row + 16 * m + lane % 16] + lane / 16 * 8;
      left[m][0] = LoadMatrices(row);
      left[m][1] = LoadMatrices(row + 16);
    }
    uint4 right[kColTiles];
#pragma unroll
    for (int n = 0; n < kColTiles; ++n) {
      right[n] = LoadMatrices(&shared.weight[i % kStages][warp_col + 8 * n + lane % 8][lane & 24]);
    }
    fetch_next((i + kStages - 1) % kStages);
#pragma unroll
    for (int n = 0; n < kColTiles; ++n) {
#pragma unroll
      for (int m = 0; m < 2; ++m) {
        Mma(left[m][0], right[n].x, right[n].y, sums[m][n]);
        Mma(left[m][1], right[n].z, right[n].w, sums[m][n]);
      }
    }
  }
  AwaitCopies<0>();

#pragma unroll
  for (int n = 0; n < kColTiles; ++n) {
    const int col = first_col + warp_col + 8 * n + 2 * (lane % 4);
    if (col >= p.channels) break;
    const float2 bias = LoadPair(p.bias + col);
#pragma unroll
    for (int octet = 0; octet < 4; ++octet) {
      const int64_t row = first_row + warp_row + 8 * octet + lane / 4;
      const float* pair = &sums[octet / 2][n][octet % 2 * 2];
      if (row < p.rows) {
        StorePair(p.out + row * p.channels + col, {pair[0] + bias.x, pair[1] + bias.y});
      }
    }
  }
}

// The widest tile that wastes no column and still gives most processors a block.
int ChooseCols(int rows, int channels, const Device& device) {
  for (const int cols : {96, 64, 48}) {
    const int blocks = CeilDiv(rows, kRows) * (channels / cols);
    if (channels % cols == 0 && 4 * blocks >= 3 * device.processors) return cols;
  }
  return 32;
}

}  // namespace

void Convolve(const Bf16* in, const Level& level, const Linear& taps, Bf16* out,
              const Stream& stream) {
  const Arguments p = {
      in, level.neighbors.data(), taps.weight.data(), taps.bias.data(), level.count, taps.out, out};
  const int cols = ChooseCols(p.rows, p.channels, *stream.device);
  WithConstant<32, 48, 64, 96>(cols, [&]<int kCols>(std::integral_constant<int, kCols>) {
    const dim3 blocks(CeilDiv(p.rows, kRows), CeilDiv(p.channels, kCols));
    Launch<ConvolveKernel<kCols>>(stream, {blocks, kThreads, sizeof(Shared<kCols>)}, p);
  });
}

}  // namespace sope::cuda

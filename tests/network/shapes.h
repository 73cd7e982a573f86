// Model shapes and steps that reach every kernel and its edges.
#pragma once

#include <vector>

#include "server/model/checkpoint/config.h"

namespace sope {

inline std::vector<DecoderConfig> AwkwardDecoders() {
  const auto shape = [](int heads, int kv_heads, int head_dim, int mlp_width,
                        std::optional<SopeConfig> sope) {
    return DecoderConfig{.width = heads * head_dim,
                         .mlp_width = mlp_width,
                         .heads = heads,
                         .kv_heads = kv_heads,
                         .rms_epsilon = 1e-6F,
                         .rope_theta = 1e6F,
                         .sope = sope};
  };
  return {shape(14, 2, 64, 4864, std::nullopt),  // The published model.
          shape(3, 3, 32, 80, SopeConfig{false, false, {1, 1, 1, 1}, {1, 2, 8, 16}}),
          shape(5, 1, 128, 1040, SopeConfig{true, true, {8, 6, 9, 9}, {1, 2, 8, 16}})};
}

inline std::vector<std::vector<int>> AwkwardSteps() {
  std::vector<int> crowd(40, 3);
  crowd[0] = 989;
  crowd[1] = 64;
  return {crowd, {1}, {19}, {65}, {1, 1, 1}, {30, 2}, {200, 100, 7}, std::vector<int>(40, 2)};
}

inline EncoderConfig AwkwardEncoder() {
  return {.in_channels = 6,
          .num_bins = 1280,
          .curves = {"z", "z-trans", "hilbert", "hilbert-trans"},
          .stages = {{4, 48, 3, 1024, 192},
                     {1, 96, 3, 100, 112},
                     {2, 64, 1, 19, 64},
                     {1, 16, 1, 64, 16},
                     {1, 384, 24, 1024, 1536}}};
}

}  // namespace sope

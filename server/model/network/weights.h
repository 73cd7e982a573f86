// Reads a checkpoint's modules, by the names that SpatialLM gives them.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "server/model/checkpoint/checkpoint.h"
#include "server/model/network/ops.h"

namespace sope {

enum class Bias : bool { kNone, kStored };

class WeightReader {
 public:
  WeightReader(const Checkpoint& checkpoint, std::string prefix)
      : checkpoint_(checkpoint), prefix_(std::move(prefix)) {}

  [[nodiscard]] WeightReader Within(std::string_view module) const;

  [[nodiscard]] Affine Linear(std::string_view module, Bias bias = Bias::kStored) const;

  // Modules that read the same input, as one with all of their outputs.
  [[nodiscard]] Affine Stacked(std::initializer_list<std::string_view> modules, Bias bias) const;

  [[nodiscard]] NormWeights LayerNorm(std::string_view module) const;
  [[nodiscard]] NormWeights RmsNorm(std::string_view module) const;

 private:
  [[nodiscard]] const StoredTensor& Tensor(std::string_view module, std::string_view part) const;

  const Checkpoint& checkpoint_;
  std::string prefix_;
};

// The inputs [first, end) of `affine`, followed by zeros up to `width`.
Affine TakeInputs(const Affine& affine, int first, int end, int width, Bias bias);

}  // namespace sope

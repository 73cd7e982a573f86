// The weights that a run starts from, in float32 on the CPU.
#pragma once

#include <cstdint>
#include <string_view>

#include "train/example/tensors.h"
#include "train/model/blueprint.h"
#include "train/model/parts.h"

namespace sope::train {

// Unit normal noise that depends on the seed and the name alone. So two models that differ in one
// tensor start alike in all the others.
Tensor Noise(at::IntArrayRef shape, uint64_t seed, std::string_view name);

// `source`'s weights, but for the `fresh` parts and the rows of new tokens. `blueprint` must have
// been made for the same parts.
Tensors InitialWeights(const Checkpoint& source, const Blueprint& blueprint, const Parts& fresh,
                       uint64_t seed);

// Whether any weight reads a voxel's colour.
bool ReadsColor(const Checkpoint& checkpoint);

}  // namespace sope::train

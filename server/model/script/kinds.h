// The model may write a kind, such as `desk`, in place of its class, `table`.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/label_space.h"
#include "core/scene.h"
#include "server/model/script/grammar.h"

namespace sope {

// For each name, the index of the first that is reported as the same class.
std::vector<int> GroupKinds(std::span<const std::string> names, const LabelSpace& labels);

// Gives the whole probability of each class to the likeliest of its kinds, so that a class does not
// lose to another by being divided. `logits` are for the choices at `cursor`, which is in a class's
// name, and `groups` are from GroupKinds().
void PoolKindLogits(const Grammar& grammar, const Cursor& cursor, std::span<const int> groups,
                    std::span<float> logits);

// Moves a label that is a kind to the box's `kind`, and puts its class in its place.
void SeparateKind(const LabelSpace& labels, Box& box);

}  // namespace sope

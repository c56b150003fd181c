#pragma once

#include <map>
#include <vector>

#include "engine/trial/trial.hpp"

namespace lockstep {

inline const Expr& tree_of(const Program& program) { return program.outputs[0].components[0]; }

// A trial of `tree`, whose inputs are the given one's, with an array in place of each of some nodes. It keeps
// only the inputs that it uses, named a, b, c and so on.
Trial with_tree(const Trial& trial, const Expr& tree, const std::map<const Expr*, Column>& arrays = {});

// Trees that may have the same fault: with two operands swapped, or with another integer type for one of its
// integer types, and likewise for floats. Their arrays are of no use.
std::vector<Trial> variations_of(const Trial& trial);

// Trials with a simpler tree than this one, the boldest first. It must be element-wise, with one output of
// one component. A subtree that is cut off lives on as an array of its right values, so the values shrink
// with the tree.
std::vector<Trial> prunings_of(const Trial& trial);

}  // namespace lockstep

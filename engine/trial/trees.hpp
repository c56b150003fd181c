#pragma once

#include <map>
#include <vector>

#include "program/trial.hpp"

// For trials of one expression tree.
namespace lockstep {

inline const Expr& tree_of(const Program& program) { return program.outputs[0].components[0]; }

// A copy of a tree, with `fresh` in the place of one of its nodes.
Expr replaced(const Expr& tree, const Expr* old, const Expr& fresh);

// A trial of `tree`, whose inputs are the given one's, with an array in place of each of some nodes. It keeps
// only the inputs that it uses, named a, b, c and so on.
Trial with_tree(const Trial& trial, const Expr& tree, const std::map<const Expr*, Column>& arrays = {});

// Trees that may have the same fault: with two operands swapped, or with another integer type for one of its
// integer types, and likewise for floats. Their arrays are of no use.
std::vector<Trial> variations_of(const Trial& trial);

}  // namespace lockstep

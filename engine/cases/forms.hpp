#pragma once

#include <vector>

#include "engine/case.hpp"
#include "engine/inputs/subject.hpp"

// Programs in which an operand is no array. A compiler knows more about these, and takes other paths.
namespace lockstep {

// One for each operand.
std::vector<Program> with_scalars(const Subject& subject);

// Each literal costs a kernel, so the quick tier takes those that compilers treat specially, and the nightly
// one every core value in every place. One operand always stays an array, or the compiler would fold the test
// away.
std::vector<Program> with_literals(const Subject& subject, Tier tier);

std::vector<Program> with_indices(const Subject& subject);

}  // namespace lockstep

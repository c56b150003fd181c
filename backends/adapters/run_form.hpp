#pragma once

#include "program/launch.hpp"
#include "program/program.hpp"

// A run goes out in one of two forms. The plain one has one shape, and at most one step that is not
// element-wise. The other has `statements`, and only an adapter that declares that feature gets it.
namespace lockstep::adapters {

// Whether it can have the plain form, given a launch that suits that.
bool is_plain(const Program& program);

bool is_plain(const Program& program, const Launch& launch);

// A library's own arrays start at least as well aligned as the memory file's do.
bool is_plain(const TensorView& view);

// Whether an input of an element-wise program lies in the output's buffer.
bool is_in_place(const Program& program, const Launch& launch, std::size_t input);

// Whether a `map` statement needs no step but those of its expression, which give a new array.
bool is_only_its_expression(const Statement& statement);

}  // namespace lockstep::adapters

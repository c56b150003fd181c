#pragma once

#include <functional>

#include "engine/check/check.hpp"
#include "engine/inputs/layout.hpp"
#include "images/picture.hpp"

// Properties, drawn by RapidCheck. Its headers are slow to compile, so they stay in one file.
namespace lockstep {

// The program, whose inputs are all arrays, must agree with the oracle for any number of
// operands at any offset.
void for_any_operands(Check& check, const Program& program);

// `steps` must pass for a picture of any size, with any padding.
void for_any_picture(Check& check, const std::function<void(Check&, const Picture&, const Padding&)>& steps);

// Gives a number below its argument, each time another.
using Choose = std::function<std::uint64_t(std::uint64_t)>;

Choose choices_from(std::uint64_t stream);

}  // namespace lockstep

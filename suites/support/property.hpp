#pragma once

#include <functional>

#include "images/picture.hpp"
#include "suites/support/check.hpp"

// Properties, drawn and shrunk by RapidCheck. Its headers are slow to compile, so they stay in one file.
namespace lockstep {

// The program, whose inputs are all arrays, must agree with the oracle for any number of
// operands at any offset.
void for_any_operands(Check& check, const Program& program);

// `steps` must pass for a picture of any size, with any padding.
void for_any_picture(Check& check, const std::function<void(Check&, const Picture&, const Padding&)>& steps);

}  // namespace lockstep

#pragma once

#include <cstddef>

#include "program/program.hpp"
#include "program/trial.hpp"

// Says whether a program or a trial is well formed. Each function throws an Error that names the first fault.
namespace lockstep {

void verify(const Input& input);
void verify(const Program& program);

// Its program too. The values of a trial that is too long to hold are not looked at.
void verify(const Trial& trial, bool holds_all_values = true);

// Whether an input is written, yet is no output, so that nothing would judge it. Only the table of a fetch
// may be.
bool lacks_its_output(const Program& program, std::size_t input);

}  // namespace lockstep

#pragma once

#include <string>
#include <vector>

#include "suites/support/trial.hpp"

// Between columns of values and the memory that a backend sees.
namespace lockstep {

// One byte for each output to be filled with before a launch. A second set follows if some output has right
// answers made of every byte, so that no value can go unwritten and pass.
std::vector<std::vector<std::byte>> choose_poisons(const Program& program, const Expected& expected);

// A value of which every byte is `poison`.
Bits poisoned_value(Type type, std::byte poison);

// Outputs get guards at both ends. Inputs get none, so that a memory checker sees a read past the end.
Launch lay_out(const Trial& trial, const std::vector<std::byte>& poisons);

// Reads one output into the start of `values`, and describes the first write outside it, if any.
std::string read_output(Results& results, const Trial& trial, const Launch& launch, std::size_t output,
                        Column& values);

}  // namespace lockstep

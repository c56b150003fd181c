#pragma once

#include <string>
#include <vector>

#include "engine/trial/outcome.hpp"
#include "reports/result.hpp"

namespace lockstep {

ShownValue show(std::string name, Type type, Bits bits);

// Every input's value at one element or, in a program with statements, the last few behind it.
std::vector<ShownValue> show_operands(const Trial& trial, std::uint64_t element, std::size_t output = 0);

// How an input reached the kernel, unless it is a plain array.
std::string way_of(const Trial& trial, std::size_t n);

Counterexample counterexample_of(const Failure& failure);

// The same, without its inputs.
Counterexample counterexample_of(const Trial& trial, const Mismatch& mismatch, Bits poison);

// "a = 1, b = 0.1: 10, not 9"
std::string example_of(const Trial& trial, const Mismatch& mismatch);

}  // namespace lockstep

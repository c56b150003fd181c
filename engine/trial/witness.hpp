#pragma once

#include <string>
#include <vector>

#include "engine/trial/trial.hpp"
#include "reports/result.hpp"

namespace lockstep {

ShownValue show(std::string name, Type type, Bits bits);

// Every input's value at one element.
std::vector<ShownValue> show_operands(const Trial& trial, std::uint64_t element);

// How an input reached the kernel, unless it is a plain array.
std::string way_of(const Trial& trial, std::size_t n);

Witness witness_of(const Failure& failure);

// The same, without its inputs.
Witness witness_of(const Trial& trial, const Mismatch& mismatch, Bits poison);

// "a = 1, b = 0.1: 10, not 9"
std::string example_of(const Trial& trial, const Mismatch& mismatch);

}  // namespace lockstep

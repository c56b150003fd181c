#pragma once

#include <string>
#include <vector>

#include "suites/support/trial.hpp"

// Between columns of values and the memory that a backend sees.
namespace lockstep {

// What lies between the elements of an input.
inline constexpr std::byte kInputPadding{0x6b};

// One byte for each output to be filled with before a launch. A second set follows if some output has right
// answers made of every byte, so that no value can go unwritten and pass.
std::vector<std::vector<std::byte>> choose_poisons(const Program& program, const Expected& expected);

// A value of which every byte is `poison`.
Bits poisoned_value(Type type, std::byte poison);

// Values that lie side by side.
Column column_of(std::span<const std::byte> bytes, Type type);

// Outputs get guards at both ends. Inputs get none, so that a memory checker sees a read past the end.
Launch lay_out(const Trial& trial, const std::vector<std::byte>& poisons);

// Every output's whole buffer. The backend is free again before anything is made of them.
std::vector<Bytes> run_and_read(Backend& backend, const Program& program, const Launch& launch);

// Puts one output's values at the start of `values`, and describes the first write outside it, if any.
std::string unpack_output(Bytes buffer, const Program& program, const Launch& launch, std::size_t output,
                          Column& values);

}  // namespace lockstep

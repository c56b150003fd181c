#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/trial/outcome.hpp"

// Between columns of values and the memory that a backend sees.
namespace lockstep {

// One byte for each output to be filled with before a launch. A second set follows if some output has right
// answers made of every byte, so that no value can go unwritten and pass.
std::vector<std::vector<std::byte>> choose_poisons(const Expected& expected);

// A value of which every byte is `poison`.
Bits poisoned_value(Type type, std::byte poison);

// Values that lie side by side.
Column column_of(std::span<const std::byte> bytes, Type type);

// Outputs get guards at both ends. The backend gives inputs theirs.
Launch lay_out(const Trial& trial, const std::vector<std::byte>& poisons);

struct MemoryAfter {
  std::vector<Bytes> outputs;  // whole buffers
  std::optional<InputChange> changed_input;
};

// The backend is free again before anything is made of them.
MemoryAfter run_and_read(Backend& backend, const Program& program, const Launch& launch);

// In words that follow "the kernel"; empty for none.
std::string describe(const std::optional<InputChange>& change, const Program& program);

// Puts one output's values, from its whole buffer, at the start of `values`.
void unpack_output(const Bytes& buffer, const Program& program, const Launch& launch, std::size_t output,
                   Column& values);

// What an output's buffer held at first at some place, counted in values.
Bits initial_value(const Buffer& buffer, Type type, std::uint64_t place);

// The first few places, counted in values, at which an output's buffer has changed though no output lies
// there.
std::vector<std::uint64_t> stray_writes(Bytes buffer, const Program& program, const Launch& launch,
                                        std::size_t output, std::size_t most);

// The first of those, in words that follow "the kernel"; empty for none.
std::string describe_stray_write(Bytes buffer, const Program& program, const Launch& launch,
                                 std::size_t output);

}  // namespace lockstep

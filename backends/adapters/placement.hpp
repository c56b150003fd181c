#pragma once

#include <optional>
#include <span>
#include <string>

#include "backends/adapters/protocol.hpp"
#include "backends/adapters/request.hpp"

// Between a launch's buffers and the memory file.
namespace lockstep::adapters {

// The run for a launch, with the bytes that it needs as its size. Throws NoResult if the launch takes a
// feature that the adapter lacks.
Run place(const Program& program, const Launch& launch, const Ready& ready);

// Writes the inputs, and poisons the outputs.
void fill(std::span<std::byte> memory, const Run& run, const Launch& launch);

// The part of the memory file that holds the inputs and their guards.
std::span<std::byte> inputs_in(std::span<std::byte> memory, const Run& run);

// `sent` is what that part held before the run.
std::optional<InputChange> changed_input(std::span<const std::byte> memory, std::span<const std::byte> sent,
                                         const Run& run);

// An output's buffer, as the launch describes it.
Bytes collect(std::span<std::byte> memory, const Run& run, const Launch& launch, std::size_t output);

}  // namespace lockstep::adapters

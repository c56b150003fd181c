#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/check/check.hpp"
#include "engine/inputs/values.hpp"

namespace lockstep {

// With one output, which is `text` over those inputs.
Program program_of(std::string_view text, std::vector<Input> inputs, unsigned rank = 1);

// For a case of a later edition, throws NoResult if the backend or its dialect knows nothing of the program.
// Records of the first edition count what its cases lack only as they are launched.
void require_if_new(const Check& check, const Program& program);

// A case that takes the same steps with each of its programs. If it is `budgeted`, those that matter most
// come first, and a backend may have room for only a few.
Case for_each_program(std::string id, Tier tier, std::function<std::vector<Program>()> programs,
                      std::function<void(Check&, const Program&)> steps, bool budgeted = false);

// A case of one program.
Case case_of(std::string id, Program program, std::function<void(Check&, const Program&)> steps,
             Tier tier = Tier::Quick);

// Random bits that depend on a case's id and on `number`, but on no seed. A known failure on inputs from them
// has an exact count.
std::uint64_t fixed_stream(const Check& check, std::uint64_t number);

}  // namespace lockstep

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/case.hpp"

namespace lockstep::mutation {

// How a fault makes a case fail.
enum class Symptom : std::uint8_t { Values, Error, Crash, Timeout };

// A planted fault, with what should be found about it. The backend must not know any of this.
// docs/faults.md describes each field.
struct Mutant {
  std::string fault;
  std::vector<std::string> first;   // globs over ids
  std::vector<std::string> causes;  // any of these models is right; none if no model describes it
  Symptom symptom = Symptom::Values;
  Tier tier = Tier::Quick;
  std::string needs_card;  // why, if a CPU would run its cases and not show it
};

// One for each planted fault, in their order. Throws an Error that names `file`.
std::vector<Mutant> parse_mutants(std::string_view text, const std::string& file);

std::vector<Mutant> shipped_mutants();

}  // namespace lockstep::mutation

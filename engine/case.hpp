#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "program/program.hpp"

namespace lockstep {

class Check;

enum class Tier : std::uint8_t { Quick, Nightly };

// What a case asks about.
enum class CaseKind : std::uint8_t {
  Programs,  // what a backend makes of them
  Runtime,   // how a binding or a library behaves, in a process that is the case's own
  Headers,   // what the toolkit declares; no device has a part in it
};

// One question for a backend. What it asks depends on its id and the seed alone.
struct Case {
  std::string id;  // suite/operation/types/variant
  Tier tier = Tier::Quick;
  // All that it will run, so that many cases' programs can be compiled together, or only compiled.
  std::function<std::vector<Program>()> programs;
  std::function<void(Check&)> run;
  bool alone = false;       // it needs much memory or every processor, so no other case runs beside it
  bool fills_card = false;  // not even in another of an adapter's processes
  // If it draws its programs: those that it starts with, under a seed. It draws more for as long as it is
  // asked.
  std::function<std::vector<Program>(std::uint64_t seed)> drawn;
  bool is_from_a_file = false;  // which may be newer than any record of what a backend lacks
  CaseKind kind = CaseKind::Programs;
  std::uint64_t edition = 1;  // of the catalogue, which added it

  [[nodiscard]] std::vector<Program> programs_under(std::uint64_t seed) const {
    return drawn ? drawn(seed) : programs();
  }
};

}  // namespace lockstep

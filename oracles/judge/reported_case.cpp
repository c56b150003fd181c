#include "oracles/judge/reported_case.hpp"

namespace lockstep {

Place CaseFile::place_of(std::size_t input, std::uint64_t number) const {
  if (!is_rounded(input)) return kExact;
  return input_places[input][trial.program.inputs[input].is_in_memory() ? number : 0];
}

ValueRange CaseFile::observed_range(std::size_t i) const {
  return range_of(observed_type(), observed[i], place_at(observed_places, i));
}

std::vector<std::string> CaseFile::rounded_inputs() const {
  std::vector<std::string> names;
  for (std::size_t n = 0; n < trial.program.inputs.size(); ++n) {
    if (is_rounded(n)) names.push_back(trial.program.inputs[n].name);
  }
  return names;
}

}  // namespace lockstep

#include "oracles/judge/reported_case.hpp"

namespace lockstep {

Place CaseFile::place_of(std::size_t input, std::uint64_t element) const {
  if (!is_rounded(input)) return kExact;
  return input_places[input][program.inputs[input].is_in_memory() ? element : 0];
}

ValueRange CaseFile::observed_range(std::size_t i) const {
  return range_of(program.outputs[0].type(), observed[i], place_at(observed_places, i));
}

std::vector<std::string> CaseFile::rounded_inputs() const {
  std::vector<std::string> names;
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    if (is_rounded(n)) names.push_back(program.inputs[n].name);
  }
  return names;
}

}  // namespace lockstep

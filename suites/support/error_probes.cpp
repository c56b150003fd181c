#include "suites/support/error_probes.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "oracles/value_text.hpp"
#include "suites/support/survey.hpp"

namespace lockstep {
namespace {

// Adds `step` to each constant, and to those values of the arrays that are among the numbers.
Trial nudged(Trial trial, const Numbers& numbers, Bits step) {
  for (std::size_t n = 0; n < trial.inputs.size(); ++n) {
    Input& input = trial.program.inputs[n];
    const auto nudge = [&](Bits& bits) { bits = (bits + step) & mask_of(input.type); };
    if (input.form == Form::Literal || input.form == Form::Index) nudge(input.value);
    for (Bits& bits : trial.inputs[n]) {
      if (input.form == Form::Scalar || numbers.contains(to_decimal(input.type, bits))) nudge(bits);
    }
  }
  return trial;
}

}  // namespace

Numbers numbers_from_inputs(const Trial& trial, const std::string& error, const Attempt& attempt) {
  const std::uint64_t count = element_count(trial.shape);
  const Numbers all = numbers_in(error);
  Numbers found;
  // No code is a fraction. Another size might not fail, so that cannot be tried.
  for (const std::string& number : all) {
    const auto is_number = [&](std::uint64_t size) { return size > 1 && number == std::to_string(size); };
    if (number.find_first_of(".e") != std::string::npos || is_number(count) ||
        std::ranges::any_of(trial.shape, is_number))
      found.insert(number);
  }
  if (found == all || !can_be_surveyed(trial)) return found;
  std::vector<Trial> probes{nudged(trial, all, 1), nudged(trial, all, ~Bits{0})};
  if (count > 1) probes.push_back(part_of(trial, 1, {count - 1}));
  for (const Trial& probe : probes) {
    try {
      if (found != all) static_cast<void>(attempt(probe));
    } catch (const NoResult& refusal) {
      if (refusal.kind > NoResult::Kind::Failed) throw;
      found.merge(differing_numbers(error, first_line(refusal.what())));
    }
  }
  return found;
}

}  // namespace lockstep

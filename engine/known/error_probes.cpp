#include "engine/known/error_probes.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/inputs/parts.hpp"
#include "engine/known/survey.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep {
namespace {

// A size may be a code by chance, so several others are tried for one that fails too.
constexpr std::uint64_t kOtherSizes = 8;

// Adds a step to each constant, and to those values of the arrays that are `wanted`.
Trial nudged(Trial trial, const auto& step_of, const auto& wanted) {
  for (std::size_t n = 0; n < trial.inputs.size(); ++n) {
    Input& input = trial.program.inputs[n];
    const auto nudge = [&](Bits& bits) { bits = (bits + step_of(input.type)) & mask_of(input.type); };
    if (input.form == Form::Literal || input.form == Form::Index) nudge(input.value);
    for (Bits& bits : trial.inputs[n]) {
      if (input.form == Form::Scalar || wanted(input.type, bits)) nudge(bits);
    }
  }
  return trial;
}

std::vector<Trial> with_other_values(const Trial& trial, const Numbers& numbers) {
  // A float must change in the digits that a message shows, and may be printed in any way.
  const auto up = [](Type type) { return is_float(type) ? Bits{1} << ((3 * width_of(type) / 4) - 2) : 1; };
  const auto down = [&](Type type) { return Bits{0} - up(type); };
  const auto is_named = [&](Type type, Bits bits) {
    return is_float(type) || numbers.contains(to_decimal(type, bits));
  };
  return {nudged(trial, up, is_named), nudged(trial, down, is_named)};
}

}  // namespace

std::string error_of(const Trial& trial, const Attempt& attempt) {
  try {
    static_cast<void>(attempt(trial));
    return "";
  } catch (const NoResult& refusal) {
    if (refusal.kind > NoResult::Kind::Failed) throw;
    return first_line(refusal.what());
  }
}

Numbers numbers_from_inputs(const Trial& trial, const std::string& error, const Attempt& attempt) {
  const Numbers all = numbers_in(error);
  const std::uint64_t count = trial.count();
  Numbers sizes;
  for (const std::uint64_t size : trial.shape()) sizes.insert(std::to_string(size));
  sizes.insert(std::to_string(count));
  std::erase_if(sizes,
                [&](const std::string& size) { return size == "0" || size == "1" || !all.contains(size); });
  if (all.empty() || !can_be_surveyed(trial)) return sizes;
  Numbers found;
  for (std::uint64_t dropped = 1; dropped < count && dropped <= (sizes.empty() ? 1 : kOtherSizes);
       ++dropped) {
    const std::string other = error_of(part_of(trial, dropped, {count - dropped}), attempt);
    found = differing_numbers(error, other);
    if (other == error || !found.empty()) sizes.clear();
  }
  found.merge(sizes);
  for (const Trial& probe : with_other_values(trial, all)) {
    if (found != all) found.merge(differing_numbers(error, error_of(probe, attempt)));
  }
  return found;
}

}  // namespace lockstep

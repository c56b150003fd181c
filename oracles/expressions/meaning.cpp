#include "oracles/expressions/meaning.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "oracles/floats/meanings.hpp"
#include "oracles/integer/meanings.hpp"

namespace lockstep {

Meaning meaning_of(const Operation& operation, Type type, Type result_type) {
  if (is_float(type) || is_float(result_type)) return apply_to_floats;
  const auto table = integer_meanings();
  const auto found = std::ranges::find(table, operation.name, &NamedMeaning::name);
  if (found == table.end()) {
    throw std::logic_error(
        fmt::format("the oracle has no meaning for {} on {}", operation.name, name_of(type)));
  }
  return found->meaning;
}

Answer answer_of(const Operation& operation, Type type, Type result_type, std::span<const Bits> operands) {
  Answer answer;
  Application application{&operation, type, result_type, {}, {&answer.bits, 1}, {&answer.conditions, 1}};
  for (std::size_t i = 0; i < application.operands.size(); ++i) {
    application.operands.at(i) = &operands[i < operands.size() ? i : 0];
  }
  meaning_of(operation, type, result_type)(application);
  return answer;
}

}  // namespace lockstep

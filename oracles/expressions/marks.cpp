#include "oracles/expressions/marks.hpp"

#include <utility>
#include <vector>

#include "base/text.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {

Marks mark::of_value(Type type, Bits bits, bool is_input) {
  if (!is_float(type)) return 0;
  if (is_subnormal(type, bits)) return kSubnormal;
  return is_input && (is_nan(type, bits) || is_infinite(type, bits)) ? kSpecial : 0;
}

Marks mark::of_rule(const DialectRule& rule) {
  return rule.effect == DialectRule::Effect::Unbounded ? unjudged(kNoBound) : kUndefined;
}

std::string why_unjudged(Marks marks) {
  std::vector<std::string> reasons;
  for (const auto& [reason, words] :
       {std::pair{mark::kInexactInside,
                  "an operation inside the expression has no single right result, and nothing bounds what "
                  "follows from it"},
        {mark::kOrderMatters,
         "the result depends on the order in which elements are taken, beyond any bound"},
        {mark::kNoBound, "no document bounds the error"},
        {mark::kCutOff, "the launch had to leave it out with an undefined element"}}) {
    if ((marks & reason) != 0) reasons.emplace_back(words);
  }
  return join(reasons, ", or ");
}

}  // namespace lockstep

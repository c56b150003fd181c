#include "oracles/judge/judge.hpp"

#include <algorithm>
#include <stdexcept>

#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

// A result that was flushed, or made from flushed or inexact operands, is no measure of accuracy.
void measure(WorstError& worst, const Accepted& output, std::uint64_t at, Bits actual, bool accepted) {
  const std::uint64_t element = at / output.components;
  const Tolerance& tolerance = output.tolerances[at];
  if ((output.marks[element] & mark::kReasons) != 0 || (accepted && !admits(tolerance, output.type, actual)))
    return;
  if (const std::optional<double> error = error_in_ulp(tolerance, output.type, actual))
    worst.consider({*error, element});
}

}  // namespace

std::vector<std::string> class_names() {
  return {"infinity", "special", "overflow", "zero_sign", "subnormal", "finite"};
}

std::string name_of(MismatchClass kind) { return class_names().at(static_cast<std::size_t>(kind)); }

MismatchClass classify(Type type, Marks marks, Bits expected, Bits actual) {
  if (is_float(type) && is_infinite(type, actual) && !is_infinite(type, expected) &&
      !is_nan(type, expected)) {
    return MismatchClass::Infinity;
  }
  if ((marks & mark::kSpecial) != 0) return MismatchClass::Special;
  if ((marks & mark::kOverflow) != 0) return MismatchClass::Overflow;
  if (is_float(type) && is_zero(type, expected) && is_zero(type, actual)) return MismatchClass::ZeroSign;
  if ((marks & mark::kSubnormal) != 0) return MismatchClass::Subnormal;
  return MismatchClass::Finite;
}

Tally& Tally::operator+=(const Tally& other) {
  judged += other.judged;
  allowed += other.allowed;
  unjudged += other.unjudged;
  mismatched += other.mismatched;
  for (std::size_t kind = 0; kind < kClasses; ++kind) by_class[kind] += other.by_class[kind];
  return *this;
}

Verdict judge(const Expected& expected, const std::vector<Column>& actual, std::size_t kept) {
  Verdict verdict;
  for (std::size_t o = 0; o < expected.outputs.size(); ++o) {
    const Accepted& output = expected.outputs[o];
    const Column& got = actual.at(o);
    if (got.size() != output.right.size()) throw std::logic_error("an output has the wrong number of values");
    for (std::uint64_t element = 0; element < output.count(); ++element) {
      const Marks marks = output.marks[element];
      if (mark::is_open(marks)) {
        verdict.tally.add_open(marks, output.components);
        continue;
      }
      verdict.tally.judged += output.components;
      for (unsigned c = 0; c < output.components; ++c) {
        const std::uint64_t at = (element * output.components) + c;
        const bool accepted = output.right[at] == got[at] || output.accepts(at, got[at]);
        if (!output.tolerances.empty()) measure(verdict.worst, output, at, got[at], accepted);
        if (accepted) continue;
        const MismatchClass kind = classify(output.type, marks, output.right[at], got[at]);
        verdict.tally.add_mismatch(kind);
        if (verdict.mismatches.size() < kept)
          verdict.mismatches.push_back({o, element, c, output.right[at], got[at], kind});
      }
    }
  }
  return verdict;
}

}  // namespace lockstep

#include "oracles/judge/judge.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/text.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

// A component that has no latitude, beside one that has, is left with a blank.
const Leeway* leeway_at(const Expected& expected, std::size_t output, std::uint64_t at) {
  if (output >= expected.latitudes.size() || expected.latitudes[output].leeways.empty()) return nullptr;
  const Leeway& leeway = expected.latitudes[output].leeways[at];
  return leeway.bits == expected.outputs[output][at] ? &leeway : nullptr;
}

// A result that was flushed, or made from flushed operands, is no measure of accuracy.
void measure(WorstError& worst, const Expected& expected, std::size_t output, Type type, std::uint64_t at,
             Bits actual, bool accepted, std::uint64_t element) {
  const Leeway* leeway = leeway_at(expected, output, at);
  if (leeway == nullptr || !expected.latitudes[output].is_bounded ||
      (accepted && !admits(*leeway, type, actual)))
    return;
  if (const std::optional<double> error = error_in_ulp(*leeway, type, actual))
    worst.consider({*error, element});
}

}  // namespace

std::vector<std::string> class_names() {
  return {"infinity", "special", "overflow", "zero_sign", "subnormal", "finite"};
}

std::string name_of(MismatchClass kind) { return class_names().at(static_cast<std::size_t>(kind)); }

MismatchClass classify(Type type, std::uint8_t marks, Bits expected, Bits actual) {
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

std::string why_unjudged(std::uint8_t marks) {
  std::vector<std::string> reasons;
  for (const auto& [reason, words] :
       {std::pair{mark::kInexactInside, "an operation inside the expression has no single right result"},
        {mark::kOrderMatters, "the result depends on the order in which elements are taken"},
        {mark::kNoBound, "no document bounds the error"},
        {mark::kCutOff, "the launch had to leave it out with an undefined element"}}) {
    if ((marks & reason) != 0) reasons.emplace_back(words);
  }
  return join(reasons, ", or ");
}

Tally& Tally::operator+=(const Tally& other) {
  judged += other.judged;
  allowed += other.allowed;
  unjudged += other.unjudged;
  mismatched += other.mismatched;
  for (std::size_t kind = 0; kind < kClasses; ++kind) by_class[kind] += other.by_class[kind];
  return *this;
}

bool is_accepted(const Expected& expected, std::size_t output, Type type, std::uint64_t at, Bits actual) {
  if (same_value(type, expected.outputs[output][at], actual)) return true;
  if (output >= expected.latitudes.size()) return false;
  const Leeway* leeway = leeway_at(expected, output, at);
  const Latitude& latitude = expected.latitudes[output];
  const auto accepts = [&](const Leeway& one) {
    return admits(one, type, actual) || (latitude.flushes_result && admits_as_flushed(one, type, actual));
  };
  const auto others =
      std::ranges::equal_range(latitude.others, at, {}, &std::pair<std::uint64_t, Leeway>::first);
  return (leeway != nullptr && accepts(*leeway)) ||
         std::ranges::any_of(others, accepts, &std::pair<std::uint64_t, Leeway>::second);
}

Verdict judge(const Program& program, const Expected& expected, const std::vector<Column>& actual,
              std::size_t kept) {
  Verdict verdict;
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    const Column& right = expected.outputs.at(o);
    const Column& got = actual.at(o);
    if (got.size() != right.size()) throw std::logic_error("an output has the wrong number of values");
    const Type type = program.outputs[o].type();
    const auto components = static_cast<unsigned>(program.outputs[o].components.size());
    for (std::uint64_t element = 0; element < expected.marks.size(); ++element) {
      const std::uint8_t marks = expected.marks[element];
      if ((marks & mark::kUndefined) != 0) {
        verdict.tally.add_open(marks, components);
        continue;
      }
      verdict.tally.judged += components;
      for (unsigned c = 0; c < components; ++c) {
        const std::uint64_t at = (element * components) + c;
        const bool accepted = right[at] == got[at] || is_accepted(expected, o, type, at, got[at]);
        if (is_float(type)) measure(verdict.worst, expected, o, type, at, got[at], accepted, element);
        if (accepted) continue;
        const MismatchClass kind = classify(type, marks, right[at], got[at]);
        verdict.tally.add_mismatch(kind);
        if (verdict.mismatches.size() < kept)
          verdict.mismatches.push_back({o, element, c, right[at], got[at], kind});
      }
    }
  }
  return verdict;
}

}  // namespace lockstep

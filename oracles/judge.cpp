#include "oracles/judge.hpp"

#include <array>
#include <stdexcept>

#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

MismatchClass classify(Type type, std::uint8_t marks, Bits expected, Bits actual) {
  if ((marks & mark::kSpecial) != 0) return MismatchClass::Special;
  if ((marks & mark::kOverflow) != 0) return MismatchClass::Overflow;
  if (is_float(type) && is_zero(type, expected) && is_zero(type, actual)) return MismatchClass::ZeroSign;
  if ((marks & mark::kSubnormal) != 0) return MismatchClass::Subnormal;
  return MismatchClass::Finite;
}

}  // namespace

std::string name_of(MismatchClass kind) {
  return std::array{"special", "overflow", "zero_sign", "subnormal", "finite"}.at(
      static_cast<std::size_t>(kind));
}

bool same_value(Type type, Bits a, Bits b) {
  return a == b || (is_float(type) && is_nan(type, a) && is_nan(type, b));
}

Tally& Tally::operator+=(const Tally& other) {
  judged += other.judged;
  allowed += other.allowed;
  mismatched += other.mismatched;
  return *this;
}

Verdict judge(const Program& program, const Expected& expected, const std::vector<Column>& actual) {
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
        verdict.tally.allowed += components;
        continue;
      }
      verdict.tally.judged += components;
      for (unsigned c = 0; c < components; ++c) {
        const std::uint64_t at = (element * components) + c;
        if (same_value(type, right[at], got[at])) continue;
        if (verdict.tally.mismatched++ < kMismatchesKept) {
          verdict.mismatches.push_back(
              {o, element, c, right[at], got[at], classify(type, marks, right[at], got[at])});
        }
      }
    }
  }
  return verdict;
}

}  // namespace lockstep

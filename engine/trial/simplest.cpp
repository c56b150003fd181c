#include "engine/trial/simplest.hpp"

#include <bit>
#include <cstdlib>
#include <limits>

#include "oracles/floats/format.hpp"

namespace lockstep {

double size_of_float(Type type, Bits bits) {
  const Format& format = format_of(type);
  const double minus = (bits & format.sign) != 0 ? 0.25 : 0;
  if (is_zero(type, bits)) return minus;
  const auto field = [&](Bits code) {
    return static_cast<int>((code & (format.sign - 1)) >> format.fraction_bits);
  };
  const int digits =
      static_cast<int>(format.fraction_bits) - std::countr_zero(bits | (Bits{1} << format.fraction_bits));
  return 1 + std::abs(field(bits) - field(round_to(type, 1.0))) + digits + minus;
}

double size_of_operands(const Trial& trial, std::uint64_t element) {
  if (!trial.is_by_element()) return 0;
  double size = 0;
  for (std::size_t n = 0; n < trial.inputs.size(); ++n) {
    const Input& input = trial.program.inputs[n];
    for (unsigned c = 0; c < input.components; ++c) {
      const Bits value = input_value(input, trial.inputs[n], element, c);
      if (is_float(input.type)) {
        size += size_of_float(input.type, value);
        continue;
      }
      size +=
          static_cast<double>(magnitude_of(input.type, value)) + (is_negative(input.type, value) ? 0.25 : 0);
    }
  }
  return size;
}

Mismatch simplest_mismatch(const Trial& trial, const Outcome& outcome, ClassSet classes) {
  Mismatch simplest;
  double least = std::numeric_limits<double>::infinity();
  const std::size_t sought = trial.is_by_element() ? SIZE_MAX : 1;
  for (std::size_t o = 0, found = 0; o < outcome.actual.size(); ++o) {
    const Output& output = trial.program.outputs[o];
    for (std::uint64_t i = 0; i < outcome.actual[o].size() && found < sought; ++i) {
      const std::uint64_t element = i / output.components.size();
      const Bits expected = outcome.expected.outputs[o].right[i];
      const Bits actual = outcome.actual[o][i];
      if (!outcome.is_judged(element, o) || outcome.expected.outputs[o].accepts(i, actual)) continue;
      const MismatchClass kind =
          classify(output.type(), outcome.expected.outputs[o].marks[element], expected, actual);
      const double size = size_of_operands(trial, element);
      if (!classes[static_cast<std::size_t>(kind)] || size >= least) continue;
      least = size;
      ++found;
      simplest = {o, element, static_cast<unsigned>(i % output.components.size()), expected, actual, kind};
    }
  }
  return simplest;
}

}  // namespace lockstep

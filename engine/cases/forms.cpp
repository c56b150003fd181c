#include "engine/cases/forms.hpp"

#include <utility>

#include "engine/inputs/values.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

bool divides(const Subject& subject) {
  return subject.is_one_of({"div_trunc", "div_floor", "div_ceil", "rem_trunc", "mod_floor"});
}

// Whether its last operand means something only when small.
bool takes_a_count(const Subject& subject) {
  return subject.is_one_of({"shl", "shr", "rotl", "rotr", "pow"});
}

std::vector<Input> with(std::vector<Input> inputs, std::size_t place, Form form, std::int64_t value = 0,
                        std::int64_t step = 0) {
  Input& input = inputs[place];
  input.form = form;
  input.value = from_signed(input.type, value);
  input.step = from_signed(input.type, step);
  return inputs;
}

// A division by each becomes another sequence of shifts and multiplications. The most telling come first.
std::vector<std::int64_t> special_literals(const Subject& subject) {
  const std::int64_t width = width_of(subject.type);
  const auto top = static_cast<std::int64_t>(Bits{1} << (width_of(subject.type) - 1));
  if (divides(subject)) return {7, -3, 32, top, -1, 1, 2, 3, 10, -2, ~top};
  if (takes_a_count(subject)) return {3, width - 1, 0, 1, width / 2};
  return {-3, top, 1};
}

}  // namespace

std::vector<Program> with_scalars(const Subject& subject) {
  const std::vector<Input> arrays = subject.operands();
  std::vector<Program> programs;
  programs.reserve(arrays.size());
  for (std::size_t place = 0; place < arrays.size(); ++place) {
    programs.push_back(subject.program(with(arrays, place, Form::Scalar)));
  }
  return programs;
}

std::vector<Program> with_literals(const Subject& subject, Tier tier) {
  const std::vector<Input> arrays = subject.operands();
  std::vector<Program> programs;
  const auto add = [&](std::size_t place, std::int64_t value) {
    programs.push_back(subject.program(with(arrays, place, Form::Literal, value)));
  };
  if (is_float(subject.type)) {
    const auto code = [&](double value) { return static_cast<std::int64_t>(round_to(subject.type, value)); };
    if (subject.is_one_of({"clip"})) {
      // A compiler may saturate for the first pair, and use one instruction for the second.
      for (const auto& [low, high] : {std::pair{0.0, 1.0}, {-2.0, 2.0}, {0.0, 6.0}}) {
        programs.push_back(
            subject.program(with(with(arrays, 1, Form::Literal, code(low)), 2, Form::Literal, code(high))));
      }
      return programs;
    }
    if (is_float(arrays[0].type)) add(0, code(0));
    for (const double value : {0.0, -1.0, 0.5, 2.0, 13.0, 0.1}) add(1, code(value));
    return programs;
  }
  if (tier == Tier::Quick) {
    add(0, 7);
    for (const std::int64_t value : special_literals(subject)) add(arrays.size() - 1, value);
    return programs;
  }
  for (std::size_t place = 0; place < arrays.size(); ++place) {
    for (const Bits value : core_values(arrays[place].type)) add(place, static_cast<std::int64_t>(value));
  }
  return programs;
}

std::vector<Program> with_indices(const Subject& subject) {
  constexpr std::int64_t kLargeOddStep = 0x1e3779b97f4a7c15;
  const std::vector<Input> arrays = subject.operands();
  const std::size_t last = arrays.size() - 1;
  const std::vector<Input> across_zero =
      with(arrays, is_integer(arrays[0].type) ? 0 : 1, Form::Index, -64, 1);
  std::vector<Program> programs{
      subject.program(across_zero),
      subject.program(with(arrays, last, Form::Index, 1, takes_a_count(subject) ? 1 : kLargeOddStep))};
  // A compiler that tracks an index's range may take a negative one for positive when it divides by a
  // constant.
  if (divides(subject)) {
    for (const int divisor : {32, 7, -3}) {
      programs.push_back(subject.program(with(across_zero, last, Form::Literal, divisor)));
    }
  }
  return programs;
}

}  // namespace lockstep

// Laws between a backend's own results. The oracle only says which inputs are undefined, and each result
// comes from a launch of its own, so that no compiler sees a law and folds it away.

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/core.h>

#include "engine/check/check.hpp"
#include "engine/inputs/subject.hpp"
#include "engine/inputs/values.hpp"
#include "engine/trial/counterexample.hpp"
#include "engine/trial/simplest.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

// Sign-extended, and wide enough that no law wraps: a quotient that is off by 2^(W-1) would pass one that
// did.
__extension__ using Wide = unsigned __int128;
__extension__ using SignedWide = __int128;

Wide widened(Type type, Bits bits) {
  return is_signed_integer(type) ? static_cast<Wide>(to_signed(type, bits)) : bits;
}

bool below_zero(Wide value) { return static_cast<SignedWide>(value) < 0; }
Wide magnitude(Wide value) { return below_zero(value) ? -value : value; }

// One element: the operands, then the backend's results.
struct Terms {
  Wide a, b, first, second;
};

struct Sides {
  Wide expected, actual;
};

struct Law {
  std::array<std::string_view, 2> operations;  // the first names the case; there may be no second
  std::string_view statement;
  Sides (*sides)(const Terms&);
  bool is_equation = true;  // or else its sides are truth values
};

Sides rebuilds_the_dividend(const Terms& t) { return {t.a, (t.first * t.b) + t.second}; }

Sides is_a_remainder(Wide remainder, Wide divisor, Wide signed_like) {
  const bool sign_fits = remainder == 0 || below_zero(remainder) == below_zero(signed_like);
  return {1, sign_fits && magnitude(remainder) < magnitude(divisor) ? 1U : 0U};
}

constexpr auto kLaws = std::to_array<Law>({
    {{"div_trunc", "rem_trunc"}, "div_trunc * b + rem_trunc = a", rebuilds_the_dividend},
    {{"div_floor", "mod_floor"}, "div_floor * b + mod_floor = a", rebuilds_the_dividend},
    {{"rem_trunc"},
     "rem_trunc is 0 or has the sign of a, and is smaller than b in size",
     [](const Terms& t) { return is_a_remainder(t.first, t.b, t.a); },
     false},
    {{"mod_floor"},
     "mod_floor is 0 or has the sign of b, and is smaller than b in size",
     [](const Terms& t) { return is_a_remainder(t.first, t.b, t.b); },
     false},
    {{"sign", "abs"}, "sign * abs = a", [](const Terms& t) { return Sides{t.a, t.first * t.second}; }},
});

std::vector<Program> programs_of(const Law& law, Type type) {
  std::vector<Program> programs;
  for (const std::string_view name : law.operations) {
    if (!name.empty()) programs.push_back(Subject{&operation_named(name), type, type}.program());
  }
  return programs;
}

ShownValue show_side(const Law& law, Type type, Wide side) {
  if (!law.is_equation) return show("law", Type::Bool, static_cast<Bits>(side));
  const Bits low = static_cast<Bits>(side) & mask_of(type);
  if (widened(type, low) == side) return show("law", type, low);
  if (!is_signed_integer(type))
    return {"law", "u128", fmt::format("{}", side), fmt::format("{:#034x}", side)};
  return {"law", "i128", fmt::format("{}", static_cast<SignedWide>(side)), fmt::format("{:#034x}", side)};
}

void expect_law_on(Check& check, const Law& law, Type type, const std::vector<Column>& columns) {
  const std::vector<Program> programs = programs_of(law, type);
  const auto trial_of = [&](const Program& program) {
    return dense_trial(program, {columns[0].size()}, columns);
  };
  const Trial trial = trial_of(programs[0]);
  std::vector<Outcome> outcomes;
  for (const Program& program : programs) {
    outcomes.push_back(check.attempt(trial_of(program)));
    check.record_out_of_bounds_write(outcomes.back().stray);
  }
  const auto marks_at = [&](std::uint64_t i) {
    return outcomes.front().expected.outputs[0].marks[i] | outcomes.back().expected.outputs[0].marks[i];
  };
  const auto sides_at = [&](std::uint64_t i) {
    return law.sides({widened(type, trial.inputs.front()[i]), widened(type, trial.inputs.back()[i]),
                      widened(type, outcomes.front().actual[0][i]),
                      widened(type, outcomes.back().actual[0][i])});
  };

  // The poison may happen to obey a law.
  const auto unwritten = [&](std::uint64_t i) {
    return std::ranges::any_of(outcomes, [i](const Outcome& one) {
      return one.actual[0][i] == one.poisons[0] && one.actual[0][i] != one.expected.outputs[0].right[i];
    });
  };

  const auto class_at = [&](std::uint64_t i) { return classify(type, marks_at(i), 0, 0); };

  Tally tally;
  std::optional<std::uint64_t> simplest;
  for (std::uint64_t i = 0; i < trial.count(); ++i) {
    if ((marks_at(i) & mark::kUndefined) != 0) {
      tally.add_open(static_cast<std::uint8_t>(marks_at(i)), 1);
      continue;
    }
    // Where the right result does not fit its type, the law can hold only modulo 2^W.
    const Wide compared = (marks_at(i) & mark::kOverflow) != 0 ? Wide{mask_of(type)} : ~Wide{0};
    // A dialect may give a division by zero a value, or an operation another meaning, for which no law holds.
    const Sides right =
        law.sides({widened(type, trial.inputs.front()[i]), widened(type, trial.inputs.back()[i]),
                   widened(type, outcomes.front().expected.outputs[0].right[i]),
                   widened(type, outcomes.back().expected.outputs[0].right[i])});
    if ((columns.size() == 2 && columns[1][i] == 0) || ((right.expected ^ right.actual) & compared) != 0) {
      ++tally.unjudged;
      continue;
    }
    ++tally.judged;
    if (const Sides sides = sides_at(i); ((sides.expected ^ sides.actual) & compared) == 0 && !unwritten(i))
      continue;
    tally.add_mismatch(class_at(i));
    if (!simplest || size_of_operands(trial, i) < size_of_operands(trial, *simplest)) simplest = i;
  }
  if (!simplest) {
    check.count(tally);
    return;
  }
  if (unwritten(*simplest)) check.note("a result is as it was before the launch");

  Counterexample witness{.expression = std::string(law.statement),
                         .inputs = show_operands(trial, *simplest),
                         .expected = show_side(law, type, sides_at(*simplest).expected),
                         .actual = show_side(law, type, sides_at(*simplest).actual),
                         .mismatch_class = name_of(class_at(*simplest)),
                         .shape = trial.shape(),
                         .element = *simplest};
  for (std::size_t n = 0; n < outcomes.size(); ++n) {
    witness.inputs.push_back(show(std::string(law.operations.at(n)), type, outcomes[n].actual[0][*simplest]));
    witness.inputs.back().note = "the backend's result";
    check.log(trial_of(programs[n]), outcomes[n]);
  }
  check.offer(std::move(witness));
  check.count(tally);
}

void expect_law(Check& check, const Law& law, Type type) {
  std::vector<Column> columns = crossed_edges(operand_types(operation_named(law.operations[0]), type));
  expect_law_on(check, law, type, columns);
  for (Column& column : columns) column = random_values(type, 2048, check.random());
  expect_law_on(check, law, type, columns);
}

}  // namespace

void add_integer_laws(std::vector<Case>& cases) {
  for (const Law& law : kLaws) {
    for (const Type type : kIntegerTypes) {
      cases.push_back({Subject{&operation_named(law.operations[0]), type, type}.id("law"), Tier::Quick,
                       [&law, type] { return programs_of(law, type); },
                       [&law, type](Check& check) { expect_law(check, law, type); }});
    }
  }
}

}  // namespace lockstep

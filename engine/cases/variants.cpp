#include "engine/cases/variants.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "engine/cases/forms.hpp"
#include "engine/cases/programs.hpp"
#include "engine/cases/property.hpp"
#include "engine/inputs/values.hpp"
#include "engine/sweep/sweep.hpp"
#include "oracles/judge/block_judge.hpp"

namespace lockstep {
namespace {

// No multiple of a block, and more than one.
constexpr std::uint64_t kIndexElements = 601;

// Up to the first, every input fits one trial. Up to the second, one sweep.
constexpr unsigned kTrialBits = 16;
constexpr unsigned kSweepBits = 32;

void expect_on(Check& check, const Program& program, std::vector<Column> columns) {
  const std::uint64_t count = std::ranges::max(columns, {}, &Column::size).size();
  check.expect(dense_trial(program, {count}, std::move(columns)));
}

// Crossed edge values for the program's arrays, and empty columns for its other inputs.
std::vector<Column> edges_for_arrays(const Program& program) {
  std::vector<Type> types;
  for (const Input& input : program.inputs) {
    if (input.form == Form::Array) types.push_back(input.type);
  }
  std::vector<Column> columns = crossed_edges(types);
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    if (program.inputs[n].form != Form::Array)
      columns.emplace(columns.begin() + static_cast<std::ptrdiff_t>(n));
  }
  return columns;
}

void on_edges(Check& check, const Program& program) { expect_on(check, program, edges_for_arrays(program)); }

void on_every_input(Check& check, const Program& program) {
  std::vector<Column> columns;
  for (const Input& input : program.inputs) columns.push_back(every_value(input.type));
  expect_on(check, program, crossed(columns));
}

void on_random_values(Check& check, const Program& program, std::uint64_t count) {
  std::vector<Column> columns;
  for (const Input& input : program.inputs) {
    columns.push_back(random_values(input.type, count, check.random()));
  }
  expect_on(check, program, std::move(columns));
}

void on_each_scalar(Check& check, const Program& program) {
  const auto scalar = std::ranges::find(program.inputs, Form::Scalar, &Input::form);
  std::vector<Column> columns = edges_for_arrays(program);
  for (const Bits value : scalar_values(scalar->type)) {
    columns[static_cast<std::size_t>(scalar - program.inputs.begin())] = {value};
    expect_on(check, program, columns);
  }
}

// Division by a constant goes wrong far from the edges too, so random values follow them.
void beside_a_literal(Check& check, const Program& program) {
  std::vector<Column> columns = edges_for_arrays(program);
  expect_on(check, program, columns);
  for (std::size_t n = 0; n < columns.size(); ++n) {
    if (columns[n].empty()) continue;
    const Type type = program.inputs[n].type;
    columns[n] = size_of(type) == 1 && columns.size() == 2 ? every_value(type)
                                                           : random_values(type, 256, check.random());
  }
  expect_on(check, program, std::move(columns));
}

void along_an_index(Check& check, const Program& program) {
  std::vector<Column> columns = edges_for_arrays(program);
  for (Column& column : columns) {
    if (column.empty()) continue;
    const Column edges = std::exchange(column, Column(kIndexElements));
    for (std::size_t i = 0; i < column.size(); ++i) column[i] = edges[i % edges.size()];
  }
  check.expect(dense_trial(program, {kIndexElements}, std::move(columns)));
}

// Floats of 16 bits wait for the night, since most of their functions take MPFR.
bool is_quickly_exhausted(const Subject& subject) {
  return subject.input_bits() <= (is_float(subject.type) || is_float(subject.to) ? 8 : kTrialBits);
}

// Each program costs some libraries a compile. Rounding an integer can only go wrong by way of a double.
bool stays_quick(const Subject& subject, std::string_view variant) {
  if (!subject.is_minor()) return true;
  if (is_integer(subject.type)) return subject.type == Type::I64 && variant == "edges";
  return is_quickly_exhausted(subject) ? variant == "exhaustive" : variant == "edges" || variant == "random";
}

// No fast path knows another meaning than the oracle's.
bool is_always_computed(const Subject& subject, const Dialect& dialect) {
  return std::ranges::any_of(dialect.promise(*subject.operation, subject.type, subject.to).computed,
                             [](const DialectRule* rule) { return rule->conditions == 0 && !rule->range; });
}

// As a power of two.
unsigned sample_size(const Subject& subject, const Dialect& dialect) {
  if (!has_fast_path(*subject.operation, subject.type, subject.to) || is_always_computed(subject, dialect))
    return 22;
  if (subject.suite() != "integer") return 30;
  // These oracles take one element at a time, and the first two loop over its bits.
  if (subject.is_one_of({"gcd", "pow"})) return 26;
  return size_of(subject.type) == 8 ? 28 : 30;
}

}  // namespace

void Variants::add(std::string_view variant, Tier tier, std::function<std::vector<Program>()> programs,
                   std::function<void(Check&, const Program&)> steps) {
  if (!stays_quick(subject_, variant)) tier = Tier::Nightly;
  cases_.push_back(for_each_program(subject_.id(variant), tier, std::move(programs), std::move(steps),
                                    tier == Tier::Quick && subject_.suite() == "integer"));
}

void Variants::basics(std::uint64_t random_elements) {
  const auto arrays = [subject = subject_] { return std::vector{subject.program()}; };
  add("edges", Tier::Quick, arrays, on_edges);
  add("property", Tier::Quick, arrays, for_any_operands);
  if (is_quickly_exhausted(subject_)) {
    add("exhaustive", Tier::Quick, arrays, on_every_input);
  } else {
    add("random", Tier::Quick, arrays,
        [=](Check& check, const Program& program) { on_random_values(check, program, random_elements); });
  }
}

void Variants::chosen(std::string_view variant, std::function<std::vector<Column>()> columns) {
  add(
      variant, Tier::Quick, [subject = subject_] { return std::vector{subject.program()}; },
      [columns = std::move(columns)](Check& check, const Program& program) {
        expect_on(check, program, columns());
      });
}

void Variants::constants(Tier tier) {
  add("scalar", tier, [subject = subject_] { return with_scalars(subject); }, on_each_scalar);
  if (subject_.types().size() == 1) return;
  add(
      "literal", tier, [subject = subject_] { return with_literals(subject, Tier::Quick); },
      beside_a_literal);
  if (is_float(subject_.type)) return;
  add(
      "literal-all", Tier::Nightly, [subject = subject_] { return with_literals(subject, Tier::Nightly); },
      beside_a_literal);
}

void Variants::indices() {
  if (is_integer(subject_.type))
    add("index", Tier::Quick, [subject = subject_] { return with_indices(subject); }, along_an_index);
}

void Variants::sweep() {
  if (!is_quickly_exhausted(subject_)) add_sweep(false);
}

void Variants::packed() {
  add("packed", Tier::Quick, [subject = subject_] { return std::vector{packed_program(subject)}; }, on_edges);
  add_sweep(true);
}

void Variants::add_sweep(bool packed) {
  const unsigned bits = subject_.input_bits();
  const Map map = bits <= kSweepBits ? Map::Slice : Map::Spread;
  const std::string variant =
      std::string(map == Map::Slice ? "exhaustive" : "sampled") + (packed ? "-packed" : "");
  const auto arrays = [subject = subject_, packed] {
    return packed ? packed_program(subject) : subject.program();
  };
  if (bits <= kTrialBits) {
    add(variant, Tier::Nightly, [arrays] { return std::vector{arrays()}; }, on_every_input);
    return;
  }
  const auto run = [subject = subject_, arrays, map, bits](Check& check) {
    require_if_new(check, arrays());
    const unsigned most = check.context().budget.sweep_bits;
    if (map == Map::Slice && bits <= most) {
      expect_sweep(check, {with_generated(arrays(), map), 0, Bits{1} << bits});
      return;
    }
    const unsigned size = std::min(sample_size(subject, check.context().dialect), most);
    expect_sweep(check,
                 {with_generated(arrays(), Map::Spread), (check.random() >> 16U) * kTile, Bits{1} << size});
    if (map == Map::Slice)
      check.note(fmt::format("this was a sample of 2^{}; --full-sweeps takes every input", size));
  };
  cases_.push_back(
      {.id = subject_.id(variant),
       .tier = Tier::Nightly,
       .programs = [arrays, map] { return std::vector{with_generated(arrays(), map), arrays()}; },
       .run = run,
       .alone = true});
}

}  // namespace lockstep

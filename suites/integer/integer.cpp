// Every integer operation, at every type, gives the oracle's value however its operands arrive.

#include <algorithm>
#include <utility>

#include "suites/integer/forms.hpp"
#include "suites/suites.hpp"
#include "suites/support/property.hpp"
#include "suites/support/values.hpp"

namespace lockstep {
namespace {

// No multiple of a block, and more than one.
constexpr std::uint64_t kRandomElements = 4099;
constexpr std::uint64_t kIndexElements = 601;

constexpr unsigned kMostExhaustiveBits = 16;

void expect_on(Check& check, const Program& program, std::vector<Column> columns) {
  const std::uint64_t count = std::ranges::max(columns, {}, &Column::size).size();
  check.expect({program, {count}, std::move(columns)});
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

void on_random_values(Check& check, const Program& program) {
  std::vector<Column> columns;
  for (const Input& input : program.inputs) {
    columns.push_back(random_values(input.type, kRandomElements, check.random()));
  }
  expect_on(check, program, std::move(columns));
}

void on_each_scalar(Check& check, const Program& program) {
  const auto scalar = std::ranges::find(program.inputs, Form::Scalar, &Input::form);
  std::vector<Column> columns = edges_for_arrays(program);
  for (const Bits value : core_values(scalar->type)) {
    columns[static_cast<std::size_t>(scalar - program.inputs.begin())] = {value};
    expect_on(check, program, columns);
  }
}

// Division by a constant goes wrong far from the edges too, so random values follow them.
void beside_a_literal(Check& check, const Program& program) {
  std::vector<Column> columns = edges_for_arrays(program);
  for (std::size_t n = 0; n < columns.size(); ++n) {
    if (columns[n].empty()) continue;
    const Type type = program.inputs[n].type;
    const Column more = size_of(type) == 1 && columns.size() == 2 ? every_value(type)
                                                                  : random_values(type, 256, check.random());
    columns[n].insert(columns[n].end(), more.begin(), more.end());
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
  check.expect({program, {kIndexElements}, std::move(columns)});
}

unsigned input_bits(const Subject& subject) {
  unsigned bits = 0;
  for (const Type type : subject.types()) bits += width_of(type);
  return bits;
}

}  // namespace

void add_integer_cases(std::vector<Case>& cases) {
  for (const Subject& subject : integer_subjects()) {
    const auto add = [&](std::string_view variant, std::function<std::vector<Program>()> programs,
                         void (*steps)(Check&, const Program&), Tier tier = Tier::Quick) {
      cases.push_back(for_each_program(subject.id(variant), tier, std::move(programs), steps));
    };
    const auto arrays = [subject] { return std::vector{subject.program()}; };

    add("edges", arrays, on_edges);
    add("property", arrays, for_any_operands);
    if (input_bits(subject) <= kMostExhaustiveBits) {
      add("exhaustive", arrays, on_every_input);
    } else {
      add("random", arrays, on_random_values);
    }
    add("scalar", [subject] { return with_scalars(subject); }, on_each_scalar);
    if (subject.types().size() > 1) {
      add("literal", [subject] { return with_literals(subject, Tier::Quick); }, beside_a_literal);
      add(
          "literal-all", [subject] { return with_literals(subject, Tier::Nightly); }, beside_a_literal,
          Tier::Nightly);
    }
    if (is_integer(subject.type)) add("index", [subject] { return with_indices(subject); }, along_an_index);
  }
}

}  // namespace lockstep

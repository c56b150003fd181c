// A reduction or a scan takes each element of its line once, and in order where that matters.

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "engine/cases/lengths.hpp"
#include "engine/cases/programs.hpp"
#include "engine/inputs/layout.hpp"
#include "engine/inputs/terms.hpp"
#include "oracles/floats/format.hpp"
#include "program/edition.hpp"
#include "program/lines.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

const Operation& operation_of(const Program& program) { return *program.statements[0].operation; }

// A number with that truth. Some true ones are lost if they are narrowed or truncated first.
Bits number_for(Type type, Bits truth, std::uint64_t choice) {
  if (!is_float(type))
    return truth * std::array{Bits{1}, Bits{1} << (width_of(type) - 1), mask_of(type)}.at(choice % 3);
  return round_to(type, truth == 0 ? std::array{0.0, -0.0}.at(choice % 2)
                                   : std::array{0.25, -1.0, __builtin_nan("")}.at(choice % 3));
}

// Each line gets values of its own, so that each is as tame as a whole array would be.
Column lines_for(const Program& program, const Shape& shape, const auto& terms, std::uint64_t stream) {
  const Lines lines = lines_of(program.statements[0], shape);
  const Type type = program.inputs[0].type;
  const bool of_truths = type != Type::Bool && program.outputs[0].type() == Type::Bool;
  Column values(element_count(shape));
  for (std::uint64_t line = 0; line < lines.count; ++line) {
    const Column own = terms(operation_of(program).combines, of_truths ? Type::Bool : type, lines.length,
                             stream + (line << 32U));
    for (std::uint64_t k = 0; k < lines.length; ++k) {
      values[lines.start(line) + (k * lines.step)] =
          of_truths ? number_for(type, own[k], random_bits(stream, line + k)) : own[k];
    }
  }
  return values;
}

// The first launches take values that no seed changes, so that a known failure has an exact count. `draws`
// adds one on random values, which wrap where the type has such.
void expect_folded(Check& check, const Program& program, const Shape& shape, bool draws,
                   const Layout& layout = {}) {
  const auto expect_on = [&](const auto& terms, std::uint64_t stream) {
    check.expect(
        with_layouts(dense_trial(program, shape, {lines_for(program, shape, terms, stream)}), {&layout, 1}));
  };
  const std::string_view combines = operation_of(program).combines;
  const std::uint64_t stream = fixed_stream(check, element_count(shape));
  expect_on(tame_terms, stream);
  if (one_term_decides(combines)) {
    expect_on(decided_by_the_first, stream);
    expect_on(decided_by_the_last, stream);
  }
  if (combines == "min" || combines == "max") expect_on(beaten_by_zero, stream);
  const bool wraps = is_integer(program.inputs[0].type) && (combines == "add" || combines == "mul");
  if (draws) expect_on(wraps ? wild_terms : tame_terms, check.random());
}

void at_every_length(Check& check, const Program& program) {
  for_each_of(check, every_length(check),
              [&](std::uint64_t length) { expect_folded(check, program, {length}, false); });
}

void at_chosen_lengths(Check& check, const Program& program) {
  for_each_of(check, chosen_lengths(check.context().budget.compiles_each_fold),
              [&](std::uint64_t length) { expect_folded(check, program, {length}, true); });
}

// Each is a length and a number of lines.
void along_an_axis(Check& check, const Program& program) {
  const std::vector<Shape> sizes{{129, 67}, {4099, 3}, {1, 5}, {5, 1},  {3, 1025},
                                 {32, 32},  {0, 3},    {3, 0}, {257, 2}};
  for_each_of(check, std::span(sizes).first(check.context().budget.compiles_each_fold ? 2 : sizes.size()),
              [&](Shape shape) {
                if (program.statements[0].option("axis") == 1) std::ranges::reverse(shape);
                expect_folded(check, program, shape, true);
              });
}

void through_views(Check& check, const Program& program) {
  const std::array<Layout, 3> layouts{
      {{.padding = {1, 3}}, {.is_transposed = true}, {.step = 2, .row_step = -1}}};
  for_each_of(check, layouts,
              [&](const Layout& layout) { expect_folded(check, program, {35, 131}, false, layout); });
}

// Each row is put among ordinary values, at its start, in its middle and at its end.
void among_specials(Check& check, const Program& program) {
  constexpr std::uint64_t kLength = 129;
  const Type type = program.inputs[0].type;
  const double infinity = __builtin_inf();
  const std::vector<std::vector<double>> rows{
      {infinity}, {-infinity}, {infinity, -infinity}, {__builtin_nan("")}, {infinity, __builtin_nan("")},
      {-0.0}};
  std::uint64_t number = 0;
  for_each_of(check, rows, [&](const std::vector<double>& specials) {
    for (const std::uint64_t place : {std::uint64_t{0}, kLength / 2, kLength - specials.size()}) {
      Column values =
          tame_terms(operation_of(program).combines, type, kLength, fixed_stream(check, number++));
      for (std::size_t n = 0; n < specials.size(); ++n) values[place + n] = round_to(type, specials[n]);
      check.expect(dense_trial(program, {kLength}, {values}));
    }
  });
}

// The cases that cost most are quick for these, and nightly for the other types.
bool is_foremost(const Operation& operation, Type type) {
  const bool leads = operation.combines == "add" || operation.combines == "argmax";
  const auto among = [&](std::initializer_list<Type> types) { return std::ranges::count(types, type) != 0; };
  return type == Type::Bool || (operation.combines == "compose" && type == Type::U32) ||
         (leads ? among({Type::I8, Type::I32, Type::F32}) : type == Type::F32);
}

void add_folds(std::vector<Case>& cases, const Operation& operation, Type type) {
  const bool is_minor = edition_of(operation, type) != kFirstEdition;
  const bool of_truths = result_type_of(operation, type) == Type::Bool;
  const Tier tier = is_foremost(operation, type) && !is_minor ? Tier::Quick : Tier::Nightly;
  const auto add = [&](std::string_view variant, const Program& program, auto steps, Tier when) {
    cases.push_back(case_of(fmt::format("reduce/{}/{}/{}", operation.name, name_of(type), variant), program,
                            steps, when));
  };
  const Program program = program_of(fmt::format("{}(a)", operation.name), {{"a", type}});
  const bool is_quick = !is_minor || type == Type::Bool ||
                        (of_truths ? type == Type::I64 || type == Type::F32 : type == Type::F8E4M3);
  add("whole", program, at_chosen_lengths, is_quick ? Tier::Quick : Tier::Nightly);
  add("lengths", program, at_every_length, tier);
  if (is_float(type) && !of_truths)
    add("specials", program, among_specials, is_minor ? Tier::Nightly : Tier::Quick);
  const auto along = [&](unsigned axis, bool strided) {
    return program_of(fmt::format("{}(a, axis={})", operation.name, axis),
                      {{.name = "a", .type = type, .strided = strided}}, 2);
  };
  for (const unsigned axis : {0, 1})
    add(fmt::format("axis{}", axis), along(axis, false), along_an_axis, tier);
  add("views", along(1, true), through_views, operation.name == "sum" ? tier : Tier::Nightly);
}

}  // namespace

void add_reduce_cases(std::vector<Case>& cases) {
  for (const StatementKind* kind : {&kinds::reduce, &kinds::scan, &kinds::warp}) {
    for (const Operation& operation : kind->operations) {
      for (const Type type : every_type()) {
        if (operation.serves(type))
          (kind == &kinds::warp ? add_warp_cases : add_folds)(cases, operation, type);
      }
    }
  }
}

}  // namespace lockstep

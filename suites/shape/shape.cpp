// A result depends neither on an array's length nor on how it lies in memory.

#include <array>

#include <fmt/core.h>

#include "engine/cases/lengths.hpp"
#include "engine/cases/programs.hpp"
#include "engine/inputs/layout.hpp"
#include "engine/inputs/terms.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

constexpr std::array kTypes{Type::U8, Type::I16, Type::F16, Type::I32, Type::F32, Type::I64};

// A way for the arrays a and b and the output to lie.
struct Arrangement {
  Shape shape;
  Layout a;
  Layout b;
  Layout out;
};

struct Family {
  std::string_view name;
  std::vector<Arrangement> arrangements;  // where each costs a compile, only the first three run
  bool strided = true;
  bool in_place = false;
};

constexpr Layout from(std::uint64_t offset, std::int64_t step = 1) { return {{offset}, step}; }

constexpr Layout rows(std::int64_t row_step, std::int64_t step = 1, std::uint64_t padding = 0) {
  return {{0, padding}, step, row_step};
}

constexpr Layout transposed(std::uint64_t padding = 0) {
  return {.padding = {0, padding}, .is_transposed = true};
}

std::vector<Arrangement> offsets() {
  std::vector<Arrangement> all{{{1029}, from(1), from(2)}, {{1024}, from(3)}, {{5}, from(2), from(2)}};
  for (const std::uint64_t length : {1, 3, 4, 16, 67, 1024, 4099}) {
    for (const std::uint64_t offset : {1, 2, 3})
      all.insert(
          all.end(),
          {{{length}, from(offset)}, {{length}, from(offset), from(offset)}, {{length}, {}, from(offset)}});
  }
  return all;
}

std::vector<Family> families() {
  return {
      {"offset", offsets(), false},
      {"offset-out",
       {{{1029}, {}, {}, from(1)},
        {{1024}, from(3), from(3), from(3)},
        {{5}, from(1), {}, from(2)},
        {{1}, {}, {}, from(3)}},
       false},
      {"strided",
       {{{1029}, from(0, 2), from(1, 3)},
        {{7, 67}, rows(2, 1, 1), rows(1, 2)},
        {{33, 32}, rows(1, 1, 3), rows(3, 4, 1)},
        {{1}, from(0, 2)},
        {{256}, {}, from(0, 16)},
        {{300, 1}, rows(1, 1, 2)}}},
      {"reversed",
       {{{1029}, from(0, -1)},
        {{7, 67}, rows(-1), rows(1, -1, 1)},
        {{257}, from(1, -3), from(2, -1)},
        {{1}, from(0, -1)},
        {{16, 16}, rows(-2, -2), rows(-1, -1)}}},
      {"transposed",
       {{{33, 67}, transposed()},
        {{64, 128}, transposed(), transposed()},
        {{257, 3}, transposed(1), rows(1, 1, 1)},
        {{1, 5}, transposed()},
        {{5, 1}, {}, transposed(2)}}},
      {"broadcast",
       {{{33, 67}, rows(0), rows(1, 0)},
        {{1029}, {}, from(1, 0)},
        {{129, 4}, {}, rows(0)},
        {{3, 1025}, rows(1, 0, 1)},
        {{5, 5}, rows(0, 0), transposed()}}},
      {"strided-out",
       {{{1029}, {}, {}, from(1, 2)},
        {{33, 67}, {}, {}, transposed()},
        {{7, 67}, transposed(), {}, rows(2, 3, 1)},
        {{64, 64}, {}, {}, rows(1, 1, 1)},
        {{1}, {}, {}, from(0, 3)}}},
      {"in-place",
       {{{1029}},
        {{1029}, from(1, 2), {}, from(1, 2)},
        {{33, 67}, transposed(), {}, transposed()},
        {{4099}, from(3), from(1), from(3)},
        {{1}}},
       true,
       true},
  };
}

// Neither operation overflows or rounds here, and each result depends on all of both operands.
std::string_view operation_for(Type type) { return is_float(type) ? "sub" : "xor"; }

Program pair_program(Type type, unsigned rank = 1, Route route = Route::Global) {
  Program program = program_of(
      fmt::format("{}(a, b)", operation_for(type)),
      {{.name = "a", .type = type, .route = route}, {.name = "b", .type = type, .route = route}}, rank);
  program.outputs[0].route = route;
  return program;
}

Program program_for(const Family& family, Type type, std::size_t rank, Route route) {
  Program program = pair_program(type, static_cast<unsigned>(rank), route);
  program.inputs[0].strided = program.inputs[1].strided = program.outputs[0].strided = family.strided;
  return program;
}

Column values_in(const Layout& layout, const Shape& shape, Type type, std::uint64_t stream) {
  Column values = wild_terms("xor", is_float(type) ? Type::I8 : type, element_count(shape), stream);
  for (std::uint64_t i = 0; i < values.size(); ++i) {
    const std::uint64_t x = layout.step == 0 ? 0 : i % shape.back();
    const std::uint64_t source = (layout.row_step == 0 ? 0 : i - (i % shape.back())) + x;
    if (source != i) {
      values[i] = values[source];
    } else if (is_float(type)) {
      values[i] = whole_number(type, to_signed(Type::I8, values[i]));
    }
  }
  return values;
}

void expect_arranged(Check& check, const Program& program, const Arrangement& way, bool in_place = false) {
  const Type type = program.inputs[0].type;
  const std::uint64_t stream = fixed_stream(check, element_count(way.shape));
  Trial trial = with_layouts(
      dense_trial(program, way.shape,
                  {values_in(way.a, way.shape, type, stream), values_in(way.b, way.shape, type, ~stream)}),
      std::array{way.a, way.b, way.out});
  if (in_place) trial.output_views[0] = trial.input_views[0];
  check.expect(trial);
}

void at_every_length(Check& check, const Program& program) {
  for_each_of(check, every_length(check),
              [&](std::uint64_t length) { expect_arranged(check, program, {{length}}); });
}

Case family_case(std::string id, const Family& family, Type type, Route route) {
  const auto programs = [=] {
    std::vector<Program> all;
    for (const Arrangement& way : family.arrangements)
      all.push_back(program_for(family, type, way.shape.size(), route));
    return all;
  };
  const auto run = [=](Check& check) {
    const std::span all(family.arrangements);
    for_each_of(
        check, check.context().budget.compiles_each_shape ? all.first(3) : all, [&](const Arrangement& way) {
          expect_arranged(check, program_for(family, type, way.shape.size(), route), way, family.in_place);
        });
  };
  return {std::move(id), Tier::Quick, programs, run};
}

}  // namespace

void add_shape_cases(std::vector<Case>& cases) {
  const std::vector<Family> all = families();
  for (const Type type : kTypes) {
    for (const Route route : {Route::Global, Route::Vector}) {
      const auto id = [&](std::string_view variant) {
        return fmt::format("shape/{}/{}/{}{}", operation_for(type), name_of(type), variant,
                           route == Route::Vector ? "-vector" : "");
      };
      cases.push_back(case_of(id("lengths"), pair_program(type, 1, route), at_every_length));
      for (const Family& family : all) {
        if (route == Route::Global || !family.strided)
          cases.push_back(family_case(id(family.name), family, type, route));
      }
    }
  }
  add_indexing_cases(cases);
  add_huge_cases(cases);
}

}  // namespace lockstep

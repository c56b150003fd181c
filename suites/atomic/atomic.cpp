// Updates that collide are all applied, and their neighbours are left alone.

#include <array>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "engine/cases/lengths.hpp"
#include "engine/cases/programs.hpp"
#include "engine/inputs/terms.hpp"
#include "engine/inputs/values.hpp"
#include "oracles/floats/format.hpp"
#include "program/edition.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

struct Collisions {
  std::uint64_t places;
  std::uint64_t updates;
};

// Every fifth place is spared, so that each byte of a word is updated, and is also left beside one that is.
Column colliding_places(const Collisions& collisions, std::uint64_t stream) {
  Column places(collisions.updates);
  for (std::uint64_t i = 0; i < places.size(); ++i) {
    places[i] = random_bits(stream, i) % collisions.places;
    if (places[i] % 5 == 3) --places[i];
  }
  return places;
}

// A place's first value, and then its updates. Each of those matters to the result, as far as the type
// allows.
Column terms_for(std::string_view combines, Type type, std::uint64_t count, std::uint64_t stream, bool wild) {
  Column terms = (wild ? wild_terms : tame_terms)(combines, type, count, stream);
  if (type == Type::Bool) return terms;
  if (combines == "sub" && !wild && is_integer(type) && !is_signed_integer(type)) terms[0] = largest_of(type);
  for (std::uint64_t i = 0; i < count && (combines == "and" || combines == "or"); ++i) {
    const Bits bit = i < width_of(type) / 2 ? Bits{1} << (terms[i] % width_of(type)) : 0;
    terms[i] = combines == "or" ? bit : ~bit & mask_of(type);
  }
  if (combines == "inc" || combines == "dec") {
    terms.assign(count, stream % 300);
    terms[0] = (stream >> 16U) % 400;
  }
  return terms;
}

Trial colliding(const Program& program, const Collisions& collisions, std::uint64_t stream, bool wild) {
  const std::string_view combines = program.statements[0].operation->combines;
  const Column places = colliding_places(collisions, stream);
  std::vector<std::vector<std::uint64_t>> groups(collisions.places);
  for (std::uint64_t i = 0; i < places.size(); ++i) groups[places[i]].push_back(i);
  std::vector<Column> inputs{{}, places};
  inputs.resize(program.inputs.size(), Column(collisions.updates));
  for (const std::vector<std::uint64_t>& group : groups) {
    Column terms = terms_for(combines, program.inputs[0].type, group.size() + 1,
                             random_bits(~stream, inputs[0].size()), wild);
    // No value that a swap writes is one that another compares with.
    if (combines == "cas") terms[0] &= ~Bits{1};
    inputs[0].push_back(terms[0]);
    for (std::size_t k = 0; k < group.size(); ++k) {
      inputs.back()[group[k]] = terms[k + 1] | (combines == "cas" ? 1 : 0);
      if (combines == "cas") inputs[2][group[k]] = terms[0] ^ (terms[k + 1] & 2U);
    }
  }
  return dense_trial(program, {collisions.updates}, std::move(inputs));
}

void with_collisions(Check& check, const Program& program) {
  const std::array<Collisions, 5> all_collisions{{{67, 1029}, {7, 4099}, {1, 257}, {1021, 1000}, {4, 33}}};
  const std::string_view combines = program.statements[0].operation->combines;
  for_each_of(
      check,
      std::span(all_collisions).first(check.context().budget.compiles_each_shape ? 1 : all_collisions.size()),
      [&](const Collisions& collisions) {
        check.expect(colliding(program, collisions, check.random(), false));
        if (is_integer(program.inputs[0].type) && (combines == "add" || combines == "sub"))
          check.expect(colliding(program, collisions, check.random(), true));
      });
}

// One update a place, with every pair of these: zeros, negative values and the ends of the range.
void on_edges(Check& check, const Program& program) {
  const Type type = program.inputs[0].type;
  Column edges = is_float(type) ? Column() : core_values(type);
  for (const double value : {0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 100.0, __builtin_inf(), -__builtin_inf()}) {
    if (is_float(type)) edges.push_back(round_to(type, value));
  }
  const std::vector<Column> pairs = crossed(std::array{edges, edges});
  Column places(pairs[0].size());
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = i;
  std::vector inputs{pairs[0], places, pairs[1]};
  if (program.inputs.size() == 4) inputs.emplace_back(places.size(), 0x5c);
  check.expect(dense_trial(program, {places.size()}, std::move(inputs)));
}

// Threads beyond the end compute values too, which must not be added.
void fused_with_arithmetic(Check& check, const Program& program) {
  const Type type = program.inputs[0].type;
  const std::array<Collisions, 7> all_collisions{
      {{7, 37}, {67, 1029}, {5, 3}, {3, 33}, {129, 127}, {100, 1000}, {1001, 12289}}};
  for_each_of(
      check,
      std::span(all_collisions).first(check.context().budget.compiles_each_shape ? 3 : all_collisions.size()),
      [&](const Collisions& collisions) {
        std::vector<Column> inputs{Column(collisions.places, whole_number(type, 1)),
                                   colliding_places(collisions, check.random()),
                                   {},
                                   {},
                                   {}};
        for (const Bits bits : wild_terms("", Type::U8, collisions.updates, check.random()))
          inputs[2].push_back(whole_number(type, static_cast<std::int64_t>(bits % 3) - 1));
        check.expect(dense_trial(program, {collisions.updates}, std::move(inputs)));
      });
}

void add_atomics(std::vector<Case>& cases, const Operation& operation, Type type) {
  const auto id = [&](std::string_view variant) {
    return fmt::format("atomic/{}/{}/{}", operation.name, name_of(type), variant);
  };
  const bool compares = operation.combines == "cas";
  std::vector<Input> inputs{{"t", type}, {"i", Type::I32}, {"a", type}};
  if (compares) inputs.push_back({"b", type});
  Program program = program_of(fmt::format("{}(t, i, a{})", operation.name, compares ? ", b" : ""), inputs);
  cases.push_back(case_of(id("colliding"), program, with_collisions));
  if (operation.kind == &kinds::fetch) return;
  const Tier tier = edition_of(operation, type) == kFirstEdition ? Tier::Quick : Tier::Nightly;
  cases.push_back(case_of(id("edges"), program, on_edges, tier));
  program.inputs[0].route = Route::Shared;
  cases.push_back(case_of(id("shared"), program, with_collisions, tier));
  if (tier != Tier::Quick || operation.combines != "add" || !(is_float(type) || is_signed_integer(type)))
    return;
  inputs.insert(inputs.end(), {{"two", type, Form::Literal, whole_number(type, 2)},
                               {"one", type, Form::Literal, whole_number(type, 1)}});
  cases.push_back(case_of(id("fused"), program_of("atomic_add(t, i, add(mul(a, two), one))", inputs),
                          fused_with_arithmetic));
}

}  // namespace

void add_atomic_cases(std::vector<Case>& cases) {
  for (const StatementKind* kind : {&kinds::scatter, &kinds::fetch}) {
    for (const Operation& operation : kind->operations) {
      for (const Type type : every_type()) {
        if (operation.serves(type) && operation.name != "scatter") add_atomics(cases, operation, type);
      }
    }
  }
}

}  // namespace lockstep

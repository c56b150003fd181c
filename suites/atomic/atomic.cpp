// Updates that collide are all applied, and their neighbours are left alone.

#include <array>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "engine/cases/lengths.hpp"
#include "engine/cases/programs.hpp"
#include "engine/check/terms.hpp"
#include "engine/inputs/values.hpp"
#include "oracles/floats/format.hpp"
#include "program/edition.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

struct Crowd {
  std::uint64_t places;
  std::uint64_t updates;
};

// Every fifth place is spared, so that each byte of a word is updated, and is also left beside one that is.
Column colliding_places(const Crowd& crowd, std::uint64_t stream) {
  Column places(crowd.updates);
  for (std::uint64_t i = 0; i < places.size(); ++i) {
    places[i] = random_bits(stream, i) % crowd.places;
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

Trial colliding(const Program& program, const Crowd& crowd, std::uint64_t stream, bool wild) {
  const std::string_view combines = root_of(program)->operation->combines;
  const Column places = colliding_places(crowd, stream);
  std::vector<std::vector<std::uint64_t>> groups(crowd.places);
  for (std::uint64_t i = 0; i < places.size(); ++i) groups[places[i]].push_back(i);
  Trial trial{
      .program = program, .shape = {crowd.updates}, .inputs = {{}, places}, .table = {{crowd.places}}};
  trial.inputs.resize(program.inputs.size(), Column(crowd.updates));
  for (const std::vector<std::uint64_t>& group : groups) {
    Column terms = terms_for(combines, program.inputs[0].type, group.size() + 1,
                             random_bits(~stream, trial.inputs[0].size()), wild);
    // No value that a swap writes is one that another compares with.
    if (combines == "cas") terms[0] &= ~Bits{1};
    trial.inputs[0].push_back(terms[0]);
    for (std::size_t k = 0; k < group.size(); ++k) {
      trial.inputs.back()[group[k]] = terms[k + 1] | (combines == "cas" ? 1 : 0);
      if (combines == "cas") trial.inputs[2][group[k]] = terms[0] ^ (terms[k + 1] & 2U);
    }
  }
  return trial;
}

void with_collisions(Check& check, const Program& program) {
  const std::array<Crowd, 5> crowds{{{67, 1029}, {7, 4099}, {1, 257}, {1021, 1000}, {4, 33}}};
  const std::string_view combines = root_of(program)->operation->combines;
  for_each_of(check, std::span(crowds).first(check.bench().budget.compiles_each_shape ? 1 : crowds.size()),
              [&](const Crowd& crowd) {
                check.expect(colliding(program, crowd, check.random(), false));
                if (is_integer(program.inputs[0].type) && (combines == "add" || combines == "sub"))
                  check.expect(colliding(program, crowd, check.random(), true));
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
  Trial trial{.program = program,
              .shape = {places.size()},
              .inputs = {pairs[0], places, pairs[1]},
              .table = {{places.size()}}};
  if (program.inputs.size() == 4) trial.inputs.emplace_back(places.size(), 0x5c);
  check.expect(trial);
}

// Threads beyond the end compute values too, which must not be added.
void fused_with_arithmetic(Check& check, const Program& program) {
  const Type type = program.inputs[0].type;
  const std::array<Crowd, 7> crowds{
      {{7, 37}, {67, 1029}, {5, 3}, {3, 33}, {129, 127}, {100, 1000}, {1001, 12289}}};
  for_each_of(
      check, std::span(crowds).first(check.bench().budget.compiles_each_shape ? 3 : crowds.size()),
      [&](const Crowd& crowd) {
        Trial trial{.program = program, .shape = {crowd.updates}, .table = {{crowd.places}}};
        trial.inputs = {
            Column(crowd.places, whole_number(type, 1)), colliding_places(crowd, check.random()), {}, {}, {}};
        for (const Bits bits : wild_terms("", Type::U8, crowd.updates, check.random()))
          trial.inputs[2].push_back(whole_number(type, static_cast<std::int64_t>(bits % 3) - 1));
        check.expect(trial);
      });
}

void add_atomics(std::vector<Case>& cases, const Operation& operation, Type type) {
  const auto id = [&](std::string_view variant) {
    return fmt::format("atomic/{}/{}/{}", operation.name, name_of(type), variant);
  };
  const bool compares = operation.combines == "cas";
  std::vector<Input> inputs{{"t", type, Form::Table}, {"i", Type::I32}, {"a", type}};
  if (compares) inputs.push_back({"b", type});
  Program program = program_of(fmt::format("{}(t, i, a{})", operation.name, compares ? ", b" : ""), inputs);
  cases.push_back(case_of(id("colliding"), program, with_collisions));
  if (operation.signature == Signature::Fetch) return;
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
  for (const Operation& operation : roots()) {
    if ((operation.signature != Signature::Scatter && operation.signature != Signature::Fetch) ||
        operation.name == "scatter")
      continue;
    for (const Type type : every_type()) {
      if (operation.serves(type)) add_atomics(cases, operation, type);
    }
  }
}

}  // namespace lockstep

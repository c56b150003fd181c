// A gather and a scatter reach every place that their index's type can name.

#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "engine/cases/lengths.hpp"
#include "engine/cases/programs.hpp"
#include "engine/inputs/terms.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

// Past the top bit of a 16-bit index, where one that is widened with its sign goes wrong.
constexpr std::uint64_t kLargestTable = 66001;

// Distinct, with the first and the last that the type can name.
Column places_for(Type index, std::uint64_t size, std::uint64_t count, std::uint64_t stream) {
  Column places(std::min(size - 1, largest_of(index)) + 1);
  std::iota(places.begin(), places.end(), Bits{0});
  std::swap(places[1], places.back());
  count = std::min(count, places.size());
  for (std::uint64_t i = 2; i < count; ++i)
    std::swap(places[i], places[i + (random_bits(stream, i) % (places.size() - i))]);
  places.resize(count);
  return places;
}

void index_tables(Check& check, const Program& program) {
  const Type type = program.inputs[0].type;
  const std::vector<std::array<std::uint64_t, 2>> sizes{{kLargestTable, 1029}, {129, 5}, {256, 256}, {3, 1}};
  for_each_of(check, std::span(sizes).first(check.context().budget.compiles_each_shape ? 1 : sizes.size()),
              [&](const auto& pair) {
                const auto [size, count] = pair;
                std::vector inputs{tame_terms("xor", type, size, fixed_stream(check, 0)),
                                   places_for(program.inputs[1].type, size, count, fixed_stream(check, 1))};
                const Shape shape{inputs[1].size()};
                if (program.inputs.size() == 3)
                  inputs.push_back(tame_terms("xor", type, shape[0], fixed_stream(check, 2)));
                check.expect(dense_trial(program, shape, std::move(inputs)));
              });
}

}  // namespace

void add_indexing_cases(std::vector<Case>& cases) {
  for (const bool scatters : {false, true}) {
    for (const Type type : {Type::U8, Type::F16, Type::I32, Type::F64}) {
      for (const Type index : kIntegerTypes) {
        std::vector<Input> inputs{{"t", type}, {"i", index}};
        if (scatters) inputs.push_back({"a", type});
        cases.push_back(case_of(
            fmt::format("shape/{}/{}/by-{}", scatters ? "scatter" : "gather", name_of(type), name_of(index)),
            program_of(scatters ? "scatter(t, i, a)" : "gather(t, i)", inputs), index_tables));
      }
    }
  }
}

}  // namespace lockstep

#include "engine/known/survey.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "engine/inputs/values.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

constexpr unsigned kLaunches = 9;
constexpr std::uint64_t kElements = 4096;
constexpr std::size_t kMostCrossed = 3;

// A third each are edges, small numbers and anything, as in the `property` cases and in trees.
Column mixed_values(Type type, std::uint64_t stream) {
  const Column edges = edge_values(type);
  Column column = random_values(type, kElements, stream);
  for (std::uint64_t i = 0; i < kElements; ++i) {
    const Bits bits = random_bits(~stream, i);
    const auto small = static_cast<std::int64_t>((bits >> 8U) % 129) - 48;
    if (bits % 3 == 0) column[i] = edges[(bits >> 8U) % edges.size()];
    if (bits % 3 != 1) continue;
    column[i] = is_float(type)
                    ? round_to(type, static_cast<double>(small) / static_cast<double>(1 + (bits >> 60U)))
                    : from_signed(type, small);
  }
  return column;
}

}  // namespace

bool can_be_surveyed(const Trial& trial) {
  const Program& program = trial.program;
  return program.is_elementwise() && program.outputs[0].rank == 1 && !trial.keeps_layout && !program.packed &&
         program.outputs.size() == 1 && program.outputs[0].components.size() == 1 &&
         std::ranges::all_of(program.inputs, [](const Input& input) {
           return input.components == 1 && input.route == Route::Global;
         });
}

std::optional<Trial> survey_launch(const Trial& like, unsigned n) {
  std::vector<Type> types;
  for (const Input& input : like.program.inputs) {
    if (input.form == Form::Array) types.push_back(input.type);
  }
  if (n >= (types.empty() ? 1 : kLaunches)) return std::nullopt;
  std::vector<Column> arrays;
  if (n == 0 && !types.empty() && types.size() <= kMostCrossed) arrays = crossed_edges(types);
  for (std::size_t k = arrays.size(); k < types.size(); ++k) {
    const std::uint64_t stream = random_bits(n, k);
    arrays.push_back(n % 2 == 0 ? random_values(types[k], kElements, stream)
                                : mixed_values(types[k], stream));
  }
  const Shape shape{arrays.empty() ? kElements : arrays[0].size()};
  std::vector<Column> inputs = like.inputs;
  for (std::size_t input = 0, k = 0; input < inputs.size(); ++input) {
    if (like.program.inputs[input].form == Form::Array) inputs[input] = std::move(arrays[k++]);
  }
  return dense_trial(like.program, shape, std::move(inputs));
}

}  // namespace lockstep

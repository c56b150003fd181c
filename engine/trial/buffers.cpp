#include "engine/trial/buffers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <cstring>

#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

// As far as a whole block of threads can overrun, and a multiple of every vector's alignment.
constexpr std::uint64_t kGuardElements = 256;

constexpr unsigned kFirstPoison = 0xa5;

void with_size_of(Type type, const auto& work) {
  switch (size_of(type)) {
    case 1: return work.template operator()<1>();
    case 2: return work.template operator()<2>();
    case 4: return work.template operator()<4>();
    default: return work.template operator()<8>();
  }
}

// Calls `visit` with each value's number and its bytes in `buffer`. The size is a constant, for speed.
void for_each_value(Bytes& buffer, const View& view, const Shape& shape, Type type, std::uint64_t components,
                    const auto& visit) {
  const std::uint64_t run = view.strides.back() == 1 ? shape.back() : 1;
  with_size_of(type, [&]<std::size_t Size> {
    for (std::uint64_t first = 0, count = element_count(shape); first < count; first += run) {
      std::byte* row = &buffer[view.place(shape, first) * components * Size];
      for (std::uint64_t i = 0, values = run * components; i < values; ++i) {
        visit((first * components) + i, std::span<std::byte, Size>(row + (i * Size), Size));
      }
    }
  });
}

Argument argument_for(const Trial& trial, std::size_t n, const Destination& first_output) {
  const Input& input = trial.program.inputs[n];
  const Column& column = trial.inputs[n];
  Argument argument;
  if (input.form == Form::Scalar) {
    argument.bytes.resize(size_of(input.type));
    std::memcpy(argument.bytes.data(), column.data(), argument.bytes.size());
  }
  if (!input.is_in_memory()) return argument;
  const Shape shape = input.form == Form::Table ? Shape{column.size() / input.components} : trial.shape;
  if (lies_in_output(trial.program, n)) {
    argument = {Bytes(first_output.size, first_output.poison), first_output.view};
  } else {
    argument.view = input.form == Form::Table ? dense_view(shape) : trial.layout(n).view(shape);
    argument.bytes.assign(argument.view.end(shape) * input.components * size_of(input.type), kInputPadding);
  }
  for_each_value(argument.bytes, argument.view, shape, input.type, input.components,
                 [&](std::uint64_t i, auto bytes) { std::memcpy(bytes.data(), &column[i], bytes.size()); });
  return argument;
}

// A byte that no right answer is made of.
std::optional<std::byte> harmless_poison(Type type, const Column& right) {
  std::bitset<256> taken;
  const Bits ones = poisoned_value(type, std::byte{1});
  for (const Bits value : right) {
    if (value == (value & 0xffU) * ones) taken[value & 0xffU] = true;
  }
  for (unsigned step = 0; step < taken.size(); ++step) {
    const auto poison = static_cast<std::byte>(kFirstPoison + step);
    // Any NaN would pass for any other.
    const bool nan = is_float(type) && is_nan(type, poisoned_value(type, poison));
    if (!nan && !taken[std::to_integer<std::size_t>(poison)]) return poison;
  }
  return std::nullopt;
}

}  // namespace

Bits poisoned_value(Type type, std::byte poison) {
  return (std::to_integer<Bits>(poison) * 0x0101010101010101U) & low_bits(8 * size_of(type));
}

std::vector<std::vector<std::byte>> choose_poisons(const Program& program, const Expected& expected) {
  std::vector<std::vector<std::byte>> sets(2);
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    const std::optional<std::byte> poison = harmless_poison(program.outputs[o].type(), expected.outputs[o]);
    sets[0].push_back(poison.value_or(std::byte{kFirstPoison}));
    sets[1].push_back(poison.value_or(~std::byte{kFirstPoison}));
  }
  if (sets[0] == sets[1]) sets.pop_back();
  return sets;
}

Column column_of(std::span<const std::byte> bytes, Type type) {
  Column column(bytes.size() / size_of(type));
  with_size_of(type, [&]<std::size_t Size> {
    for (std::size_t i = 0; i < column.size(); ++i) std::memcpy(&column[i], &bytes[i * Size], Size);
  });
  return column;
}

Launch lay_out(const Trial& trial, const std::vector<std::byte>& poisons) {
  const Program& program = trial.program;
  Launch launch{.shape = trial.shape,
                .table = trial.table,
                .is_exact = !trial.layouts.empty() || root_of(program) != nullptr};
  const Shape results = result_shape(program, trial.shape, trial.table);
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    View view = trial.layout(program.inputs.size() + o).view(results);
    view.offset += kGuardElements;
    const std::uint64_t element_size =
        program.outputs[o].components.size() * size_of(program.outputs[o].type());
    launch.destinations.push_back({(view.end(results) + kGuardElements) * element_size, view, poisons[o]});
  }
  for (std::size_t n = 0; n < program.inputs.size(); ++n)
    launch.arguments.push_back(argument_for(trial, n, launch.destinations[0]));
  return launch;
}

MemoryAfter run_and_read(Backend& backend, const Program& program, const Launch& launch) {
  std::vector<Bytes> buffers;
  buffers.reserve(launch.destinations.size());
  for (const Destination& destination : launch.destinations) buffers.emplace_back(destination.size);
  const std::unique_ptr<Results> results = backend.run(program, launch);
  for (std::size_t o = 0; o < buffers.size(); ++o) results->read(o, 0, buffers[o]);
  return {std::move(buffers), results->changed_input()};
}

std::string describe(const std::optional<InputChange>& change, const Program& program) {
  if (!change) return "";
  const Input& input = program.inputs[change->input];
  std::string text =
      fmt::format("{} its input {}", change->is_in_guard ? "wrote outside" : "changed", input.name);
  if (!change->offset) return text;
  const std::int64_t size = std::int64_t{input.components} * size_of(input.type);
  const std::int64_t place = (*change->offset - (*change->offset < 0 ? size - 1 : 0)) / size;
  return fmt::format("{}, at place {} counted from the first", text, place);
}

std::string unpack_output(Bytes buffer, const Program& program, const Launch& launch, std::size_t output,
                          Column& values) {
  const Output& described = program.outputs[output];
  const Destination& destination = launch.destinations[output];
  const Shape shape = result_shape(program, launch.shape, launch.table);
  // Poisoning each value again leaves only what lies outside the output to differ.
  for_each_value(buffer, destination.view, shape, described.type(), described.components.size(),
                 [&](std::uint64_t i, auto bytes) {
                   Bits value = 0;
                   std::memcpy(&value, bytes.data(), bytes.size());
                   values[i] = value;
                   std::ranges::fill(bytes, destination.poison);
                 });
  const auto stray = std::ranges::find_if(buffer, [&](std::byte byte) { return byte != destination.poison; });
  if (stray == buffer.end()) return "";
  const auto element_size =
      static_cast<std::int64_t>(described.components.size() * size_of(described.type()));
  return fmt::format(
      "wrote outside the {} elements of {}, at place {} counted from the first", element_count(shape),
      described.name,
      ((stray - buffer.begin()) / element_size) - static_cast<std::int64_t>(destination.view.offset));
}

}  // namespace lockstep

#include "suites/support/buffers.hpp"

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
constexpr std::byte kInputPadding{0x6b};

View padded_view(const Shape& shape, const Padding& padding, std::uint64_t guard) {
  Shape padded = shape;
  padded.back() += padding.row;
  View view = dense_view(padded);
  view.offset = guard + padding.offset;
  return view;
}

// One past the last element's place.
std::uint64_t end_of(const View& view, const Shape& shape) {
  const std::uint64_t count = element_count(shape);
  return count == 0 ? view.offset : view.place(shape, count - 1) + 1;
}

// Calls `visit` with each value's number and its bytes in `buffer`. The size is a constant, for speed.
void for_each_value(Bytes& buffer, const View& view, const Shape& shape, Type type, std::uint64_t components,
                    const auto& visit) {
  const auto walk = [&]<std::size_t Size> {
    for (std::uint64_t first = 0, count = element_count(shape); first < count; first += shape.back()) {
      std::byte* row = &buffer[view.place(shape, first) * components * Size];
      for (std::uint64_t i = 0, values = shape.back() * components; i < values; ++i) {
        visit((first * components) + i, std::span<std::byte, Size>(row + (i * Size), Size));
      }
    }
  };
  switch (size_of(type)) {
    case 1: return walk.template operator()<1>();
    case 2: return walk.template operator()<2>();
    case 4: return walk.template operator()<4>();
    default: return walk.template operator()<8>();
  }
}

Argument argument_for(const Trial& trial, std::size_t n) {
  const Input& input = trial.program.inputs[n];
  const Column& column = trial.inputs[n];
  Argument argument;
  if (input.form == Form::Scalar) {
    argument.bytes.resize(size_of(input.type));
    std::memcpy(argument.bytes.data(), column.data(), argument.bytes.size());
  } else if (input.form == Form::Array) {
    argument.view = padded_view(trial.shape, trial.padding, 0);
    argument.bytes.assign(end_of(argument.view, trial.shape) * input.components * size_of(input.type),
                          kInputPadding);
    for_each_value(argument.bytes, argument.view, trial.shape, input.type, input.components,
                   [&](std::uint64_t i, auto bytes) { std::memcpy(bytes.data(), &column[i], bytes.size()); });
  }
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

Launch lay_out(const Trial& trial, const std::vector<std::byte>& poisons) {
  Launch launch{.shape = trial.shape};
  for (std::size_t n = 0; n < trial.program.inputs.size(); ++n)
    launch.arguments.push_back(argument_for(trial, n));
  const View view = padded_view(trial.shape, trial.padding, kGuardElements);
  for (std::size_t o = 0; o < trial.program.outputs.size(); ++o) {
    const Output& output = trial.program.outputs[o];
    const std::uint64_t element_size = output.components.size() * size_of(output.type());
    launch.destinations.push_back(
        {(end_of(view, trial.shape) + kGuardElements) * element_size, view, poisons[o]});
  }
  return launch;
}

std::vector<Bytes> run_and_read(Backend& backend, const Program& program, const Launch& launch) {
  std::vector<Bytes> buffers;
  buffers.reserve(launch.destinations.size());
  for (const Destination& destination : launch.destinations) buffers.emplace_back(destination.size);
  const std::unique_ptr<Results> results = backend.run(program, launch);
  for (std::size_t o = 0; o < buffers.size(); ++o) results->read(o, 0, buffers[o]);
  return buffers;
}

std::string unpack_output(Bytes buffer, const Program& program, const Launch& launch, std::size_t output,
                          Column& values) {
  const Output& described = program.outputs[output];
  const Destination& destination = launch.destinations[output];
  // Poisoning each value again leaves only what lies outside the output to differ.
  for_each_value(buffer, destination.view, launch.shape, described.type(), described.components.size(),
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
      "wrote outside the {} elements of {}, at place {} counted from the first", element_count(launch.shape),
      described.name,
      ((stray - buffer.begin()) / element_size) - static_cast<std::int64_t>(destination.view.offset));
}

}  // namespace lockstep

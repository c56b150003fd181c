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

// Calls `visit` with each value's number, its offset in the buffer and its size, which is a constant for
// speed. A dense view takes all of `values`, which in a mipmap are more than it has.
void for_each_value(const TensorView& view, Type type, std::uint64_t components, std::uint64_t values,
                    const auto& visit) {
  std::uint64_t run = view.strides.back() == 1 ? view.shape.back() * components : components;
  if (view.is_dense()) run = values;
  with_size_of(type, [&]<std::size_t Size> {
    for (std::uint64_t first = 0; first < values; first += run) {
      const std::uint64_t row = view.place(first / components) * components * Size;
      for (std::uint64_t i = 0; i < run; ++i)
        visit(first + i, row + (i * Size), std::integral_constant<std::size_t, Size>());
    }
  });
}

// Gives each buffer its size, and moves what lies in an output's buffer past the guard.
void make_room(Launch& launch, const Trial& trial, const std::vector<std::byte>& poisons) {
  const auto hold = [&](TensorView& view, std::uint64_t element_size, std::uint64_t elements,
                        bool is_guarded) {
    view.offset += is_guarded ? kGuardElements : 0;
    const std::uint64_t end = std::max(view.end(), view.is_dense() ? view.offset + elements : 0) +
                              (is_guarded ? kGuardElements : 0);
    Buffer& buffer = launch.buffers[view.buffer];
    buffer.size = std::max(buffer.size, end * element_size);
  };
  for (std::size_t o = 0; o < launch.outputs.size(); ++o) {
    hold(launch.outputs[o], trial.program.outputs[o].element_size(), 0, true);
    launch.buffers[launch.outputs[o].buffer].poison = poisons[o];
  }
  for (std::size_t n = 0; n < launch.inputs.size(); ++n) {
    const Input& input = trial.program.inputs[n];
    if (input.is_in_memory())
      hold(launch.inputs[n], input.element_size(), trial.inputs[n].size() / input.components,
           trial.lies_in_output(n));
  }
}

// A byte that no right answer is made of.
std::optional<std::byte> harmless_poison(const Accepted& output) {
  const Type type = output.type;
  std::bitset<256> taken;
  const Bits ones = poisoned_value(type, std::byte{1});
  for (const Bits value : output.right) {
    if (value == (value & 0xffU) * ones) taken[value & 0xffU] = true;
  }
  const auto lies_in_an_interval = [&](Bits value) {
    return std::ranges::any_of(output.others, [&](const Accepted::Other& other) {
      return (output.marks[other.at / output.components] & mark::kReasons) != 0 && other.range.holds(value);
    });
  };
  for (unsigned step = 0; step < taken.size(); ++step) {
    const auto poison = static_cast<std::byte>(kFirstPoison + step);
    // Any NaN would pass for any other.
    const bool nan = is_float(type) && is_nan(type, poisoned_value(type, poison));
    if (!nan && !taken[std::to_integer<std::size_t>(poison)] &&
        !lies_in_an_interval(poisoned_value(type, poison)))
      return poison;
  }
  return std::nullopt;
}

}  // namespace

Bits poisoned_value(Type type, std::byte poison) {
  return (std::to_integer<Bits>(poison) * 0x0101010101010101U) & low_bits(8 * size_of(type));
}

std::vector<std::vector<std::byte>> choose_poisons(const Expected& expected) {
  std::vector<std::vector<std::byte>> sets(2);
  for (const Accepted& output : expected.outputs) {
    const std::optional<std::byte> poison = harmless_poison(output);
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
  Launch launch{std::vector<Buffer>(trial.buffer_count()),
                trial.input_views,
                Column(trial.inputs.size()),
                trial.output_views,
                trial.texture,
                trial.keeps_layout || !trial.program.is_elementwise()};
  make_room(launch, trial, poisons);
  for (std::size_t n = 0; n < trial.inputs.size(); ++n) {
    const Input& input = trial.program.inputs[n];
    const Column& column = trial.inputs[n];
    if (!input.is_in_memory()) {
      launch.scalars[n] = column.empty() ? 0 : column[0];
      continue;
    }
    Buffer& buffer = launch.buffers[launch.inputs[n].buffer];
    buffer.bytes.resize(buffer.size, trial.lies_in_output(n) ? buffer.poison : kInputPadding);
    for_each_value(launch.inputs[n], input.type, input.components, column.size(),
                   [&](std::uint64_t i, std::uint64_t at, auto size) {
                     std::memcpy(&buffer.bytes[at], &column[i], size);
                   });
  }
  return launch;
}

MemoryAfter run_and_read(Backend& backend, const Program& program, const Launch& launch) {
  std::vector<Bytes> buffers;
  buffers.reserve(launch.outputs.size());
  for (const TensorView& output : launch.outputs) buffers.emplace_back(launch.buffer_of(output).size);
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

void unpack_output(const Bytes& buffer, const Program& program, const Launch& launch, std::size_t output,
                   Column& values) {
  const Output& described = program.outputs[output];
  const TensorView& view = launch.outputs[output];
  for_each_value(view, described.type(), described.components.size(),
                 view.count() * described.components.size(),
                 [&](std::uint64_t i, std::uint64_t at, auto size) {
                   Bits value = 0;
                   std::memcpy(&value, &buffer[at], size);
                   values[i] = value;
                 });
}

Bits initial_value(const Buffer& buffer, Type type, std::uint64_t place) {
  if (buffer.bytes.empty()) return poisoned_value(type, buffer.poison);
  return column_of(std::span(buffer.bytes).subspan(place * size_of(type), size_of(type)), type)[0];
}

std::vector<std::uint64_t> stray_writes(Bytes buffer, const Program& program, const Launch& launch,
                                        std::size_t output, std::size_t most) {
  const Output& described = program.outputs[output];
  const Buffer& before = launch.buffer_of(launch.outputs[output]);
  const Bytes initial = before.bytes.empty() ? Bytes(buffer.size(), before.poison) : before.bytes;
  // Undoing the outputs' own writes leaves only the others to differ.
  for (const TensorView& view : launch.outputs) {
    if (view.buffer != launch.outputs[output].buffer) continue;
    for_each_value(view, described.type(), described.components.size(),
                   view.count() * described.components.size(),
                   [&](std::uint64_t /*i*/, std::uint64_t at, auto size) {
                     std::memcpy(&buffer[at], &initial[at], size);
                   });
  }
  std::vector<std::uint64_t> places;
  if (buffer.empty() || std::memcmp(buffer.data(), initial.data(), buffer.size()) == 0) return places;
  for (std::uint64_t at = 0; at < buffer.size() && places.size() < most; ++at) {
    if (buffer[at] == initial[at]) continue;
    const std::uint64_t place = at / size_of(described.type());
    if (places.empty() || places.back() != place) places.push_back(place);
  }
  return places;
}

std::string describe_stray_write(Bytes buffer, const Program& program, const Launch& launch,
                                 std::size_t output) {
  const std::vector<std::uint64_t> places = stray_writes(std::move(buffer), program, launch, output, 1);
  if (places.empty()) return "";
  const TensorView& view = launch.outputs[output];
  const Output& described = program.outputs[output];
  return fmt::format("wrote outside the {} elements of {}, at place {} counted from the first", view.count(),
                     described.name,
                     static_cast<std::int64_t>((places[0] / described.components.size()) - view.offset));
}

}  // namespace lockstep

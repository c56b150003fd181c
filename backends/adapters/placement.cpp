#include "backends/adapters/placement.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "backends/backend.hpp"
#include "program/root.hpp"

namespace lockstep::adapters {
namespace {

constexpr std::uint64_t kShortestFilled = 8192;

std::uint64_t bytes_each(const Input& input) { return std::uint64_t{input.components} * size_of(input.type); }
std::uint64_t bytes_each(const Output& output) { return output.components.size() * size_of(output.type()); }

bool has_own_place(const Input& input) { return input.is_in_memory() && !input.in_place; }

std::uint64_t bytes_of_input(const Run& run, std::size_t n) {
  return run.inputs[n].length * bytes_each(run.program.inputs[n]);
}

// An index cannot be repeated, and further on it may be undefined.
std::uint64_t count_to_send(const Program& program, const Launch& launch, const Ready& ready) {
  const std::uint64_t count = element_count(launch.shape);
  if (!ready.compiles_each_count || count == 0 || launch.is_exact ||
      std::ranges::count(program.inputs, Form::Index, &Input::form) != 0)
    return count;
  std::uint64_t filled = kShortestFilled;
  while (filled < count) filled *= 8;
  return std::min(filled, kMostElements);
}

// A library's own arrays start at least as well aligned as the memory file's do.
bool is_plain(const View& view, const Shape& shape) {
  return view.is_dense(shape) && view.offset % kAlignment == 0;
}

// The buffer reaches one more of the longest stride, so that it can be cut into whole rows.
Placed with_view(const View& view, std::uint64_t elements) {
  std::uint64_t longest = 0;
  for (const std::int64_t stride : view.strides) longest = std::max<std::uint64_t>(longest, std::abs(stride));
  return {.length = elements + (view.strides.size() > 1 ? longest : 0), .view = view};
}

Placed placed_input(const Run& run, const Launch& launch, std::size_t n) {
  const Input& input = run.program.inputs[n];
  const Argument& argument = launch.arguments[n];
  Placed placed;
  if (input.form == Form::Scalar) std::memcpy(&placed.bits, argument.bytes.data(), argument.bytes.size());
  if (!input.is_in_memory()) return placed;
  if (input.form == Form::Table) return {.length = launch.table.start_of_level(launch.table.levels)};
  if (run.is_huge) return {.length = argument.period + 1};
  if (!launch.is_exact || is_plain(argument.view, launch.shape)) return {.length = run.count};
  return with_view(argument.view, argument.bytes.size() / bytes_each(input));
}

Placed placed_output(const Run& run, const Launch& launch, std::size_t o) {
  const Destination& destination = launch.destinations[o];
  const Shape shape = result_shape(run.program, launch.shape, launch.table);
  if (!launch.is_exact) return {.length = run.count};
  if (run.is_huge) return {.length = element_count(shape), .bits = std::to_integer<Bits>(destination.poison)};
  if (is_plain(destination.view, shape) && std::ranges::none_of(run.program.inputs, &Input::in_place))
    return {.length = element_count(shape)};
  return with_view(destination.view, destination.size / bytes_each(run.program.outputs[o]));
}

// Gives every array its offset, and a guard at both ends.
void give_offsets(Run& run) {
  const auto take = [&](std::uint64_t bytes) {
    return kAlignment +
           std::exchange(run.size, run.size + ((((bytes + kAlignment - 1) / kAlignment) + 2) * kAlignment));
  };
  for (std::size_t n = 0; n < run.inputs.size(); ++n) {
    if (has_own_place(run.program.inputs[n])) run.inputs[n].offset = take(bytes_of_input(run, n));
  }
  for (std::size_t o = 0; o < run.outputs.size() && !run.is_huge; ++o)
    run.outputs[o].offset = take(run.outputs[o].length * bytes_each(run.program.outputs[o]));
  for (std::size_t n = 0; n < run.inputs.size(); ++n) {
    if (run.program.inputs[n].in_place) run.inputs[n] = run.outputs[0];
  }
}

// Calls `copy` with the byte offsets of each row, in a view and when dense, and with the row's length.
void for_each_row(const View& view, const Shape& shape, std::uint64_t size, const auto& copy) {
  const std::uint64_t width = view.strides.back() == 1 ? shape.back() : 1;
  for (std::uint64_t first = 0, count = element_count(shape); first < count; first += width)
    copy(view.place(shape, first) * size, first * size, width * size);
}

// Fills all of `into`, with the shape's elements over and over.
void write_array(const Argument& argument, const Shape& shape, std::uint64_t size,
                 std::span<std::byte> into) {
  for_each_row(argument.view, shape, size, [&](std::uint64_t from, std::uint64_t to, std::uint64_t length) {
    std::memcpy(&into[to], &argument.bytes[from], length);
  });
  for (std::uint64_t done = element_count(shape) * size; done < into.size(); done *= 2)
    std::memcpy(&into[done], into.data(), std::min(done, into.size() - done));
}

std::span<std::byte> with_guards(std::span<std::byte> memory, const Run& run, std::size_t output) {
  return memory.subspan(
      run.outputs[output].offset - kAlignment,
      (run.outputs[output].length * bytes_each(run.program.outputs[output])) + (2 * kAlignment));
}

}  // namespace

Run place(const Program& program, const Launch& launch, const Ready& ready) {
  const auto need = [&](bool needed, const std::string& feature) {
    if (const std::string lack = ready.lack_of(feature); needed && !lack.empty())
      throw NoResult(NoResult::Kind::Unsupported, lack);
    return needed;
  };
  const auto has_view = [](const Placed& placed) { return placed.view.has_value(); };
  Run run{.program = program, .count = count_to_send(program, launch, ready), .table = launch.table};
  run.is_huge =
      need(run.count > kMostElements || std::ranges::any_of(launch.arguments, &Argument::period), "huge");
  for (std::size_t n = 0; n < program.inputs.size(); ++n) run.inputs.push_back(placed_input(run, launch, n));
  for (std::size_t o = 0; o < program.outputs.size(); ++o)
    run.outputs.push_back(placed_output(run, launch, o));
  const bool views = need(std::ranges::any_of(run.inputs, has_view), "views");
  if (need(std::ranges::any_of(run.outputs, has_view), "output_views") || views || run.is_huge ||
      root_of(program) != nullptr)
    run.shape = launch.shape;
  give_offsets(run);
  return run;
}

void fill(std::span<std::byte> memory, const Run& run, const Launch& launch) {
  std::ranges::fill(inputs_in(memory, run), kInputPadding);
  for (std::size_t o = 0; o < run.outputs.size() && !run.is_huge; ++o)
    std::ranges::fill(with_guards(memory, run, o), launch.destinations[o].poison);
  for (std::size_t n = 0; n < run.inputs.size(); ++n) {
    const Input& input = run.program.inputs[n];
    const Placed& placed = run.inputs[n];
    if (!input.is_in_memory()) continue;
    const std::span<std::byte> into = memory.subspan(placed.offset, bytes_of_input(run, n));
    if (placed.view || run.is_huge) {
      std::ranges::copy(launch.arguments[n].bytes, into.begin());
    } else {
      write_array(launch.arguments[n], input.form == Form::Table ? Shape{placed.length} : launch.shape,
                  bytes_each(input), into);
    }
  }
}

std::span<std::byte> inputs_in(std::span<std::byte> memory, const Run& run) {
  std::uint64_t end = 0;
  for (std::size_t n = 0; n < run.inputs.size(); ++n) {
    if (has_own_place(run.program.inputs[n]))
      end = run.inputs[n].offset + bytes_of_input(run, n) + kAlignment;
  }
  return memory.first(end);
}

std::optional<InputChange> changed_input(std::span<const std::byte> memory, std::span<const std::byte> sent,
                                         const Run& run) {
  for (std::size_t n = 0; n < run.inputs.size(); ++n) {
    const Input& input = run.program.inputs[n];
    if (!has_own_place(input)) continue;
    const Placed& placed = run.inputs[n];
    const std::uint64_t end = placed.offset + bytes_of_input(run, n);
    const std::uint64_t first = placed.offset + (placed.view ? placed.view->offset * bytes_each(input) : 0);
    const auto look = [&](std::uint64_t from, std::uint64_t to, bool is_guard) -> std::optional<InputChange> {
      if (std::memcmp(&memory[from], &sent[from], to - from) == 0) return std::nullopt;
      while (memory[from] == sent[from] && from + 1 < to) ++from;
      const auto offset = static_cast<std::int64_t>(from - first);
      return InputChange{n, run.is_huge ? std::nullopt : std::optional(offset), sent[from], is_guard};
    };
    for (const std::optional<InputChange>& found :
         {is_updated(run.program, n) ? std::nullopt : look(placed.offset, end, false),
          look(placed.offset - kAlignment, placed.offset, true), look(end, end + kAlignment, true)}) {
      if (found) return found;
    }
  }
  return std::nullopt;
}

Bytes collect(std::span<std::byte> memory, const Run& run, const Launch& launch, std::size_t output) {
  const Destination& destination = launch.destinations[output];
  const std::span<std::byte> guarded = with_guards(memory, run, output);
  const Shape shape = result_shape(run.program, launch.shape, launch.table);
  const std::uint64_t size = bytes_each(run.program.outputs[output]);
  Bytes buffer(destination.size, destination.poison);
  if (run.outputs[output].view) {
    std::memcpy(buffer.data(), &guarded[kAlignment], buffer.size());
  } else {
    for_each_row(destination.view, shape, size,
                 [&](std::uint64_t to, std::uint64_t from, std::uint64_t length) {
                   std::memcpy(&buffer[to], &guarded[kAlignment + from], length);
                 });
  }
  // A spoiled guard here becomes one at the same end of the caller's buffer, which judges it as any other.
  const auto is_spoiled = [&](std::span<std::byte> guard) {
    return std::ranges::count(guard, destination.poison) != kAlignment;
  };
  if (is_spoiled(guarded.first(kAlignment)))
    buffer.at((destination.view.offset * size) - 1) = ~destination.poison;
  if (is_spoiled(guarded.last(kAlignment)))
    buffer.at(destination.view.end(shape) * size) = ~destination.poison;
  return buffer;
}

}  // namespace lockstep::adapters

#include "backends/adapters/placement.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "backends/adapters/run_form.hpp"
#include "backends/backend.hpp"
#include "program/statement.hpp"

namespace lockstep::adapters {
namespace {

constexpr std::uint64_t kShortestFilled = 8192;

bool has_own_place(const Run& run, std::size_t n) {
  return run.program.inputs[n].is_in_memory() && !run.inputs[n].is_in_place && !run.inputs[n].lies_in;
}

// Whether an output has a place of its own in the memory file.
bool is_in_file(const Run& run, std::size_t output) { return !run.is_huge && !run.outputs[output].lies_in; }

std::uint64_t bytes_of_input(const Run& run, std::size_t n) {
  return run.inputs[n].length * run.program.inputs[n].element_size();
}

bool is_exact(const Program& program, const Launch& launch) {
  return launch.keeps_layout || !program.is_elementwise();
}

// An index cannot be repeated, and further on it may be undefined.
std::uint64_t count_to_send(const Program& program, const Launch& launch, const Ready& ready,
                            std::uint64_t count) {
  if (!ready.compiles_each_count || count == 0 || is_exact(program, launch) ||
      std::ranges::count(program.inputs, Form::Index, &Input::form) != 0)
    return count;
  std::uint64_t filled = kShortestFilled;
  while (filled < count) filled *= 8;
  return std::min(filled, kMostElements);
}

// The buffer reaches one more of the longest stride, so that it can be cut into whole rows.
Placed with_view(const TensorView& view, std::uint64_t elements) {
  std::uint64_t longest = 0;
  for (const std::int64_t stride : view.strides) longest = std::max<std::uint64_t>(longest, std::abs(stride));
  return {.length = elements + (view.strides.size() > 1 ? longest : 0), .view = view};
}

Placed plain_input(const Run& run, const Launch& launch, std::size_t n) {
  const Input& input = run.program.inputs[n];
  if (!input.is_in_memory()) return {};
  const TensorView& view = launch.inputs[n];
  const Buffer& buffer = launch.buffer_of(view);
  if (is_in_place(run.program, launch, n)) return {.is_in_place = true};
  if (run.program.is_table(n))
    return {.length = start_of_level(view.shape, launch.texture.levels),
            .is_written = run.program.is_written(n)};
  if (run.is_huge) return {.length = buffer.period + 1};
  if (!is_exact(run.program, launch) || is_plain(view)) return {.length = run.count};
  return with_view(view, buffer.size / input.element_size());
}

Placed plain_output(const Run& run, const Launch& launch, std::size_t o) {
  const TensorView& view = launch.outputs[o];
  const Buffer& buffer = launch.buffer_of(view);
  if (!is_exact(run.program, launch)) return {.length = run.count};
  if (run.is_huge) return {.length = view.count(), .bits = std::to_integer<Bits>(buffer.poison)};
  if (is_plain(view) && std::ranges::none_of(run.inputs, &Placed::is_in_place))
    return {.length = view.count()};
  return with_view(view, buffer.size / run.program.outputs[o].element_size());
}

// Returns `needed`. Throws NoResult if the feature is needed and lacking.
bool need(const Ready& ready, const std::string& feature, bool needed) {
  if (const std::string lack = ready.lack_of(feature); needed && !lack.empty())
    throw NoResult(NoResult::Kind::Unsupported, lack);
  return needed;
}

bool repeats(const Launch& launch) { return std::ranges::any_of(launch.buffers, &Buffer::period); }

Run plain_run(const Program& program, const Launch& launch, const Ready& ready) {
  const Shape shape = shape_of_work(program, launch.inputs, launch.outputs[0]);
  Run run{.program = program,
          .count = count_to_send(program, launch, ready, element_count(shape)),
          .texture = launch.texture};
  run.is_huge = need(ready, "huge", run.count > kMostElements || repeats(launch));
  for (std::size_t n = 0; n < program.inputs.size(); ++n) run.inputs.push_back(plain_input(run, launch, n));
  for (std::size_t o = 0; o < program.outputs.size(); ++o)
    run.outputs.push_back(plain_output(run, launch, o));
  const auto has_view = [](const Placed& placed) { return placed.view.has_value(); };
  bool has_views = std::ranges::any_of(run.inputs, has_view);
  // An input in the output's place is a view only if its own elements are not simply in order.
  for (std::size_t n = 0; n < program.inputs.size(); ++n)
    has_views |= run.inputs[n].is_in_place && launch.keeps_layout && !is_plain(launch.inputs[n]);
  need(ready, "views", has_views);
  if (need(ready, "output_views", std::ranges::any_of(run.outputs, has_view)) || has_views || run.is_huge ||
      !program.is_elementwise())
    run.shape = shape;
  return run;
}

// An input goes with all of its buffer, which the first input in it holds for the others.
Placed whole_input(const Program& program, const Launch& launch, std::size_t n) {
  if (!program.inputs[n].is_in_memory()) return {};
  const TensorView& view = launch.inputs[n];
  Placed placed{.length = launch.buffer_of(view).size / program.inputs[n].element_size(), .view = view};
  for (std::size_t other = 0; other < program.inputs.size(); ++other) {
    if (!program.inputs[other].is_in_memory() || launch.inputs[other].buffer != view.buffer) continue;
    placed.is_written |= program.is_written(other);
    if (other < n && !placed.lies_in) placed.lies_in = other;
  }
  return placed;
}

Run run_with_statements(const Program& program, const Launch& launch, const Ready& ready) {
  if (const std::string lack = ready.lack_for_statements(program); !lack.empty())
    throw NoResult(NoResult::Kind::Unsupported, lack);
  const auto is_huge = [](const TensorView& view) { return view.count() > kMostElements; };
  if (repeats(launch) || std::ranges::any_of(launch.inputs, is_huge) ||
      std::ranges::any_of(launch.outputs, is_huge))
    throw NoResult(NoResult::Kind::Unsupported, "a run with statements cannot be huge");
  Run run{.program = program, .count = launch.outputs[0].count(), .has_statements = true};
  for (std::size_t n = 0; n < program.inputs.size(); ++n)
    run.inputs.push_back(whole_input(program, launch, n));
  for (std::size_t o = 0; o < program.outputs.size(); ++o)
    run.outputs.push_back({.length = launch.outputs[o].count(), .lies_in = program.written_input_behind(o)});
  const auto first_sent = std::ranges::find_if(run.outputs, [](const Placed& one) { return !one.lies_in; });
  if (first_sent != run.outputs.end()) run.count = first_sent->length;
  return run;
}

// Gives every array its offset, and a guard at both ends.
void give_offsets(Run& run) {
  const auto take = [&](std::uint64_t bytes) {
    return kAlignment +
           std::exchange(run.size, run.size + ((((bytes + kAlignment - 1) / kAlignment) + 2) * kAlignment));
  };
  for (std::size_t n = 0; n < run.inputs.size(); ++n) {
    if (has_own_place(run, n)) run.inputs[n].offset = take(bytes_of_input(run, n));
  }
  for (std::size_t o = 0; o < run.outputs.size(); ++o) {
    if (is_in_file(run, o))
      run.outputs[o].offset = take(run.outputs[o].length * run.program.outputs[o].element_size());
  }
  for (Placed& input : run.inputs) {
    if (input.lies_in) input.offset = run.inputs[*input.lies_in].offset;
    if (!input.is_in_place) continue;
    input = run.outputs[0];
    input.is_in_place = true;
  }
}

// Calls `copy` with the byte offsets of each row, in a view and when dense, and with the row's length.
void for_each_row(const TensorView& view, std::uint64_t size, const auto& copy) {
  const std::uint64_t width = view.strides.back() == 1 ? view.shape.back() : 1;
  for (std::uint64_t first = 0, count = view.count(); first < count; first += width)
    copy(view.place(first) * size, first * size, width * size);
}

// Fills all of `into`, with the view's elements over and over.
void write_array(const Bytes& bytes, const TensorView& view, std::uint64_t size, std::span<std::byte> into) {
  for_each_row(view, size, [&](std::uint64_t from, std::uint64_t to, std::uint64_t length) {
    std::memcpy(&into[to], &bytes[from], length);
  });
  for (std::uint64_t done = view.count() * size; done < into.size(); done *= 2)
    std::memcpy(&into[done], into.data(), std::min(done, into.size() - done));
}

std::span<std::byte> with_guards(std::span<std::byte> memory, const Run& run, std::size_t output) {
  return memory.subspan(
      run.outputs[output].offset - kAlignment,
      (run.outputs[output].length * run.program.outputs[output].element_size()) + (2 * kAlignment));
}

}  // namespace

Run place(const Program& program, const Launch& launch, const Ready& ready) {
  Run run = is_plain(program, launch) ? plain_run(program, launch, ready)
                                      : run_with_statements(program, launch, ready);
  for (std::size_t o = 0; o < run.outputs.size(); ++o) run.outputs[o].shape = launch.outputs[o].shape;
  for (std::size_t n = 0; n < run.inputs.size(); ++n) {
    if (program.inputs[n].has_shape()) run.inputs[n].shape = launch.inputs[n].shape;
    if (program.inputs[n].form == Form::Scalar) run.inputs[n].bits = launch.scalars.at(n);
  }
  give_offsets(run);
  return run;
}

void fill(std::span<std::byte> memory, const Run& run, const Launch& launch) {
  std::ranges::fill(inputs_in(memory, run), kInputPadding);
  for (std::size_t o = 0; o < run.outputs.size(); ++o) {
    if (is_in_file(run, o))
      std::ranges::fill(with_guards(memory, run, o), launch.buffer_of(launch.outputs[o]).poison);
  }
  for (std::size_t n = 0; n < run.inputs.size(); ++n) {
    const Input& input = run.program.inputs[n];
    const Placed& placed = run.inputs[n];
    if (!input.is_in_memory() || placed.lies_in) continue;
    const TensorView& view = launch.inputs[n];
    const Buffer& buffer = launch.buffer_of(view);
    const std::span<std::byte> into = memory.subspan(placed.offset, bytes_of_input(run, n));
    if (placed.view || run.is_huge) {
      if (buffer.bytes.empty()) std::ranges::fill(into, buffer.poison);
      std::ranges::copy(buffer.bytes, into.begin());
    } else {
      // A mipmap's other levels follow its view.
      const TensorView all_levels{view.buffer, view.offset, {placed.length}, {1}};
      write_array(buffer.bytes, run.program.is_table(n) ? all_levels : view, input.element_size(), into);
    }
  }
}

std::span<std::byte> inputs_in(std::span<std::byte> memory, const Run& run) {
  std::uint64_t end = 0;
  for (std::size_t n = 0; n < run.inputs.size(); ++n) {
    if (has_own_place(run, n)) end = run.inputs[n].offset + bytes_of_input(run, n) + kAlignment;
  }
  return memory.first(end);
}

std::optional<InputChange> changed_input(std::span<const std::byte> memory, std::span<const std::byte> sent,
                                         const Run& run) {
  for (std::size_t n = 0; n < run.inputs.size(); ++n) {
    if (!has_own_place(run, n)) continue;
    const Placed& placed = run.inputs[n];
    const std::uint64_t end = placed.offset + bytes_of_input(run, n);
    const std::uint64_t first =
        placed.offset + (placed.view ? placed.view->offset * run.program.inputs[n].element_size() : 0);
    const auto look = [&](std::uint64_t from, std::uint64_t to, bool is_guard) -> std::optional<InputChange> {
      if (std::memcmp(&memory[from], &sent[from], to - from) == 0) return std::nullopt;
      while (memory[from] == sent[from] && from + 1 < to) ++from;
      const auto offset = static_cast<std::int64_t>(from - first);
      return InputChange{n, run.is_huge ? std::nullopt : std::optional(offset), sent[from], is_guard};
    };
    for (const std::optional<InputChange>& found :
         {placed.is_written ? std::nullopt : look(placed.offset, end, false),
          look(placed.offset - kAlignment, placed.offset, true), look(end, end + kAlignment, true)}) {
      if (found) return found;
    }
  }
  return std::nullopt;
}

Bytes collect(std::span<std::byte> memory, const Run& run, const Launch& launch, std::size_t output) {
  const TensorView& view = launch.outputs[output];
  const Buffer& given = launch.buffer_of(view);
  if (const std::optional<std::size_t> input = run.outputs[output].lies_in) {
    const std::span<std::byte> whole = memory.subspan(run.inputs[*input].offset, given.size);
    return {whole.begin(), whole.end()};
  }
  const std::span<std::byte> guarded = with_guards(memory, run, output);
  const std::uint64_t size = run.program.outputs[output].element_size();
  Bytes buffer(given.size, given.poison);
  if (run.outputs[output].view) {
    std::memcpy(buffer.data(), &guarded[kAlignment], buffer.size());
  } else {
    for_each_row(view, size, [&](std::uint64_t to, std::uint64_t from, std::uint64_t length) {
      std::memcpy(&buffer[to], &guarded[kAlignment + from], length);
    });
  }
  // A spoiled guard here becomes one at the same end of the caller's buffer, which judges it as any other.
  const auto is_spoiled = [&](std::span<std::byte> guard) {
    return std::ranges::count(guard, given.poison) != kAlignment;
  };
  if (is_spoiled(guarded.first(kAlignment)))
    buffer.at((static_cast<std::uint64_t>(view.begin()) * size) - 1) = ~given.poison;
  if (is_spoiled(guarded.last(kAlignment))) buffer.at(view.end() * size) = ~given.poison;
  return buffer;
}

}  // namespace lockstep::adapters

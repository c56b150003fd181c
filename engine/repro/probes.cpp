#include "engine/repro/probes.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/trial/buffers.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kFirstValues = 16;
constexpr std::size_t kMostStrays = 4;

// The codes of each sign run the other way from their ranks, or follow the other sign's.
void add_codes(const ValueRange& range, std::vector<BitRange>& ranges) {
  const Bits middle = (mask_of(range.type) >> 1U) + 1;
  for (const ValueRange& half :
       {range.within({range.type, 0, middle - 1}), range.within({range.type, middle, mask_of(range.type)})}) {
    if (half.has_numbers())
      ranges.push_back({std::min(half.low(), half.high()), std::max(half.low(), half.high())});
  }
  if (!range.has_nan) return;
  const Format& format = format_of(range.type);
  const Bits first_nan = format.largest + (is_nan(range.type, format.largest + 1) ? 1 : 2);
  for (const Bits sign : {Bits{0}, format.sign}) ranges.push_back({sign + first_nan, sign + format.sign - 1});
}

std::vector<BitRange> merged(std::vector<BitRange> ranges) {
  std::ranges::sort(ranges, {}, &BitRange::low);
  std::vector<BitRange> joined;
  for (const BitRange& range : ranges) {
    if (joined.empty() || (range.low != 0 && range.low - 1 > joined.back().high)) joined.push_back(range);
    joined.back().high = std::max(joined.back().high, range.high);
  }
  return joined;
}

std::string expected_text(Type type, Bits right, const std::vector<BitRange>& accepted) {
  if (is_float(type) && is_nan(type, right)) return "any NaN";
  const bool is_exact = accepted.size() == 1 && accepted[0].low == accepted[0].high;
  return fmt::format("{} ({}){}", to_decimal(type, right), to_hex(type, right),
                     is_exact ? "" : " or another that is allowed");
}

void probe_strays(Replay& replay, const Program& program, Backend& backend) {
  const Launch& launch = replay.launch;
  MemoryAfter memory = run_and_read(backend, program, launch);
  replay.changed_input = memory.changed_input;
  for (std::size_t o = 0, found = 0; o < memory.outputs.size(); ++o) {
    const Output& output = program.outputs[o];
    const TensorView& view = launch.outputs[o];
    for (const std::uint64_t place :
         stray_writes(std::move(memory.outputs[o]), program, launch, o, kMostStrays - found)) {
      ++found;
      const Bits was = initial_value(launch.buffer_of(view), output.type(), place);
      const auto from_first = static_cast<std::int64_t>(place - (view.offset * output.components.size()));
      replay.probes.push_back({o,
                               place,
                               std::nullopt,
                               fmt::format("place {}, outside {}", from_first, plain_name(output.name)),
                               fmt::format("no change ({:#x})", was),
                               {{was, was}}});
    }
  }
}

// Each is an output and a value's number there.
std::set<std::pair<std::size_t, std::uint64_t>> values_to_probe(const Program& program, const Launch& launch,
                                                                const Outcome* seen) {
  std::set<std::pair<std::size_t, std::uint64_t>> values;
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    const std::size_t lanes = program.outputs[o].components.size();
    for (std::uint64_t i = 0; i < std::min(launch.outputs[o].count() * lanes, kFirstValues); ++i)
      values.emplace(o, i);
  }
  for (const Mismatch& one : seen != nullptr ? seen->verdict.mismatches : std::vector<Mismatch>())
    values.emplace(one.output, (one.element * program.outputs[one.output].components.size()) + one.component);
  return values;
}

}  // namespace

std::vector<BitRange> accepted_ranges(const Accepted& accepted, std::uint64_t at) {
  std::vector<BitRange> ranges;
  for (const ValueRange& range : accepted.ranges_at(at)) add_codes(range, ranges);
  return merged(std::move(ranges));
}

Probe probe_for(const Program& program, const Launch& launch, std::size_t output, std::uint64_t number,
                const Expected& expected, std::uint64_t at) {
  const Output& described = program.outputs[output];
  const std::size_t lanes = described.components.size();
  Probe probe{.output = output,
              .place = (launch.outputs[output].place(number / lanes) * lanes) + (number % lanes),
              .number = number,
              .name = fmt::format("{}[{}]", plain_name(described.name), number / lanes),
              .accepted = accepted_ranges(expected.outputs[output], at)};
  if (lanes > 1) probe.name += fmt::format("[{}]", number % lanes);
  probe.expected = expected_text(described.type(), expected.outputs[output].right[at], probe.accepted);
  return probe;
}

Replay replay_of(const Trial& trial, const Outcome* seen, const Dialect& dialect, Backend& backend) {
  const Program& program = trial.program;
  const Expected expected = answer(trial, dialect, {.by_mpfr = true});
  std::vector<std::byte> poisons = choose_poisons(expected)[0];
  for (std::size_t o = 0; seen != nullptr && o < seen->poisons.size(); ++o)
    poisons[o] = static_cast<std::byte>(seen->poisons[o]);
  Replay replay{lay_out(without_undefined(trial, expected, dialect).value_or(trial), poisons)};

  bool shows = seen == nullptr;
  for (const auto& [o, number] : values_to_probe(program, replay.launch, seen)) {
    const std::uint64_t element = number / program.outputs[o].components.size();
    // What an atomic finds at a place that others update depends on their order.
    if (!expected.outputs[o].is_judged(element) ||
        (is_judged_as_a_whole(program) &&
         std::ranges::any_of(elements_behind(trial, o, element),
                             [](const Elements& some) { return some.size() > 1; })))
      continue;
    replay.probes.push_back(probe_for(program, replay.launch, o, number, expected, number));
    shows = shows || !expected.outputs[o].accepts(number, seen->actual[o][number]);
  }
  if (seen != nullptr && !seen->stray.empty()) {
    probe_strays(replay, program, backend);
  } else if (!shows) {
    throw NoResult(NoResult::Kind::Unsupported,
                   "the values are wrong only taken together, since no order of the atomics gives them");
  }
  return replay;
}

}  // namespace lockstep

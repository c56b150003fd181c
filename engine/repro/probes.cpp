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

// The last value, on the way from `inside` to `end`, that is admitted.
Bits furthest(const Leeway& leeway, Type type, Bits inside, Bits end) {
  while (inside != end) {
    const bool up = end > inside;
    const Bits middle = up ? end - ((end - inside) / 2) : end + ((inside - end) / 2);
    if (admits(leeway, type, middle)) {
      inside = middle;
    } else {
      end = up ? middle - 1 : middle + 1;
    }
  }
  return inside;
}

// Apart from zeros, infinities and NaNs, a leeway admits one run of each sign.
void add_finite_runs(const Leeway& leeway, Type type, std::vector<BitRange>& ranges) {
  const Format& format = format_of(type);
  for (const Bits sign : {Bits{0}, format.sign}) {
    const Bits size = (leeway.bits & format.sign) == sign ? leeway.bits - sign : 0;
    const Bits nearest = sign + std::clamp<Bits>(size, 1, format.largest);
    if (!admits(leeway, type, nearest)) continue;
    ranges.push_back(
        {furthest(leeway, type, nearest, sign + 1), furthest(leeway, type, nearest, sign + format.largest)});
  }
}

std::vector<Leeway> leeways_of(const Expected& expected, std::size_t output, std::uint64_t at) {
  std::vector<Leeway> leeways{{expected.outputs[output][at]}};
  if (output >= expected.latitudes.size()) return leeways;
  const Latitude& latitude = expected.latitudes[output];
  if (!latitude.leeways.empty() && latitude.leeways[at].bits == leeways[0].bits)
    leeways[0] = latitude.leeways[at];
  for (const auto& [number, other] : latitude.others) {
    if (number == at) leeways.push_back(other);
  }
  return leeways;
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
  const Shape shape = result_shape(program, launch.shape, launch.table);
  const MemoryAfter memory = run_and_read(backend, program, launch);
  const std::vector<Bytes>& buffers = memory.outputs;
  replay.changed_input = memory.changed_input;
  for (std::size_t o = 0, found = 0; o < buffers.size(); ++o) {
    const Output& output = program.outputs[o];
    const View& view = launch.destinations[o].view;
    const std::size_t lanes = output.components.size();
    const Bits poison = poisoned_value(output.type(), launch.destinations[o].poison);
    Column values = column_of(buffers[o], output.type());
    for (std::uint64_t i = 0; i < element_count(shape) * lanes; ++i)
      values[(view.place(shape, i / lanes) * lanes) + (i % lanes)] = poison;
    for (std::uint64_t place = 0; place < values.size() && found < kMostStrays; ++place) {
      if (values[place] == poison) continue;
      ++found;
      replay.probes.push_back(
          {o,
           place,
           std::nullopt,
           fmt::format("place {}, outside {}", static_cast<std::int64_t>(place - (view.offset * lanes)),
                       plain_name(output.name)),
           fmt::format("no change ({:#x})", poison),
           {{poison, poison}}});
    }
  }
}

// Each is an output and a value's number there.
std::set<std::pair<std::size_t, std::uint64_t>> values_to_probe(const Program& program, std::uint64_t results,
                                                                const Outcome* seen) {
  std::set<std::pair<std::size_t, std::uint64_t>> values;
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    const std::size_t lanes = program.outputs[o].components.size();
    for (std::uint64_t i = 0; i < std::min(results * lanes, kFirstValues); ++i) values.emplace(o, i);
  }
  for (const Mismatch& one : seen != nullptr ? seen->verdict.mismatches : std::vector<Mismatch>())
    values.emplace(one.output, (one.element * program.outputs[one.output].components.size()) + one.component);
  return values;
}

}  // namespace

std::vector<BitRange> accepted_ranges(const Expected& expected, std::size_t output, Type type,
                                      std::uint64_t at) {
  std::vector<BitRange> ranges;
  for (const Leeway& leeway : leeways_of(expected, output, at)) {
    if (leeway.open) return {{0, low_bits(8 * size_of(type))}};
    if (is_float(type)) {
      add_finite_runs(leeway, type, ranges);
    } else {
      ranges.push_back({leeway.bits, leeway.bits});
    }
  }
  if (!is_float(type)) return merged(std::move(ranges));
  const Format& format = format_of(type);
  for (const Bits sign : {Bits{0}, format.sign}) {
    const Bits past = sign + format.largest + 1;
    const Bits last = sign + (format.sign - 1);
    for (const BitRange alike : {BitRange{sign, sign}, {past, past}, {std::min(past + 1, last), last}}) {
      if (is_accepted(expected, output, type, at, alike.low)) ranges.push_back(alike);
    }
  }
  return merged(std::move(ranges));
}

Probe probe_for(const Program& program, const Launch& launch, std::size_t output, std::uint64_t number,
                const Expected& expected, std::uint64_t at) {
  const Output& described = program.outputs[output];
  const std::size_t lanes = described.components.size();
  const Shape shape = result_shape(program, launch.shape, launch.table);
  Probe probe{
      .output = output,
      .place = (launch.destinations[output].view.place(shape, number / lanes) * lanes) + (number % lanes),
      .number = number,
      .name = fmt::format("{}[{}]", plain_name(described.name), number / lanes),
      .accepted = accepted_ranges(expected, output, described.type(), at)};
  if (lanes > 1) probe.name += fmt::format("[{}]", number % lanes);
  probe.expected = expected_text(described.type(), expected.outputs[output][at], probe.accepted);
  return probe;
}

Replay replay_of(const Trial& trial, const Outcome* seen, const Dialect& dialect, Backend& backend) {
  const Program& program = trial.program;
  const Expected expected = answer(trial.question(), dialect, {.by_mpfr = true});
  const auto is_undefined = [](std::uint8_t marks) { return (marks & mark::kUndefined) != 0; };
  std::vector<std::byte> poisons = choose_poisons(program, expected)[0];
  for (std::size_t o = 0; seen != nullptr && o < seen->poisons.size(); ++o)
    poisons[o] = static_cast<std::byte>(seen->poisons[o]);
  const bool is_safe = root_of(program) != nullptr || std::ranges::none_of(expected.marks, is_undefined);
  Replay replay{lay_out(is_safe ? trial : without_undefined(trial, expected, dialect, 1), poisons)};

  const std::uint64_t results = element_count(result_shape(program, replay.launch.shape, trial.table));
  bool shows = seen == nullptr;
  for (const auto& [o, number] : values_to_probe(program, results, seen)) {
    const std::uint64_t element = number / program.outputs[o].components.size();
    // What an atomic finds at a place that others update depends on their order.
    if (is_undefined(expected.marks[element]) ||
        (has_root(program, {Signature::Fetch}) && elements_behind(trial.question(), element).size() > 1))
      continue;
    replay.probes.push_back(probe_for(program, replay.launch, o, number, expected, number));
    shows = shows || !is_accepted(expected, o, program.outputs[o].type(), number, seen->actual[o][number]);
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

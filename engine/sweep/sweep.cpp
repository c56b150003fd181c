#include "engine/sweep/sweep.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <numeric>
#include <stdexcept>

#include <fmt/core.h>

#include "engine/sweep/judge_pool.hpp"
#include "engine/sweep/verdict_memory.hpp"
#include "engine/trial/arrays.hpp"
#include "engine/trial/buffers.hpp"
#include "engine/trial/counterexample.hpp"
#include "oracles/vector/block_digest.hpp"
#include "program/generated.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

// A block is copied and judged in one go, and a piece is launched in one.
constexpr std::uint64_t kBlockBytes = 4U << 20U;
constexpr std::uint64_t kPieceBytes = 512U << 20U;
constexpr std::uint64_t kElementsInArrays = 1U << 19U;
constexpr std::uint64_t kFewestBlocks = 256;
constexpr std::uint64_t kGuardBytes = 2048;

// More judges than this would only wait for the copies.
constexpr unsigned kMostJudges = 128;

constexpr std::byte kPoison{0xa5};

// Wrong values that are held to the known failures at a time, and those of a block that describe a new fault.
constexpr std::size_t kExaminedAtOnce = 4096;
constexpr std::size_t kSampledInABlock = 4;

// Some wrong values of a sweep.
struct Wrong {
  std::vector<std::uint64_t> indices;
  Column values;

  void add(std::uint64_t index, Bits value) {
    indices.push_back(index);
    values.push_back(value);
  }
};

class Sweeper {
 public:
  Sweeper(Check& check, const Sweep& sweep)
      : check_(check),
        context_(check.context()),
        sweep_(sweep),
        type_(sweep.program.outputs[0].type()),
        block_elements_(std::min(kBlockBytes / size_of(type_), sweep.count / kFewestBlocks)),
        block_bytes_(block_elements_ * size_of(type_)),
        judge_(sweep.program, context_.dialect),
        memory_(context_.verdicts,
                fmt::format("{}\n{}\n{} {} {}", context_.dialect.fingerprint, to_text(sweep.program),
                            sweep.first, sweep.count, block_elements_),
                sweep.count / block_elements_),
        verdicts_(sweep.count / block_elements_),
        fresh_(verdicts_.size()) {}

  void run() {
    std::vector<std::uint64_t> blocks(verdicts_.size());
    std::iota(blocks.begin(), blocks.end(), 0);
    pass(blocks, kPoison);
    // Where a result looks like the poison, it must be the same over another poison.
    std::erase_if(blocks, [&](std::uint64_t block) {
      return verdicts_[block].like_poison == 0 || verdicts_[block].tally.mismatched != 0;
    });
    pass(blocks, ~kPoison);
  }

  // Of the blocks judged so far.
  void conclude(bool can_reduce) {
    pool_.reset();
    memory_.save();
    BlockVerdict whole;
    std::uint64_t by_digest = 0;
    for (std::size_t block = 0; block < verdicts_.size(); ++block) {
      whole += verdicts_[block];
      if (fresh_[block] == 0) by_digest += verdicts_[block].tally.judged;
    }
    Wrong sample;
    for (const auto& [block, some] : samples_) {
      for (std::size_t n = 0; n < some.indices.size(); ++n) sample.add(some.indices[n], some.values[n]);
    }
    if (!sample.indices.empty()) {
      whole.wrong_index = sample.indices[0];
      whole.wrong_value = sample.values[0];
      const auto [trial, outcome] = as_seen(sample.indices, sample.values);
      FailureLog& log = check_.failure_log();
      log.add_samples(trial, outcome, log.examine(trial, outcome), true);
    }
    if (whole.tally.mismatched != 0) show_mismatch(whole);
    if (whole.worst.ulp >= 0)
      check_.measure(whole.worst.ulp, show_operands(trial_at(whole.worst.element), 0));
    wrong_.all = static_cast<double>(whole.tally.judged);
    check_.log(wrong_);
    check_.count_sweep(whole.tally, by_digest);
    if (whole.tally.mismatched == 0 || !check_.failed()) return;
    gather_evidence(can_reduce);
    if (can_reduce) check_.try_simpler([&](Check& again) { again.expect(trial_at(whole.wrong_index)); });
  }

 private:
  void pass(std::span<const std::uint64_t> blocks, std::byte poison) {
    const std::uint64_t most =
        context_.budget.generates ? kPieceBytes / block_bytes_ : kElementsInArrays / block_elements_;
    while (!blocks.empty()) {
      std::size_t count = 1;
      while (count < blocks.size() && count < most && blocks[count] == blocks[0] + count) ++count;
      piece(blocks[0], count, poison);
      blocks = blocks.subspan(count);
    }
    if (pool_) pool_->wait();
  }

  void piece(std::uint64_t first_block, std::uint64_t count, std::byte poison) {
    const std::uint64_t first = sweep_.first + (first_block * block_elements_);
    const std::uint64_t bytes = count * block_bytes_;
    const Launch launch =
        generated_launch(sweep_.program, first, count * block_elements_, kGuardBytes, poison);
    const std::unique_ptr<Results> results =
        context_.budget.generates
            ? context_.backend.run(sweep_.program, launch)
            : run_on_arrays(context_.backend, sweep_.program, launch, first, context_.dialect);

    check_.record_out_of_bounds_write(describe(results->changed_input(), sweep_.program));
    for (const std::uint64_t at : {std::uint64_t{0}, kGuardBytes + bytes}) {
      Bytes guard(kGuardBytes);
      results->read(0, at, guard);
      if (guard != Bytes(kGuardBytes, poison))
        check_.record_out_of_bounds_write(at == 0 ? "wrote before its output" : "wrote past its output");
    }
    const std::vector<BlockDigest> digests = memory_.knows_any_of(first_block, count)
                                                 ? results->digest(0, kGuardBytes, block_bytes_, count)
                                                 : std::vector<BlockDigest>();
    const auto recalled = [&](std::uint64_t i) {
      const auto known = i < digests.size() ? memory_.recall(first_block + i, digests[i]) : std::nullopt;
      // A verdict does not say which values were wrong.
      if (!known || known->tally.mismatched != 0) return false;
      verdicts_[first_block + i] = *known;
      return true;
    };
    for (std::uint64_t i = 0; i < count;) {
      std::uint64_t unknown = 0;
      while (unknown < JudgePool::kBlocksInASlot && i + unknown < count && !recalled(i + unknown)) ++unknown;
      if (unknown != 0)
        pool().add(first_block + i, unknown, [&](std::span<std::byte> slot) {
          results->read(0, kGuardBytes + (i * block_bytes_), slot);
        });
      i += std::max<std::uint64_t>(unknown, 1);
    }
  }

  // A sweep that is all remembered needs neither threads nor memory.
  JudgePool& pool() {
    if (pool_) return *pool_;
    const unsigned judges = std::min(context_.threads, kMostJudges);
    return pool_.emplace(
        context_.backend.staging(((judges / 3) + 3) * JudgePool::kBlocksInASlot * kBlockBytes), block_bytes_,
        judges, [this](std::uint64_t block, std::span<const std::byte> bytes) { judge_block(block, bytes); });
  }

  // The digest is of the very bytes judged, so a backend's faulty digest can only cost time.
  void judge_block(std::uint64_t block, std::span<const std::byte> bytes) {
    const std::uint64_t first = sweep_.first + (block * block_elements_);
    std::vector<std::uint64_t> wrong;
    const BlockVerdict verdict = judge_.judge(first, bytes, poisoned_value(type_, kPoison), &wrong);
    if (!wrong.empty()) log_block(block, std::move(wrong), bytes);
    if (memory_.is_lasting() || verdict.like_poison != 0) memory_.keep(block, block_digest(bytes), verdict);
    verdicts_[block] = verdict;
    fresh_[block] = 1;
    context_.alive();
  }

  void log_block(std::uint64_t block, std::vector<std::uint64_t> indices, std::span<const std::byte> bytes) {
    const auto value_at = [&](std::uint64_t index) {
      Bits bits = 0;
      std::memcpy(&bits, &bytes[(index - sweep_.first - (block * block_elements_)) * size_of(type_)],
                  size_of(type_));
      return bits;
    };
    WrongCount count;
    for (const std::uint64_t index : indices)
      count.fingerprint.add(0, 0, index - sweep_.first, type_, value_at(index));
    Wrong sample;
    std::span<const std::uint64_t> rest(indices);
    // Once one is new, the rest need not be examined.
    while (!rest.empty() && !check_.failure_log().entries.empty() && count.unexcused_values == 0) {
      Wrong some;
      for (const std::uint64_t index : rest.first(std::min(rest.size(), kExaminedAtOnce)))
        some.add(index, value_at(index));
      rest = rest.subspan(some.indices.size());
      const auto [trial, outcome] = as_seen(some.indices, some.values, false);
      const std::vector<WrongValue> values = check_.failure_log().examine(trial, outcome);
      count.add(values, false);
      for (const WrongValue& value : values) {
        if (!value.is_bounded() && sample.indices.size() < kSampledInABlock)
          sample.add(some.indices[value.mismatch.element], value.mismatch.actual);
      }
    }
    count.unexcused_values += rest.size();
    count.unbounded += static_cast<double>(rest.size());
    for (std::size_t n = 0; n < std::min(rest.size(), kSampledInABlock) && count.by_entry.empty(); ++n) {
      const std::uint64_t index = rest[n * rest.size() / std::min(rest.size(), kSampledInABlock)];
      sample.add(index, value_at(index));
    }
    const std::scoped_lock lock(mutex_);
    wrong_ += count;
    samples_[block] = std::move(sample);
  }

  [[nodiscard]] Trial trial_at(std::uint64_t index) const { return trial_at(std::vector{index}); }

  [[nodiscard]] Trial trial_at(const std::vector<std::uint64_t>& indices) const {
    std::vector<Column> columns;
    for (const Input& input : sweep_.program.inputs) {
      Column& column = columns.emplace_back();
      for (const std::uint64_t index : indices) column.push_back(generated_value(input, index));
    }
    return dense_trial(with_arrays(sweep_.program), {indices.size()}, std::move(columns));
  }

  [[nodiscard]] Failure as_seen(const std::vector<std::uint64_t>& indices, const Column& values,
                                bool by_mpfr = true) const {
    Failure failure{trial_at(indices)};
    Outcome& outcome = failure.outcome;
    outcome.expected = answer(failure.trial, context_.dialect, {.by_mpfr = by_mpfr});
    outcome.actual = {values};
    outcome.verdict = judge(outcome.expected, outcome.actual);
    outcome.poisons = {poisoned_value(type_, kPoison)};
    return failure;
  }

  // Only each block's first wrong value is kept. Its neighbours, which show where the fault ends, take a
  // launch.
  void gather_evidence(bool can_launch) {
    std::vector<std::uint64_t> wrong;
    std::vector<std::uint64_t> around;
    Column values;
    for (const BlockVerdict& verdict : verdicts_) {
      if (verdict.tally.mismatched == 0) continue;
      wrong.push_back(verdict.wrong_index);
      values.push_back(verdict.wrong_value);
      for (const int step : {-1, 0, 1})
        around.push_back(verdict.wrong_index + static_cast<std::uint64_t>(step));
    }
    Failure failure{trial_at(around)};
    if (can_launch) failure.outcome = check_.attempt(failure.trial);
    if (!failure.outcome.failed()) failure = as_seen(wrong, values);
    const std::vector<WrongValue> examined = check_.failure_log().examine(failure.trial, failure.outcome);
    check_.samples().add(failure.trial, without_excused(failure.trial, failure.outcome, examined));
  }

  // Shown as the sweep saw it, unless the same input fails in an array too and can be reduced there.
  void show_mismatch(const BlockVerdict& verdict) {
    const Failure failure = as_seen({verdict.wrong_index}, {verdict.wrong_value});
    if (failure.outcome.verdict.mismatches.empty()) {
      throw std::logic_error(
          fmt::format("a fault in Lockstep: MPFR accepts what the fast path refused, at index {} of {}",
                      verdict.wrong_index, to_text(sweep_.program)));
    }
    Counterexample witness = counterexample_of(failure);
    witness.shape = {sweep_.count};
    witness.element = verdict.wrong_index - sweep_.first;
    check_.offer(std::move(witness));
  }

  Check& check_;
  const RunContext& context_;
  const Sweep& sweep_;
  Type type_;
  std::uint64_t block_elements_;
  std::uint64_t block_bytes_;
  BlockJudge judge_;
  VerdictMemory memory_;
  std::vector<BlockVerdict> verdicts_;
  std::vector<std::uint8_t> fresh_;
  std::mutex mutex_;  // for the next two
  WrongCount wrong_;
  std::map<std::uint64_t, Wrong> samples_;  // by block
  std::optional<JudgePool> pool_;
};

}  // namespace

Launch generated_launch(const Program& program, std::uint64_t first, std::uint64_t count,
                        std::uint64_t guard_bytes, std::byte poison) {
  const Trial trial = dense_trial(program, {count}, std::vector<Column>(program.inputs.size()));
  const std::uint64_t size = program.outputs[0].element_size();
  Launch launch{std::vector<Buffer>(trial.buffer_count()), trial.input_views,
                Column(program.inputs.size(), first), trial.output_views};
  launch.outputs[0].offset = guard_bytes / size;
  launch.buffers[launch.outputs[0].buffer] = {.size = (count * size) + (2 * guard_bytes), .poison = poison};
  return launch;
}

Program with_generated(Program program, Map map) {
  unsigned shift = 0;
  for (Input& input : program.inputs) {
    input.form = Form::Generated;
    input.map = map == Map::Spread && shift != 0 ? Map::Runs : map;
    // Spread operands take their values from stretches of one stream that lie far apart.
    input.value = map == Map::Slice ? shift : Bits{shift} << 56U;
    shift += width_of(input.type);
  }
  return program;
}

void expect_sweep(Check& check, const Sweep& sweep) {
  // A sweep keeps only wrong values. The survey's right ones show where the fault ends.
  Program plain = with_arrays(sweep.program);
  plain.packed = false;
  check.offer_for_survey({.program = plain, .inputs = std::vector<Column>(plain.inputs.size())});
  Sweeper sweeper(check, sweep);
  try {
    sweeper.run();
  } catch (const NoResult&) {
    sweeper.conclude(false);
    throw;
  }
  sweeper.conclude(true);
}

}  // namespace lockstep

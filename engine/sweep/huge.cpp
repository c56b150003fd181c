#include "engine/sweep/huge.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <set>

#include "base/parallel.hpp"
#include "engine/trial/buffers.hpp"
#include "engine/trial/counterexample.hpp"
#include "oracles/programs/pieces.hpp"
#include "program/verify.hpp"

namespace lockstep {
namespace {

// A stretch is copied in one go. A piece is judged by one thread, within its cache.
constexpr std::uint64_t kStretch = 1U << 24U;
constexpr std::uint64_t kPiece = 1U << 13U;
constexpr std::uint64_t kGuardElements = 256;

// For a diagnosis.
constexpr std::uint64_t kRunsSampled = 32;
constexpr std::uint64_t kHalfARun = 8;

constexpr std::byte kPoison{0xa5};

class HugeRun {
 public:
  HugeRun(Check& check, const Trial& trial, std::uint64_t first_kept, std::uint64_t kept)
      : check_(check),
        context_(check.context()),
        trial_(trial),
        oracle_(trial, context_.dialect),
        type_(trial.program.outputs[0].type()),
        count_(trial.output_views[0].count()),
        first_kept_(first_kept),
        kept_(kept * size_of(type_)) {
    verify(trial, false);
  }

  Outcome run() {
    pass(kPoison);
    if (tally_.mismatched == 0 && looks_unwritten_) pass(~kPoison);
    if (tally_.mismatched != 0) check_.offer(witness());
    check_.log({.fingerprint = fingerprint_, .unexcused_values = tally_.mismatched});
    check_.count(tally_);
    if (kept_.empty()) return {};
    const Column kept = column_of(kept_, type_);
    return {oracle_.piece(first_kept_, kept.size()), {kept}};
  }

 private:
  [[nodiscard]] Launch launch() const {
    Launch made{std::vector<Buffer>(trial_.buffer_count()),
                trial_.input_views,
                Column(trial_.inputs.size()),
                trial_.output_views,
                {},
                true};
    for (std::size_t n = 0; n < trial_.inputs.size(); ++n) {
      const Column& column = trial_.inputs[n];
      const unsigned size = size_of(trial_.program.inputs[n].type);
      if (!trial_.program.inputs[n].is_in_memory()) {
        made.scalars[n] = column.empty() ? 0 : column[0];
        continue;
      }
      const TensorView& view = made.inputs[n];
      Buffer& buffer = made.buffers[view.buffer] = {
          .size = view.count() * size, .bytes = Bytes(column.size() * size), .period = column.size() - 1};
      for (std::size_t i = 0; i < column.size(); ++i) std::memcpy(&buffer.bytes[i * size], &column[i], size);
    }
    made.outputs[0].offset = kGuardElements;
    made.buffers[made.outputs[0].buffer] = {.size = (count_ + (2 * kGuardElements)) * size_of(type_),
                                            .poison = poison_};
    return made;
  }

  void pass(std::byte poison) {
    poison_ = poison;
    tally_ = {};
    const std::uint64_t size = size_of(type_);
    const std::unique_ptr<Results> results = context_.backend.run(trial_.program, launch());
    check_.record_out_of_bounds_write(describe(results->changed_input(), trial_.program));
    for (const std::uint64_t at : {std::uint64_t{0}, kGuardElements + count_}) {
      Bytes guard(kGuardElements * size);
      results->read(0, at * size, guard);
      if (guard != Bytes(guard.size(), poison)) check_.record_out_of_bounds_write("wrote outside its output");
    }
    if (!kept_.empty()) results->read(0, (kGuardElements + first_kept_) * size, kept_);
    const std::span<std::byte> staging = context_.backend.staging(std::min(kStretch, count_) * size);
    for (std::uint64_t first = 0; first < count_; first += kStretch) {
      const std::uint64_t count = std::min(kStretch, count_ - first);
      results->read(0, (kGuardElements + first) * size, staging.first(count * size));
      parallel_for((count + kPiece - 1) / kPiece, context_.threads, [&](std::size_t piece) {
        const std::uint64_t at = piece * kPiece;
        judge_piece(first + at, staging.subspan(at * size, std::min(kPiece, count - at) * size));
        context_.alive();
      });
    }
    if (tally_.mismatched != 0) check_.samples().add(sample_of(*results));
  }

  // Short runs: at the first wrong value, at the end, where 32 bits run out, and all along.
  [[nodiscard]] Observation sample_of(Results& results) const {
    std::set<std::uint64_t> middles{first_.element, count_ - 1, std::uint64_t{1} << 31U,
                                    std::uint64_t{1} << 32U};
    for (std::uint64_t n = 0; n < kRunsSampled; ++n) middles.insert(count_ / kRunsSampled * n);
    Observation seen{.trial = trial_, .is_huge = true, .poisons = {poisoned_value(type_, poison_)}};
    std::uint64_t next = 0;
    for (const std::uint64_t middle : middles) {
      next = std::max(next, middle - std::min(middle, kHalfARun));
      if (next >= count_) break;
      Bytes bytes((std::min(middle + kHalfARun, count_) - next) * size_of(type_));
      results.read(0, (kGuardElements + next) * size_of(type_), bytes);
      for (const Bits bits : column_of(bytes, type_)) seen.seen.push_back({0, next++, bits});
    }
    return seen;
  }

  void judge_piece(std::uint64_t first, std::span<const std::byte> bytes) {
    const std::uint64_t size = size_of(type_);
    const Expected expected = oracle_.piece(first, bytes.size() / size);
    const std::vector<Column> actual{column_of(bytes, type_)};
    if (std::ranges::count(actual[0], poisoned_value(type_, poison_)) != 0) looks_unwritten_ = true;
    const Verdict verdict = judge(expected, actual, SIZE_MAX);
    Fingerprint fingerprint;
    for (const Mismatch& one : verdict.mismatches)
      fingerprint.add(0, 0, first + one.element, type_, one.actual);
    const std::scoped_lock lock(mutex_);
    fingerprint_ += fingerprint;
    if (!verdict.mismatches.empty() && (tally_.mismatched == 0 || first < first_.element)) {
      first_ = verdict.mismatches[0];
      first_.element += first;
    }
    tally_ += verdict.tally;
  }

  [[nodiscard]] Counterexample witness() const {
    Counterexample shown = counterexample_of(trial_, first_, poisoned_value(type_, poison_));
    if (!trial_.program.is_elementwise()) return shown;
    shown.inputs = show_operands(oracle_.elements(first_.element, 1), 0);
    for (std::size_t n = 0; n < shown.inputs.size(); ++n) shown.inputs[n].note = way_of(trial_, n);
    return shown;
  }

  Check& check_;
  const RunContext& context_;
  const Trial& trial_;
  PieceOracle oracle_;
  Type type_;
  std::uint64_t count_;
  std::uint64_t first_kept_;
  Bytes kept_;

  std::byte poison_{};
  std::atomic<bool> looks_unwritten_ = false;
  std::mutex mutex_;
  Tally tally_;
  Fingerprint fingerprint_;
  Mismatch first_;
};

}  // namespace

Outcome expect_huge(Check& check, const Trial& trial, std::uint64_t first, std::uint64_t count) {
  return HugeRun(check, trial, first, count).run();
}

bool is_defined_throughout(const Check& check, const Trial& trial) {
  const RunContext& context = check.context();
  const PieceOracle oracle(trial, context.dialect);
  const std::uint64_t count = trial.count();
  std::atomic<bool> defined = true;
  parallel_for((count + kPiece - 1) / kPiece, context.threads, [&](std::size_t piece) {
    if (!defined) return;
    if (mark::is_open(oracle.piece(piece * kPiece, std::min(kPiece, count - (piece * kPiece))).all_marks()))
      defined = false;
    context.alive();
  });
  return defined;
}

}  // namespace lockstep

#include "engine/sweep/huge.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <set>

#include "base/parallel.hpp"
#include "engine/trial/buffers.hpp"
#include "engine/trial/witness.hpp"
#include "oracles/statements/pieces.hpp"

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
        bench_(check.bench()),
        trial_(trial),
        oracle_(trial.question(), bench_.dialect),
        type_(trial.program.outputs[0].type()),
        shape_(result_shape(trial.program, trial.shape, trial.table)),
        count_(element_count(shape_)),
        first_kept_(first_kept),
        kept_(kept * size_of(type_)) {}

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
    Launch made{.shape = trial_.shape, .is_exact = true};
    for (std::size_t n = 0; n < trial_.inputs.size(); ++n) {
      const Column& column = trial_.inputs[n];
      const unsigned size = size_of(trial_.program.inputs[n].type);
      Argument& argument = made.arguments.emplace_back(Argument{Bytes(column.size() * size)});
      for (std::size_t i = 0; i < column.size(); ++i)
        std::memcpy(&argument.bytes[i * size], &column[i], size);
      if (trial_.program.inputs[n].form != Form::Array) continue;
      argument.view = dense_view(trial_.shape);
      argument.period = column.size() - 1;
    }
    View view = dense_view(shape_);
    view.offset = kGuardElements;
    made.destinations.push_back({(count_ + (2 * kGuardElements)) * size_of(type_), view, poison_});
    return made;
  }

  void pass(std::byte poison) {
    poison_ = poison;
    tally_ = {};
    const std::uint64_t size = size_of(type_);
    const std::unique_ptr<Results> results = bench_.backend.run(trial_.program, launch());
    check_.mind(describe(results->changed_input(), trial_.program));
    for (const std::uint64_t at : {std::uint64_t{0}, kGuardElements + count_}) {
      Bytes guard(kGuardElements * size);
      results->read(0, at * size, guard);
      if (guard != Bytes(guard.size(), poison)) check_.mind("wrote outside its output");
    }
    if (!kept_.empty()) results->read(0, (kGuardElements + first_kept_) * size, kept_);
    const std::span<std::byte> staging = bench_.backend.staging(std::min(kStretch, count_) * size);
    for (std::uint64_t first = 0; first < count_; first += kStretch) {
      const std::uint64_t count = std::min(kStretch, count_ - first);
      results->read(0, (kGuardElements + first) * size, staging.first(count * size));
      parallel_for((count + kPiece - 1) / kPiece, bench_.threads, [&](std::size_t piece) {
        const std::uint64_t at = piece * kPiece;
        judge_piece(first + at, staging.subspan(at * size, std::min(kPiece, count - at) * size));
        bench_.alive();
      });
    }
    if (tally_.mismatched != 0) check_.dossier().add(sample_of(*results));
  }

  // Short runs: at the first wrong value, at the end, where 32 bits run out, and all along.
  [[nodiscard]] Observation sample_of(Results& results) const {
    std::set<std::uint64_t> middles{first_.element, count_ - 1, std::uint64_t{1} << 31U,
                                    std::uint64_t{1} << 32U};
    for (std::uint64_t n = 0; n < kRunsSampled; ++n) middles.insert(count_ / kRunsSampled * n);
    Observation seen{.program = trial_.program,
                     .shape = trial_.shape,
                     .inputs = trial_.inputs,
                     .is_huge = true,
                     .poisons = {poisoned_value(type_, poison_)}};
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
    const Verdict verdict = judge(trial_.program, expected, actual, SIZE_MAX);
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

  [[nodiscard]] Witness witness() const {
    Witness shown = witness_of(trial_, first_, poisoned_value(type_, poison_));
    if (root_of(trial_.program) != nullptr) return shown;
    auto [program, columns] = oracle_.elements(first_.element, 1);
    shown.inputs = show_operands({std::move(program), {1}, std::move(columns)}, 0);
    for (std::size_t n = 0; n < shown.inputs.size(); ++n) shown.inputs[n].note = way_of(trial_, n);
    return shown;
  }

  Check& check_;
  const Bench& bench_;
  const Trial& trial_;
  PieceOracle oracle_;
  Type type_;
  Shape shape_;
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
  const Bench& bench = check.bench();
  const PieceOracle oracle(trial.question(), bench.dialect);
  const std::uint64_t count = element_count(trial.shape);
  std::atomic<bool> defined = true;
  parallel_for((count + kPiece - 1) / kPiece, bench.threads, [&](std::size_t piece) {
    if (!defined) return;
    for (const std::uint8_t marks :
         oracle.piece(piece * kPiece, std::min(kPiece, count - (piece * kPiece))).marks) {
      if ((marks & mark::kUndefined) != 0) defined = false;
    }
    bench.alive();
  });
  return defined;
}

}  // namespace lockstep

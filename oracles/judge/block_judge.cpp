// Sieves, each slower and finer than the last. One pass of vector code passes whole tiles, and several more
// pass what is plainly right in the others. Scalar code decides what the estimate's error cannot change. MPFR
// gets the rest.

#include "oracles/judge/block_judge.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "oracles/expressions/evaluate.hpp"
#include "oracles/floats/glance.hpp"
#include "oracles/vector/tiles.hpp"
#include "program/generated.hpp"

namespace lockstep {
namespace {

using namespace lanes;

// How far an estimate's offset can be off, in ULP of a type of at most 24 bits.
constexpr double kOffsetDoubt = kFormulaError * 0x1p26;

constexpr std::size_t kLargestBatch = 4096;

// Lane states.
constexpr Bits kOpen = 0;
constexpr Bits kRight = 1;
constexpr Bits kSuspect = Bits{1} << 16U;  // so that one sum counts them all
constexpr Bits kUnjudged = Bits{1} << 32U;
constexpr Bits kDoubtful = Bits{1} << 48U;  // only `evaluate` can tell

constexpr std::uint64_t count_of(Bits state, std::uint64_t states) { return states / state % kSuspect; }

// A rule's range, or none, with no branch.
struct Within {
  explicit Within(const std::optional<OperandRange>& range) {
    if (!range) return;
    operand = range->operand;
    mask = range->of_size ? ~kSign : ~Bits{0};
    (range->outside ? below : from) = range->from;
    (range->outside ? above : to) = range->to;
    always = 0;
  }

  bool operator()(double value) const {
    const double x = real(bits(value) & mask);
    return any_of(any_of(x<below, x> above), any_of(all_of(x >= from, x <= to), always != 0));
  }

  std::size_t operand = 0;
  Bits mask = 0;
  Bits always = 1;
  double from = kNan, to = kNan, below = kNan, above = kNan;
};

bool has_one_ulp_bound(const Promise& promise) {
  if (promise.bounds.size() != 1) return false;
  const DialectRule& only = *promise.bounds[0];
  return !only.range && only.bound.ulp_per_unit + only.bound.absolute + only.bound.relative == 0;
}

}  // namespace

class BlockJudge::Work {
 public:
  Work(const BlockJudge& judge, std::vector<std::uint64_t>* wrong)
      : judge_(judge),
        wrong_(wrong),
        inputs_(judge.program_.inputs),
        promise_(judge.promise_),
        type_(judge.root_.type),
        limits_(type_),
        doubtful_(judge.program_.inputs.size()) {}

  void take(std::uint64_t first, const std::byte* outputs, Bits poison) {
    first_ = first;
    outputs_ = outputs;
    if (judge_.integer_meaning_ != nullptr) {
      apply_to_integers();
    } else if (judge_.estimator_) {
      estimate();
      if (glance(poison)) return;
      judge_.estimator_->round(estimate_, judge_.needs_conditions_);
    }
    verdict_.like_poison |= widen(actual_, outputs, type_, poison);
    if (judge_.integer_meaning_ == nullptr && !judge_.estimator_) {
      for (std::size_t i = 0; i < kTile; ++i) doubt(i);
      return;
    }
    make_keys(actual_, type_);
    std::uint64_t states = promise_.bounds.empty() ? compare_exactly() : compare_within_bounds();
    for (const DialectRule* rule : promise_.undefined)
      states = put_where(*rule, mark::is_unjudged(mark::of_rule(*rule)) ? kUnjudged : kOpen);
    for (const DialectRule* rule : judge_.slow_rules_) states = put_where(*rule, kDoubtful);
    if (!promise_.bounds.empty()) find_worst();

    const std::uint64_t right = count_of(kRight, states);
    const std::uint64_t suspects = count_of(kSuspect, states) + count_of(kDoubtful, states);
    const std::uint64_t unjudged = count_of(kUnjudged, states);
    verdict_.tally += {.judged = right, .allowed = kTile - right - suspects - unjudged, .unjudged = unjudged};
    for (std::size_t i = 0; suspects != 0 && i < kTile; ++i) {
      if (state_[i] == kDoubtful || (state_[i] == kSuspect && !decide(i))) doubt(i);
    }
  }

  BlockVerdict finish() {
    ask_mpfr();
    return verdict_;
  }

 private:
  [[nodiscard]] Bits operand(std::size_t n, std::size_t i) const {
    return generated_value(inputs_[n], first_ + i);
  }

  // False if the operand is as it was in the last tile.
  bool refresh(std::size_t n) {
    const Input& input = inputs_[n];
    const bool level = input.map == Map::Slice && (Bits{1} << input.value) >= kTile;
    if (level && std::exchange(levels_.at(n), operand(n, 0)) == operand(n, 0)) return false;
    generate(operands_.at(n), input, first_);
    return true;
  }

  void apply_to_integers() {
    for (std::size_t n = 0; n < inputs_.size(); ++n) refresh(n);
    const std::size_t last = inputs_.size() - 1;
    judge_.integer_meaning_(
        {judge_.root_.operation,
         operand_type(judge_.root_),
         type_,
         {operands_[0].data(), operands_[last > 0 ? 1 : 0].data(), operands_[last > 1 ? 2 : 0].data()},
         estimate_.key,
         estimate_.conditions});
  }

  void estimate() {
    for (std::size_t n = 0; n < inputs_.size(); ++n) {
      if (inputs_[n].map == Map::Slice && inputs_[n].value == 0 && width_of(inputs_[n].type) >= 8) {
        judge_.estimator_->load_run(n, operand(n, 0), estimate_);
      } else if (refresh(n)) {
        judge_.estimator_->load(n, operands_.at(n).data(), estimate_);
      }
    }
    judge_.estimator_->compute(estimate_);
  }

  bool glance(Bits poison) {
    std::optional<std::uint64_t> open;
    if (judge_.glance_ == Glance::Integers) {
      open =
          glance_at_integers(estimate_.value, outputs_, poison, type_, judge_.estimator_->variant().rounding);
    } else if (judge_.glance_ == Glance::Rounded) {
      if (glance_at_rounded(estimate_.value, outputs_, poison)) open = 0;
    } else if (judge_.glance_ == Glance::Approximate) {
      // An error that would show as a new worst, in hundredths, is looked at more closely.
      const double worst = (down((verdict_.worst.ulp * 100) + 0.5) + 0.5) / 100;
      const double reach = std::min(promise_.bounds[0]->bound.ulp + 0.5 - kOffsetDoubt, worst);
      if (glance_at_approximate(estimate_.value, outputs_, poison, reach)) open = 0;
    }
    if (open) verdict_.tally += {.judged = kTile - *open, .allowed = *open};
    return open.has_value();
  }

  std::uint64_t compare_exactly() {
    return sum_of_lanes(
        [this](std::size_t i) { return state_[i] = actual_[i] == estimate_.key[i] ? kRight : kSuspect; });
  }

  // Passes a subset of what `admits` does.
  std::uint64_t compare_within_bounds() {
    if (has_one_ulp_bound(promise_))
      return compare_within([ulp = promise_.bounds[0]->bound.ulp](std::size_t) { return ulp; },
                            [](std::size_t) { return 0.0; });
    ulp_.fill(0);
    distance_.fill(0);
    for (const DialectRule* rule : promise_.bounds) {
      const Within within(rule->range);
      for_each_lane(
          [this, within, bound = rule->bound, &x = estimate_.operands.at(within.operand)](std::size_t i) {
            const double more = down(size(bound.ulp_per_unit * estimate_.operands[0][i]));
            const double ulp = bound.ulp + (is_finite(more) ? more : 0);
            const double distance = at_least(bound.relative * size(estimate_.value[i]), bound.absolute);
            const bool holds = within(x[i]);
            ulp_[i] = at_least(ulp_[i], holds ? ulp : 0);
            distance_[i] = at_least(distance_[i], holds ? distance : 0);
          });
    }
    return compare_within([this](std::size_t i) { return ulp_[i]; },
                          [this](std::size_t i) { return distance_[i]; });
  }

  std::uint64_t compare_within(auto allowed_ulp, auto allowed_distance) {
    return sum_of_lanes([=, this, limits = limits_](std::size_t i) {
      const double right = real(estimate_.key[i]);
      const double got = real(actual_[i]);
      const double ulp = limits.ulp(right);
      const double miss = size(got - estimate_.value[i]);
      const double gap = size(got - right);
      const double most = allowed_ulp(i) * ulp;
      const double reach = allowed_distance(i);
      const bool close =
          all_of(gap < kInfinity, any_of(all_of(gap > 0, gap <= most), miss + (kOffsetDoubt * ulp) < reach));
      const bool passes = any_of(bits(got) == bits(right), close);
      // The reciprocal of a power of two, without a division.
      error_[i] = all_of(passes, gap < kInfinity) ? miss * real((2 * bits(1.0)) - bits(ulp)) : -1;
      return state_[i] = passes ? kRight : kSuspect;
    });
  }

  // Gives a state to the lanes for which a rule holds, and returns the sum of all states.
  std::uint64_t put_where(const DialectRule& rule, Bits state) {
    const Bits wanted = rule.conditions;
    const Within within(rule.range);
    if ((wanted & condition::kSignallingNan) != 0) put_at_signalling_nans(within, state);
    if (!rule.range && !is_float(type_) && wanted != 0) {
      return sum_of_lanes([=, this](std::size_t i) {
        const Bits kept = (estimate_.conditions[i] & wanted) == 0 ? ~Bits{0} : 0;
        return state_[i] = (state_[i] & kept) | (state & ~kept);
      });
    }
    return sum_of_lanes(
        [=, this, &x = estimate_.operands.at(within.operand), exact = !is_float(type_)](std::size_t i) {
          // An estimate that is unsure of the result is unsure of its conditions too.
          const bool met =
              all_of((estimate_.conditions[i] & wanted) != 0, any_of(estimate_.key[i] != kUnsure, exact));
          const Bits kept = all_of(any_of(wanted == 0, met), within(x[i])) ? 0 : ~Bits{0};
          return state_[i] = (state_[i] & kept) | (state & ~kept);
        });
  }

  // They are told by their bits, which an operand loses on its way to a double.
  void put_at_signalling_nans(const Within& within, Bits state) {
    for (std::size_t n = 0; n < inputs_.size(); ++n) {
      for (std::size_t i = 0; i < kTile; ++i) {
        if (is_signalling_nan(inputs_[n].type, operand(n, i)) &&
            within(estimate_.operands.at(within.operand)[i]))
          state_[i] = state;
      }
    }
  }

  void find_worst() {
    const auto is_worse = [this, worst = verdict_.worst.ulp](std::size_t i) {
      return all_of(state_[i] == kRight, error_[i] > worst) ? Bits{1} : 0;
    };
    if (sum_of_lanes(is_worse) == 0) return;
    for (std::size_t i = 0; i < kTile; ++i) {
      if (state_[i] == kRight) verdict_.worst.consider({error_[i], first_ + i});
    }
  }

  [[nodiscard]] Bits output(std::size_t i) const {
    Bits code = 0;
    std::memcpy(&code, outputs_ + (i * size_of(type_)), size_of(type_));
    return code;
  }

  // False if it takes MPFR.
  bool decide(std::size_t i) {
    const Bits key = estimate_.key[i];
    if (is_float(type_) && key == kUnsure) return false;
    std::array<double, 3> operands{};
    for (std::size_t n = 0; judge_.estimator_ && n < doubtful_.size(); ++n) {
      operands.at(n) = estimate_.operands.at(n)[i];
      const Type type = inputs_[n].type;
      if (promise_.flushes_operands && is_float(type) && is_subnormal(type, operand(n, i))) return false;
    }
    bool right = false;
    if (!promise_.bounds.empty() || promise_.flushes_result) {
      // The estimate of a result past the largest is too rough to measure from.
      const double got = real(actual_[i]);
      if (size(real(key)) == kInfinity && size(got) > limits_.largest / 2) return false;
      const Bits code = round_to(type_, real(key));
      const double offset =
          is_finite(real(key)) ? (estimate_.value[i] - real(key)) / ulp_of(type_, code) : kInfinity;
      const auto passes = [&](double shift) {
        const Tolerance tolerance = tolerance_for(promise_, type_, operands, code, offset + shift);
        return admits(tolerance, type_, output(i)) ||
               (promise_.flushes_result && admits_as_flushed(tolerance, type_, output(i)));
      };
      right = passes(-kOffsetDoubt);
      if (right != passes(kOffsetDoubt) || (got == 0 && real(key) == 0)) return false;
      const bool flushed = right && promise_.flushes_result && got == 0;
      const std::optional<double> error = error_in_ulp({code, offset}, type_, output(i));
      if (error && !flushed && !promise_.bounds.empty()) verdict_.worst.consider({*error, first_ + i});
    }
    record(i, right, operands);
    return true;
  }

  void record(std::size_t i, bool right, const std::array<double, 3>& operands) {
    BlockVerdict one{.tally = {.judged = 1}, .wrong_index = first_ + i, .wrong_value = output(i)};
    if (!right) {
      one.tally.add_mismatch(class_of(i, operands));
      if (wrong_ != nullptr) wrong_->push_back(first_ + i);
    }
    verdict_ += one;
  }

  [[nodiscard]] MismatchClass class_of(std::size_t i, const std::array<double, 3>& numbers) const {
    const Bits key = estimate_.key[i];
    const Bits right = is_float(type_) ? round_to(type_, real(key)) : key;
    const Conditions met = is_float(type_) ? result_conditions(numbers[0], numbers[1], numbers[2], real(key))
                                           : estimate_.conditions[i];
    Marks marks =
        mark::of_value(type_, right, false) | ((met & condition::kOverflows) != 0 ? mark::kOverflow : 0);
    for (std::size_t n = 0; n < inputs_.size(); ++n)
      marks |= mark::of_value(inputs_[n].type, operand(n, i), true);
    return classify(type_, marks, right, output(i));
  }

  void doubt(std::size_t i) {
    for (std::size_t n = 0; n < doubtful_.size(); ++n) doubtful_[n].push_back(operand(n, i));
    doubtful_outputs_.push_back(output(i));
    doubtful_indices_.push_back(first_ + i);
    if (doubtful_indices_.size() == kLargestBatch) ask_mpfr();
  }

  void ask_mpfr() {
    const std::uint64_t count = doubtful_indices_.size();
    if (count == 0) return;
    const Expected expected =
        evaluate(judge_.on_arrays_, doubtful_, count, judge_.dialect_, {.by_mpfr = true});
    const Verdict verdict = lockstep::judge(expected, {doubtful_outputs_}, SIZE_MAX);
    for (std::size_t n = 0; n < verdict.mismatches.size() && wrong_ != nullptr; ++n)
      wrong_->push_back(doubtful_indices_[verdict.mismatches[n].element]);
    BlockVerdict batch{verdict.tally, {verdict.worst.ulp, doubtful_indices_[verdict.worst.element]}, count};
    if (!verdict.mismatches.empty()) {
      batch.wrong_index = doubtful_indices_[verdict.mismatches[0].element];
      batch.wrong_value = verdict.mismatches[0].actual;
    }
    verdict_ += batch;
    for (Column& column : doubtful_) column.clear();
    doubtful_outputs_.clear();
    doubtful_indices_.clear();
  }

  std::array<Words, 3> operands_{};
  Estimate estimate_{};
  Words actual_{};
  Words state_{};
  Doubles error_{};
  Doubles ulp_{};
  Doubles distance_{};

  const BlockJudge& judge_;
  std::vector<std::uint64_t>* wrong_;
  const std::vector<Input>& inputs_;
  const Promise& promise_;
  Type type_;
  Limits limits_;
  std::uint64_t first_ = 0;
  const std::byte* outputs_ = nullptr;
  std::array<std::optional<Bits>, 3> levels_;
  BlockVerdict verdict_;
  std::vector<Column> doubtful_;
  Column doubtful_outputs_;
  std::vector<std::uint64_t> doubtful_indices_;
};

BlockVerdict& BlockVerdict::operator+=(const BlockVerdict& later) {
  if (later.tally.mismatched != 0 && (tally.mismatched == 0 || later.wrong_index < wrong_index)) {
    wrong_index = later.wrong_index;
    wrong_value = later.wrong_value;
  }
  tally += later.tally;
  worst.consider(later.worst);
  by_mpfr += later.by_mpfr;
  like_poison |= later.like_poison;
  return *this;
}

Program with_arrays(Program program) {
  for (Input& input : program.inputs) input = {.name = input.name, .type = input.type};
  return program;
}

bool has_fast_path(const Operation& operation, Type type, Type result_type) {
  return (!is_float(type) && !is_float(result_type)) || Estimator::find({operation, type, result_type});
}

BlockJudge::BlockJudge(const Program& program, const Dialect& dialect)
    : program_(program),
      dialect_(dialect),
      root_(program.outputs.at(0).components.at(0)),
      on_arrays_(with_arrays(program)),
      promise_(dialect.promise(*root_.operation, operand_type(root_), root_.type)) {
  // As with marks, a value that one rule leaves undefined and another unbounded is not judged.
  std::ranges::sort(promise_.undefined, {}, [](const DialectRule* rule) { return mark::of_rule(*rule); });
  slow_rules_ = promise_.computed;
  std::ranges::copy(promise_.conditional_bounds, std::back_inserter(slow_rules_));
  const auto needs_conditions = [](const DialectRule* rule) {
    return (rule->conditions & ~condition::kOfIntegerResults) != 0;
  };
  needs_conditions_ = std::ranges::any_of(promise_.undefined, needs_conditions) ||
                      std::ranges::any_of(slow_rules_, needs_conditions);
  const Type type = operand_type(root_);
  if (!is_float(type) && !is_float(root_.type)) {
    integer_meaning_ = meaning_of(*root_.operation, type, root_.type);
  } else if (root_.type != Type::F64 || promise_.is_exact()) {
    // A double cannot measure an error in ULP of a double.
    estimator_ = Estimator::find({*root_.operation, type, root_.type});
  }
  if (estimator_ && slow_rules_.empty()) glance_ = choose_glance();
}

BlockJudge::Glance BlockJudge::choose_glance() const {
  const Variant& variant = estimator_->variant();
  if (is_integer(root_.type) && size_of(root_.type) == 4) {
    const auto is_plain = [](const DialectRule* rule) {
      return !rule->range && rule->conditions != 0 && (rule->conditions & ~condition::kOfIntegerResults) == 0;
    };
    const auto opens_the_ends = [](const DialectRule* rule) {
      return (rule->conditions & condition::kFloatOutOfRange) != 0;
    };
    return std::ranges::all_of(promise_.undefined, is_plain) &&
                   std::ranges::any_of(promise_.undefined, opens_the_ends)
               ? Glance::Integers
               : Glance::None;
  }
  if (root_.type != Type::F32 || variant.rounding != Rounding::Nearest || !promise_.undefined.empty())
    return Glance::None;
  if (has_one_ulp_bound(promise_)) return Glance::Approximate;
  return promise_.bounds.empty() && !estimator_->is_approximate() ? Glance::Rounded : Glance::None;
}

BlockVerdict BlockJudge::judge(std::uint64_t first, std::span<const std::byte> outputs, Bits poison,
                               std::vector<std::uint64_t>* wrong) const {
  Work work(*this, wrong);
  const std::size_t size = size_of(root_.type);
  for (std::size_t i = 0; i < outputs.size() / size; i += kTile) {
    // They have just come from the card, and the processor does not see a stream in reads that come in
    // bursts.
    const std::size_t ahead = std::min((i + (2 * kTile)) * size, outputs.size() - (kTile * size));
    for (std::size_t line = 0; line < kTile * size; line += 64)
      __builtin_prefetch(&outputs[ahead + line], 0, 2);
    work.take(first + i, &outputs[i * size], poison);
  }
  return work.finish();
}

}  // namespace lockstep

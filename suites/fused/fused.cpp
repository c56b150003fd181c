// Operations in one kernel give what they would give one by one, but for the contractions that the dialect
// allows.

#include <algorithm>
#include <chrono>
#include <deque>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/cases/programs.hpp"
#include "engine/known/survey.hpp"
#include "engine/reduce/reducer.hpp"
#include "engine/trial/trees.hpp"
#include "formats/cases/case_text.hpp"
#include "formats/expectations/error_globs.hpp"
#include "program/text.hpp"
#include "suites/fused/blame.hpp"
#include "suites/fused/draw.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kTrees = 24;

// One tree for this many is asked under every seed, so that known failures and lacks in trees can be pinned.
// They are the first of seed 0, which does not draw them again.
constexpr std::uint64_t kTreesForAFixedOne = 3;

// A backend that lacks operations is offered this many times as many trees as it is to run.
constexpr std::uint64_t kOffers = 8;

// With --duration: the trees that are compiled together for each thread.
constexpr std::uint64_t kTreesForAThread = 32;

// The different failures that a case reduces, without --duration and with it.
constexpr std::size_t kFewReduced = 3;
constexpr std::size_t kMostReduced = 8;

constexpr unsigned kMostCompiles = 120;
constexpr unsigned kMostCompilesForACrash = 30;  // since each crash costs a new process

struct Kind {
  Theme theme;
  Type type;

  [[nodiscard]] Trial tree(std::uint64_t stream) const {
    return draw_tree(choices_from(stream), theme, type);
  }

  [[nodiscard]] std::vector<Program> programs(const std::string& id, std::uint64_t seed, std::uint64_t first,
                                              std::uint64_t count) const {
    std::vector<Program> all;
    for (std::uint64_t n = first; n < first + count; ++n) all.push_back(tree(random_of(id, seed, n)).program);
    return all;
  }

  [[nodiscard]] std::vector<Program> first_programs(const std::string& id, std::uint64_t seed) const {
    std::vector<Program> all = programs(id, 0, 0, seed == 0 ? 0 : kTrees / kTreesForAFixedOne);
    std::ranges::move(programs(id, seed, 0, kTrees), std::back_inserter(all));
    return all;
  }
};

std::string text_of(const Trial& trial) {
  const std::string whole = case_text(trial);
  return whole.empty() ? to_text(trial.program.outputs[0].components[0], trial.program) : whole;
}

class Search {
 public:
  Search(Check& check, const Kind& kind) : check_(check), context_(check.context()), kind_(kind) {}

  void run() {
    const std::uint64_t least = std::min(kTrees, context_.budget.programs);
    // So that the report says of each whether it still holds, though no tree may meet it.
    check_.still_failing(needs_a_tree);
    if (run_fixed_trees(least)) run_drawn_trees(least);
    sum_up();
  }

 private:
  // They go on until one runs, or else the loss of every tree would not show. False if the search cannot go
  // on.
  bool run_fixed_trees(std::uint64_t least) {
    for (; drawn_ < least / kTreesForAFixedOne || (ran_ == 0 && drawn_ < least * kOffers); ++drawn_) {
      if (!step([&] { return random_of(check_.id(), 0, drawn_); })) return false;
    }
    return true;
  }

  void run_drawn_trees(std::uint64_t least) {
    const std::uint64_t lacking = lacking_;
    is_fixed_ = false;
    if (context_.seed != 0) {
      drawn_ = 0;
      ran_besides_ = std::exchange(ran_, 0);
    }
    for (std::uint64_t skipped = 0; skipped < drawn_; ++skipped) check_.random();
    draw(least);
    if (lack_ && ran_ + ran_besides_ == 0) check_.catch_backend_error([&] { throw NoResult(*lack_); });
    check_.set_programs_lacked(lacking);
  }

  void draw(std::uint64_t least) {
    using Clock = std::chrono::steady_clock;
    const auto end = Clock::now() + context_.budget.duration;
    std::uint64_t compiled = 0;  // Running a tree costs far less than compiling it did, so none is left over.
    for (std::uint64_t prepared = std::max(kTrees, drawn_);
         (ran_ < least && drawn_ < least * kOffers) || drawn_ < compiled || Clock::now() < end; ++drawn_) {
      if (drawn_ == prepared && context_.budget.duration.count() > 0) {
        prepared += kTreesForAThread * context_.threads;
        context_.backend.prepare_briefly(
            kind_.programs(check_.id(), context_.seed, drawn_, prepared - drawn_),
            [&](std::size_t, std::size_t) {
              compiled = prepared;
              context_.alive();
            });
      }
      if (!step([&] { return check_.random(); })) return;
    }
  }

  // Tries the tree of the stream that it is given. False if the search cannot go on.
  bool step(const std::function<std::uint64_t()>& stream) {
    bool can_go_on = true;
    check_.catch_backend_error([&] {
      try {
        try_tree(kind_.tree(stream()));
      } catch (const NoResult& refusal) {
        can_go_on = can_go_on_after(refusal);
        throw;
      }
    });
    return can_go_on && !has_given_up_;
  }

  void sum_up() {
    if (context_.budget.duration.count() > 0 || excused_ != 0)
      check_.note(fmt::format("{} trees ran, and {} of them failed for known reasons", ran_ + ran_besides_,
                              excused_));
    if (repeats_ != 0)
      check_.note(fmt::format("{} more trees failed for the same reasons as those", repeats_));
    if (not_reduced_ == 0) return;
    const std::string others = fmt::format("{} more trees failed, and were not reduced", not_reduced_);
    check_.note(others);
    check_.add_fault({.worst = others});
  }

  void try_tree(const Trial& trial) {
    trust_ = Blame::Trust::AllEntries;
    std::optional<Outcome> outcome;
    try {
      outcome = check_.attempt(trial);
    } catch (const NoResult& refusal) {
      if (!take_refusal(trial, refusal)) throw;
      return;
    }
    ++ran_;
    const std::vector<WrongValue> values = Blame(check_).examine(trial, *outcome);
    check_.take(trial, *outcome, values);
    if (values.empty()) return;
    if (std::ranges::all_of(values, &WrongValue::is_excused)) {
      ++excused_;
      if (!std::ranges::all_of(values, &WrongValue::is_bounded)) describe_known(trial, *outcome);
    } else if (!found_.empty() && without_found(trial, *outcome).verdict.mismatches.empty()) {
      ++repeats_;
    } else if (reduced_++ >= most_reduced() || !reduce_mismatch(trial)) {
      ++not_reduced_;
    }
  }

  // An entry that pins too little is completed from the faults in the report.
  void describe_known(const Trial& trial, const Outcome& outcome) {
    trust_ = Blame::Trust::CompleteEntries;
    if (without_found(trial, outcome).verdict.mismatches.empty() || described_++ >= kMostReduced) return;
    if (const std::optional<Failure> failure = smallest_failure(trial)) describe(*failure);
  }

  // False if it is an error that fails the case.
  bool take_refusal(const Trial& trial, const NoResult& refusal) {
    if (!is_failure(status_for(refusal.kind))) {
      lack_ = refusal;
      lacking_ += refusal.kind == NoResult::Kind::Unsupported ? 1 : 0;
      return true;
    }
    ++ran_;
    const std::string error = first_line(refusal.what());
    const bool can_go_on = can_go_on_after(refusal);
    if (const KnownFailure* cause = can_go_on ? Blame(check_).cause_of(trial, error) : nullptr) {
      check_.excuse_error(*cause);
      ++excused_;
      return true;
    }
    if (can_go_on && !found_.empty() && with_found().cause_of(trial, error) != nullptr) {
      ++repeats_;
      check_.describe_error(trial, refusal);
    } else if (can_go_on && errors_reduced_++ < most_reduced()) {
      reduce_error(trial, refusal);
    } else {
      // Each further one would cost a new process.
      has_given_up_ = refusal.kind == NoResult::Kind::Crashed;
      if (check_.describe_error(trial, refusal) || has_given_up_) tell(trial, "ends in an error");
      ++not_reduced_;
    }
    return false;
  }

  [[nodiscard]] std::size_t most_reduced() const {
    return context_.budget.duration.count() > 0 ? kMostReduced : kFewReduced;
  }

  // It takes this case's earlier failures for known too, or a new one could be reduced to those.
  [[nodiscard]] Blame with_found() const {
    Entries found;
    for (const KnownFailure& one : found_) found.push_back(&one);
    return Blame(check_, found, trust_);
  }

  [[nodiscard]] Outcome without_found(const Trial& trial, const Outcome& outcome) const {
    return without_excused(trial, outcome, with_found().examine(trial, outcome));
  }

  [[nodiscard]] Outcome unexpected_in(const Trial& trial) const {
    return without_found(trial, check_.attempt(trial));
  }

  // A simpler tree that the backend refuses shows nothing. If it is lost, so is the search.
  [[nodiscard]] std::optional<Outcome> shows(const Trial& trial, const std::string& error = "") const {
    try {
      Outcome outcome = unexpected_in(trial);
      if (!outcome.verdict.mismatches.empty() && error.empty()) return outcome;
    } catch (const NoResult& refusal) {
      if (!can_go_on_after(refusal)) throw;
      if (first_line(refusal.what()) == error && with_found().cause_of(trial, error) == nullptr)
        return Outcome();
    }
    return std::nullopt;
  }

  // Nothing, if it did not recur.
  [[nodiscard]] std::optional<Failure> smallest_failure(const Trial& trial) const {
    std::optional<Outcome> outcome = shows(trial);
    if (!outcome) return std::nullopt;
    Failure failure{trial, *std::move(outcome)};
    if (reduce(failure, all_passes(), [&](const Trial& one) { return shows(one); }, kMostCompiles).ran_out)
      check_.note(std::string(kReducerRanOut));
    return failure;
  }

  // False if the failure did not recur.
  bool reduce_mismatch(const Trial& trial) {
    const std::optional<Failure> failure = smallest_failure(trial);
    if (!failure) return false;
    tell(failure->trial, "gives a wrong value");
    if (!std::exchange(has_a_witness_, true))
      check_.try_simpler([&](Check& again) { again.take(failure->trial, failure->outcome); });
    describe(*failure);
    return true;
  }

  void describe(const Failure& failure) {
    const SeenFault fault = check_.add_fault(failure, variations_of(failure.trial));
    KnownFailure& entry = found_.emplace_back();
    if (!fault.witness.empty()) entry.witness = parse_case_text(fault.witness);
    if (!fault.models.empty()) entry.model = fault.models[0];
    for (const std::string& region : fault.regions) entry.regions.push_back(parse_region(region));
  }

  void reduce_error(const Trial& trial, const NoResult& refusal) {
    const std::string error = first_line(refusal.what());
    std::vector<ReducerPass> passes(expression_passes().begin(), expression_passes().end());
    passes.push_back(shape_passes().front());
    Failure failure{trial};
    reduce(
        failure, passes, [&](const Trial& one) { return shows(one, error); },
        refusal.kind == NoResult::Kind::Crashed ? kMostCompilesForACrash : kMostCompiles);
    const Trial& smallest = failure.trial;
    tell(smallest, "ends in an error");
    SeenError seen{.witness = case_text(smallest)};
    KnownFailure entry{.errors = {error_glob(error, numbers_in(error))}};
    const auto add_trigger = [&](const Program& program) {
      entry.regions.push_back({.of = pattern_of(tree_of(program), program)});
      seen.triggers.push_back(to_text(entry.regions.back().of));
    };
    add_trigger(smallest.program);
    for (const Trial& other : variations_of(smallest)) {
      if (ends_in(survey_launch(other, 0).value(), entry)) add_trigger(other.program);
    }
    check_.describe_error(smallest, refusal, std::move(seen));
    found_.push_back(std::move(entry));
  }

  [[nodiscard]] bool ends_in(const Trial& trial, const KnownFailure& entry) const {
    try {
      static_cast<void>(check_.attempt(trial));
      return false;
    } catch (const NoResult& refusal) {
      if (!can_go_on_after(refusal)) throw;
      return is_failure(status_for(refusal.kind)) && lists_error(entry, {first_line(refusal.what())});
    }
  }

  void tell(const Trial& trial, std::string_view what) {
    check_.note(fmt::format("{}tree {} {}: {}", is_fixed_ ? "fixed " : "", drawn_, what, text_of(trial)));
  }

  Check& check_;
  const RunContext& context_;
  Kind kind_;
  std::uint64_t drawn_ = 0;
  bool is_fixed_ = true;
  std::uint64_t ran_ = 0;          // of the seed's trees
  std::uint64_t ran_besides_ = 0;  // the fixed ones, if they are not among those
  std::uint64_t lacking_ = 0;
  std::uint64_t excused_ = 0;
  std::uint64_t repeats_ = 0;
  std::uint64_t not_reduced_ = 0;
  std::size_t reduced_ = 0;
  std::size_t errors_reduced_ = 0;
  std::size_t described_ = 0;
  bool has_given_up_ = false;
  bool has_a_witness_ = false;
  Blame::Trust trust_ = Blame::Trust::AllEntries;  // while the present tree is reduced
  std::deque<KnownFailure> found_;  // the faults that were reduced, as entries for them would be
  std::optional<NoResult> lack_;
};

bool suits(Theme theme, Type type) {
  if (theme == Theme::RoundTrips) return size_of(type) > (is_float(type) ? 2 : 1);
  return theme == Theme::Any || (is_integer(type) && (theme == Theme::Indices || size_of(type) > 1));
}

}  // namespace

void add_fused_cases(std::vector<Case>& cases) {
  for (const auto& [name, theme] : {std::pair{"any", Theme::Any},
                                    {"round_trips", Theme::RoundTrips},
                                    {"widening", Theme::Widening},
                                    {"indices", Theme::Indices}}) {
    for (const Type type : number_types()) {
      if (!suits(theme, type)) continue;
      const Kind kind{theme, type};
      const std::string id = fmt::format("fused/{}/{}/trees", name, name_of(type));
      cases.push_back({.id = id,
                       .run = [kind](Check& check) { Search(check, kind).run(); },
                       .drawn = [kind, id](std::uint64_t seed) { return kind.first_programs(id, seed); }});
    }
  }
}

}  // namespace lockstep

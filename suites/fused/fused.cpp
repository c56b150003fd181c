// Operations in one kernel give what they would give one by one, but for the contractions that the dialect
// allows.

#include <algorithm>
#include <chrono>
#include <deque>
#include <set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "oracles/case_text.hpp"
#include "oracles/known/error_globs.hpp"
#include "suites/fused/blame.hpp"
#include "suites/fused/draw.hpp"
#include "suites/suites.hpp"
#include "suites/support/programs.hpp"
#include "suites/support/prune.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kTrees = 24;

// A backend that lacks operations is offered this many times as many trees as it is to run.
constexpr std::uint64_t kOffers = 8;

// With --duration: the trees that are compiled together for each thread.
constexpr std::uint64_t kTreesForAThread = 32;

// The different failures that a case shrinks, without --duration and with it.
constexpr std::size_t kFewShrunk = 3;
constexpr std::size_t kMostShrunk = 8;

constexpr int kMostCompilesToShrink = 120;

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
};

std::string text_of(const Trial& trial) {
  const std::string whole = case_text(trial.program, 0, trial.inputs, element_count(trial.shape));
  return whole.empty() ? to_text(trial.program.outputs[0].components[0], trial.program) : whole;
}

class Search {
 public:
  Search(Check& check, const Kind& kind) : check_(check), bench_(check.bench()), kind_(kind) {}

  void run() {
    using Clock = std::chrono::steady_clock;
    const auto end = Clock::now() + bench_.budget.duration;
    const std::uint64_t least = std::min(kTrees, bench_.budget.programs);
    // So that the report says of each whether it still holds, though no tree may meet it.
    check_.standing(needs_a_tree);
    std::uint64_t compiled = 0;  // Running a tree costs far less than compiling it did, so none is left over.
    for (std::uint64_t prepared = kTrees;
         (ran_ < least && drawn_ < least * kOffers) || drawn_ < compiled || Clock::now() < end; ++drawn_) {
      if (drawn_ == prepared && bench_.budget.duration.count() > 0) {
        prepared += kTreesForAThread * bench_.threads;
        bench_.backend.prepare_briefly(kind_.programs(check_.id(), bench_.seed, drawn_, prepared - drawn_),
                                       [&](std::size_t, std::size_t) {
                                         compiled = prepared;
                                         bench_.alive();
                                       });
      }
      if (!check_.survive([&] { try_tree(kind_.tree(check_.random())); })) return;
    }
    if (ran_ == 0 && lack_) throw NoResult(*lack_);
    if (bench_.budget.duration.count() > 0 || excused_ != 0)
      check_.note(fmt::format("{} trees ran, and {} of them failed for known reasons", ran_, excused_));
    if (repeats_ != 0)
      check_.note(fmt::format("{} more trees failed for the same reasons as those", repeats_));
    if (not_shrunk_ == 0) return;
    const std::string others =
        fmt::format("{} more trees gave wrong values, and were not shrunk", not_shrunk_);
    check_.note(others);
    check_.add_fault({.worst = others});
  }

 private:
  void try_tree(const Trial& trial) {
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
    } else if (!found_.empty() && without_found(trial, *outcome).verdict.mismatches.empty()) {
      ++repeats_;
    } else if (!may_shrink() || !shrink_mismatch(trial)) {
      ++not_shrunk_;
    }
  }

  // False if it is an error that fails the case.
  bool take_refusal(const Trial& trial, const NoResult& refusal) {
    if (refusal.kind == NoResult::Kind::Unsupported || refusal.kind == NoResult::Kind::Skipped) {
      lack_ = refusal;
      return true;
    }
    ++ran_;
    const std::string error = first_line(refusal.what());
    const bool can_go_on = refusal.kind == NoResult::Kind::Failed;
    if (const KnownFailure* cause = can_go_on ? Blame(check_).cause_of(trial, error) : nullptr) {
      check_.excuse_error(*cause);
      ++excused_;
      return true;
    }
    if (!errors_.insert(error_glob(error, true)).second) return false;
    const Trial smallest = can_go_on && may_shrink() ? smallest_with_error(trial, error) : trial;
    check_.offer_for_error(case_text(smallest.program, 0, smallest.inputs, element_count(smallest.shape)));
    tell(smallest, "ends in an error");
    return false;
  }

  bool may_shrink() { return shrunk_++ < (bench_.budget.duration.count() > 0 ? kMostShrunk : kFewShrunk); }

  // Less what known failures and this case's earlier ones account for, or a new one could shrink into those.
  [[nodiscard]] Outcome without_found(const Trial& trial, const Outcome& outcome) const {
    Entries found;
    for (const KnownFailure& one : found_) found.push_back(&one);
    return without_excused(trial, outcome, Blame(check_, found).examine(trial, outcome));
  }

  [[nodiscard]] Outcome news_of(const Trial& trial) const {
    return without_found(trial, check_.attempt(trial));
  }

  // A simpler tree that the backend refuses shows nothing. If it is lost, so is the search.
  [[nodiscard]] bool shows(const Trial& trial, const std::string& error = "") const {
    try {
      return !news_of(trial).verdict.mismatches.empty() && error.empty();
    } catch (const NoResult& refusal) {
      if (refusal.kind > NoResult::Kind::Failed) throw;
      return first_line(refusal.what()) == error;
    }
  }

  // False if the failure did not recur.
  bool shrink_mismatch(const Trial& trial) {
    Failure failure{
        smallest_tree(trial, kMostCompilesToShrink, [&](const Trial& one) { return shows(one); })};
    failure.outcome = news_of(failure.trial);
    if (failure.outcome.verdict.mismatches.empty()) return false;
    shrink(failure, [&](const Trial& one) { return news_of(one); });
    tell(failure.trial, "gives a wrong value");
    if (found_.empty()) check_.narrow([&](Check& again) { again.take(failure.trial, failure.outcome); });
    const SeenFault fault = check_.add_fault(failure, variations_of(failure.trial));
    KnownFailure& entry = found_.emplace_back();
    if (!fault.witness.empty()) entry.witness = parse_case_text(fault.witness);
    if (!fault.models.empty()) entry.model = fault.models[0];
    for (const std::string& region : fault.regions) entry.regions.push_back(parse_region(region));
    return true;
  }

  [[nodiscard]] Trial smallest_with_error(const Trial& trial, const std::string& error) const {
    const Trial smallest =
        smallest_tree(trial, kMostCompilesToShrink, [&](const Trial& one) { return shows(one, error); });
    const Trial first = part_of(smallest, 0, {1});
    return shows(first, error) ? first : smallest;
  }

  void tell(const Trial& trial, std::string_view what) {
    check_.note(fmt::format("tree {} {}: {}", drawn_, what, text_of(trial)));
  }

  Check& check_;
  const Bench& bench_;
  Kind kind_;
  std::uint64_t drawn_ = 0;
  std::uint64_t ran_ = 0;
  std::uint64_t excused_ = 0;
  std::uint64_t repeats_ = 0;
  std::uint64_t not_shrunk_ = 0;
  std::size_t shrunk_ = 0;
  std::deque<KnownFailure> found_;  // the faults that were shrunk, as entries for them would be
  std::set<std::string> errors_;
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
      cases.push_back(
          {.id = id,
           .run = [kind](Check& check) { Search(check, kind).run(); },
           .drawn = [kind, id](std::uint64_t seed) { return kind.programs(id, seed, 0, kTrees); }});
    }
  }
}

}  // namespace lockstep

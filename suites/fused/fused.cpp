// Operations in one kernel give what they would give one by one, but for the contractions that the dialect
// allows.

#include <algorithm>
#include <chrono>
#include <set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "oracles/case_text.hpp"
#include "suites/fused/blame.hpp"
#include "suites/fused/draw.hpp"
#include "suites/suites.hpp"
#include "suites/support/programs.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kTrees = 24;

// A backend that lacks operations is offered this many times as many trees as it is to run.
constexpr std::uint64_t kOffers = 8;

// With --duration: the trees that are compiled together for each thread, and the failures that a case
// shrinks.
constexpr std::uint64_t kTreesForAThread = 32;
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
  }

 private:
  void try_tree(const Trial& trial) {
    try {
      const Outcome outcome = check_.attempt(trial);
      ++ran_;
      if (outcome.failed() && outcome.stray.empty() && excuse(causes_of(check_, trial, outcome))) return;
      check_.take(trial, outcome);
      if (!outcome.verdict.mismatches.empty() && may_shrink()) shrink_mismatch(trial);
    } catch (const NoResult& refusal) {
      if (refusal.kind == NoResult::Kind::Unsupported || refusal.kind == NoResult::Kind::Skipped) {
        lack_ = refusal;
        return;
      }
      ++ran_;
      if (refusal.kind == NoResult::Kind::Failed &&
          excuse(causes_of(check_, trial, first_line(refusal.what()))))
        return;
      const bool shrinks = refusal.kind == NoResult::Kind::Failed && may_shrink();
      tell(shrinks ? smallest_with_error(trial, first_line(refusal.what())) : trial, "ends in an error");
      throw;
    }
  }

  bool excuse(const std::vector<const KnownFailure*>& causes) {
    for (const KnownFailure* cause : causes) check_.excuse(*cause);
    excused_ += causes.empty() ? 0 : 1;
    return !causes.empty();
  }

  bool may_shrink() { return shrunk_++ < (bench_.budget.duration.count() > 0 ? kMostShrunk : 1); }

  // Mismatches that a known failure explains are left out, or a new one could shrink into it.
  [[nodiscard]] Outcome news_of(const Trial& trial) const {
    Outcome outcome = check_.attempt(trial);
    if (outcome.failed() && !causes_of(check_, trial, outcome).empty()) outcome.verdict = {};
    return outcome;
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

  void shrink_mismatch(const Trial& trial) {
    Failure failure{smallest_tree(trial, bench_.dialect, kMostCompilesToShrink,
                                  [&](const Trial& one) { return shows(one); })};
    failure.outcome = check_.attempt(failure.trial);
    if (failure.outcome.verdict.mismatches.empty()) return;
    shrink(failure, [&](const Trial& one) { return news_of(one); });
    tell(failure.trial, "gives a wrong value");
    if (shrunk_ == 1) check_.narrow([&](Check& again) { again.take(failure.trial, failure.outcome); });
  }

  [[nodiscard]] Trial smallest_with_error(const Trial& trial, const std::string& error) const {
    const Trial smallest = smallest_tree(trial, bench_.dialect, kMostCompilesToShrink,
                                         [&](const Trial& one) { return shows(one, error); });
    const Trial first = part_of(smallest, 0, {1});
    return shows(first, error) ? first : smallest;
  }

  void tell(const Trial& trial, std::string_view what) {
    if (told_.size() < kMostShrunk && told_.insert(key_of(trial.program)).second)
      check_.note(fmt::format("tree {} {}: {}", drawn_, what, text_of(trial)));
  }

  Check& check_;
  const Bench& bench_;
  Kind kind_;
  std::uint64_t drawn_ = 0;
  std::uint64_t ran_ = 0;
  std::uint64_t excused_ = 0;
  std::size_t shrunk_ = 0;
  std::set<std::string> told_;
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

#include "engine/reduce/reducer.hpp"

#include <utility>

#include "base/error.hpp"
#include "program/verify.hpp"

namespace lockstep {
namespace {

// Bounds the work on one failure: an attempt costs a launch, and a little more for each element.
constexpr std::uint64_t kMostWork = 1'000'000;
constexpr std::uint64_t kCostOfALaunch = 1000;

std::vector<ReducerPass> joined(std::initializer_list<std::span<const ReducerPass>> groups) {
  std::vector<ReducerPass> passes;
  for (const std::span<const ReducerPass> group : groups)
    passes.insert(passes.end(), group.begin(), group.end());
  return passes;
}

}  // namespace

FailureTest has_a_mismatch(Attempt attempt) {
  return [attempt = std::move(attempt)](const Trial& trial) {
    Outcome outcome = attempt(trial);
    return outcome.verdict.mismatches.empty() ? std::nullopt : std::optional(std::move(outcome));
  };
}

std::vector<ReducerPass> all_passes() {
  return joined({statement_passes(), expression_passes(), shape_passes(), value_passes()});
}

std::vector<ReducerPass> input_passes() { return joined({shape_passes(), value_passes()}); }

const Mismatch* Reducer::mismatch() const {
  const std::vector<Mismatch>& all = best_.outcome.verdict.mismatches;
  return all.empty() ? nullptr : all.data();
}

// A compile costs far more than any launch, so the two are counted apart.
bool Reducer::can_afford(const Trial& candidate) {
  const bool compiles = candidate.program != best_.trial.program;
  if (compiles ? compiles_left_ == 0 : work_ >= kMostWork) {
    done_.ran_out = true;
    return false;
  }
  if (compiles) --compiles_left_;
  if (!compiles) work_ += kCostOfALaunch + candidate.count();
  return true;
}

bool Reducer::offer(const std::function<Trial()>& make, bool same_class) {
  if (work_ >= kMostWork && compiles_left_ == 0) {
    done_.ran_out = true;
    return false;
  }
  Trial candidate;
  try {
    candidate = make();
    verify(candidate);
  } catch (const Error&) {
    return false;
  }
  if (candidate == best_.trial || !can_afford(candidate)) return false;
  std::optional<Outcome> outcome = test_(candidate);
  if (!outcome) return false;
  const std::vector<Mismatch>& wrong = outcome->verdict.mismatches;
  if (same_class && mismatch() != nullptr && (wrong.empty() || wrong[0].kind != mismatch()->kind))
    return false;
  best_ = {std::move(candidate), *std::move(outcome)};
  done_.steps.push_back(pass_);
  return true;
}

Reduction reduce(Failure& failure, std::span<const ReducerPass> passes, const FailureTest& test,
                 unsigned most_compiles) {
  Reducer reducer(failure, test, most_compiles);
  // It ends when every pass has had a turn since the last step.
  for (std::size_t next = 0, idle = 0; idle < passes.size(); next = (next + 1) % passes.size()) {
    const std::size_t before = reducer.done_.steps.size();
    reducer.pass_ = passes[next].name;
    passes[next].run(reducer);
    idle = reducer.done_.steps.size() == before ? idle + 1 : 0;
  }
  return std::move(reducer.done_);
}

void bisect(std::uint64_t failing, const std::function<bool(std::uint64_t)>& fails) {
  for (std::uint64_t passing = 0; failing - passing > 1;) {
    const std::uint64_t middle = passing + ((failing - passing) / 2);
    (fails(middle) ? failing : passing) = middle;
  }
}

}  // namespace lockstep

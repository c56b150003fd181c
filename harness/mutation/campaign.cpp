#include "harness/mutation/campaign.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "backends/cuda/faults/faults.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace lockstep::mutation {
namespace {

using enum Finding::Kind;
using Cases = std::vector<const Case*>;

// A wrong value inside a tree may make a later operation trap. That is no catch, and a few are no sign of a
// broken fault.
constexpr unsigned kMostCrashes = 3;

// A compiler that runs out of time leaves an error, where a kernel that does leaves none. A binding that
// hangs leaves one that names its verb.
bool shows(const CaseResult& result, Symptom symptom) {
  switch (symptom) {
    case Symptom::Values: return result.mismatched != 0 || result.strayed;
    case Symptom::Error: return result.status == Status::Fail && !result.errors.empty();
    case Symptom::Crash: return result.status == Status::Crash;
    case Symptom::Timeout: break;
  }
  return result.status == Status::Timeout &&
         std::ranges::all_of(result.errors, [](const FailureCount& error) {
           return error.name.find("did not answer 'load_module'") != std::string::npos;
         });
}

// A hang is timed, a crash can end the card's other clients under MPS, and a nightly case takes every
// processor.
bool runs_alone(const Mutant& mutant) {
  return mutant.symptom == Symptom::Timeout || mutant.symptom == Symptom::Crash ||
         mutant.tier == Tier::Nightly;
}

class CampaignRunner {
 public:
  explicit CampaignRunner(const Campaign& campaign) : campaign_(campaign) {}

  void run(const std::vector<Mutant>& mutants) {
    std::vector<std::optional<Finding>> findings;
    std::vector<Cases> firsts;
    Cases to_vet;
    for (const Mutant& mutant : mutants) {
      const Cases& first = firsts.emplace_back(first_cases(mutant));
      if (!findings.emplace_back(before_running(mutant, first)))
        to_vet.insert(to_vet.end(), first.begin(), first.end());
    }
    vet(to_vet);

    const auto try_first = [&](std::size_t n, unsigned jobs) {
      if (!findings[n]) findings[n] = among_the_first(mutants[n], firsts[n], jobs);
    };
    parallel_for(mutants.size(), campaign_.at_once, [&](std::size_t n) {
      if (!runs_alone(mutants[n])) try_first(n, 1);
    });
    for (std::size_t n = 0; n < mutants.size(); ++n) {
      if (runs_alone(mutants[n])) try_first(n, campaign_.jobs);
      if (findings[n]) campaign_.found(*findings[n]);
    }
    for (std::size_t n = 0; n < mutants.size(); ++n) {
      if (!findings[n]) campaign_.found(among_the_rest(mutants[n], firsts[n]));
    }
  }

 private:
  [[nodiscard]] Cases tier_of(const Mutant& mutant) const {
    Cases cases;
    for (const Case& one : campaign_.cases) {
      if (one.tier <= mutant.tier) cases.push_back(&one);
    }
    return cases;
  }

  [[nodiscard]] Cases first_cases(const Mutant& mutant) const {
    const Cases tier = tier_of(mutant);
    Cases first;
    for (const std::string& glob : mutant.first) {
      const auto matches = [&](const Case* one) { return glob_matches(glob, one->id); };
      if (std::ranges::none_of(tier, matches))
        throw Error("{} is to start with '{}', which is no case of its tier", mutant.fault, glob);
      std::ranges::copy_if(tier, std::back_inserter(first), matches);
    }
    return first;
  }

  [[nodiscard]] bool reaches(const Mutant& mutant, const Case& one) const {
    const cuda::Fault& fault = cuda::fault_named(mutant.fault);
    return !fault.is_in_kernels() ||
           std::ranges::any_of(one.programs_under(campaign_.seed),
                               [&](const Program& program) { return fault.reaches(program); });
  }

  // Text that has drifted is looked for on every target, so that it takes no card to notice.
  [[nodiscard]] std::optional<Finding> before_running(const Mutant& mutant, const Cases& first) const {
    const auto is_reached = [&](const Case* one) { return reaches(mutant, *one); };
    if (std::ranges::none_of(first, is_reached) && std::ranges::none_of(tier_of(mutant), is_reached))
      return Finding{mutant, Broken, "no kernel of its tier has the text that it replaces"};
    if (std::string why = campaign_.obstacle(mutant); !why.empty())
      return Finding{mutant, NotRun, std::move(why)};
    return std::nullopt;
  }

  // Runs those cases with no fault that have not been yet.
  void vet(const Cases& cases) {
    Batch batch{.jobs = campaign_.jobs};
    std::set<const Case*> asked;
    for (const Case* one : cases) {
      if (!unplanted_.contains(one->id) && asked.insert(one).second) batch.ids.push_back(one->id);
    }
    if (batch.ids.empty()) return;
    campaign_.run(batch, [&](const CaseResult& result) {
      unplanted_[result.id] = {result.status, first_line(result.message)};
      return true;
    });
  }

  [[nodiscard]] bool is_among(const Case* one, std::initializer_list<Status> statuses) const {
    return std::ranges::count(statuses, unplanted_.at(one->id).status) != 0;
  }

  [[nodiscard]] bool passes_unplanted(const Case* one) const {
    return is_among(one, {Status::Pass, Status::Compiled});
  }

  // Nothing, if the rest of the tier is to be tried.
  [[nodiscard]] std::optional<Finding> among_the_first(const Mutant& mutant, const Cases& first,
                                                       unsigned jobs) const {
    const auto is_lacking = [&](const Case* one) {
      return is_among(one, {Status::Unsupported, Status::Skipped});
    };
    if (std::ranges::all_of(first, is_lacking))
      return Finding{mutant, NotRun, unplanted_.at(first.front()->id).message};
    std::optional<Finding> finding = first_failure(mutant, first, jobs);
    const auto is_compiled = [&](const Case* one) { return is_among(one, {Status::Compiled}); };
    if (std::ranges::any_of(first, is_compiled) && (!finding || finding->kind == Caught))
      return Finding{mutant, NotRun, "this target only compiles"};
    return finding;
  }

  [[nodiscard]] std::optional<Finding> first_failure(const Mutant& mutant, const Cases& cases,
                                                     unsigned jobs) const {
    Batch batch{.planted = &mutant, .jobs = jobs};
    for (const Case* one : cases) {
      if (passes_unplanted(one)) batch.ids.push_back(one->id);
    }
    std::optional<Finding> finding;
    if (batch.ids.empty()) return finding;
    unsigned crashes = 0;
    campaign_.run(batch, [&](CaseResult result) {
      if (!is_failure(result.status)) return true;
      const bool is_caught = shows(result, mutant.symptom);
      if (!is_caught && result.status == Status::Crash && ++crashes <= kMostCrashes) return true;
      finding = {mutant, is_caught ? Caught : Broken,
                 is_caught ? "" : result.id + " fails, but not as this fault should make it",
                 std::move(result)};
      return false;
    });
    return finding;
  }

  // A worker compiles all of its cases before it runs one, so those whose kernels it changes go by
  // themselves.
  Finding among_the_rest(const Mutant& mutant, const Cases& first) {
    const Cases tier = tier_of(mutant);
    Cases changed;
    Cases others;
    for (const Case* one : tier) {
      if (std::ranges::count(first, one) == 0) (reaches(mutant, *one) ? changed : others).push_back(one);
    }
    for (const Cases& cases : {changed, others}) {
      vet(cases);
      if (std::optional<Finding> finding = first_failure(mutant, cases, campaign_.jobs))
        return *std::move(finding);
    }
    const auto passing = std::ranges::count_if(tier, [&](const Case* one) { return passes_unplanted(one); });
    return {mutant, Missed, fmt::format("none of the {} cases that pass without it catches it", passing)};
  }

  struct Verdict {
    Status status;
    std::string message;
  };

  const Campaign& campaign_;
  std::map<std::string, Verdict> unplanted_;
};

}  // namespace

void run_campaign(const std::vector<Mutant>& mutants, const Campaign& campaign) {
  CampaignRunner(campaign).run(mutants);
}

}  // namespace lockstep::mutation

#include "harness/mutation/command.hpp"

#include <algorithm>
#include <memory>

#include <fmt/core.h>

#include "backends/cuda/faults/faults.hpp"
#include "base/error.hpp"
#include "base/system/scratch.hpp"
#include "base/text.hpp"
#include "harness/mutation/score.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/plan/plan.hpp"
#include "harness/run/run.hpp"
#include "harness/run/supervisor/supervisor.hpp"
#include "reports/terminal.hpp"

namespace lockstep {
namespace {

using namespace mutation;

// A fault's time goes on starting a driver and compiling, which processes can do side by side. Their launches
// are slower together than in turn, but are few.
constexpr unsigned kMostOnACard = 6;

// The fault that hangs gives up after four seconds or more.
constexpr Seconds kTimeoutForAHang{2};

struct Request {
  std::vector<std::string> names;
  bool runs = false;
  Options options;

  [[nodiscard]] bool chooses(std::string_view fault) const {
    return names.empty() || any_glob_matches(names, fault);
  }
};

// Thrown through the supervisor to stop a batch early, which ends its worker.
struct StopBatch : std::exception {};

void refuse_what_cannot_apply(const Request& request) {
  for (const std::string& name : request.names) {
    const auto matches = [&](const cuda::Fault& fault) { return glob_matches(name, fault.name); };
    if (std::ranges::none_of(cuda::faults(), matches)) cuda::fault_named(name.empty() ? "''" : name);
  }
  const Options& options = request.options;
  if (!options.fault.empty())
    throw Error("name the fault by itself: lockstep faults --run {}", options.fault);
  if (!request.runs && !options.backends.empty()) throw Error("--backend goes with --run");
  if (!std::ranges::all_of(options.backends, is_built_in) ||
      !std::ranges::all_of(options.bindings, is_built_in_binding))
    throw Error("faults are planted in the built-in backends, not in an adapter");
}

int list(const Request& request) {
  std::string text;
  for (const cuda::Fault& fault : cuda::faults()) {
    if (request.chooses(fault.name)) text += fmt::format("{:<30}{}\n", fault.name, fault.summary);
  }
  return print(text);
}

// No failure is excused as known, so such a case does not pass without a fault, and can catch none.
void run_batch(const Batch& batch, const std::function<bool(CaseResult)>& take, const Plan& plan,
               const Options& options) {
  const TemporaryFolder scratch;
  Job job = job_for(options, batch.ids, scratch.path());
  job.target = plan.built_in;
  job.dialect = plan.dialect;
  job.expectations = to_toml(Expectations{});
  job.jobs = batch.jobs;
  job.folder = scratch.path();
  if (batch.planted != nullptr) {
    job.target.fault = batch.planted->fault;
    if (batch.planted->symptom == Symptom::Timeout) job.timeout = kTimeoutForAHang.count();
  }
  const auto ignore = [](std::size_t, std::size_t) {};
  const auto finished = [&](std::size_t /*number*/, CaseResult result) {
    if (!take(std::move(result))) throw StopBatch();
  };
  try {
    supervise(job, {ignore, ignore, finished, [](const std::string& line) { complain("warning: " + line); }});
  } catch (const StopBatch&) {
    return;
  }
}

std::string obstacle_on(const TargetFacts& target, const mutation::Mutant& mutant) {
  if (target.backend != "host") return "";
  if (!mutant.needs_card.empty()) return "it takes a card: " + mutant.needs_card;
  return mutant.tier == Tier::Nightly ? "it takes a card: billions of elements take minutes on the CPU" : "";
}

int run(Request request) {
  std::vector<mutation::Mutant> mutants = shipped_mutants();
  std::erase_if(mutants, [&](const mutation::Mutant& mutant) { return !request.chooses(mutant.fault); });
  const Catalogue catalogue({});
  Console console;
  // Faulty modules are of no use to later runs, and a score should owe nothing to earlier ones.
  const ScratchFolder cache;
  request.options.cache_dir = cache.path();
  const Options options = ready_to_run(request.options, console);

  std::vector<Score> scores;
  for (const Plan& plan : plan_run(options, survey_machine(options, console))) {
    console.say((scores.empty() ? "" : "\n") + heading(empty_report(plan, options)));
    Score& score = scores.emplace_back();
    run_campaign(mutants,
                 {.cases = catalogue.cases(),
                  .seed = options.seed,
                  .jobs = options.jobs,
                  .at_once = plan.facts.gpu ? std::min(options.jobs, kMostOnACard) : options.jobs,
                  .run = [&](const Batch& batch, const auto& take) { run_batch(batch, take, plan, options); },
                  .obstacle = [&](const mutation::Mutant& one) { return obstacle_on(plan.facts, one); },
                  .found =
                      [&](const Finding& finding) {
                        score.add(finding);
                        console.say(finding_text(finding));
                      }});
    console.say('\n' + score.text());
  }
  if (!std::ranges::all_of(scores, &Score::passes)) return 1;
  if (std::ranges::all_of(scores, [](const Score& score) { return score.caught == 0; }))
    throw Error("none of these faults can run here");
  return 0;
}

}  // namespace

Action declare_faults(Declarer& add) {
  const auto request = std::make_shared<Request>();
  Options& options = request->options;
  add.words("NAME", "Globs over the names of faults. Default: all", request->names);
  add.flag("--run", "Plant each, run cases until one catches it, and give the score", request->runs);
  add.targets(options);
  add.value("--seed", "N", "For the cases' random inputs. Default: 0",
            [&](const std::string& text) { options.seed = whole_number("--seed", text, 0, UINT64_MAX); });
  add.value("-j,--jobs", "N", "Faults at once. Default: the processors", [&](const std::string& text) {
    options.jobs = static_cast<unsigned>(whole_number("--jobs", text, 1, 1024));
  });
  add.timeout(options);
  add.examples("Examples:\n  lockstep faults --run\n  lockstep faults --run 'texture-*' --binding runtime");
  return [request] {
    refuse_what_cannot_apply(*request);
    return request->runs ? run(*request) : list(*request);
  };
}

}  // namespace lockstep

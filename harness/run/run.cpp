#include "harness/run/run.hpp"

#include <algorithm>
#include <csignal>
#include <deque>
#include <memory>
#include <set>
#include <utility>

#include "backends/bindings/uuid.hpp"
#include "base/error.hpp"
#include "base/system/scratch.hpp"
#include "base/text.hpp"
#include "harness/run/earlier_results.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/plan/plan.hpp"
#include "harness/run/plan/scope.hpp"
#include "harness/run/plan/targets.hpp"
#include "harness/run/side_by_side.hpp"
#include "harness/run/supervisor/card_access.hpp"
#include "reports/terminal.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kCacheCapacity = std::uint64_t{2} << 30U;

// What Automake, Meson and our CTest entries take for "skipped".
constexpr int kSkippedStatus = 77;

// Empty if there is to be none.
fs::path lasting_cache(const Options& options, Console& console) {
  fs::path folder = options.cache_dir;
  if (const fs::path base = environment("XDG_CACHE_HOME"); folder.empty() && base.is_absolute())
    folder = base / "lockstep";
  if (const fs::path home = environment("HOME"); folder.empty() && !home.empty())
    folder = home / ".cache/lockstep";
  if (options.no_cache || folder.empty()) return {};
  try {
    DiskCache(folder).require_writable();
    return folder;
  } catch (const Error& error) {
    console.warn(fmt::format("nothing will be cached: {}", error.what()));
    return {};
  }
}

// A file that silently spoke of nothing would let lost support pass.
void check_chosen_expectations(const std::vector<Plan>& targets, const Options& options, Console& console) {
  const std::string& file = targets[0].expectations;
  const Expectations expectations = load_expectations(file);
  if (std::ranges::none_of(targets, [&](const Plan& plan) {
        return !plan.trouble.empty() || holds_for(expectations.scope, empty_report(plan, options));
      })) {
    throw Error("the backends, versions or devices of {} leave out {}", file,
                first_line(heading(empty_report(targets[0], options))));
  }
  Globs globs = expectations.unsupported ? expectations.unsupported->among : Globs{};
  for (const KnownFailure& entry : expectations.known)
    globs.insert(globs.end(), entry.cases.begin(), entry.cases.end());
  const Catalogue catalogue(options.pictures);
  for (const std::string& glob : globs) {
    if (std::ranges::none_of(catalogue.cases(), [&](const Case& one) { return glob_matches(glob, one.id); }))
      console.warn(fmt::format("{}: no case matches '{}'", file, glob));
  }
}

// Cards run side by side, and what needs none runs after them, with every processor.
void run_all(std::deque<TargetRun>& runs, const ResourceBudget& whole, Console& console) {
  const std::vector<TargetRun*> others = run_cards_side_by_side(runs, whole, console);
  std::size_t number = runs.size() - others.size();
  for (TargetRun* run : others) {
    console.begin(run->report(), ++number, runs.size());
    run->run(whole, console);
  }
}

CardInventory inventory_of(const cuda::Survey& machine, const std::vector<Plan>& targets) {
  CardInventory inventory{host_name()};
  for (const cuda::Card& card : machine.cards) inventory.seen.push_back(card.uuid);
  std::ranges::copy_if(inventory.seen, std::back_inserter(inventory.used), [&](const std::string& card) {
    return std::ranges::any_of(targets, [&](const Plan& plan) { return plan.facts.card == card; });
  });
  return inventory;
}

// A card that can run none of a compiler's architectures has only targets that compile.
std::vector<std::string> untested_cards(const std::vector<Plan>& targets, const Options& options,
                                        const cuda::Survey& machine) {
  std::set<std::string> compilers;
  for (const Plan& plan : targets) {
    if (!plan.adapter && plan.facts.backend != "host") compilers.insert(plan.facts.backend);
  }
  std::vector<std::string> gaps;
  for (const std::string& compiler : compilers) {
    for (const std::optional<cuda::Card>& card : chosen_cards(options, machine)) {
      const auto is_on_it = [&](const Plan& plan) {
        return plan.facts.backend == compiler && plan.facts.card == card->uuid;
      };
      if (std::ranges::none_of(targets, is_on_it))
        gaps.push_back(
            fmt::format("--require-gpu was given, but {} runs no code of {}", card->uuid, compiler));
    }
  }
  return gaps;
}

// A run that has its targets and holds their folders. What it is given must outlive it.
class Run {
 public:
  Run(const Options& options, const std::vector<std::string>& ids, Console& console)
      : options_(options), console_(console), job_(job_for(options, ids, scratch_.path())) {
    require_toolkit(options.toolkit);
    machine_ = survey_machine(options, console);
    targets_ = plan_run(options, machine_, true);
    if (!options.expect.empty() && options.expect != "none")
      check_chosen_expectations(targets_, options, console);
    if (options.require_gpu) gaps_ = untested_cards(targets_, options, machine_);
    take_folders();
  }

  RunOutcome finish() {
    if (needs_survey(options_) && !cuda::is_uuid(options_.device)) note_lost_cards();
    for (const TargetRun& run : runs_) run.clear_unless_resumed(console_);
    run_all(runs_, share_of_the_machine(options_, machine_), console_);
    trim_cache(job_);
    RunOutcome outcome{.gaps = gaps_};
    for (TargetRun& run : runs_) outcome.reports.push_back(std::move(run.report()));
    return outcome;
  }

 private:
  void take_folders() {
    const CardInventory inventory = inventory_of(machine_, targets_);
    for (const Plan& target : targets_) {
      job_.scratch = scratch_.path() / std::to_string(runs_.size());
      runs_.emplace_back(target, job_, options_, console_).take_folder(inventory, console_);
    }
    // Or else a script that gives --resume and one --out on every night would test only on the first.
    if (!std::ranges::all_of(runs_, &TargetRun::is_outdated)) return;
    for (TargetRun& run : runs_) run.start_anew("it had finished over 12 hours ago", console_);
  }

  void note_lost_cards() {
    for (const std::string& card : mark_lost_cards(options_.out, machine_)) {
      const std::string loss = fmt::format(
          "the card {} of an earlier run in {} is gone; --clean accepts that", card, options_.out.string());
      if (options_.resume) {
        gaps_.push_back(loss);
      } else {
        console_.warn(loss);
      }
    }
  }

  const Options& options_;
  Console& console_;
  ScratchFolder scratch_;
  Job job_;
  cuda::Survey machine_;
  std::vector<Plan> targets_;
  std::vector<std::string> gaps_;
  std::deque<TargetRun> runs_;
};

std::unique_ptr<Run> start_or_mark_as_stale(const Options& options, const std::vector<std::string>& ids,
                                            Console& console) {
  try {
    return std::make_unique<Run>(options, ids, console);
  } catch (const UsageError&) {
    throw;
  } catch (const Interrupted&) {
    mark_results_as_stale(options, "it was interrupted", false);
    throw;
  } catch (const std::exception& error) {
    mark_results_as_stale(options, first_line(error.what()),
                          dynamic_cast<const RunSkipped*>(&error) != nullptr);
    throw;
  }
}

}  // namespace

Options ready_to_run(Options options, Console& console) {
  unwind_on_interrupt();
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, [](int) {}));
  options.cache_dir = lasting_cache(options, console);
  return options;
}

// With no lasting cache there is one for this run, so that a new worker need not compile everything again.
Job job_for(const Options& ready, const std::vector<std::string>& ids, const fs::path& scratch) {
  const auto draws = [](const std::string& id) { return id.starts_with("fused/"); };
  return {.ids = ids,
          .pictures = ready.pictures,
          .seed = ready.seed,
          .full_sweeps = ready.full_sweeps,
          .duration = ready.duration.count(),
          .drawing = static_cast<std::size_t>(std::ranges::count_if(ids, draws)),
          .jobs = ready.jobs,
          .timeout = ready.timeout.count(),
          .cache = ready.cache_dir.empty() ? scratch / "cache" : ready.cache_dir,
          .remembers = !ready.cache_dir.empty(),
          .scratch = scratch};
}

void fill_report(Report& report, Job job, const Plan& plan, const Options& options, Console& console) {
  TargetRun run(plan, std::move(job), options, console);
  run.fill(0, console);
  report = std::move(run.report());
}

void trim_cache(const Job& job) { DiskCache(job.cache).trim(kCacheCapacity); }

cuda::Survey survey_machine(const Options& options, Console& console) {
  if (!needs_survey(options)) return {};
  cuda::Survey machine = survey_apart(options.libcuda, options.timeout);
  if (!machine.cards.empty() || options.require_gpu) return machine;
  if (options.skip_without_gpu) throw RunSkipped(machine.why_none);
  console.say(fmt::format("No GPU: {}.\n", machine.why_none));
  return machine;
}

RunOutcome run_targets(const Options& options, const std::vector<std::string>& ids, Console& console) {
  if (ids.empty()) throw Error("no case is selected, so nothing would be tested");
  refuse_bad_usage(options);
  if (!options.dialect.empty()) load_dialect(chosen_file("dialects", options.dialect));
  if (!options.expect.empty() && options.expect != "none")
    load_expectations(chosen_file("expectations", options.expect));
  const Options ready = ready_to_run(options, console);
  if (options.clean) remove_all_results(options.out);
  const std::unique_ptr<Run> run = start_or_mark_as_stale(ready, ids, console);
  RunOutcome outcome = run->finish();
  if (outcome.reports.size() > 1) console.say('\n' + overview(outcome.reports));
  const auto ran_and_passed = [](const Report& report) {
    return report.failures() == 0 && report.stopped.empty();
  };
  if (!options.fault.empty() && std::ranges::all_of(outcome.reports, ran_and_passed))
    console.warn("the planted fault failed none of these cases");
  return outcome;
}

int guarded(const std::function<int()>& work) {
  try {
    return work();
  } catch (const RunSkipped& absence) {
    complain(fmt::format("skipped: {}", absence.what()));
    return kSkippedStatus;
  } catch (const Interrupted& interruption) {
    // Dying of the signal is what tells a shell to stop its script.
    static_cast<void>(std::signal(interruption.signal, SIG_DFL));
    static_cast<void>(std::raise(interruption.signal));
    return 128 + interruption.signal;
  } catch (const std::exception& error) {
    return complain(error.what());
  }
}

}  // namespace lockstep

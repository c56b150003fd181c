#include "harness/run/target_run.hpp"

#include <algorithm>
#include <ctime>
#include <unordered_map>
#include <utility>

#include <fmt/chrono.h>

#include "backends/bindings/binding.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/system/build_id.hpp"
#include "base/text.hpp"
#include "harness/run/earlier_results.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/plan/replay.hpp"
#include "harness/run/plan/scope.hpp"
#include "reports/json.hpp"

namespace lockstep {
namespace {

// So that a node that is lost for good still leaves most of its findings to `lockstep report`.
constexpr Seconds kBetweenReports{10};

// With room for a compiler on CUB, and for a library such as PyTorch.
constexpr std::uint64_t kMemoryOfAJob = std::uint64_t{512} << 20U;
constexpr std::uint64_t kMemoryOfAnAdapter = std::uint64_t{2} << 30U;

constexpr const char* kCases = "the choice of cases";
constexpr const char* kAdapter = "the adapter";
constexpr const char* kDialect = "the dialect";

unsigned jobs_within(const ResourceBudget& share) {
  return static_cast<unsigned>(std::clamp<std::uint64_t>(share.memory / kMemoryOfAJob, 1, share.jobs));
}

std::string short_digest(std::string_view bytes) { return digest(bytes).substr(0, 12); }

// Of those parts of the identity that the command chooses, or else of all.
std::string differences(RunIdentity then, RunIdentity now, bool only_chosen = false) {
  for (const auto& [name, value] : then) now.try_emplace(name);
  std::vector<std::string> parts;
  const auto shown = [](const std::string& value) { return value.empty() ? "none" : value; };
  for (const auto& [name, value] : now) {
    const bool is_chosen = name.starts_with("--") || name == kCases || name == kAdapter || name == kDialect;
    if (then[name] != value && (is_chosen || !only_chosen))
      parts.push_back(fmt::format("{} was {}, and is now {}", name, shown(then[name]), shown(value)));
  }
  return join(parts, "; ");
}

// A container may lack that part of the driver. No case is to blame, and none of those was tested.
bool lacked_a_jit_compiler(const CaseResult& result) {
  const auto met = [&](cuda::Code code) {
    return result.message.find(fmt::format("failed with error {} (", code)) != std::string::npos;
  };
  return result.status == Status::Skipped && (met(cuda::kNoJitCompiler) || met(cuda::kJitDisabled));
}

// Whatever its status: the case's other programs may have run.
bool met_a_glue_error(const CaseResult& result) {
  return result.message.find(adapters::kGlueFailed) != std::string::npos;
}

// Throws an Error if a broken environment kept cases from being tested.
void require_all_tested(const std::vector<CaseResult>& cases) {
  if (const auto count = std::ranges::count_if(cases, lacked_a_jit_compiler); count != 0)
    throw Error("the driver's compiler for PTX is missing or turned off, so {} cases did not run", count);
  if (const auto first = std::ranges::find_if(cases, met_a_glue_error); first != cases.end()) {
    const auto count = static_cast<std::uint64_t>(std::ranges::count_if(cases, met_a_glue_error));
    throw Error("{} could not be tested. In {}, {}", counted(count, "case"), first->id,
                first->message.substr(first->message.find(adapters::kGlueFailed)));
  }
}

}  // namespace

Report empty_report(const Plan& plan, const Options& options) {
  const Shard& shard = options.shard;
  return {.target = plan.facts,
          .host = host_name(),
          .versions = plan.versions,
          .seed = options.seed,
          .tier = name_of(options.tier),
          .filters = options.filters,
          .shard = shard.count == 1 ? "" : fmt::format("{}/{}", shard.number, shard.count),
          .fault = options.fault,
          .started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))};
}

fs::path folder_for(const TargetFacts& target, const Options& options) {
  const Shard& shard = options.shard;
  return options.out /
         (shard.count == 1 ? target.name : fmt::format("{}.{}of{}", target.name, shard.number, shard.count));
}

TargetRun::TargetRun(const Plan& plan, Job job, const Options& options, Console& console)
    : plan_(plan),
      options_(options),
      job_(std::move(job)),
      report_(empty_report(plan, options)),
      verdicts_(job_, report_.cases),
      trouble_(plan.trouble) {
  try {
    if (trouble_.empty()) aim(console);
  } catch (const Error& error) {
    trouble_ = error.what();
  }
}

// Gives the job its target, with that target's dialect and the expectations that hold for it.
void TargetRun::aim(Console& console) {
  const Dialect dialect = load_dialect(plan_.dialect);
  report_.dialect = dialect.name;
  dialect_fingerprint_ = dialect.fingerprint;
  Expectations expectations = load_expectations(plan_.expectations);
  if (!holds_for(expectations.scope, report_)) {
    console.warn(fmt::format("{} is for another backend, version or device, so nothing is expected",
                             plan_.expectations));
    expectations = {};
  }
  const bool shipped = options_.expect.empty() && is_shipped(plan_.expectations);
  keep_what_holds(expectations, shipped, report_);
  job_.origin = origin_of(expectations, shipped, report_);
  job_.target = plan_.built_in;
  job_.adapter = plan_.adapter;
  job_.binding = plan_.binding;
  job_.dialect = plan_.dialect;
  job_.limited_rules = limited_rules_for(dialect, report_);
  job_.expectations = to_toml(expectations);
  job_.remembers &= !plan_.adapter;  // They are found by digests, which only the built-in backends make.
}

// The target's name is the folder's. The machine, --jobs and the cache may all change.
RunIdentity TargetRun::identity() const {
  std::string pictures;
  for (const std::string& picture : options_.pictures) pictures += digest(read_file(picture));
  const std::optional<adapters::Target>& foreign = plan_.adapter ? plan_.adapter : plan_.binding;
  RunIdentity identity{{"--duration", fmt::format("{}", options_.duration.count())},
                       {"--fault", options_.fault},
                       {"--full-sweeps", options_.full_sweeps ? "given" : ""},
                       {"--libcuda", options_.libcuda},
                       {"--reruns", std::to_string(options_.reruns)},
                       {"--seed", std::to_string(options_.seed)},
                       {"--timeout", fmt::format("{}", options_.timeout.count())},
                       {kAdapter, foreign ? foreign->command.given : ""},
                       {"the build of Lockstep", short_digest(build_ids({}))},
                       {kCases, fmt::format("{} ({})", job_.ids.size(), short_digest(join(job_.ids, "\n")))},
                       {kDialect, report_.dialect},
                       {"the digest of the dialect", short_digest(dialect_fingerprint_)},
                       {"the digest of the expectations", short_digest(job_.expectations)},
                       {"the digest of the pictures", pictures.empty() ? "" : short_digest(pictures)}};
  for (const auto& [name, version] : report_.versions)
    identity["the version of " + plain_name(name)] = version;
  return identity;
}

// Throws a UsageError if it is not. Where the command is the same and the machine is not, the earlier report
// must not pass for this run's.
void TargetRun::require_the_same_run(const RunIdentity& earlier) const {
  RunIdentity now = identity();
  const bool is_the_same_adapter = !earlier.contains(kAdapter) || earlier.at(kAdapter) == now[kAdapter];
  // One that cannot run knows little of itself but its options.
  for (const auto& [name, value] : earlier) {
    if (!trouble_.empty() && !name.starts_with("--") && name != kCases) now[name] = value;
  }
  const std::string changes = differences(earlier, now);
  const std::string obstacle = trouble_.empty() ? changes : trouble_;
  if (!obstacle.empty() && is_the_same_adapter && differences(earlier, now, true).empty())
    folder_->mark_as_stopped("these are earlier results, and a later run could not resume them: " + obstacle);
  if (changes.empty()) return;
  throw UsageError(
      "cannot resume {}, which holds another run: {}. Leave out --resume to replace it, or give another "
      "--out",
      folder_->path().string(), changes);
}

void TargetRun::take_folder(const CardInventory& inventory, Console& console) {
  inventory_ = inventory;
  job_.folder = fs::path(job_.scratch) / "first";
  const fs::path file = folder_.emplace(folder_for(plan_.facts, options_)).journal();
  folder_->require_room(options_.pictures);
  if (!options_.resume) return;
  std::optional<JournalContents> earlier = read_journal(file);
  if (!earlier) {
    if (std::error_code error; fs::file_size(file, error) != 0 && !error)
      console.warn(fmt::format("the first line of {} is damaged, so that target starts anew", file.string()));
    return;
  }
  is_resumed_ = true;
  require_the_same_run(earlier->head.identity);
  if (!trouble_.empty()) return;
  if (const std::string change =
          earlier->entries.empty() ? "" : first_change(earlier->dependencies, plan_, job_);
      !change.empty()) {
    start_anew(change, console);
    return;
  }
  if (earlier->damaged != 0) {
    console.warn(
        fmt::format("{} has damaged lines ({}), whose cases run again", file.string(), earlier->damaged));
  }
  recall(*std::move(earlier));
}

void TargetRun::recall(JournalContents earlier) {
  report_.started = earlier.head.started;
  recalled_dependencies_ = earlier.dependencies.size();
  std::unordered_map<std::string_view, std::size_t> numbers;
  for (const std::string& id : job_.ids) numbers.emplace(id, numbers.size());
  for (JournalEntry& entry : earlier.entries) {
    const auto number = numbers.find(entry.result.id);
    if (number == numbers.end() || lacked_a_jit_compiler(entry.result) || met_a_glue_error(entry.result))
      continue;
    report_.seconds = entry.elapsed;
    add_replay(entry.result);
    if (!entry.result.pictures.empty()) has_its_pictures_.insert(number->second);
    verdicts_.recall(number->second, entry.phase, std::move(entry.result));
  }
  ended_ = verdicts_.count(Phase::First) + verdicts_.count(Phase::Final);
}

bool TargetRun::is_outdated() const {
  return verdicts_.count(Phase::Final) == job_.ids.size() &&
         !is_of_tonight(folder_->read().value_or(report_));
}

void TargetRun::start_anew(const std::string& why, Console& console) {
  console.say(fmt::format("{} starts anew, since {}\n", folder_->path().string(), why));
  std::vector<CaseResult> blank;
  static_cast<void>(Verdicts(job_, blank));
  for (std::size_t number = 0; number < blank.size(); ++number)
    verdicts_.recall(number, Phase::Waiting, blank[number]);
  has_its_pictures_.clear();
  is_resumed_ = false;
  ended_ = 0;
  report_.seconds = 0;
}

void TargetRun::clear_unless_resumed(Console& console) const {
  if (!is_resumed_) replace_results(*folder_, report_, console);
}

void TargetRun::add_replay(CaseResult& result) const {
  if (is_failure(result.status) || result.status == Status::Known)
    result.replay = replay_command(result.id, plan_, options_);
}

double TargetRun::elapsed() const { return Seconds(Clock::now() - start_).count(); }

void TargetRun::record(std::size_t number, Console& console) {
  CaseResult& result = report_.cases[number];
  add_replay(result);
  if (!journal_) return;
  if (!result.pictures.empty() && has_its_pictures_.insert(number).second)
    folder_->take_pictures(result, job_.folder);
  const Dependencies fresh = dependencies_->take_for(result.id);
  if (has_any(fresh, Dependency::Kind::Unknown)) {
    console.warn(
        "a compiler or an adapter cannot be traced here, so what it makes is not kept in the cache, "
        "and --resume will start anew");
  }
  report_.seconds = elapsed();
  journal_->add({verdicts_.phase(number), report_.seconds, result}, fresh);
  if (Clock::now() - last_written_ < kBetweenReports) return;
  report_.stopped = "it was killed, or is still running";
  folder_->write(to_json(report_));
  report_.stopped.clear();
  last_written_ = Clock::now();
}

void TargetRun::fill(unsigned reruns, Console& console) {
  last_written_ = Clock::now();
  start_ = last_written_ - std::chrono::duration_cast<Clock::duration>(Seconds(report_.seconds));
  const std::size_t count = job_.ids.size();
  std::vector<bool> is_counted(count);
  for (std::size_t number = 0; number < count; ++number) is_counted[number] = verdicts_.has_ended(number);
  const std::size_t recalled = ended_;  // These say nothing of the pace.
  bool only_long_ones_left = false;
  std::size_t shown = 0;  // in the cases' own order, whichever finishes first
  std::size_t rerun = 0;
  std::size_t to_rerun = 0;
  const auto show = [&](bool all) {
    for (; shown < count && (all || is_counted[shown]); ++shown)
      console.show(report_.cases[shown], folder_ ? folder_->path() : fs::path(job_.folder));
  };
  const auto changed = [&](std::size_t number) {
    record(number, console);
    if (is_counted[number]) {
      if (report_.cases[number].status == Status::Flaky) console.show_as_flaky(report_.cases[number]);
      if (rerun++ == 0) to_rerun = verdicts_.count(Phase::First) + 1;
      console.progress(rerun, to_rerun, "failures run again");
    } else if (verdicts_.has_ended(number)) {
      is_counted[number] = true;
      show(false);
      ++ended_;
      on_case_ended();
      if (!only_long_ones_left) console.progress(ended_ - recalled, count - recalled, "cases");
    }
  };
  const Observer observer{
      .compiling = [&](std::size_t done,
                       std::size_t total) { console.progress(done, total, "kernels compiled"); },
      .long_cases =
          [&](std::size_t done, std::size_t total) {
            only_long_ones_left = true;
            console.progress(done, total, "long cases");
          },
      .warn = [&](const std::string& line) { console.warn(line); }};
  const auto conclude = [&] {
    show(true);
    report_.seconds = elapsed();
  };
  try {
    if (!trouble_.empty()) throw Error("{}", trouble_);
    show(false);
    if (!job_.adapter) observer.compiling(0, 0);
    verdicts_.reach(reruns, observer, changed);
    require_all_tested(report_.cases);
  } catch (const Error& error) {
    report_.stopped = error.what();
  } catch (const Interrupted&) {
    report_.stopped = "it was interrupted";
    conclude();
    throw;
  }
  conclude();
}

void TargetRun::start_journal() {
  dependencies_.emplace(plan_, job_, options_);
  std::optional<adapters::Target>& foreign = job_.adapter ? job_.adapter : job_.binding;
  if (foreign && !has_any(plan_.used_at_start, Dependency::Kind::Unknown))
    foreign->command.trace = trace_in(job_.scratch);
  journal_.emplace(folder_->journal(), JournalHead{identity(), report_.started, inventory_},
                   is_resumed_ ? std::optional(recalled_dependencies_) : std::nullopt);
}

void TargetRun::run(const ResourceBudget& share, Console& console) {
  job_.jobs = jobs_within(share);
  if (job_.adapter) {
    std::uint64_t& processes = job_.adapter->ready.processes;
    processes = std::min(processes, std::max<std::uint64_t>(share.memory / kMemoryOfAnAdapter, 1));
  }
  if (!is_resumed_) report_.started = empty_report(plan_, options_).started;
  // What an earlier attempt found must not be replaced by a report that has nothing.
  if (is_resumed_ && !trouble_.empty()) folder_.reset();
  try {
    if (trouble_.empty()) start_journal();
  } catch (const Error& error) {
    trouble_ = error.what();
  }
  if (is_resumed_ && trouble_.empty())
    console.say(fmt::format("resumed: {} of {} cases had ended\n", ended_, job_.ids.size()));
  try {
    fill(options_.reruns, console);
  } catch (const Interrupted&) {
    write_report(console);
    throw;
  }
  write_report(console);
  if (!report_.stopped.empty()) complain(report_.stopped);
}

void TargetRun::write_report(Console& console) {
  journal_.reset();
  fs::path file;
  try {
    if (folder_) {
      folder_->write(to_json(report_));
      file = ReportFolder::report_in(folder_->path());
    }
  } catch (const Error& error) {
    report_.stopped += fmt::format("{}{}; when that is mended, --resume will go on from here",
                                   report_.stopped.empty() ? "" : "\n", error.what());
  }
  console.end(report_, file);
  const auto is_incomplete = [](const CaseResult& result) {
    return std::ranges::count(result.known, KnownOutcome::State::Incomplete, &KnownOutcome::state) != 0;
  };
  if (!folder_ || std::ranges::none_of(report_.cases, is_incomplete)) return;
  console.warn(
      fmt::format("{} pins too little to tell its known failures from worse ones. Complete it with: lockstep "
                  "expect {} --out {} --update",
                  plan_.expectations, shell_word(fs::absolute(folder_->path()).string()),
                  shell_word(fs::absolute(plan_.expectations).string())));
}

void TargetRun::compile(const ResourceBudget& share, const Progress& progress) const {
  Job job = job_;
  job.jobs = jobs_within(share);
  job.target.card.reset();
  job.binding.reset();
  job.ids.clear();
  for (std::size_t number = 0; number < job_.ids.size() && trouble_.empty(); ++number) {
    // These two suites have no modules, and would be run in full.
    if (!verdicts_.has_ended(number) && !any_glob_matches({"abi/*", "runtime/*"}, job_.ids[number]))
      job.ids.push_back(job_.ids[number]);
  }
  const auto ignore = [](const auto&... /*anything*/) {};
  try {
    supervise(job, {progress, ignore, ignore, ignore});
  } catch (const Error&) {
    return;  // Each card meets the same trouble, and reports it.
  }
}

}  // namespace lockstep

#include "harness/run.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>
#include <stdexcept>
#include <utility>

#include <fmt/chrono.h>

#include "base/error.hpp"
#include "harness/plan/catalogue.hpp"
#include "harness/plan/replay.hpp"
#include "harness/plan/targets.hpp"
#include "harness/workers/supervisor.hpp"
#include "reports/json.hpp"
#include "reports/terminal.hpp"
#include "suites/support/check.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kCacheCapacity = std::uint64_t{2} << 30U;
constexpr std::string_view kReportFile = "report.json";

// What Automake, Meson and our CTest entries take for "skipped".
constexpr int kSkippedStatus = 77;

struct NoGpu : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// With no lasting cache there is one for this run, so that a new worker need not compile everything again.
fs::path cache_folder(const Options& options, const fs::path& scratch, Console& console) {
  fs::path folder = options.cache_dir;
  if (const fs::path base = environment("XDG_CACHE_HOME"); folder.empty() && base.is_absolute())
    folder = base / "lockstep";
  if (const fs::path home = environment("HOME"); folder.empty() && !home.empty())
    folder = home / ".cache/lockstep";
  if (options.no_cache || folder.empty()) return scratch / "cache";
  try {
    DiskCache(folder).require_writable();
    return folder;
  } catch (const Error& error) {
    console.warn(fmt::format("compiled kernels will not be kept: {}", error.what()));
    return scratch / "cache";
  }
}

// An earlier run's report must not pass for this one's, and an unwritable folder is best found now.
void clear_folder(const fs::path& folder, const Options& options) {
  const fs::path pictures = fs::weakly_canonical(folder) / kPicturesFolder;
  for (const std::string& picture : options.pictures) {
    if (fs::weakly_canonical(picture).string().starts_with((pictures / "").string())) {
      throw Error("this run would replace {}; copy it elsewhere, or give another --out", picture);
    }
  }
  write_file(folder / kReportFile, "");
  fs::remove(folder / kReportFile);
  fs::remove_all(pictures);
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

Report empty_report(const cuda::Target& target, const Options& options, const Dialect& dialect) {
  const Shard& shard = options.shard;
  return {.target = facts_of(target),
          .host = host_name(),
          .versions = versions_of(target),
          .seed = options.seed,
          .tier = name_of(options.tier),
          .filters = options.filters,
          .shard = shard.count == 1 ? "" : fmt::format("{}/{}", shard.number, shard.count),
          .dialect = dialect.name,
          .fault = options.fault,
          .started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))};
}

// If the run is cut short, what it found is still written, and the cases never reached are there as skipped.
void fill_report(Report& report, const Job& job, const Options& options, Console& console) {
  const auto start = std::chrono::steady_clock::now();
  for (const std::string& id : job.ids) {
    report.cases.push_back(
        {.id = id, .status = Status::Skipped, .message = "the run stopped before this case"});
  }
  std::vector<bool> finished(job.ids.size());
  std::size_t count = 0;
  std::size_t shown = 0;  // in the cases' own order, whichever finishes first
  const auto compiling = [&](std::size_t done, std::size_t total) {
    if (count == 0) console.progress(done, total, "kernels compiled");
  };
  const auto take = [&](std::size_t number, CaseResult result) {
    if (is_failure(result.status)) result.replay = replay_command(result.id, job.target, options);
    report.cases[number] = std::move(result);
    finished[number] = true;
    for (; shown < finished.size() && finished[shown]; ++shown) console.show(report.cases[shown], job.folder);
    console.progress(++count, finished.size(), "cases");
  };
  const auto write = [&] {
    for (; shown < finished.size(); ++shown) console.show(report.cases[shown], job.folder);
    report.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
    const fs::path file = fs::path(job.folder) / kReportFile;
    write_file(file, to_json(report));
    console.end(report, file);
  };
  try {
    compiling(0, 0);
    supervise(job, {compiling, take, [&](const std::string& line) { console.warn(line); }});
  } catch (...) {
    if (count != 0) write();
    throw;
  }
  write();
}

std::vector<cuda::Target> find_targets(const Options& options, Console& console) {
  const cuda::Survey machine =
      needs_survey(options) ? survey_apart(options.libcuda, options.timeout) : cuda::Survey{};
  if (machine.cards.empty() && options.skip_without_gpu && !options.require_gpu)
    throw NoGpu(machine.why_none);
  std::vector<cuda::Target> targets = plan_targets(options, machine);
  if (machine.cards.empty() && needs_survey(options))
    console.say(fmt::format("No GPU: {}.\n", machine.why_none));
  return targets;
}

}  // namespace

fs::path folder_for(const TargetFacts& target, const Options& options) {
  const Shard& shard = options.shard;
  return options.out /
         (shard.count == 1 ? target.name : fmt::format("{}.{}of{}", target.name, shard.number, shard.count));
}

std::vector<Report> run_targets(const Options& options, const std::vector<std::string>& ids,
                                Console& console) {
  if (ids.empty()) throw Error("no case is selected, so nothing would be tested");
  unwind_on_interrupt();
  static_cast<void>(std::signal(SIGPIPE, [](int) {}));
  const Dialect dialect = load_dialect(options.dialect);
  const std::vector<cuda::Target> targets = find_targets(options, console);
  for (const cuda::Target& target : targets) clear_folder(folder_for(facts_of(target), options), options);

  const TemporaryFolder scratch;
  Job job{.ids = ids,
          .pictures = options.pictures,
          .dialect = options.dialect,
          .seed = options.seed,
          .jobs = options.jobs,
          .timeout = options.timeout.count(),
          .cache = cache_folder(options, scratch.path(), console),
          .scratch = scratch.path()};
  std::vector<Report> reports;
  for (const cuda::Target& target : targets) {
    Report& report = reports.emplace_back(empty_report(target, options, dialect));
    job.target = target;
    job.folder = folder_for(report.target, options);
    console.begin(report, reports.size(), targets.size());
    fill_report(report, job, options, console);
  }
  DiskCache(job.cache).trim(kCacheCapacity);
  if (reports.size() > 1) console.say('\n' + overview(reports));
  return reports;
}

int exit_status(std::span<const Report> reports, const Options& options) {
  const auto any = [&](const auto& holds) { return std::ranges::any_of(reports, holds); };
  if (any([](const Report& report) { return report.failures() != 0; })) return 1;
  if (!any([](const Report& report) {
        return report.count(Status::Pass) + report.count(Status::Compiled) != 0;
      })) {
    throw Error("nothing was judged or compiled");
  }
  if (options.require_gpu &&
      !any([](const Report& report) { return report.target.gpu && report.count(Status::Pass) != 0; })) {
    throw Error("--require-gpu was given, but nothing was judged on a GPU");
  }
  return 0;
}

int guarded(const std::function<int()>& work) {
  try {
    return work();
  } catch (const NoGpu& absence) {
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

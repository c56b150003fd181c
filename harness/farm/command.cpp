#include "harness/farm/command.hpp"

#include <algorithm>
#include <csignal>
#include <memory>
#include <random>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "harness/farm/expected_file.hpp"
#include "harness/run/report_folder.hpp"
#include "reports/merge/find.hpp"
#include "reports/merge/merge.hpp"
#include "reports/merge/out_folder.hpp"

namespace lockstep {
namespace farm {
namespace {

constexpr std::string_view kNamePrefix = "lockstep-";
constexpr std::size_t kNameDigits = 16;

struct Request {
  std::vector<std::string> files;
  fs::path out;
  fs::path baseline;
  std::uint64_t seed = 0;
  bool resume = false;
  bool dry_run = false;
};

fs::path name_file(const Night& night) { return night.jobs() / "name"; }
fs::path baseline_file(const Night& night) { return night.jobs() / "baseline"; }

bool holds_anything(const fs::path& path) {
  return fs::exists(path) && !(fs::is_directory(path) && fs::is_empty(path));
}

// Jobs are cancelled by this name, so it is random, and nothing else is taken for it.
std::string name_for(const Night& night) {
  if (!fs::exists(name_file(night))) {
    std::random_device random;
    return fmt::format("{}{:08x}{:08x}", kNamePrefix, random(), random());
  }
  std::string name(trimmed(read_file(name_file(night))));
  if (!name.starts_with(kNamePrefix) || name.size() != kNamePrefix.size() + kNameDigits ||
      !is_made_of(name.substr(kNamePrefix.size()), kHexDigits))
    throw Error("{} is damaged; start again with another --out", name_file(night).string());
  return name;
}

Night night_of(const Request& request) {
  Night night{.out = fs::weakly_canonical(fs::absolute(request.out)), .seed = request.seed};
  if (const std::string text = night.out;
      text != printable(text) || text.find_first_of("\\\n") != std::string::npos)
    throw Error("Slurm cannot write to a path with a backslash or a control character; give another --out");
  // An earlier night's report would stand in for a card that did not run.
  if (!request.resume && (fs::exists(night.runs()) || fs::exists(night.jobs()))) {
    throw Error("{} holds a night already; give each its own --out, or finish that one with --resume",
                request.out.string());
  }
  // The name is the first thing that a farm writes.
  if (!fs::exists(name_file(night)) && (holds_anything(night.runs()) || holds_anything(night.jobs())))
    throw Error("{} holds a runs/ or jobs/ that no farm wrote; give another --out", request.out.string());
  merge::require_replaceable(night.out / "site");
  night.name = name_for(night);
  return night;
}

// With its links followed, since one to the latest night moves on. A night that is resumed keeps its own, or
// else its page would forget what was lost before it.
fs::path baseline_of(const Request& request, const Night& night) {
  if (request.baseline.empty())
    return fs::exists(baseline_file(night)) ? read_file(baseline_file(night)) : "";
  if (!fs::exists(request.baseline)) throw Error("there is no baseline at {}", request.baseline.string());
  fs::path baseline = merge::real_path(request.baseline);
  if ((baseline / "").string().starts_with((night.out / "").string()))
    throw Error("the baseline must be another night than --out");
  return baseline;
}

int print_jobs(const Farm& farm, const Night& night, Console& console) {
  const bool has_slurm = !find_program("sinfo").empty();
  if (!has_slurm) console.warn("Slurm is not here to ask for nodes and cards, so each group shows one job");
  const std::vector<slurm::Node> nodes = has_slurm ? slurm::nodes() : std::vector<slurm::Node>();
  int status = 0;
  for (const Job& job : plan_jobs(farm, night, has_slurm ? &nodes : nullptr)) {
    if (job.obstacle.empty()) {
      print(fmt::format("# {}\n{}\n{}\n", job.name,
                        command_line(sbatch_command(job, farm, night, std::time(nullptr))),
                        script_of(job, farm, night)));
    } else {
      status = complain(fmt::format("{}: {}", job.name, job.obstacle));
    }
  }
  return status;
}

// What a job found under other settings must not pass for what it is asked now.
void write_scripts(const std::vector<Job>& jobs, const Farm& farm, const Night& night) {
  std::vector<std::pair<fs::path, std::string>> files{{name_file(night), night.name + '\n'}};
  for (const Job& job : jobs) {
    if (!job.obstacle.empty()) continue;
    const auto& [file, text] = files.emplace_back(file_of(job, night, "sh"), script_of(job, farm, night));
    const bool has_run = fs::exists(night.runs() / job.name);
    if (has_run && fs::exists(file) && read_file(file) != text) {
      throw Error("{} began with another seed, program or group; --resume needs the same, as in {}", job.name,
                  file.string());
    }
  }
  for (const auto& [file, text] : files) write_file(file, text);
}

// A baseline that cannot be read must not cost the night its page.
merge::Outcome merge_night(const Request& request, const fs::path& baseline) {
  merge::Request asked{{request.out / "runs"}, baseline, request.out / "site"};
  try {
    return merge::merge_runs(asked);
  } catch (const Error& error) {
    if (asked.baseline.empty()) throw;
    asked.baseline.clear();
    asked.why_no_baseline = error.what();
    return {merge::merge_runs(asked).summary, 2, fmt::format("the page has no baseline: {}", error.what())};
  }
}

int gather(const Request& request, const fs::path& baseline, Console& console) {
  const merge::Outcome outcome = merge_night(request, baseline);
  console.say('\n' + outcome.summary);
  return outcome.complaint.empty() ? outcome.exit_status : complain(outcome.complaint);
}

int perform(const Request& request) {
  if (request.files.size() != 1) throw Error("farm needs one TOML file, which says what to run and where");
  if (request.out.empty()) throw Error("farm needs --out DIR, a new folder that the nodes can write to");
  const Farm farm = read_farm(request.files[0], std::time(nullptr));
  const Night night = night_of(request);
  const fs::path baseline = baseline_of(request, night);
  Console console;
  slurm::clean_environment();
  // An inherited SIG_IGN would have Slurm's commands reaped before their status is read.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  if (request.dry_run) return print_jobs(farm, night, console);

  const std::vector<slurm::Node> nodes = slurm::nodes();
  const std::vector<Job> jobs = plan_jobs(farm, night, &nodes);
  const ReportFolder held(night.out);
  write_scripts(jobs, farm, night);
  if (!baseline.empty()) write_file(baseline_file(night), baseline.string());
  // If this process is killed, that is what a merge of the folder will say.
  write_expected_file(jobs, {jobs.size(), JobOutcome{.loss = "the farm has not seen its job end"}}, night);
  catch_interruptions();
  write_expected_file(jobs, watch(jobs, farm, night, console), night);
  const int status = gather(request, baseline, console);
  if (interruption() != 0) throw Interrupted(interruption());
  return status;
}

}  // namespace
}  // namespace farm

Action declare_farm(Declarer& add) {
  const auto request = std::make_shared<farm::Request>();
  add.words("FILE", "The TOML file: partitions or nodes, and what each is to run", request->files);
  add.value("--out", "DIR", "A new folder that the nodes can write to, for jobs/, runs/ and site/",
            [request](const std::string& text) { request->out = text; });
  add.value("--baseline", "DIR", "An earlier night's site/, or runs to compare with",
            [request](const std::string& text) { request->baseline = text; });
  add.value(
      "--seed", "N", "For random inputs, the same on every card. Default: 0",
      [request](const std::string& text) { request->seed = whole_number("--seed", text, 0, UINT64_MAX); });
  add.flag("--resume", "Finish the night that was begun in --out", request->resume);
  add.flag("--dry-run", "Print the jobs, and submit and write nothing", request->dry_run);
  add.examples(
      "Examples:\n"
      "  lockstep farm farm.toml --out nights/monday --dry-run\n"
      "  lockstep farm farm.toml --out nights/monday\n"
      "  lockstep farm farm.toml --out nights/tuesday --baseline nights/monday/site --seed 2");
  return [request] { return farm::perform(*request); };
}

}  // namespace lockstep

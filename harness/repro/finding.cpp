#include "harness/repro/finding.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/run/plan/targets.hpp"
#include "harness/run/run.hpp"
#include "images/picture_file.hpp"

namespace lockstep {
namespace {

bool is_compiler(const std::string& backend) { return is_built_in(backend) && backend != "host"; }

// Without those that are for other backends.
Options options_for(const std::string& backend, Options options) {
  options.backends = {backend};
  options.require_gpu = false;
  if (is_built_in(backend) &&
      (backend == "host" || std::ranges::all_of(options.bindings, is_built_in_binding)))
    options.python.clear();
  if (backend == "host") options.device.clear();
  if (backend != "clang") options.clang.clear();
  if (is_compiler(backend)) return options;
  options.archs = options.bindings = options.nvrtc = {};
  options.libcuda = options.math = "";
  options.code.reset();
  return options;
}

// The card's own architecture comes first.
void add_plans(std::vector<Plan>& plans, const std::string& backend, Options options,
               const cuda::Survey& machine) {
  const bool takes_all = is_compiler(backend) && options.archs.empty();
  if (takes_all && machine.cards.empty() && options.device != "cpu") throw Error("{}", machine.why_none);
  std::ranges::move(plan_run(options, machine), std::back_inserter(plans));
  if (!takes_all) return;
  options.archs = {"all"};
  for (Plan& plan : plan_run(options, machine)) {
    const auto is_twin = [&](const Plan& one) { return one.facts.name == plan.facts.name; };
    if (plan.facts.gpu && std::ranges::none_of(plans, is_twin)) plans.push_back(std::move(plan));
  }
}

std::vector<Plan> plan_everything(const Options& options, const cuda::Survey& machine) {
  chosen_cards(options, machine);  // A card that is not there is a slip, not a backend's lack.
  std::vector<Plan> plans;
  for (const std::string& backend : backend_names()) {
    const std::size_t before = plans.size();
    try {
      add_plans(plans, backend, options_for(backend, options), machine);
    } catch (const Error& error) {
      plans.push_back({.facts = {.backend = backend, .arch = plans.size() == before ? "" : "others"},
                       .trouble = first_line(error.what())});
    }
  }
  return plans;
}

// Lower is more telling.
int rank_of(Status status) {
  if (is_failure(status)) return 0;
  return 1 + static_cast<int>(status);
}

bool is_as_reported(const ReproRequest& subject, const Finding& finding) {
  const auto is_same = [&](const std::string& picture) {
    return picture.ends_with("/actual.png") && subject.is_observed(read_picture(finding.folder / picture));
  };
  return subject.is_observed(finding.files.seen) ||
         (subject.wrong_picture && std::ranges::any_of(finding.result.pictures, is_same));
}

Finding find_on(const Plan& plan, const ReproRequest& subject, Job job, const Options& options,
                Console& console) {
  Finding best{plan, empty_report(plan, options), {.status = Status::Skipped}};
  if (!plan.trouble.empty()) {
    best.report.stopped = plan.trouble;
    return best;
  }
  fill_report(best.report, job, plan, options, console);
  for (const CaseResult& result : best.report.cases) {
    if (!is_failure(result.status) || !stop_before_death(job, result.id)) continue;
    job.ids = {result.id};
    Report unused = empty_report(plan, options);
    fill_report(unused, job, plan, options, console);
  }
  const auto order = [](const Finding& one) {
    return std::tuple(rank_of(one.result.status), !one.is_as_reported, one.files.program.text.empty(),
                      !one.files.file);
  };
  for (const CaseResult& result : std::vector(best.report.cases)) {
    Finding one{plan, best.report, result, read_evidence(job, result.id), job.folder};
    one.is_as_reported = is_as_reported(subject, one);
    if (best.result.id.empty() || order(one) < order(best)) best = std::move(one);
  }
  return best;
}

}  // namespace

std::vector<Finding> find_everywhere(const ReproRequest& subject, const Options& options,
                                     const fs::path& scratch, Console& console) {
  Options ready = ready_to_run(options, console);
  ready.expect = "none";
  ready.pictures = subject.pictures;
  const cuda::Survey machine = survey_machine(ready, console);
  const std::vector<Plan> plans =
      ready.backends.empty() ? plan_everything(ready, machine) : plan_run(ready, machine);
  Job job = job_for(ready, subject.ids, scratch);
  job.case_files = subject.paths;
  std::vector<Finding> findings;
  for (const Plan& plan : plans) {
    console.progress(findings.size(), plans.size(), "targets");
    job.folder = job.evidence = scratch / "targets" / std::to_string(findings.size());
    findings.push_back(find_on(plan, subject, job, ready, console));
  }
  trim_cache(job);
  return findings;
}

}  // namespace lockstep

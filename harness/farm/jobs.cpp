#include "harness/farm/jobs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/run/plan/plan.hpp"

namespace lockstep::farm {
namespace {

using Words = std::vector<std::string>;

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

std::uint64_t cards_of(const Job& job) {
  return job.group->uses_cards ? job.group->cards.value_or(job.node.cards) : 0;
}

Run run_of(const Job& job, std::size_t number, const Night& night, const std::string& shard) {
  const Group& group = *job.group;
  const std::string& backend = group.backends[number];
  Run run{.name = backend == plain_name(backend) ? backend : fmt::format("adapter-{}", number + 1),
          .arguments = {"--backend", backend, "--tier", group.tier, "--seed", std::to_string(night.seed)}};
  Words& words = run.arguments;
  if (group.uses_cards && !runs_only_on_cpu(backend)) {
    append(words, {"--device", "all", "--require-gpu"});
    run.cards = std::max<std::uint64_t>(cards_of(job), 1);
  } else if (!is_built_in(backend)) {
    append(words, {"--device", "cpu"});
  }
  if (compiles_for_cards(backend)) {
    for (const std::string& arch : group.archs) append(words, {"--arch", arch});
  }
  if (group.split) append(words, {"--shard", shard});
  append(words, group.options);
  append(words, {"--resume", "--out", night.runs() / job.name / run.name});
  if (!group.filters.empty()) words.emplace_back("--");
  append(words, group.filters);
  return run;
}

using Places = std::map<std::string, std::vector<slurm::Node>>;

// Each node in the group's partition, or else in all of its own: Slurm's default first, and hidden ones last.
Places candidates(const Group& group, const std::vector<slurm::Node>& nodes) {
  const auto rank = [](const slurm::Node& node) { return std::pair(node.is_hidden, !node.is_default); };
  Places found;
  for (const slurm::Node& node : nodes) {
    if (!group.partition.empty() && node.partition != group.partition) continue;
    std::vector<slurm::Node>& places = found[node.name];
    places.insert(std::ranges::upper_bound(places, rank(node), {}, rank), node);
  }
  return found;
}

bool has_option(const Group& group, const Words& globs) {
  return std::ranges::any_of(group.sbatch,
                             [&](const std::string& word) { return any_glob_matches(globs, word); });
}

// A name that Slurm does not know is a job with an obstacle: it must show, but not cost the others their
// night.
std::vector<Job> jobs_of(const Group& group, const std::vector<slurm::Node>& nodes) {
  const Places found = candidates(group, nodes);
  if (found.empty() && !group.partition.empty()) {
    Words partitions;
    for (const slurm::Node& node : nodes) partitions.push_back(node.partition);
    return {{group.name, &group, {}, {}, unknown_name("partition", group.partition, partitions)}};
  }
  std::set<std::string> names;
  for (const std::string& name : slurm::expand(group.nodes)) names.insert(name);
  if (group.nodes.empty()) {
    for (const auto& [name, node] : found) names.insert(name);
  }
  for (const std::string& name : slurm::expand(group.exclude)) names.erase(name);
  if (names.empty()) return {{group.name, &group, {}, {}, "all of its nodes are excluded"}};
  std::vector<Job> jobs;
  for (const std::string& name : names) {
    Job& job = jobs.emplace_back(Job{fmt::format("{}.{}", group.name, name), &group, {.name = name}});
    if (found.contains(name)) {
      job.node = found.at(name).front();
      job.elsewhere.assign(found.at(name).begin() + 1, found.at(name).end());
    } else {
      job.obstacle = fmt::format("Slurm has no node {} in {}", name,
                                 group.partition.empty() ? "any partition" : group.partition);
    }
  }
  return jobs;
}

Job example_of(const Group& group) {
  return {group.name + ".NODE", &group, {.name = "NODE", .partition = group.partition}};
}

}  // namespace

std::vector<Job> plan_jobs(const Farm& farm, const Night& night, const std::vector<slurm::Node>* nodes) {
  std::vector<Job> all;
  for (const Group& group : farm.groups) {
    std::vector<Job> jobs = nodes == nullptr ? std::vector{example_of(group)} : jobs_of(group, *nodes);
    for (std::size_t place = 0; place < jobs.size(); ++place) {
      Job& job = jobs[place];
      for (std::size_t n = 0; n < group.backends.size(); ++n)
        job.runs.push_back(run_of(job, n, night, fmt::format("{}/{}", place + 1, jobs.size())));
      all.push_back(job);
    }
  }
  return all;
}

// A job that asks for more time than its partition gives would never start.
std::optional<std::uint64_t> minutes_for(const Job& job, const Farm& farm, std::time_t now) {
  if (has_option(*job.group, {"--time=*"})) return std::nullopt;
  const auto minutes = static_cast<std::uint64_t>(std::max<std::time_t>(farm.deadline - now + 59, 60) / 60);
  return std::min(minutes, job.node.minutes.value_or(minutes));
}

Words sbatch_command(const Job& job, const Farm& farm, const Night& night, std::time_t now) {
  const Group& group = *job.group;
  Words words{"sbatch"};
  if (const std::optional<std::uint64_t> minutes = minutes_for(job, farm, now))
    words.push_back(fmt::format("--time={}", *minutes));
  if (cards_of(job) != 0) words.push_back(fmt::format("--gres=gpu:{}", cards_of(job)));
  if (!group.cards) {
    words.emplace_back("--exclusive");
    if (!has_option(group, {"--mem=*", "--mem-per-*"})) words.emplace_back("--mem=0");
  }
  // The last of an option counts, so the file's can change those above.
  append(words, group.sbatch);
  // Slurm's own requeueing can be turned off by a site, and has no bound.
  append(words, {"--ignore-pbs", "--parsable", "--no-requeue", "--job-name=" + night.name, "--nodes=1"});
  if (!job.node.partition.empty()) words.push_back("--partition=" + job.node.partition);
  append(words, {"--nodelist=" + job.node.name, "--chdir=" + farm.folder.string(), "--open-mode=append",
                 "--output=" + replace_all(file_of(job, night, "log"), "%", "%%"), file_of(job, night, "sh"),
                 std::to_string(farm.deadline)});
  return words;
}

fs::path file_of(const Job& job, const Night& night, const std::string& kind) {
  return night.jobs() / fmt::format("{}.{}", job.name, kind);
}

}  // namespace lockstep::farm

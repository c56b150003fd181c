#include "harness/farm/slurm.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/letters.hpp"
#include "base/system/process.hpp"
#include "base/text.hpp"

namespace lockstep::farm::slurm {
namespace {

using Words = std::vector<std::string>;

constexpr Seconds kLongestSilence{90};
constexpr std::size_t kLongestComplaint = 400;

// The lines of its standard output. They come by the channel, which keeps all, and keeps warnings out.
Words ask(const Words& command) {
  const std::string& program = command[0];
  if (find_program(program).empty()) throw Error("{} is not on the PATH, and a farm needs Slurm", program);
  Words words{"/bin/sh", "-c", fmt::format(R"(exec "$@" >&{0} {0}>&-)", kChannel), "sh"};
  words.insert(words.end(), command.begin(), command.end());
  Process process(words);
  Words lines;
  std::string line;
  for (Process::Event event{}; (event = process.next(line, kLongestSilence)) != Process::Event::Ended;) {
    if (event == Process::Event::TimedOut) throw Error("{} timed out", program);
    lines.push_back(line);
  }
  const Exit exit = process.stop();
  if (exit.ok()) return lines;
  const std::string said = replace_all(std::string(trimmed(process.output())), "\n", "; ");
  throw Error("{} {}: {}", program, exit.describe(), shortened(said, kLongestComplaint));
}

// The last of the `count` may hold the separator. Empty for a line with fewer.
Words fields_of(const std::string& line, std::size_t count) {
  Words fields = split(line, '|');
  if (fields.size() < count) return {};
  fields[count - 1] = join({fields.begin() + static_cast<std::ptrdiff_t>(count - 1), fields.end()}, "|");
  fields.resize(count);
  return fields;
}

std::uint64_t leading_number(const std::string& text) {
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// "gpu:a100:4(S:0,1),gpu:t4:2,shard:8" has 6. Slurm counts each MIG slice as a card.
std::uint64_t cards_in(const std::string& resources) {
  std::uint64_t cards = 0;
  for (const std::string& resource : split(resources, ',')) {
    const Words parts = split(resource.substr(0, resource.find('(')), ':');
    if (parts[0] == "gpu") cards += is_made_of(parts.back(), kDigits) ? leading_number(parts.back()) : 1;
  }
  return cards;
}

// Of "[[days-]hours:]minutes:seconds", or else "infinite".
std::optional<std::uint64_t> minutes_in(const std::string& limit) {
  const Words parts = split(replace_all(limit, "-", ":"), ':');
  const auto from_end = [&](std::size_t n) {
    return n < parts.size() ? leading_number(parts[parts.size() - 1 - n]) : 0;
  };
  const std::uint64_t minutes = (((from_end(3) * 24) + from_end(2)) * 60) + from_end(1);
  return minutes == 0 ? std::nullopt : std::optional(minutes);
}

// A star marks a node that does not answer. One that is only powered down wakes for a job.
std::string trouble_of(const std::string& state, const std::string& reason) {
  const std::string name = state.substr(0, state.find_first_of("*~#!%$@^-+"));
  if (any_glob_matches({"down", "drain*", "fail*", "future", "inval*", "unknown"}, name))
    return reason == "none" ? name : fmt::format("{}: {}", name, reason);
  return state.find('*') == std::string::npos ? "" : "not responding";
}

std::vector<Node> listed_with(const std::string& option) {
  std::vector<Node> nodes;
  for (const std::string& line :
       ask({"sinfo", option, "--Node", "--noheader", "--format=%N|%P|%l|%G|%T|%E"})) {
    const Words fields = fields_of(line, 6);
    if (fields.empty()) continue;
    nodes.push_back({.name = fields[0],
                     .partition = replace_all(fields[1], "*", ""),
                     .is_default = fields[1].ends_with('*'),
                     .minutes = minutes_in(fields[2]),
                     .cards = cards_in(fields[3]),
                     .trouble = trouble_of(fields[4], fields[5])});
  }
  return nodes;
}

}  // namespace

std::string this_user() { return fmt::format("--user={}", getuid()); }

bool Queued::has_ended() const {
  return any_glob_matches({"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL",
                           "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"},
                          state);
}

void clean_environment() {
  Words names;
  for (char** entry = environ; *entry != nullptr; ++entry) names.push_back(split(*entry, '=')[0]);
  for (const std::string& name : names) {
    // Jobs inherit the environment, and this machine's choice of cards means nothing on theirs.
    if (any_glob_matches({"SCANCEL_*", "SINFO_*", "SQUEUE_*", "SBATCH_ARRAY_INX", "SBATCH_CLUSTERS",
                          "SBATCH_ERROR", "SBATCH_WAIT", "CUDA_VISIBLE_DEVICES"},
                         name))
      unsetenv(name.c_str());
  }
}

// Without --all, sinfo leaves out the partitions that are hidden, or closed to the user's groups.
std::vector<Node> nodes() {
  std::set<std::string> shown;
  for (const Node& node : listed_with("--hide")) shown.insert(node.partition);
  std::vector<Node> nodes = listed_with("--all");
  for (Node& node : nodes) node.is_hidden = !shown.contains(node.partition);
  // sinfo lists a node's partitions in an order that changes from call to call.
  std::ranges::sort(nodes, {}, &Node::partition);
  return nodes;
}

std::map<std::string, std::string> troubles() {
  std::map<std::string, std::string> troubles;
  for (const Node& node : listed_with("--all")) troubles[node.name] = node.trouble;
  return troubles;
}

Words expand(const std::string& list) {
  if (list.empty()) return {};
  Words names = ask({"scontrol", "show", "hostnames", list});
  if (names.empty()) throw Error("scontrol cannot read the list of nodes '{}'", list);
  return names;
}

std::string submit(const Words& command) {
  for (const std::string& line : ask(command)) {
    if (const Words parts = split(line, ';'); is_made_of(parts[0], kDigits)) return parts[0];
  }
  throw Error("sbatch gave no job's id");
}

bool is_passing(const std::string& refusal) {
  return any_glob_matches(
      {"*Unable to contact*", "*timed out*", "*temporarily*", "*Zero Bytes*", "*standby mode*"}, refusal);
}

std::vector<Queued> queue(const std::string& name, const std::string& id) {
  Words command{"squeue",
                "--all",
                "--noheader",
                "--states=all",
                this_user(),
                "--name=" + name,
                "--format=%i|%T|%r|%a|%q|%o"};
  if (!id.empty()) command.push_back("--jobs=" + id);
  std::vector<Queued> jobs;
  for (const std::string& line : ask(command)) {
    const Words fields = fields_of(line, 6);
    if (fields.empty()) continue;
    // Some versions of Slurm give the script's argument too, which is a number.
    const std::string script = fields[5].substr(0, fields[5].find_last_not_of("0123456789 ") + 1);
    jobs.push_back({fields[0], fields[1], fields[2], fields[3], fields[4], script});
  }
  return jobs;
}

bool has_jobs(const std::string& option, const std::string& states) {
  return !ask({"squeue", "--all", "--noheader", "--states=" + states, option, "--format=%i"}).empty();
}

void cancel(const std::string& name, const std::string& id) {
  Words command{"scancel", this_user(), "--name=" + name};
  if (!id.empty()) command.push_back(id);
  ask(command);
}

}  // namespace lockstep::farm::slurm

#include "harness/farm/script.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"

namespace lockstep::farm {
namespace {

constexpr std::uint64_t kLargestLog = std::uint64_t{1} << 26U;
constexpr std::size_t kLongestWords = 300;

// Starts each part of a log. The name of a run follows, or else the job's id.
constexpr std::string_view kMark = "== farm: ";

// The set-up may define anything and turn on `set -e`, so names are long and every status is caught.
constexpr std::string_view kPreamble = R"sh(#!/bin/bash
echo "{mark}job $SLURM_JOB_ID, $(date)"
if (($(date +%s) >= $1)); then
  echo "the deadline has passed"
  exit 2
fi
trap 'exit 143' TERM # only once a run has written what it found
lockstep_ending={ending}
lockstep_statuses=
lockstep_end() {{
  echo "ended$lockstep_statuses" >"$lockstep_ending.draft" && command -p mv -f "$lockstep_ending"{{.draft,}}
  exit
}}
lockstep_run() {{
  local status=0
  echo "{mark}$1"
  {program} run "${{@:2}}" || status=$?
  lockstep_statuses+=" $status"
}}
)sh";

// Each line of the set-up must end with status 0, or each command of several lines; and so must every command
// in them whose failure `set -e` would heed. What a sourced file or a function does within is its own affair.
// They are not run by a function of ours, in which `declare` would make local variables.
constexpr std::string_view kSetUpStart = R"sh(lockstep_commands=()
lockstep_add() {
  local line command=
  while IFS= read -r line; do
    command+=$line$'\n'
    if (eval "lockstep_is_whole() { :"$'\n'"$command}") 2>/dev/null </dev/null; then
      lockstep_commands+=("$command")
      command=
    fi
  done <<<"$1"
  lockstep_commands+=("$command")
}
)sh";

constexpr std::string_view kSetUpEnd =
    R"sh(trap '[[ ${#BASH_SOURCE[@]} -gt 1 && $- != *e* ]] || lockstep_end' ERR
for lockstep_command in "${lockstep_commands[@]}"; do
  printf %s "${lockstep_command:+"+ $lockstep_command"}"
  eval "$lockstep_command"
  [[ $? == 0 ]] || lockstep_end
  set +e
done
trap - ERR
)sh";

// By eval, so that an open quote or a comment cannot swallow what follows.
std::string set_up(const std::vector<std::string>& strings) {
  if (strings.empty()) return "";
  std::string text(kSetUpStart);
  for (const std::string& lines : strings) text += fmt::format("lockstep_add {}\n", shell_word(lines));
  return text.append(kSetUpEnd);
}

// Empty if it cannot be read.
std::string text_of(const fs::path& file) {
  try {
    return read_file(file, kLargestLog);
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

std::string script_of(const Job& job, const Farm& farm, const Night& night) {
  std::string text = fmt::format(kPreamble, fmt::arg("mark", kMark),
                                 fmt::arg("ending", shell_word(file_of(job, night, "ended").string())),
                                 fmt::arg("program", shell_word(farm.program.string())));
  text += set_up(job.group->setup);
  for (const Run& run : job.runs)
    text += fmt::format("lockstep_run {} {}\n", run.name, command_line(run.arguments));
  return text + "lockstep_end\n";
}

std::optional<RunStatuses> read_run_statuses(const Job& job, const Night& night) {
  const std::string text = text_of(file_of(job, night, "ended"));
  const std::vector<std::string> words = split(trimmed(text), ' ');
  if (words[0] != "ended" || !text.ends_with('\n')) return std::nullopt;
  if (words.size() != 1 && words.size() != job.runs.size() + 1) return std::nullopt;
  RunStatuses ending;
  for (std::size_t n = 1; n < words.size(); ++n) {
    if (!is_made_of(words[n], kDigits) || words[n].size() > 3) return std::nullopt;
    ending.statuses.push_back(std::stoi(words[n]));
  }
  return ending;
}

std::string last_words(const Job& job, const Night& night, const Run* run) {
  std::string log = text_of(file_of(job, night, "log"));
  const std::size_t start = log.rfind(fmt::format("{}{}", kMark, run == nullptr ? "" : run->name + '\n'));
  if (start != std::string::npos) log.erase(0, log.find('\n', start));
  std::string last;
  std::string complaint;
  for (const std::string& line : split(log.substr(0, log.find(kMark)), '\n')) {
    if (!trimmed(line).empty()) last = line;
    constexpr std::string_view kProgram = "lockstep: ";
    if (line.starts_with(kProgram) && !line.starts_with("lockstep: warning"))
      complaint = line.substr(kProgram.size());
  }
  return shortened(trimmed(complaint.empty() ? last : complaint), kLongestWords);
}

std::string command_line(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

}  // namespace lockstep::farm

#include "harness/farm/expected_file.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "reports/merge/escape.hpp"

namespace lockstep::farm {
namespace {

using merge::json_text;

std::string lost(const Job& job, const std::string& folder, const std::string& why) {
  return fmt::format(R"({{"folder": {}, "node": {}, "lost": {}}})", json_text(folder),
                     json_text(job.node.name), json_text(why));
}

// A run that ends with neither 0 nor 1 may have left sound reports, but of less than it was asked for.
std::string entry_of(const Job& job, const Run& run, int status, const Night& night) {
  const std::string folder = fmt::format("{}/{}", job.name, run.name);
  if (status > 1)
    return lost(job, folder, fmt::format("the run exited with {}: {}", status, last_words(job, night, &run)));
  return fmt::format(R"({{"folder": {}, "node": {}, "cards": {}, "note": {}}})", json_text(folder),
                     json_text(job.node.name), run.cards,
                     json_text(fmt::format("see {}", file_of(job, night, "log").string())));
}

}  // namespace

void write_expected_file(const std::vector<Job>& jobs, const std::vector<JobOutcome>& outcomes,
                         const Night& night) {
  std::vector<std::string> entries;
  for (std::size_t place = 0; place < jobs.size(); ++place) {
    const Job& job = jobs[place];
    const JobOutcome& outcome = outcomes[place];
    if (!outcome.ending) entries.push_back(lost(job, job.name, outcome.loss));
    for (std::size_t n = 0; outcome.ending && n < job.runs.size(); ++n)
      entries.push_back(entry_of(job, job.runs[n], outcome.ending->statuses[n], night));
  }
  write_file(night.runs() / "expected.json",
             fmt::format("{{\"schema\": 1, \"expected\": [\n{}\n]}}\n", join(entries, ",\n")));
}

}  // namespace lockstep::farm

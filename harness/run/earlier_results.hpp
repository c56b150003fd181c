#pragma once

#include <string>
#include <vector>

#include "backends/bindings/survey.hpp"
#include "harness/cli/console.hpp"
#include "harness/cli/options.hpp"
#include "harness/run/report_folder.hpp"

// What becomes of the results that earlier runs left in --out. None may pass for a later run's, and no
// failure may vanish unless its case is run again.
namespace lockstep {

// Whether it ended in the last 12 hours, and so belongs to the same night as a run that starts now.
bool is_of_tonight(const Report& report);

// Makes room for a run of the cases of `next`. The failures of other cases are kept, in reports of their own.
void replace_results(const ReportFolder& folder, const Report& next, Console& console);

// Removes every target's results, and the kept failures. Throws an Error.
void remove_all_results(const fs::path& out);

// Marks the reports as stopped, for a run that does not start. It leaves alone tonight's reports of other
// machines and shards and, if the run `is_skipped`, those of other backends.
void mark_results_as_stale(const Options& options, const std::string& why, bool is_skipped);

// The UUIDs of the cards that an earlier run on this machine used, and that are gone. Their reports are
// marked as stopped.
std::vector<std::string> mark_lost_cards(const fs::path& out, const cuda::Survey& machine);

}  // namespace lockstep

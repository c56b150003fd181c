#pragma once

#include <string>
#include <vector>

#include "harness/repro/finding.hpp"

// The files of the folder that `repro` writes, but for its report.
namespace lockstep {

// The whole path of a new or empty folder: `out` itself if it is one and was chosen, and else one inside it.
// Throws an Error.
fs::path claim_folder(const fs::path& out, bool is_chosen, const std::string& name);

// Copies what the reporter gave, and returns the words by which `repro` finds it.
std::string attach_report(const fs::path& folder, const ReproRequest& subject);

// One for each different reduced case, with its pictures; or the reporter's, if nothing failed.
void attach_case_files(const fs::path& folder, const ReproRequest& subject, std::vector<Finding>& findings);

// One for each backend that fails or only compiles. Each is built and run in `scratch` first, and one that
// passes where the backend fails is left out.
void attach_programs(const fs::path& folder, const ReproRequest& subject, std::vector<Finding>& findings,
                     const Options& options, const fs::path& scratch);

// How to build and run a program. With a bare name, that is from inside its folder.
std::string command_for(const Finding& finding, const fs::path& file, const std::string& python);

// "nvrtc 13.0, driver 13.0"
std::string versions_text(const Finding& finding);

}  // namespace lockstep

#pragma once

#include <span>
#include <string>

#include "reports/result.hpp"

// Results as text for people. Nothing here prints, and no text that it returns can drive a terminal.
namespace lockstep {

// What is being tested, and whether a GPU is, in one line.
std::string heading(const Report& report);

// All that is known of a failure, in indented lines. `folder` is the report's.
std::string failure_details(const CaseResult& result, const std::string& folder);

// The count of each status, and why cases did not run.
std::string summary(const Report& report);

// One line for each target of a run.
std::string overview(std::span<const Report> reports);

// "1200/4800 kernels, 3 s left". The estimate is from the pace so far.
std::string progress_text(std::size_t done, std::size_t total, std::string_view things, double elapsed);

}  // namespace lockstep

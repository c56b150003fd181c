#pragma once

#include <string>
#include <string_view>

#include "reports/explanation.hpp"
#include "reports/result.hpp"

namespace lockstep {

inline constexpr int kReportSchema = 1;

// The text of report.json, with one case a line.
std::string to_json(const Report& report);

// One line.
std::string to_json(const CaseResult& result);

// What `explain --json` prints.
std::string to_json(const ExplainedCase& explained);

// Throws an Error if the text is not a case's result.
CaseResult parse_case_result(std::string_view text);

// The same for its field `wrong`.
WrongValues parse_wrong_values(std::string_view text);

// Throws an Error that names `file`.
Report parse_report(std::string_view text, const std::string& file);

}  // namespace lockstep

#pragma once

#include <string>

#include "formats/cases/case_file.hpp"

namespace lockstep {

// A trial as a TOML table on one line, with the keys of a case file. Empty if an input has more than 16
// values. One expression or statement over dense arrays keeps only the inputs that it reads, as a, b, c and
// so on, and an expression's arrays are flattened.
std::string case_text(const Trial& trial);

// Throws an Error.
CaseFile parse_case_text(const std::string& text);

}  // namespace lockstep

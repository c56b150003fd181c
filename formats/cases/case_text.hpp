#pragma once

#include <string>
#include <vector>

#include "formats/cases/case_file.hpp"

namespace lockstep {

// The `expr` and `inputs` of a case file, as a TOML table on one line, for one output of a program. Empty if
// such a table cannot say it, or would be long.
std::string case_text(const Program& program, std::size_t output, const std::vector<Column>& inputs,
                      std::uint64_t count);

// Throws an Error.
CaseFile parse_case_text(const std::string& text);

}  // namespace lockstep

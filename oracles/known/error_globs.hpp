#pragma once

#include <string>

// Globs by which an error is known again. None stands for an error's code.
namespace lockstep {

// The first line of an error, with wildcards for paths and addresses. With `any_numbers`, also for the
// numbers that are no codes, since they may be random inputs.
std::string error_glob(const std::string& line, bool any_numbers);

// With wildcards for the numbers in which two such globs differ. Empty if they differ in more, or in a code.
std::string common_glob(const std::string& a, const std::string& b);

}  // namespace lockstep

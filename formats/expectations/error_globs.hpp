#pragma once

#include <set>
#include <string>

// Globs by which an error is known again. None stands for an error's code.
namespace lockstep {

using Numbers = std::set<std::string>;

// Those in the first line of an error that are no codes, and no part of a path or an address.
Numbers numbers_in(const std::string& line);

// Those of them in whose place the other line has another. None, if the lines differ in more than that.
Numbers differing_numbers(const std::string& line, const std::string& other);

// The line, with wildcards for paths, addresses and the numbers that vary.
std::string error_glob(const std::string& line, const Numbers& varying = {});

}  // namespace lockstep

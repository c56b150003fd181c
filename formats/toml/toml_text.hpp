#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// TOML as text, before it is parsed.
namespace lockstep {

// The length of the string or comment that `text` starts with; 1 if it starts with neither.
std::size_t toml_token_size(std::string_view text);

// A string in quotes, on one line. Bytes that are not UTF-8 become U+FFFD.
std::string toml_string(std::string_view text);

// Outside strings and comments, no-break spaces become plain ones. Text copied from a web page has them.
std::string with_plain_spaces(std::string_view text);

// Puts quotes around the values of these keys, which may then be in any syntax whose brackets pair. Each line
// keeps its number. Throws a Misprint.
std::string quote_values(std::string_view text, const std::vector<std::string>& keys);

}  // namespace lockstep

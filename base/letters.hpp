#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// For reading what people type, in any locale.
namespace lockstep {

inline constexpr std::string_view kDigits = "0123456789";
inline constexpr std::string_view kHexDigits = "0123456789abcdefABCDEF";
inline constexpr std::string_view kBlanks = " \t\r\n";
inline constexpr std::string_view kOpeners = "[({";
inline constexpr std::string_view kClosers = "])}";

constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
constexpr bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xc0U) == 0x80; }

constexpr bool is_one_of(char c, std::string_view letters) {
  return letters.find(c) != std::string_view::npos;
}

// False for empty text.
constexpr bool is_made_of(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == std::string_view::npos;
}

// Of ASCII letters only.
std::string lower_case(std::string_view text);

std::string_view trimmed(std::string_view text);

// At most `size` bytes of whole characters, and "..." if any were cut: for quoting in a message.
std::string shortened(std::string_view text, std::size_t size = 48);

}  // namespace lockstep

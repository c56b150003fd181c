#pragma once

#include <string>
#include <string_view>

// Text from devices, adapters and case files, made to stay text in each format.
namespace lockstep::merge {

// With U+FFFD for each byte that is no part of a character.
std::string valid_utf8(std::string_view text);

// Valid UTF-8 with no control character but the line feed, and nothing that XML forbids.
std::string plain(std::string_view text);

// The same on one line, and of at most some hundred bytes.
std::string one_line(std::string_view text);

// For an element's content or an attribute's value.
std::string xml_text(std::string_view text);

// A JSON string, which may stand inside a <script> too.
std::string json_text(std::string_view text);

// Markdown's code, in which no mark, link or mention is live.
std::string code_span(std::string_view text);
std::string code_block(std::string_view text);

// A JSON array of what `element` makes of each of the first `most`.
template <class Range, class Element>
std::string json_list(const Range& range, Element element, std::size_t most = SIZE_MAX) {
  std::string text = "[";
  std::size_t count = 0;
  for (const auto& one : range) {
    if (count == most) break;
    text.append(count++ == 0 ? "" : ",").append(element(one));
  }
  return text + ']';
}

}  // namespace lockstep::merge

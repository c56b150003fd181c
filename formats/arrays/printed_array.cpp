#include "formats/arrays/printed_array.hpp"

#include <algorithm>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/arrays/printed_words.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep {
namespace {

// Blanks what comes with an array that is copied from a session. Each line keeps its number.
std::string without_preface(std::string text) {
  for (const std::string_view start :
       {"julia> ", "ghci> ", ">>> ", "> ", "In [", "Out[", "Parameter containing:"}) {
    const std::size_t at = text.find_first_not_of(kBlanks);
    if (at == std::string::npos || text.compare(at, start.size(), start) != 0) continue;
    const std::size_t end = text.find(start == "Out[" || start.ends_with(':') ? ':' : '\n', at);
    if (end != std::string::npos && text.find('\n', at) >= end)
      text.erase(at, end - at + (text[end] == ':' ? 1 : 0));
  }
  return text;
}

}  // namespace

TypedColumn parse_printed_array(std::string_view text, std::optional<Type> wanted,
                                std::optional<bool> is_rounded) {
  // Web pages have a minus sign and a space of their own.
  const std::string plain =
      without_preface(replace_all(replace_all(std::string(text), "\u2212", "-"), "\u00a0", " "));
  std::optional<PrintedWords> table = tabulated_words(plain);
  PrintedWords found = table ? std::move(*table) : bracketed_words(plain);

  std::vector<std::string_view> texts;
  for (const Word& word : found.words) {
    texts.push_back(word.text);
    const std::optional<Type> own = type_named_by(word.text);
    if (own) found.type = in_line(word.line, [&] { return agreed_type(own, found.type); });
    // A number with a type of its own is source code, or was shown in full.
    if ((found.printer == Printer::Unknown || found.printer == Printer::PerhapsNumPy) &&
        (own || (lower_case(word.text).ends_with('f') && word.text.find('.') != std::string_view::npos)))
      found.printer = Printer::Shortest;
  }
  TypedColumn column{.type = in_line(found.type_line, [&] { return agreed_type(found.type, wanted); }),
                     .shape = found.shape,
                     .is_column_major = found.is_column_major};
  for (const Word& word : found.words)
    column.values.push_back(in_line(word.line, [&] { return parse_pasted_value(column.type, word.text); }));
  if (is_rounded) found.printer = *is_rounded ? Printer::Rounding : Printer::Shortest;
  column.digits = digits_of(column.type, column.values, texts, found.printer);
  return column;
}

}  // namespace lockstep

#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/arrays/typed_column.hpp"
#include "formats/toml/misprint.hpp"

// A printed array, taken apart but with its values still as text. Whatever fails here throws a Misprint.
namespace lockstep {

struct Word {
  std::string_view text;
  std::size_t line = 0;
};

struct PrintedWords {
  std::vector<Word> words;  // with the last index running fastest
  Shape shape;
  bool is_column_major = false;
  Printer printer = Printer::Unknown;
  std::optional<Type> type;
  std::size_t type_line = 0;
};

inline constexpr unsigned kDeepestRows = 32;

// Runs `work`, and gives any Error that it throws a line.
template <class Work>
std::invoke_result_t<Work> in_line(std::size_t line, const Work& work) {
  try {
    return work();
  } catch (const Error& cause) {
    throw Misprint(line, cause.what());
  }
}

// Of the dots and the like that stand for values which were not printed.
void refuse_elision(const Word& word);

// A word with its index on each axis, from 0.
struct Cell {
  Word word;
  Shape index;
};

// Puts cells in order, which must fill a whole array.
void arrange(const std::vector<Cell>& cells, PrintedWords& into);

// UINT64_MAX if it is no number, or too large.
std::uint64_t length_in(std::string_view digits);

// An array in brackets, or a plain list.
PrintedWords bracketed_words(std::string_view text);

// An array as the prompt of Julia or R shows it; nothing if it is none.
std::optional<PrintedWords> tabulated_words(std::string_view text);

}  // namespace lockstep

// Arrays that Julia and R show in lines, with headings in place of brackets.
#include <algorithm>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/arrays/printed_words.hpp"
#include "formats/arrays/shapes.hpp"
#include "program/type_spelling.hpp"

namespace lockstep {
namespace {

constexpr std::string_view kTimes = "×";

struct Line {
  std::string_view text;
  std::vector<Word> words;

  [[nodiscard]] std::size_t number() const { return words[0].line; }
  [[nodiscard]] Misprint mistake(std::string_view cause) const { return {number(), cause}; }
};

// Those that are not blank.
std::vector<Line> lines_of(std::string_view text) {
  std::vector<Line> lines;
  for (std::size_t number = 0; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
    Line line{trimmed(text.substr(0, end))};
    for (std::string_view rest = line.text; !rest.empty();) {
      line.words.push_back({rest.substr(0, rest.find_first_of(kBlanks)), number});
      rest = trimmed(rest.substr(line.words.back().text.size()));
    }
    if (!line.words.empty()) lines.push_back(std::move(line));
    text.remove_prefix(end);
  }
  return lines;
}

// The numbers of `2, 3`, between a start and an end; none if the text is not of that form.
Shape numbers_between(std::string_view start, std::string_view text, std::string_view end) {
  if (text.size() < start.size() + end.size() || !text.starts_with(start) || !text.ends_with(end)) return {};
  Shape numbers;
  for (const std::string& part :
       split(text.substr(start.size(), text.size() - start.size() - end.size()), ',')) {
    if (!is_made_of(trimmed(part), kDigits)) return {};
    numbers.push_back(length_in(trimmed(part)));
  }
  return numbers;
}

// Both languages count from 1.
Shape index_of(std::uint64_t row, std::uint64_t column, const Shape& slice) {
  Shape index{row - 1, column - 1};
  for (const std::uint64_t number : slice) index.push_back(number - 1);
  return index;
}

// Of `3-element Vector{Float32}:` or `2×3 CuArray{Float32, 2, CUDA.DeviceMemory}:`.
std::optional<Shape> julia_shape(const Line& heading) {
  const std::string_view size = heading.words[0].text;
  if (!heading.text.ends_with(':') || heading.words.size() < 2) return std::nullopt;
  if (size == "0-dimensional") return Shape{};
  const Shape shape = size.find(kTimes) == std::string_view::npos
                          ? numbers_between("", size, "-element")
                          : numbers_between("", replace_all(std::string(size), kTimes, ","), "");
  return shape.empty() ? std::nullopt : std::optional(shape);
}

std::optional<Type> julia_type(const Line& heading) {
  constexpr std::string_view kLead = "with eltype ";
  const std::size_t lead = heading.text.rfind(kLead);
  const std::size_t brace = heading.text.find('{');
  if (lead == std::string_view::npos && brace == std::string_view::npos)
    return heading.words[1].text.starts_with("Bit") ? std::optional(Type::Bool) : std::nullopt;
  const std::string_view rest =
      heading.text.substr(lead != std::string_view::npos ? lead + kLead.size() : brace + 1);
  return in_line(heading.number(), [&] { return spelled_type(rest.substr(0, rest.find_first_of(",}:"))); });
}

PrintedWords julia_words(const std::vector<Line>& lines, const Shape& shape) {
  PrintedWords found{.is_column_major = true,
                     .printer = shape.size() > 1 && shape[1] > 1 ? Printer::JuliaMatrix : Printer::Shortest,
                     .type = julia_type(lines[0]),
                     .type_line = lines[0].number()};
  std::vector<Cell> cells;
  Shape slice;
  std::uint64_t row = 0;
  for (const Line& line : std::span(lines).subspan(1)) {
    if (Shape next = numbers_between("[:, :,", line.text, "] ="); !next.empty()) {
      slice = std::move(next);
      row = 0;
      continue;
    }
    if (slice.size() > kDeepestRows) throw line.mistake("the array has too many dimensions");
    ++row;
    for (std::size_t n = 0; n < line.words.size(); ++n)
      cells.push_back({line.words[n], index_of(row, n + 1, slice)});
  }
  arrange(cells, found);
  Shape padded = shape;
  padded.resize(std::max<std::size_t>(shape.size(), 2), 1);
  if (found.shape != padded) {
    throw lines[0].mistake(fmt::format("the heading gives the shape {}, but the values have {}",
                                       shape_text(padded), shape_text(found.shape)));
  }
  found.shape = shape;
  return found;
}

// `[7] 0.5 1.5`
bool is_part_of_r_vector(const Line& line) {
  return numbers_between("[", line.words[0].text, "]").size() == 1 && line.words.size() > 1 &&
         !is_one_of(line.words[1].text[0], "[,;:#/");
}

PrintedWords r_vector(const std::vector<Line>& lines) {
  PrintedWords found{.is_column_major = true, .printer = Printer::R};
  for (const Line& line : lines) {
    if (const Shape next{found.words.size() + 1}; numbers_between("[", line.words[0].text, "]") != next)
      throw line.mistake(fmt::format("R would start this line with [{}]; are values left out?", next[0]));
    found.words.insert(found.words.end(), line.words.begin() + 1, line.words.end());
  }
  found.shape = {found.words.size()};
  return found;
}

// A wide one comes in blocks of columns, and a deeper one in slices under `, , 2`.
PrintedWords r_matrix(const std::vector<Line>& lines) {
  std::vector<Cell> cells;
  Shape slice;
  Shape columns;
  for (const Line& line : lines) {
    const Shape row = numbers_between("[", line.words[0].text, ",]");
    if (line.text.starts_with(',')) {
      slice = numbers_between(", ,", line.text, "");
      if (slice.empty() || slice.size() > kDeepestRows)
        throw line.mistake("a slice needs a heading such as ', , 1'");
    } else if (line.text.starts_with("[,")) {
      columns.clear();
      for (const Word& word : line.words) {
        const Shape column = numbers_between("[,", word.text, "]");
        if (column.size() != 1)
          throw line.mistake(fmt::format("'{}' is no column's number", shortened(word.text)));
        columns.push_back(column[0]);
      }
    } else if (row.size() != 1 || line.words.size() != columns.size() + 1) {
      throw line.mistake(
          fmt::format("a row needs a number such as [1,] and {}; print unname(a) if it has names",
                      counted(columns.size(), "value")));
    } else {
      for (std::size_t n = 0; n < columns.size(); ++n)
        cells.push_back({line.words[n + 1], index_of(row[0], columns[n], slice)});
    }
  }
  PrintedWords found{.is_column_major = true, .printer = Printer::R};
  arrange(cells, found);
  return found;
}

}  // namespace

std::optional<PrintedWords> tabulated_words(std::string_view text) {
  const std::vector<Line> lines = lines_of(text);
  if (lines.empty()) return std::nullopt;
  const std::optional<Shape> shape = julia_shape(lines[0]);
  const bool is_r_matrix =
      !numbers_between("[,", lines[0].words[0].text, "]").empty() || lines[0].text.starts_with(", , ");
  if (!shape && !is_r_matrix && !is_part_of_r_vector(lines[0])) return std::nullopt;
  for (const Line& line : std::span(lines).subspan(shape ? 1 : 0))
    std::ranges::for_each(line.words, refuse_elision);
  if (shape) return julia_words(lines, *shape);
  return is_r_matrix ? r_matrix(lines) : r_vector(lines);
}

}  // namespace lockstep

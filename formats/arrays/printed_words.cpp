#include "formats/arrays/printed_words.hpp"

#include <algorithm>
#include <charconv>

namespace lockstep {

void refuse_elision(const Word& word) {
  for (const std::string_view mark : {"..", "…", "⋮", "⋱", "reached"}) {
    if (word.text.find(mark) != std::string_view::npos)
      throw Misprint(word.line, "some values are left out; print them all, or save them with numpy.save");
  }
}

void arrange(const std::vector<Cell>& cells, PrintedWords& into) {
  if (cells.empty()) throw Misprint(0, "there are no values in the rows");
  const auto ragged = [](const Cell& cell) {
    return Misprint(cell.word.line, "the rows, columns or slices differ in length, or some are left out");
  };
  into.shape.assign(cells[0].index.size(), 0);
  for (const Cell& cell : cells) {
    if (cell.index.size() != into.shape.size() || std::ranges::max(cell.index) >= cells.size())
      throw ragged(cell);
    for (std::size_t axis = 0; axis < cell.index.size(); ++axis)
      into.shape[axis] = std::max(into.shape[axis], cell.index[axis] + 1);
  }
  std::uint64_t count = 1;
  for (const std::uint64_t length : into.shape)
    count = std::min<std::uint64_t>(count * length, cells.size() + 1);
  if (count != cells.size()) throw ragged(cells.back());
  into.words.assign(count, {});
  for (const Cell& cell : cells) {
    std::uint64_t at = 0;
    for (std::size_t axis = 0; axis < cell.index.size(); ++axis)
      at = (at * into.shape[axis]) + cell.index[axis];
    if (!into.words[at].text.empty()) throw ragged(cell);
    into.words[at] = cell.word;
  }
}

std::uint64_t length_in(std::string_view digits) {
  std::uint64_t length = UINT64_MAX;
  std::from_chars(digits.data(), digits.data() + digits.size(), length);
  return length;
}

}  // namespace lockstep

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/error.hpp"

namespace lockstep {

// The words, numbers and signs of a program's text. Blanks and comments between them are skipped. So are the
// ends of lines, but between two statements.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  // Each of these takes what it finds. Those that return no truth throw an Error if it is not there.
  bool accept(std::string_view sign);
  void expect(std::string_view sign);
  std::string_view word();
  std::optional<std::int64_t> integer();
  std::uint64_t natural();  // decimal, or hex after 0x

  // The word that comes next, if `then` follows it; or else nothing. It takes neither.
  [[nodiscard]] std::string_view word_before(std::string_view then) const;
  // Whether that word comes next, and then another on the same line, which it leaves.
  bool accept_keyword(std::string_view keyword);

  [[nodiscard]] bool sees(std::string_view sign) const;
  [[nodiscard]] bool is_at_line_end() const;
  // Moves to the start of a statement. False at the end of the text.
  bool find_statement();

  [[nodiscard]] std::size_t line() const;
  [[nodiscard]] Error unexpected(std::string_view wanted) const;

 private:
  [[nodiscard]] char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  void skip_blanks(bool and_line_ends = true);
  std::string_view letters();

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace lockstep

#include "program/scanner.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/letters.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kLongestWord = 128;

bool is_letter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

}  // namespace

void Scanner::skip_blanks(bool and_line_ends) {
  for (; peek() == '#' || std::isspace(static_cast<unsigned char>(peek())) != 0; ++at_) {
    if (peek() == '#') at_ = std::min(text_.find('\n', at_), text_.size());
    if (at_ == text_.size() || (peek() == '\n' && !and_line_ends)) return;
  }
}

std::string_view Scanner::letters() {
  skip_blanks();
  const std::size_t start = at_;
  while (is_letter(peek())) ++at_;
  return text_.substr(start, at_ - start);
}

bool Scanner::accept(std::string_view sign) {
  Scanner ahead = *this;
  ahead.skip_blanks();
  if (!text_.substr(ahead.at_).starts_with(sign)) return false;
  at_ = ahead.at_ + sign.size();
  return true;
}

bool Scanner::sees(std::string_view sign) const { return Scanner(*this).accept(sign); }

void Scanner::expect(std::string_view sign) {
  if (!accept(sign)) throw unexpected(fmt::format("'{}'", sign));
}

std::string_view Scanner::word() {
  const std::string_view found = letters();
  if (found.empty()) throw unexpected("a name");
  if (found.size() > kLongestWord) throw Error("a name has more than {} characters", kLongestWord);
  return found;
}

std::string_view Scanner::word_before(std::string_view then) const {
  Scanner ahead = *this;
  const std::string_view found = ahead.letters();
  return ahead.sees(then) ? found : "";
}

bool Scanner::accept_keyword(std::string_view keyword) {
  Scanner ahead = *this;
  if (ahead.letters() != keyword) return false;
  ahead.skip_blanks(false);
  if (!is_letter(ahead.peek())) return false;
  *this = ahead;
  return true;
}

std::optional<std::int64_t> Scanner::integer() {
  skip_blanks();
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), number);
  if (error == std::errc::result_out_of_range) throw unexpected("a number of 64 bits");
  if (error != std::errc()) return std::nullopt;
  at_ = static_cast<std::size_t>(end - text_.data());
  return number;
}

std::uint64_t Scanner::natural() {
  const int base = accept("0x") ? 16 : 10;
  skip_blanks();
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), number, base);
  if (error != std::errc()) throw unexpected("a whole number from 0 up");
  at_ = static_cast<std::size_t>(end - text_.data());
  return number;
}

bool Scanner::is_at_line_end() const {
  Scanner ahead = *this;
  ahead.skip_blanks(false);
  return ahead.at_ == text_.size() || is_one_of(ahead.peek(), "\n;");
}

bool Scanner::find_statement() {
  while (accept(";")) {
  }
  skip_blanks();
  return at_ < text_.size();
}

std::size_t Scanner::line() const {
  return static_cast<std::size_t>(std::ranges::count(text_.substr(0, at_), '\n')) + 1;
}

Error Scanner::unexpected(std::string_view wanted) const {
  Scanner ahead = *this;
  ahead.skip_blanks();
  const std::size_t column = ahead.at_ - (text_.substr(0, ahead.at_).rfind('\n') + 1);
  const bool is_operator = ahead.at_ < text_.size() && is_one_of(ahead.peek(), "+-*/%&|^<>~");
  return Error("expected {} at character {} of the expression{}", wanted, column + 1,
               is_operator ? "; operations are written as calls, such as add(a, b)" : "");
}

}  // namespace lockstep

#include "oracles/printed_array.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "oracles/program/type_spelling.hpp"
#include "oracles/value_text.hpp"

namespace lockstep {
namespace {

constexpr unsigned kDeepestRows = 32;
constexpr std::string_view kMarks = "[({])},=;";
constexpr char kWord = 'w';
constexpr char kEnd = '\0';

constexpr std::array<std::string_view, 8> kWrappers{"array",  "asarray", "tensor", "fromlist",
                                                    "vector", "matrix",  "scalar", "float"};
// These say nothing of the values.
constexpr std::array<std::string_view, 6> kIdleArguments{"device",    "requires_grad", "grad_fn",
                                                         "weak_type", "shape",         "size"};

struct Token {
  char kind = kEnd;  // or kWord, or one of kMarks
  std::string_view text;
  std::size_t line = 0;
  bool is_apart = false;  // from the token before
};

// The length of the blank or comment that `text` starts with.
std::size_t gap_size(std::string_view text) {
  if (text.starts_with('#') || text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) {
    const std::size_t end = text.find("*/", 2);
    return end == std::string_view::npos ? 0 : end + 2;
  }
  return is_one_of(text[0], kBlanks) ? 1 : 0;
}

// Two slashes do not end it, since 7//2 is no 7 with a comment.
std::size_t word_size(std::string_view text) {
  std::size_t size = 1;
  while (size < text.size() && !is_one_of(text[size], kMarks) && !is_one_of(text[size], kBlanks) &&
         text[size] != '#' && !text.substr(size).starts_with("/*"))
    ++size;
  return size;
}

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  Token next;
  while (!text.empty()) {
    std::size_t size = gap_size(text);
    if (size != 0) {
      next.is_apart = true;
      next.line += static_cast<std::size_t>(std::ranges::count(text.substr(0, size), '\n'));
    } else {
      if (text.starts_with("/*")) throw Misprint(next.line, "a comment is not closed");
      next.kind = is_one_of(text[0], kMarks) ? text[0] : kWord;
      size = next.kind == kWord ? word_size(text) : 1;
      next.text = text.substr(0, size);
      tokens.push_back(next);
      next.is_apart = false;
    }
    text.remove_prefix(size);
  }
  tokens.push_back({.line = next.line});
  return tokens;
}

std::string_view unquoted(std::string_view word) {
  const bool is_quoted = word.size() >= 2 && is_one_of(word[0], "'\"") && word.back() == word[0];
  return is_quoted ? word.substr(1, word.size() - 2) : word;
}

std::uint64_t length_in(std::string_view digits) {
  std::uint64_t length = UINT64_MAX;
  std::from_chars(digits.data(), digits.data() + digits.size(), length);
  return length;
}

// whole   = [declaration "="] list [";"] ["::" words]
// list    = item {[","] item} [","]
// item    = value | opener list closer | wrapper ["(" shape ")"] item | wrapper "(" item {"," argument} ")"
class Reader {
 public:
  explicit Reader(std::string_view text) : tokens_(tokens_of(text)) {}

  TypedColumn whole(std::optional<Type> wanted) {
    const std::optional<std::uint64_t> declared = declaration();
    list(0);
    require_count(declared, values_.size());
    if (peek().kind == ';' && peek(1).kind == kEnd) ++at_;
    if (peek().text == "::") annotation();
    if (peek().kind != kEnd) throw unexpected();

    TypedColumn column{in_line(type_line_, [&] { return agreed_type(type_, wanted); })};
    for (const Token* value : values_) {
      column.values.push_back(
          in_line(value->line, [&] { return parse_pasted_value(column.type, unquoted(value->text)); }));
    }
    return column;
  }

 private:
  // `const float a[2][2] =` or `a =`. Returns the count that it states.
  std::optional<std::uint64_t> declaration() {
    std::size_t end = 0;
    std::vector<std::string> words;
    for (; peek(end).kind == kWord; ++end) {
      const std::string_view word = peek(end).text;
      if (is_one_of(word[0], "+-.'\"") || is_one_of(word[0], kDigits)) return std::nullopt;
      if (word != "const" && word != "static" && word != "constexpr") words.emplace_back(word);
    }
    if (words.empty()) return std::nullopt;
    std::optional<std::uint64_t> count;
    bool is_stated = true;
    for (; peek(end).kind == '['; end += peek(end + 1).kind == ']' ? 2 : 3) {
      is_stated = is_stated && is_made_of(peek(end + 1).text, kDigits);
      count = count.value_or(1) * length_in(peek(end + 1).text);
    }
    if (peek(end).kind != '=' || !(is_opener(end + 1) || is_opener(end + 2))) return std::nullopt;
    words.pop_back();  // the name
    // Here the language is plainly C.
    const std::string type = join(words, " ");
    if (type == "int" || type == "float") {
      note_type(type == "int" ? Type::I32 : Type::F32);
    } else if (const std::optional<Type> found = find_spelled_type(type)) {
      note_type(*found);
    }
    at_ += end + 1;
    return is_stated ? count : std::nullopt;
  }

  // Haskell's `:: Vector Word8` or `:: [Word8]`.
  void annotation() {
    for (++at_; peek().kind != kEnd; ++at_) {
      if (peek().kind == ',') throw unexpected();
      if (const std::optional<Type> type = find_spelled_type(peek().text)) note_type(*type);
    }
  }

  void list(unsigned depth) {
    std::optional<std::size_t> row_size;
    std::optional<bool> by_commas;
    while (starts_item()) {
      const std::size_t size = item(depth);
      if (row_size.value_or(size) != size) {
        throw Misprint(last().line,
                       fmt::format("a row has {} values, but the one before has {}", size, *row_size));
      }
      row_size = size;
      const bool has_comma = accept(',');
      if (!starts_item() || peek().line != last().line) continue;
      if (!has_comma && !peek().is_apart) throw unexpected();
      if (by_commas.value_or(has_comma) != has_comma)
        throw mistake("some values are parted by commas and some by spaces; a number cannot hold a comma");
      by_commas = has_comma;
    }
  }

  // Returns its number of values.
  std::size_t item(unsigned depth) {
    if (depth > kDeepestRows) throw mistake(fmt::format("rows are nested more than {} deep", kDeepestRows));
    if (!starts_item()) throw unexpected();
    const std::size_t before = values_.size();
    const Token& first = peek();
    if (first.text.find("..") != std::string_view::npos || first.text.find("…") != std::string_view::npos)
      throw mistake("some values are left out; print them all, or save them with numpy.save");
    ++at_;
    if (first.kind != kWord) {
      list(depth + 1);
      require(kClosers[kOpeners.find(first.kind)]);
    } else if (is_opener(0) && opens_wrapper(first.text)) {
      wrapped(depth + 1);
    } else {
      values_.push_back(&first);
    }
    return values_.size() - before;
  }

  bool opens_wrapper(std::string_view name) {
    if (is_one_of(name[0], kDigits) || is_one_of(name[0], "+-.")) return false;
    const std::optional<Type> type = find_spelled_type(name);
    if (type) note_type(*type);
    return type || std::ranges::count(kWrappers, lower_case(name.substr(name.rfind('.') + 1))) != 0;
  }

  void wrapped(unsigned depth) {
    if (peek().kind != '(') {
      item(depth);
    } else if (peek(1).text.starts_with('Z')) {
      const std::uint64_t count = shape();
      require_count(count, item(depth));
    } else {
      ++at_;
      item(depth);
      while (accept(',') && peek().kind == kWord) argument();
      require(')');
    }
  }

  // Accelerate's `(Z :. 3 :. 3)`. Returns the count.
  std::uint64_t shape() {
    std::string text;
    for (++at_; peek().kind == kWord; ++at_) text += peek().text;
    require(')');
    std::uint64_t count = 1;
    for (const std::string& part : split(replace_all(text, ":.", ","), ',')) {
      if (part == "Z") continue;
      if (!is_made_of(part, kDigits)) throw mistake(fmt::format("'{}' is no shape", shortened(text)));
      count *= length_in(part);
    }
    return count;
  }

  void argument() {
    const std::string_view name = peek(1).kind == '=' ? peek().text : "dtype";
    if (peek(1).kind == '=') at_ += 2;
    if (name == "dtype") {
      const std::string_view word = peek().text;
      const std::optional<Type> code =
          unquoted(word) == word ? std::nullopt : find_numpy_code(unquoted(word));
      note_type(code ? *code : in_line(peek().line, [&] { return spelled_type(unquoted(word)); }));
      ++at_;
    } else if (std::ranges::count(kIdleArguments, name) == 0) {
      throw mistake(fmt::format("the argument '{}' is not understood", shortened(name)));
    } else if (accept('(')) {
      while (peek().kind == kWord || peek().kind == ',') ++at_;
      require(')');
    } else {
      require(kWord);
    }
  }

  void note_type(Type type) {
    type_line_ = peek().line;
    type_ = in_line(type_line_, [&] { return agreed_type(type, type_); });
  }

  // C would fill up with zeros, and Haskell would drop the rest.
  void require_count(std::optional<std::uint64_t> stated, std::size_t count) const {
    if (stated && *stated != count)
      throw Misprint(last().line, fmt::format("the shape has {} values, but there are {}", *stated, count));
  }

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }
  [[nodiscard]] const Token& last() const { return tokens_[std::min(at_, tokens_.size()) - 1]; }
  [[nodiscard]] bool is_opener(std::size_t ahead) const { return is_one_of(peek(ahead).kind, kOpeners); }
  [[nodiscard]] bool starts_item() const {
    return is_opener(0) || (peek().kind == kWord && peek().text != "::");
  }

  bool accept(char kind) {
    if (peek().kind != kind) return false;
    ++at_;
    return true;
  }

  void require(char kind) {
    if (!accept(kind)) throw unexpected();
  }

  [[nodiscard]] Misprint mistake(std::string_view cause) const { return {peek().line, cause}; }

  [[nodiscard]] Misprint unexpected() const {
    if (peek().kind == kEnd) return mistake("the values end too early; is a bracket not closed?");
    return mistake(fmt::format("'{}' is out of place among the values", shortened(peek().text)));
  }

  template <class Work>
  static std::invoke_result_t<Work> in_line(std::size_t line, const Work& work) {
    try {
      return work();
    } catch (const Error& cause) {
      throw Misprint(line, cause.what());
    }
  }

  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  std::vector<const Token*> values_;
  std::optional<Type> type_;
  std::size_t type_line_ = 0;
};

}  // namespace

TypedColumn parse_printed_array(std::string_view text, std::optional<Type> wanted) {
  // Web pages have a minus sign and a space of their own.
  const std::string plain = replace_all(replace_all(std::string(text), "\u2212", "-"), "\u00a0", " ");
  return Reader(plain).whole(wanted);
}

}  // namespace lockstep

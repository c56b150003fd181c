// Arrays in brackets, as most languages write and print them.
#include <algorithm>
#include <array>
#include <utility>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/arrays/printed_words.hpp"
#include "formats/arrays/shapes.hpp"
#include "program/type_spelling.hpp"

namespace lockstep {
namespace {

constexpr std::string_view kMarks = "[({])},=;";
constexpr char kWord = 'w';
constexpr char kEnd = '\0';

constexpr auto kWrappers = std::to_array<std::string_view>(
    {"array", "asarray", "devicearray", "tensor", "parameter", "fromlist", "vector", "matrix", "scalar",
     "float", "c", "cu", "cuarray", "cuvector", "cumatrix"});
// These say nothing of the values.
constexpr auto kIdleArguments =
    std::to_array<std::string_view>({"device", "requires_grad", "grad_fn", "weak_type"});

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
      refuse_elision({next.text, next.line});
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

bool starts_number(std::string_view word) { return is_one_of(word[0], kDigits) || is_one_of(word[0], "+-."); }

// What prints an array in this wrapper. With a module, as in np.array, it is source code.
Printer printer_of(std::string_view wrapper) {
  if (wrapper == "tensor") return Printer::PyTorch;
  return wrapper == "array" || wrapper == "Array" || wrapper == "DeviceArray" ? Printer::NumPy
                                                                              : Printer::Unknown;
}

// whole   = [declaration "="] list [";"] ["::" words]
// list    = item {[","] item} [","]
// item    = value | opener list closer | "[" rows "]" | wrapper shape item | wrapper "(" item {"," argument}
// ")" rows    = value {{";"} value} {";"}
class Reader {
 public:
  explicit Reader(std::string_view text) : tokens_(tokens_of(text)) {}

  PrintedWords whole() && {
    const std::optional<Shape> declared = declaration();
    const bool is_in_brackets = peek().kind == '[';
    found_.shape = list(0, true);
    if (declared) found_.shape = stated(*declared, found_.shape);
    if (peek().kind == ';' && peek(1).kind == kEnd) ++at_;
    if (peek().text == "::") annotation();
    if (peek().kind != kEnd) throw unexpected();
    const bool has_commas = std::ranges::count(tokens_, ',', &Token::kind) != 0;
    if (is_in_brackets && !has_commas && !found_.is_column_major)
      found_.printer = found_.words.size() > 1 ? Printer::NumPy : Printer::PerhapsNumPy;
    return std::move(found_);
  }

 private:
  // `const float a[2][2] =` or `a =`. Returns the shape that it states.
  std::optional<Shape> declaration() {
    std::size_t end = 0;
    std::vector<std::string> words;
    for (; peek(end).kind == kWord; ++end) {
      const std::string_view word = peek(end).text;
      if (starts_number(word) || is_one_of(word[0], "'\"")) return std::nullopt;
      if (word != "const" && word != "static" && word != "constexpr") words.emplace_back(word);
    }
    if (words.empty()) return std::nullopt;
    Shape shape;
    bool is_stated = true;
    for (; peek(end).kind == '['; end += peek(end + 1).kind == ']' ? 2 : 3) {
      is_stated = is_stated && is_made_of(peek(end + 1).text, kDigits);
      shape.push_back(length_in(peek(end + 1).text));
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
    return is_stated && !shape.empty() ? std::optional(shape) : std::nullopt;
  }

  // Haskell's `:: Vector Word8` or `:: [Word8]`.
  void annotation() {
    for (++at_; peek().kind != kEnd; ++at_) {
      if (peek().kind == ',') throw unexpected();
      if (const std::optional<Type> type = find_spelled_type(peek().text)) note_type(*type);
    }
  }

  // An item that may stand `alone` then adds no dimension.
  Shape list(unsigned depth, bool alone) {
    Shape row;
    std::uint64_t rows = 0;
    std::optional<bool> by_commas;
    for (; starts_item(); ++rows) {
      const Shape shape = item(depth);
      if (rows != 0 && shape != row) {
        throw Misprint(last().line, fmt::format("a row has the shape {}, but the one before has {}",
                                                shape_text(shape), shape_text(row)));
      }
      row = shape;
      const bool has_comma = accept(',');
      if (!starts_item() || peek().line != last().line) continue;
      if (!has_comma && !peek().is_apart) throw unexpected();
      if (by_commas.value_or(has_comma) != has_comma)
        throw mistake("some values are parted by commas and some by spaces; a number cannot hold a comma");
      by_commas = has_comma;
    }
    if (rows != 1 || !alone || last().kind == ',') row.insert(row.begin(), rows);
    return row;
  }

  Shape item(unsigned depth) {
    if (depth > kDeepestRows) throw mistake(fmt::format("rows are nested more than {} deep", kDeepestRows));
    if (!starts_item()) throw unexpected();
    const Token& first = peek();
    if (first.kind == '[' && has_ahead(';')) return julia_rows();
    ++at_;
    if (first.kind != kWord) {
      Shape shape = list(depth + 1, first.kind == '(');
      require(kClosers[kOpeners.find(first.kind)]);
      return shape;
    }
    if ((is_opener(0) || peek().text == "Z") && !starts_number(first.text)) {
      if (const std::optional<Type> type = find_spelled_type(first.text)) return typed(*type, depth + 1);
      if (std::ranges::count(kWrappers, lower_case(first.text.substr(first.text.rfind('.') + 1))) != 0)
        return wrapped(first.text, depth + 1);
    }
    found_.words.push_back({unquoted(first.text), first.line});
    return {};
  }

  // Whether the brackets that open here hold this mark before any other.
  [[nodiscard]] bool has_ahead(char mark) const {
    std::size_t ahead = 1;
    while (peek(ahead).kind == kWord) ++ahead;
    return peek(ahead).kind == mark;
  }

  // np.float32(1), or Julia's Float32[1, 2] and Float32[1 2].
  Shape typed(Type type, unsigned depth) {
    note_type(type);
    if (peek().kind != '[') return wrapped("", depth);
    found_.is_column_major = true;
    found_.printer = Printer::Shortest;
    return has_ahead(']') && peek(1).kind == kWord && peek(2).kind == kWord ? julia_rows() : item(depth);
  }

  // Spaces part columns, and a run of n semicolons parts dimension n.
  Shape julia_rows() {
    std::vector<Cell> cells;
    Shape index(2);
    bool has_spaces = false;
    bool has_pairs = false;
    for (++at_; peek().kind == kWord;) {
      cells.push_back({{peek().text, peek().line}, index});
      ++at_;
      std::size_t run = peek().line != last().line && peek().kind == kWord ? 1 : 0;
      for (; accept(';'); ++run) {
        if (run == kDeepestRows) throw mistake("the array has too many dimensions");
      }
      index.resize(std::max(index.size(), run));
      const bool goes_on = peek().kind == kWord;
      has_spaces |= run == 0 && goes_on;
      has_pairs |= run == 2 && (goes_on || !has_spaces);
      if (has_spaces && has_pairs) throw mistake("columns are parted both by spaces and by ';;'");
      ++index[run == 0 ? 1 : run - 1];
      if (run == 1 && has_spaces) index[1] = 0;
      std::fill_n(index.begin(), std::max<std::size_t>(run, 1) - 1, 0);
    }
    require(']');
    for (Cell& cell : cells)
      cell.index.resize(has_spaces || has_pairs || index.size() > 2 ? index.size() : 1);
    PrintedWords rows;
    arrange(cells, rows);
    found_.words.insert(found_.words.end(), rows.words.begin(), rows.words.end());
    found_.is_column_major = true;
    return rows.shape;
  }

  Shape wrapped(std::string_view wrapper, unsigned depth) {
    if (peek().text == "Z" || (peek().kind == '(' && peek(1).text.starts_with('Z'))) {
      found_.printer = Printer::Shortest;
      const Shape shape = accelerate_shape();
      return stated(shape, item(depth));
    }
    if (found_.printer == Printer::Unknown) found_.printer = printer_of(wrapper);
    if (peek().kind == '{' && find_spelled_type(peek(1).text)) {  // CuArray{Float32, 1}
      note_type(spelled_type(peek(1).text));
      for (++at_; peek().kind == kWord || peek().kind == ',';) ++at_;
      require('}');
    }
    if (!accept('(')) return item(depth);
    found_.is_column_major |= wrapper == "c";
    Shape shape = wrapper == "c" ? list(depth, false) : item(depth);
    while (accept(',') && peek().kind == kWord) argument(shape);
    require(')');
    return shape;
  }

  // `Z`, or `(Z :. 3 :. 3)`.
  Shape accelerate_shape() {
    if (accept(kWord)) return {};
    std::string text;
    for (++at_; peek().kind == kWord; ++at_) text += peek().text;
    require(')');
    Shape shape;
    for (const std::string& part : split(replace_all(text, ":.", ","), ',')) {
      if (part == "Z") continue;
      if (!is_made_of(part, kDigits)) throw mistake(fmt::format("'{}' is no shape", shortened(text)));
      shape.push_back(length_in(part));
    }
    return shape;
  }

  void argument(Shape& shape) {
    const std::string_view name = peek(1).kind == '=' ? peek().text : "dtype";
    if (peek(1).kind == '=') at_ += 2;
    if (name == "dtype") {
      const std::string_view word = peek().text;
      const std::optional<Type> code =
          unquoted(word) == word ? std::nullopt : find_numpy_code(unquoted(word));
      note_type(code ? *code : in_line(peek().line, [&] { return spelled_type(unquoted(word)); }));
      ++at_;
    } else if (name == "shape" || name == "size") {
      Shape lengths;
      for (require('('); accept(kWord); accept(',')) lengths.push_back(length_in(last().text));
      require(')');
      shape = stated(lengths, shape);
    } else if (std::ranges::count(kIdleArguments, name) == 0) {
      throw mistake(fmt::format("the argument '{}' is not understood", shortened(name)));
    } else {
      require(kWord);
    }
  }

  void note_type(Type type) {
    found_.type_line = peek().line;
    found_.type = in_line(found_.type_line, [&] { return agreed_type(type, found_.type); });
  }

  // C would fill up with zeros, and Haskell would drop the rest.
  [[nodiscard]] Shape stated(const Shape& lengths, const Shape& actual) const {
    double count = 1;
    for (const std::uint64_t length : lengths) count *= static_cast<double>(length);
    if (lengths.size() > kDeepestRows) throw Misprint(last().line, "the array has too many dimensions");
    if (count != static_cast<double>(element_count(actual)))
      throw Misprint(last().line,
                     fmt::format("the shape has {} values, but there are {}", count, element_count(actual)));
    if (actual.size() > 1 && actual != lengths) {
      throw Misprint(last().line, fmt::format("the shape is {}, but the rows have {}", shape_text(lengths),
                                              shape_text(actual)));
    }
    return lengths;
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

  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  PrintedWords found_;
};

}  // namespace

PrintedWords bracketed_words(std::string_view text) { return Reader(text).whole(); }

}  // namespace lockstep

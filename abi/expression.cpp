#include "abi/expression.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "abi/tokens.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep::abi {
namespace {

using Value = std::optional<std::uint64_t>;

constexpr std::size_t kLongest = 128;  // in tokens

// Loosest first. A shift is two tokens.
constexpr std::array<std::string_view, 6> kOperators{"|", "^", "&", "<>", "+-", "*"};

Value literal(std::string_view token, Language language) {
  const std::string text = lower_case(replace_all(std::string(token), "_", ""));
  int base = language == Language::C && text.starts_with('0') ? 8 : 10;
  std::string_view digits = text;
  for (const auto& [prefix, its_base] : {std::pair{"0x", 16}, {"0o", 8}, {"0b", 2}}) {
    if (!text.starts_with(prefix)) continue;
    base = its_base;
    digits.remove_prefix(2);
  }
  std::uint64_t value = 0;
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  const std::string_view suffix = digits.substr(static_cast<std::size_t>(end - digits.data()));
  return failure == std::errc() && (suffix.empty() || is_one_of(suffix[0], "uil")) ? Value(value) : Value();
}

Value apply(char operation, std::uint64_t a, std::uint64_t b) {
  switch (operation) {
    case '|': return a | b;
    case '^': return a ^ b;
    case '&': return a & b;
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '<': return b < 64 ? Value(a << b) : Value();
    default: break;
  }
  // What comes in from the left depends on a type, which is not known here.
  return b < 64 && a >> 63U == 0 ? Value(a >> b) : Value();
}

class Evaluator {
 public:
  Evaluator(Language language, const ValueOfName& value_of) : language_(language), value_of_(value_of) {}

  [[nodiscard]] Value whole(Cursor tokens) const {
    const Value value = binary(tokens, 0);
    return tokens.done() ? value : Value();
  }

 private:
  Value binary(Cursor& tokens, std::size_t level) const {
    if (level == kOperators.size()) return cast(tokens);
    Value left = binary(tokens, level + 1);
    while (left && tokens.sees(Token::Kind::Mark) &&
           is_made_of(tokens.rest()[0].text, kOperators.at(level))) {
      const std::string_view operation = tokens.next();
      if (operation.size() != 1 || (is_one_of(operation[0], "<>") && !tokens.take(operation))) return {};
      const Value right = binary(tokens, level + 1);
      left = right ? apply(operation[0], *left, *right) : Value();
    }
    return left;
  }

  Value cast(Cursor& tokens) const {
    const Value value = unary(tokens);
    while (tokens.take("as")) {
      if (tokens.take("*")) tokens.next();
      tokens.path();
    }
    return value;
  }

  Value unary(Cursor& tokens) const {
    const bool negates = tokens.take("-");
    if (negates || tokens.take(language_ == Language::C ? "~" : "!")) {
      const Value value = unary(tokens);
      return value ? Value(~*value + (negates ? 1 : 0)) : Value();
    }
    if (tokens.sees(Token::Kind::Number)) return literal(tokens.next(), language_);
    if (!tokens.sees("(")) return value_of_(tokens.path());
    const Cursor inside = tokens.group();
    const bool is_cast = language_ == Language::C && (tokens.sees(Token::Kind::Number) || tokens.sees("("));
    return is_cast || is_integer_type(inside) ? unary(tokens) : whole(inside);
  }

  // Before a minus sign, any other name may as well be a value.
  static bool is_integer_type(const Cursor& tokens) {
    return tokens.sees("int") || tokens.sees("unsigned") || tokens.sees("long") || tokens.sees("CUdevice");
  }

  Language language_;
  const ValueOfName& value_of_;
};

}  // namespace

std::optional<std::int64_t> evaluate(std::string_view text, Language language, const ValueOfName& value_of) {
  try {
    const std::vector<Token> tokens = tokenize(text, "");
    if (tokens.size() > kLongest) return std::nullopt;
    return Evaluator(language, value_of).whole(Cursor(tokens, ""));
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool is_same_value(std::int64_t a, std::int64_t b) {
  const auto [low, high] = std::minmax(a, b);
  return a == b || (low < 0 && low >= INT32_MIN && high == low + (std::int64_t{1} << 32U));
}

}  // namespace lockstep::abi

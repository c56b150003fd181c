#include <algorithm>
#include <cctype>
#include <utility>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "program/program.hpp"
#include "program/type_spelling.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kLongestWord = 128;

// A conversion is named after its result: i8(a), or cast_sat_i8(a). A type's name may have underscores too.
Expr node(std::string_view name, std::vector<Expr> operands) {
  const std::string lower = lower_case(name);
  for (std::size_t start = 0; start < name.size(); ++start) {
    if (start > 0 && name[start - 1] != '_') continue;
    const std::optional<Type> to = find_spelled_type(name.substr(start));
    if (!to) continue;
    if (operands.size() != 1) throw Error("{} takes one operand, not {}", name, operands.size());
    return convert(*to, std::move(operands[0]), start == 0 ? "cast" : lower.substr(0, start - 1));
  }
  refuse_ambiguous_type(name);
  // As the array libraries do.
  if (operands.size() == 1 && operands[0].type == Type::Bool &&
      any_glob_matches({"sum", "prod", "*cumsum", "*cumprod"}, lower))
    operands[0] = convert(Type::I64, std::move(operands[0]));
  return call(lower, std::move(operands));
}

// expression = name [ "[" digit "]" ] | name "(" expression { "," expression } ")"
class Parser {
 public:
  Parser(std::string_view text, const Program& program) : text_(text), program_(program) {}

  Expr whole() {
    Expr expr = expression(1);
    skip_space();
    if (at_ < text_.size()) throw unexpected("the end of the expression");
    return expr;
  }

 private:
  Expr expression(unsigned depth) {
    if (depth > kDeepestExpression)
      throw Error("the expression is nested more than {} deep", kDeepestExpression);
    const std::string_view name = word();
    if (!accept('(')) return leaf(name);
    std::vector<Expr> operands{expression(depth + 1)};
    while (accept(',')) operands.push_back(expression(depth + 1));
    if (!accept(')')) throw unexpected("',' or ')'");
    return node(name, std::move(operands));
  }

  // A name in another letter case will do, if it fits only one input.
  [[nodiscard]] auto find_input(std::string_view name) const {
    const std::vector<Input>& inputs = program_.inputs;
    const auto exact = std::ranges::find(inputs, name, &Input::name);
    const auto fits = [&](const Input& input) { return lower_case(input.name) == lower_case(name); };
    if (exact != inputs.end() || std::ranges::count_if(inputs, fits) != 1) return exact;
    return std::ranges::find_if(inputs, fits);
  }

  Expr leaf(std::string_view name) {
    const auto found = find_input(name);
    if (found == program_.inputs.end()) {
      if (std::isdigit(static_cast<unsigned char>(name[0])) != 0) {
        throw Error("the number {} has no type; make it an input with form = \"literal\"", name);
      }
      std::vector<std::string> names;
      names.reserve(program_.inputs.size());
      for (const Input& input : program_.inputs) names.push_back(input.name);
      throw Error("{}", unknown_name("input", name, names));
    }
    unsigned component = 0;
    if (accept('[')) {
      const std::string_view digit = word();
      if (digit.size() != 1 || digit[0] < '0' || digit[0] > '3' || !accept(']')) {
        throw unexpected("a component from [0] to [3]");
      }
      component = static_cast<unsigned>(digit[0] - '0');
    }
    return program_.read(static_cast<std::size_t>(found - program_.inputs.begin()), component);
  }

  std::string_view word() {
    skip_space();
    const std::size_t start = at_;
    while (std::isalnum(peek()) != 0 || peek() == '_') ++at_;
    if (at_ == start) throw unexpected("a name");
    if (at_ - start > kLongestWord) throw Error("a name has more than {} characters", kLongestWord);
    return text_.substr(start, at_ - start);
  }

  bool accept(char wanted) {
    skip_space();
    if (peek() != wanted) return false;
    ++at_;
    return true;
  }

  void skip_space() {
    while (std::isspace(peek()) != 0) ++at_;
  }

  [[nodiscard]] int peek() const { return at_ < text_.size() ? static_cast<unsigned char>(text_[at_]) : 0; }

  [[nodiscard]] Error unexpected(std::string_view wanted) const {
    const bool is_operator = at_ < text_.size() && is_one_of(text_[at_], "+-*/%&|^<>~");
    return Error("expected {} at character {} of the expression{}", wanted, at_ + 1,
                 is_operator ? "; operations are written as calls, such as add(a, b)" : "");
  }

  std::string_view text_;
  const Program& program_;
  std::size_t at_ = 0;
};

}  // namespace

Expr parse_expression(std::string_view text, const Program& program) { return Parser(text, program).whole(); }

}  // namespace lockstep

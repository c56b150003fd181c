#include <algorithm>
#include <cctype>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "oracles/program/program.hpp"

namespace lockstep {
namespace {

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

    // A conversion is named after its result: i8(a), or cast_sat_i8(a).
    const std::size_t last = name.rfind('_');
    const bool bare = last == std::string_view::npos;
    const std::optional<Type> to = find_type(bare ? name : name.substr(last + 1));
    if (!to) return call(name, std::move(operands));
    if (operands.size() != 1) throw Error("{} takes one operand, not {}", name, operands.size());
    return convert(*to, std::move(operands[0]), bare ? "cast" : name.substr(0, last));
  }

  Expr leaf(std::string_view name) {
    const auto found = std::ranges::find(program_.inputs, name, &Input::name);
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
    return Error("expected {} at character {} of the expression", wanted, at_ + 1);
  }

  std::string_view text_;
  const Program& program_;
  std::size_t at_ = 0;
};

}  // namespace

Expr parse_expression(std::string_view text, const Program& program) { return Parser(text, program).whole(); }

}  // namespace lockstep

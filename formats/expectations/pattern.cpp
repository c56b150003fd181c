#include "formats/expectations/pattern.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "program/statement.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

constexpr std::string_view kNameLetters = "abcdefghijklmnopqrstuvwxyz0123456789_*?|";

// As an expression's text has it: a conversion is named after its result.
std::string name_in_text(const Operation& operation, Type result) {
  if (operation.signature != Signature::Conversion) return std::string(operation.name);
  return operation.name == "cast" ? name_of(result) : fmt::format("{}_{}", operation.name, name_of(result));
}

std::vector<std::string> names_of_nodes() {
  std::vector<std::string> names = operation_names();
  for (const Operation& operation : operations()) {
    if (operation.signature != Signature::Conversion) continue;
    std::erase(names, operation.name);
    for (const std::string& type : type_names()) names.push_back(name_in_text(operation, *find_type(type)));
  }
  return names;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Pattern whole() {
    Pattern pattern = next(0);
    if (!trimmed(rest_).empty()) throw Error("'{}' follows the end of the pattern", shortened(rest_));
    return pattern;
  }

 private:
  std::string_view word() {
    rest_ = trimmed(rest_);
    const std::string_view found = rest_.substr(0, rest_.find_first_not_of(kNameLetters));
    if (found.empty()) throw Error("the pattern needs a name at '{}'", shortened(rest_));
    rest_.remove_prefix(found.size());
    return found;
  }

  bool take(char c) {
    rest_ = trimmed(rest_);
    const bool is_there = rest_.starts_with(c);
    rest_.remove_prefix(is_there ? 1 : 0);
    return is_there;
  }

  Pattern next(unsigned depth) {
    if (depth > kDeepestExpression)
      throw Error("the pattern is nested more than {} deep", kDeepestExpression);
    Pattern pattern;
    std::string_view names = word();
    for (const Form form : {Form::Scalar, Form::Literal, Form::Index}) {
      if (pattern.form || names != name_of(form)) continue;
      pattern.form = form;
      names = word();
    }
    pattern.names = split(names, '|');
    if (!pattern.form && take('(')) {
      pattern.operands.push_back(next(depth + 1));
      while (take(',')) pattern.operands.push_back(next(depth + 1));
      if (!take(')')) throw Error("the pattern needs a ')' at '{}'", shortened(rest_));
    }
    require_names(pattern);
    return pattern;
  }

  static void require_names(const Pattern& pattern) {
    static const std::vector<std::string> nodes = names_of_nodes();
    const std::vector<std::string> known = pattern.is_leaf() ? type_names() : nodes;
    for (const std::string& glob : pattern.names) {
      if (std::ranges::none_of(known, [&](const std::string& name) { return glob_matches(glob, name); }))
        throw Error("{}", unknown_name(pattern.is_leaf() ? "type" : "operation", shortened(glob), known));
    }
  }

  std::string_view rest_;
};

// An operation with its operands, or neither for a leaf.
struct Call {
  const Operation* operation = nullptr;
  Operands operands;
};

Call call_at(const Expr& expr, const Program& program) {
  const bool names_result = expr.operation == nullptr && expr.source >= program.inputs.size();
  const Statement* statement = names_result ? program.sole_statement() : nullptr;
  Call found{statement != nullptr ? statement->operation : expr.operation};
  for (const Expr& operand : statement != nullptr ? statement->operands : expr.operands)
    found.operands.push_back(&operand);
  if (statement != nullptr && statement->is(kinds::surface_write)) {
    // Each component of a surface depends on one of the values that are written.
    const std::size_t first = found.operands.size() - statement->result.components;
    found.operands[first] = found.operands[first + expr.component];
    found.operands.resize(first + 1);
  }
  return found;
}

bool reads_form(const Expr& expr, Form form, const Program& program) {
  const Call call = call_at(expr, program);
  if (call.operation == nullptr) return program.value(expr.source).form == form;
  return std::ranges::any_of(call.operands, [&](const Expr* one) { return reads_form(*one, form, program); });
}

// Compilers reason about all that is made from indices and constants as they do about an index.
bool is_made_from_an_index(const Expr& expr, const Program& program) {
  return reads_form(expr, Form::Index, program) && !reads_form(expr, Form::Array, program);
}

bool has_form(const Expr& expr, Form form, const Program& program) {
  return form == Form::Index ? is_made_from_an_index(expr, program)
                             : expr.operation == nullptr && program.value(expr.source).form == form;
}

bool commutes(const Operation& operation) {
  static const std::vector<std::string> names = split("add mul min max and or xor eq ne", ' ');
  return std::ranges::count(names, operation.name) != 0;
}

bool bind(const Pattern& pattern, const Expr& expr, const Program& program, Operands& bound) {
  if (pattern.is_leaf()) {
    bound.push_back(&expr);
    return any_glob_matches(pattern.names, name_of(expr.type)) &&
           (!pattern.form || has_form(expr, *pattern.form, program));
  }
  const std::size_t count = pattern.operands.size();
  const Call call = call_at(expr, program);
  if (call.operands.size() != count ||
      !any_glob_matches(pattern.names, name_in_text(*call.operation, expr.type)))
    return false;
  const std::size_t before = bound.size();
  const auto binds_from = [&](std::size_t first) {
    bound.resize(before);
    for (std::size_t n = 0; n < count; ++n) {
      if (!bind(pattern.operands[n], *call.operands[(first + n) % count], program, bound)) return false;
    }
    return true;
  };
  return binds_from(0) || (commutes(*call.operation) && binds_from(1));
}

}  // namespace

bool Pattern::is_one_operation() const {
  return !is_leaf() && std::ranges::all_of(operands, [](const Pattern& one) {
    return one.is_leaf() && one.form != Form::Index;
  });
}

std::size_t Pattern::leaves() const {
  std::size_t count = is_leaf() ? 1 : 0;
  for (const Pattern& operand : operands) count += operand.leaves();
  return count;
}

Pattern parse_pattern(std::string_view text) { return Parser(text).whole(); }

std::string to_text(const Pattern& pattern) {
  const std::string names = join(pattern.names, "|");
  if (pattern.is_leaf()) return pattern.form ? name_of(*pattern.form) + ' ' + names : names;
  std::vector<std::string> operands;
  for (const Pattern& operand : pattern.operands) operands.push_back(to_text(operand));
  return fmt::format("{}({})", names, join(operands, ", "));
}

Pattern pattern_of(const Expr& expr, const Program& program) {
  const Call call = call_at(expr, program);
  if (call.operation == nullptr) {
    const Input& input = program.value(expr.source);
    const bool is_plain = input.is_in_memory() || input.form == Form::Generated;
    return {.names = {name_of(expr.type)}, .form = is_plain ? std::nullopt : std::optional(input.form)};
  }
  Pattern pattern{.names = {name_in_text(*call.operation, expr.type)}};
  for (const Expr* operand : call.operands) pattern.operands.push_back(pattern_of(*operand, program));
  return pattern;
}

Pattern for_any_width(Pattern pattern) {
  if (const std::optional<Type> type = find_type(pattern.names[0]); type && *type != Type::Bool)
    pattern.names = split(is_float(*type) ? "f16 bf16 f32 f64 f8*" : "i8 u8 i16 u16 i32 u32 i64 u64", ' ');
  for (Pattern& operand : pattern.operands) operand = for_any_width(std::move(operand));
  return pattern;
}

std::string operations_of(const Expr& expr, const Program& program) {
  const Call call = call_at(expr, program);
  if (call.operation == nullptr) {
    const Statement* statement = program.statement_for(expr.source);
    return statement == nullptr ? "_" : fmt::format("{}(...)", statement->operation->name);
  }
  std::vector<std::string> operands;
  for (const Expr* operand : call.operands) operands.push_back(operations_of(*operand, program));
  if (commutes(*call.operation)) std::ranges::sort(operands);
  return fmt::format("{}({})", call.operation->name, join(operands, ", "));
}

std::optional<Operands> match(const Pattern& pattern, const Expr& expr, const Program& program) {
  if (!program.is_elementwise() && program.sole_statement() == nullptr) return std::nullopt;
  Operands bound;
  return bind(pattern, expr, program, bound) ? std::optional(std::move(bound)) : std::nullopt;
}

bool is_like_an_input(const Expr& expr, const Program& program) {
  return (expr.operation == nullptr && expr.source < program.inputs.size()) ||
         is_made_from_an_index(expr, program);
}

std::optional<Operands> match_whole(const Pattern& pattern, const Expr& expr, const Program& program) {
  std::optional<Operands> bound = match(pattern, expr, program);
  const auto is_input = [&](const Expr* one) { return is_like_an_input(*one, program); };
  return bound && std::ranges::all_of(*bound, is_input) ? bound : std::nullopt;
}

}  // namespace lockstep

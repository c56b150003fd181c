#include "program/program.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "base/error.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

void require_served(const Operation& operation, Type type) {
  if (!operation.serves(type)) throw Error("{} is not defined for {}", operation.name, name_of(type));
}

void require_known_options(const Statement& statement) {
  const std::span<const OptionRule> rules = statement.kind().options;
  for (const auto& [name, values] : statement.options) {
    const auto rule = std::ranges::find(rules, name, &OptionRule::name);
    if (rule == rules.end()) throw Error("{} has no option '{}'", statement.operation->name, name);
    if (!rule->is_list && (values.size() != 1 || !values[0])) throw Error("{} is one number", name);
  }
}

// Views in which every extent is 1: enough to tell the number of dimensions.
std::vector<TensorView> unit_views(const Program& program) {
  std::vector<TensorView> views;
  for (std::size_t n = 0; n < program.value_count(); ++n)
    views.push_back(dense_view(Shape(program.value(n).has_shape() ? program.value(n).rank : 0, 1)));
  return views;
}

std::string unused_name(const Program& program) {
  for (std::size_t number = program.statements.size() + 1;; ++number) {
    std::string name = fmt::format("t{}", number);
    bool is_taken = false;
    for (std::size_t n = 0; n < program.value_count(); ++n) is_taken |= program.value(n).name == name;
    if (!is_taken) return name;
  }
}

}  // namespace

Type value_type(const Input& input) {
  const bool widened = input.route == Route::Texture && (input.texture.normalized || input.type == Type::F16);
  return widened ? Type::F32 : input.type;
}

Expr call(std::string_view operation, std::vector<Expr> operands) {
  const Operation& found = operation_named(operation);
  if (found.kind != nullptr) throw Error("{} is no element-wise operation", operation);
  if (found.signature == Signature::Conversion) {
    throw Error("{} needs the type to convert to: write it as {}", operation,
                operation == "cast" ? "i32(a)" : fmt::format("{}_i32(a)", operation));
  }
  if (operands.empty()) throw Error("{} needs operands", operation);
  const Type type = operands[std::min(defining_operand(found), operands.size() - 1)].type;
  if (operation == "div" && is_integer(type)) {
    throw Error("div is float division; say div_trunc or div_floor");
  }
  require_served(found, type);
  std::vector<Type> given;
  given.reserve(operands.size());
  for (const Expr& operand : operands) given.push_back(operand.type);
  if (const std::vector<Type> wanted = operand_types(found, type); given != wanted) {
    throw Error("{} takes ({}), not ({})", operation, names_of(wanted), names_of(given));
  }
  return {.type = result_type_of(found, type), .operation = &found, .operands = std::move(operands)};
}

Expr convert(Type to, Expr operand, std::string_view operation) {
  const Operation& found = operation_named(operation);
  if (found.signature != Signature::Conversion) throw Error("{} is no conversion", operation);
  if (!found.converts(operand.type, to)) {
    throw Error("{} is not defined for {} to {}", operation, name_of(operand.type), name_of(to));
  }
  return {.type = to, .operation = &found, .operands = {std::move(operand)}};
}

unsigned size_of(const Expr& expr) {
  unsigned size = 0;
  for_each_node(expr, [&](const Expr& node) { size += node.operation == nullptr ? 0 : 1; });
  return size;
}

void for_each_node(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  visit(expr);
  for (const Expr& operand : expr.operands) for_each_node(operand, visit);
}

std::vector<std::size_t> values_read_by(std::span<const Expr> exprs) {
  std::vector<std::size_t> values;
  for (const Expr& expr : exprs) {
    for_each_node(expr, [&](const Expr& node) {
      if (node.operation == nullptr && std::ranges::count(values, node.source) == 0)
        values.push_back(node.source);
    });
  }
  return values;
}

bool Statement::takes_array() const { return kind().first != FirstOperand::Elements; }

std::optional<std::int64_t> Statement::option(std::string_view name) const {
  const auto found = options.find(name);
  return found == options.end() ? std::nullopt : found->second.at(0);
}

Expr Program::read(std::size_t number, unsigned component) const {
  const Input& source = value(number);
  if (component >= source.components) throw Error("{} has no component {}", source.name, component);
  return {.type = value_type(source), .source = number, .component = component};
}

Expr Program::add(Input input) {
  if (!statements.empty()) throw std::logic_error("an input was added after a statement");
  inputs.push_back(std::move(input));
  return read(inputs.size() - 1);
}

Expr Program::literal(Type type, Bits bits) {
  return add({.name = fmt::format("k{}", inputs.size()), .type = type, .form = Form::Literal, .value = bits});
}

Expr Program::apply(const Operation& operation, std::vector<Expr> operands, StatementOptions options) {
  if (operands.empty()) throw Error("{} needs operands", operation.name);
  Statement statement{&operation, std::move(operands), std::move(options)};
  const Expr& first = statement.operands[0];
  require_served(operation, first.type);
  require_known_options(statement);
  statement.result = {
      .name = unused_name(*this), .type = result_type_of(operation, first.type), .strided = true};
  const std::vector<TensorView> views = unit_views(*this);
  TensorView whole;
  if (statement.takes_array()) {
    if (first.operation != nullptr || !value(first.source).is_in_memory())
      throw Error("the first operand of {} must be an array in memory", operation.name);
    statement.result.components = value(first.source).components;
    whole = views[first.source];
  }
  statement.kind().check(statement, *this);
  statement.result.rank = static_cast<unsigned>(
      statement.kind().result(statement, whole, shape_of(statement.element_operands(), views)).shape.size());
  statements.push_back(std::move(statement));
  return read(value_count() - 1);
}

void Program::add_output(std::string name, std::vector<Expr> components) {
  const auto rank = static_cast<unsigned>(at_least_1d(shape_of(components, unit_views(*this))).size());
  outputs.push_back({.name = std::move(name), .components = std::move(components), .rank = rank});
}

void Program::add_output(std::string name, std::size_t number) {
  std::vector<Expr> components;
  for (unsigned c = 0; c < value(number).components; ++c) components.push_back(read(number, c));
  add_output(std::move(name), std::move(components));
}

void Program::set_rank(unsigned rank) {
  for (Input& input : inputs) input.rank = input.has_shape() ? rank : 1;
  for (Output& output : outputs) output.rank = rank;
}

std::size_t Program::storage_of(std::size_t number) const {
  const Statement* statement = statement_for(number);
  return statement != nullptr && statement->kind().result_aliases_first
             ? storage_of(statement->operands[0].source)
             : number;
}

bool Program::is_written(std::size_t number) const {
  return std::ranges::any_of(statements, [&](const Statement& one) {
    return one.kind().first == FirstOperand::Written &&
           storage_of(one.operands[0].source) == storage_of(number);
  });
}

bool Program::is_table(std::size_t number) const {
  return std::ranges::any_of(statements, [&](const Statement& one) {
    return one.takes_array() && one.operands[0].source == number;
  });
}

std::optional<std::size_t> Program::value_behind(std::size_t output) const {
  const std::vector<Expr>& components = outputs[output].components;
  const std::size_t number = components[0].source;
  if (components[0].operation != nullptr || components.size() != value(number).components)
    return std::nullopt;
  for (unsigned c = 0; c < components.size(); ++c) {
    if (components[c] != read(number, c)) return std::nullopt;
  }
  return number;
}

std::optional<std::size_t> Program::written_input_behind(std::size_t output) const {
  std::optional<std::size_t> number = value_behind(output);
  while (number && *number >= inputs.size()) {
    const Statement& statement = *statement_for(*number);
    const bool is_same =
        statement.kind().first == FirstOperand::Written && statement.kind().result_aliases_first;
    number = is_same ? std::optional(statement.operands[0].source) : std::nullopt;
  }
  return number && is_written(*number) ? number : std::nullopt;
}

const Statement* Program::sole_statement() const {
  return statements.size() == 1 && outputs.size() == 1 && value_behind(0) == inputs.size() ? statements.data()
                                                                                           : nullptr;
}

void Program::for_each_expr(const std::function<void(const Expr&)>& visit) const {
  for (const Statement& statement : statements) std::ranges::for_each(statement.operands, visit);
  for (const Output& output : outputs) std::ranges::for_each(output.components, visit);
}

void Program::change_each_expr(const std::function<void(Expr&)>& change) {
  for (Statement& statement : statements) std::ranges::for_each(statement.operands, change);
  for (Output& output : outputs) std::ranges::for_each(output.components, change);
}

std::string name_of_input(std::size_t number) {
  constexpr std::size_t kLetters = 26;
  return static_cast<char>('a' + (number % kLetters)) +
         (number < kLetters ? "" : std::to_string(number / kLetters));
}

std::string name_of(Form form) {
  return std::array{"array", "scalar", "literal", "index", "generated"}.at(static_cast<std::size_t>(form));
}

std::string name_of(Route route) {
  return std::array{"global", "vector", "shared", "texture", "surface"}.at(static_cast<std::size_t>(route));
}

std::string name_of(TextureMemory memory) {
  return std::array{"linear", "pitched", "array", "layered", "mipmapped"}.at(
      static_cast<std::size_t>(memory));
}

std::string name_of(Beyond beyond) {
  return std::array{"trap", "clamp", "zero"}.at(static_cast<std::size_t>(beyond));
}

std::string name_of(Map map) {
  return std::array{"slice", "spread", "runs"}.at(static_cast<std::size_t>(map));
}

}  // namespace lockstep

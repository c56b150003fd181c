#include "program/program.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "program/root.hpp"

namespace lockstep {
namespace {

std::string type_list(const std::vector<Type>& types) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const Type type : types) names.push_back(name_of(type));
  return join(names, ", ");
}

void require_served(const Operation& operation, Type type) {
  if (!operation.serves(type)) throw Error("{} is not defined for {}", operation.name, name_of(type));
}

void require_element_wise(const Expr& operand) {
  if (operand.operation != nullptr && operand.operation->is_root())
    throw Error("{} can only be the outermost operation", operand.operation->name);
}

}  // namespace

Type value_type(const Input& input) {
  const bool widened = input.route == Route::Texture && (input.texture.normalized || input.type == Type::F16);
  return widened ? Type::F32 : input.type;
}

Expr call(std::string_view operation, std::vector<Expr> operands) {
  // As in NumPy, these are reductions when they have one operand.
  const bool reduces = operands.size() == 1 && (operation == "min" || operation == "max");
  const Operation& found = operation_named(reduces ? fmt::format("a{}", operation) : std::string(operation));
  std::ranges::for_each(operands, require_element_wise);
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
  if (found.is_root()) return {root_type(found, given), &found, std::move(operands)};
  if (const std::vector<Type> wanted = operand_types(found, type); given != wanted) {
    throw Error("{} takes ({}), not ({})", operation, type_list(wanted), type_list(given));
  }
  return {.type = result_type_of(found, type), .operation = &found, .operands = std::move(operands)};
}

Expr convert(Type to, Expr operand, std::string_view operation) {
  const Operation& found = operation_named(operation);
  if (found.signature != Signature::Conversion) throw Error("{} is no conversion", operation);
  require_element_wise(operand);
  if (!found.converts(operand.type, to)) {
    throw Error("{} is not defined for {} to {}", operation, name_of(operand.type), name_of(to));
  }
  return {.type = to, .operation = &found, .operands = {std::move(operand)}};
}

Expr Program::add(Input input) {
  inputs.push_back(std::move(input));
  return read(inputs.size() - 1);
}

Expr Program::literal(Type type, Bits value) {
  return add(
      {.name = fmt::format("k{}", inputs.size()), .type = type, .form = Form::Literal, .value = value});
}

Expr Program::read(std::size_t input, unsigned component) const {
  const Input& source = inputs.at(input);
  if (component >= source.components) throw Error("{} has no component {}", source.name, component);
  return {.type = value_type(source), .input = input, .component = component};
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

std::string to_text(const Expr& expr, const Program& program) {
  if (expr.operation == nullptr) {
    const Input& input = program.inputs.at(expr.input);
    return input.components == 1 ? input.name : fmt::format("{}[{}]", input.name, expr.component);
  }
  std::string text(expr.operation->name);
  if (expr.operation->signature == Signature::Conversion) {
    text = text == "cast" ? name_of(expr.type) : fmt::format("{}_{}", text, name_of(expr.type));
  }
  const char* separator = "(";
  for (const Expr& operand : expr.operands) {
    text.append(std::exchange(separator, ", ")).append(to_text(operand, program));
  }
  return text + ')';
}

std::string name_of_input(std::size_t number) {
  constexpr std::size_t kLetters = 26;
  return static_cast<char>('a' + (number % kLetters)) +
         (number < kLetters ? "" : std::to_string(number / kLetters));
}

std::string name_of(Form form) {
  return std::array{"array", "scalar", "literal", "index", "generated", "table"}.at(
      static_cast<std::size_t>(form));
}

std::string name_of(Route route) {
  return std::array{"global", "vector", "shared", "texture", "surface"}.at(static_cast<std::size_t>(route));
}

std::string name_of(TextureMemory memory) {
  return std::array{"linear", "pitched", "array", "layered", "mipmapped"}.at(
      static_cast<std::size_t>(memory));
}

std::string key_of(const Program& program) {
  std::string key = std::to_string(program.rank) + (program.packed ? "p" : "");
  if (program.axis) key += fmt::format("@{}", *program.axis);
  for (const Input& in : program.inputs) {
    key +=
        fmt::format(";{}:{},{},{},{},{},{},{},{},{},{},{}", in.name, name_of(in.type), name_of(in.form),
                    in.value, in.step, static_cast<int>(in.map), in.components, in.strided, name_of(in.route),
                    name_of(in.texture.memory), in.texture.normalized, in.texture.reference_arch);
    if (in.in_place) key += '!';
    if (in.route == Route::Surface) key += std::to_string(static_cast<int>(in.texture.beyond));
  }
  for (const Output& out : program.outputs) {
    key += fmt::format(";{}:{},{}", out.name, out.strided, name_of(out.route));
    for (const Expr& component : out.components) key.append("=").append(to_text(component, program));
  }
  return key;
}

}  // namespace lockstep

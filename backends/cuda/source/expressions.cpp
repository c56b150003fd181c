// The part of a Writer that spells expressions.

#include <algorithm>
#include <array>

#include "backends/cuda/source/spelling.hpp"
#include "backends/cuda/source/writer.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

std::string word_text(Type type) { return size_of(type) == 8 ? "u64" : "u32"; }

std::string from_bits(Type type, const std::string& bits) {
  return fmt::format(fmt::runtime(is_float(type) ? "ls_from_bits<{}>({})" : "({})({})"), name_of(type), bits);
}

std::string literal_text(Type type, Bits bits) { return from_bits(type, fmt::format("{:#x}ull", bits)); }

std::string index_text(const Input& input, const std::string& element) {
  if (!is_integer(input.type)) unsupported("an index of type " + name_of(input.type));
  return fmt::format("({0})(({1}){2} + ({1}){3} * ({1})({4}))", name_of(input.type), word_text(input.type),
                     literal_text(input.type, input.value), literal_text(input.type, input.step), element);
}

std::string generated_text(const Input& input, const std::string& index) {
  const unsigned width = width_of(input.type);
  if (input.map == Map::Slice)
    return from_bits(input.type,
                     fmt::format("({}) >> {} & {:#x}ull", index, input.value, mask_of(input.type)));
  const std::string at =
      fmt::format("({}) / {} + {:#x}ull", index, input.map == Map::Runs ? kRunLength : 1, input.value);
  return from_bits(input.type, is_float(input.type) ? fmt::format("ls_spread_float({}, {}, {})", at, width,
                                                                  fraction_bits_of(input.type))
                                                    : fmt::format("ls_spread_integer({}, {})", at, width));
}

}  // namespace

// `x` differs from the thread's own only in a packed program.
std::string Writer::leaf(const Expr& expr, const std::string& x) const {
  const Input& input = program_.value(expr.source);
  const std::string rows_before = rank_ == 1 ? "" : "y * width + ";
  switch (input.form) {
    case Form::Scalar: return fmt::format("in{}", expr.source);
    case Form::Literal:
      return literal_text(input.type, through(lowering_.hooks.literal, {input.type, input.value}).bits);
    case Form::Index: return index_text(input, rows_before + x);
    case Form::Generated:
      return generated_text(input, fmt::format("in{} + {}{}", expr.source, rows_before, x));
    case Form::Array: break;
  }
  return array_leaf(expr, x);
}

// map_kernel.cpp defines the variables that routes go through.
std::string Writer::array_leaf(const Expr& expr, const std::string& x) const {
  const Array& array = *std::ranges::find(inputs_, expr.source, &Array::number);
  switch (array.route) {
    case Route::Vector:
      return fmt::format("loaded{}.at[j * {} + {}]", array.number, array.components, expr.component);
    case Route::Shared:
      return fmt::format("tile{}[(x - block) * {} + {}]", array.number, array.components, expr.component);
    case Route::Texture:
      return fmt::format("texel{}.{}", array.number, std::string_view("xyzw").at(expr.component));
    case Route::Surface: unsupported("a surface inside an expression");
    case Route::Global: break;
  }
  return element(array, expr.component, x);
}

// Both threads of a pair compute both lanes, and each keeps its own.
std::string Writer::pair(const Expr& operand) const {
  if (operand.operation != nullptr || program_.value(operand.source).route != Route::Global)
    unsupported("packed trees or routes");
  return fmt::format("ls_pair({}, {})", leaf(operand, "(x & ~1ull)"),
                     leaf(operand, "((x | 1) < width ? x | 1 : x)"));
}

std::string Writer::compute(const Expr& node, const Expr* parent) {
  Spelling spelling = spelling_of(node, program_.packed);
  requirements().need_arch(spelling.first_arch, node.operation->name);
  if (spelling.device_only) requirements().device_only = node.operation->name;
  requirements().uses_narrow_floats |= is_narrow(node.type);
  std::array<std::string, 3> operands;
  for (std::size_t i = 0; i < node.operands.size(); ++i)
    operands.at(i) = program_.packed ? pair(node.operands[i]) : value(node.operands[i], &node);
  // Only an element-wise program is launched with inputs for which it is undefined.
  if (spelling.can_trap && requirements().generates_inputs && program_.is_elementwise())
    line("if (ls_traps({}, {})) return;", operands[0], operands[1]);
  const OperationSite at =
      through(lowering_.hooks.operation,
              {node, parent, operation_count_++ == 0, variables_, std::move(spelling.pattern), node.type});
  const std::string spelled =
      fmt::format(fmt::runtime(at.pattern), fmt::arg("a", operands[0]), fmt::arg("b", operands[1]),
                  fmt::arg("c", operands[2]), fmt::arg("R", name_of(node.type)),
                  fmt::arg("W", word_text(operand_type(node))));
  return define(node, at.held_as,
                fmt::format(fmt::runtime(program_.packed ? "({})ls_lane({}, x)" : "({})({})"),
                            name_of(at.held_as), spelled));
}

// Gives the value a name, so that a spelling may use an operand twice.
std::string Writer::define(const Expr& expr, Type type, const std::string& text,
                           const std::string& afterwards) {
  const std::string name = fmt::format("v{}", variable_count_++);
  line("const {} {} = {};{}", name_of(through(lowering_.hooks.variable, {type}).type), name, text,
       replace_all(afterwards, "{v}", name));
  return variables_[&expr] = name;
}

std::string Writer::value(const Expr& expr, const Expr* parent) {
  if (expr.operation != nullptr) return compute(expr, parent);
  const LoadSite at = through(lowering_.hooks.load,
                              {program_.value(expr.source), expr.source, variable_count_ == 0, leaf(expr)});
  return define(expr, expr.type, at.text, at.afterwards);
}

std::vector<std::string> Writer::values(std::span<const Expr> exprs) {
  std::vector<std::string> names;
  for (const Expr& expr : exprs) names.push_back(value(expr));
  return names;
}

}  // namespace lockstep::cuda

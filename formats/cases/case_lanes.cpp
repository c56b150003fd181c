#include "formats/cases/case_lanes.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace lockstep {
namespace {

bool is_read_of(const Expr& expr, std::size_t input) {
  return expr.operation == nullptr && expr.input == input;
}

bool uses(const Expr& expr, std::size_t input) {
  bool found = false;
  for_each_node(expr, [&](const Expr& node) { found = found || is_read_of(node, input); });
  return found;
}

Expr add_literal(CaseFile& into, Type type, Bits value) {
  const Expr literal = into.program.literal(type, value);
  into.inputs.emplace_back();
  // The file may have taken the name already.
  std::string& name = into.program.inputs.back().name;
  while (std::ranges::count(into.program.inputs, name, &Input::name) > 1) name += 'k';
  return literal;
}

void substitute(Expr& expr, std::size_t input, const Expr& replacement) {
  if (is_read_of(expr, input)) {
    expr = replacement;
    return;
  }
  for (Expr& operand : expr.operands) substitute(operand, input, replacement);
}

void split_input(CaseFile& into, std::size_t number, unsigned lanes) {
  Input& input = into.program.inputs[number];
  const Type declared = input.type;
  const Type whole = unsigned_type(size_of(declared));
  const Type lane = unsigned_type(size_of(declared) / lanes);
  input.type = lane;
  input.components = lanes;

  Column parts;
  for (const Bits value : into.inputs[number]) {
    for (unsigned i = 0; i < lanes; ++i) parts.push_back((value >> (i * width_of(lane))) & mask_of(lane));
  }
  into.inputs[number] = std::move(parts);

  Expr& expr = into.program.outputs[0].components[0];
  if (!uses(expr, number)) return;
  Expr joined = convert(whole, into.program.read(number));
  for (unsigned i = 1; i < lanes; ++i) {
    const Expr shift = add_literal(into, whole, Bits{i} * width_of(lane));
    joined = call("or", {joined, call("shl", {convert(whole, into.program.read(number, i)), shift})});
  }
  substitute(expr, number, declared == whole ? joined : convert(declared, joined));
}

// Undoes split_input.
class Joiner {
 public:
  Joiner(const Program& program, std::size_t number)
      : program_(program), number_(number), input_(program.inputs[number]) {
    const bool is_unsigned = is_integer(input_.type) && !is_signed_integer(input_.type);
    const unsigned size = size_of(input_.type) * input_.components;
    if (!is_unsigned || input_.form != Form::Array || input_.components == 3 || size > 8) throw refusal();
    whole = unsigned_type(size);
  }

  void rejoin(Expr& expr) {
    if (is_read_of(expr, number_)) throw refusal();
    if (joins(expr, input_.components - 1)) {
      for_each_node(expr, [&](const Expr& node) {
        if (is(node, "shl")) shifts.push_back(node.operands[1].input);
      });
      expr = {.type = whole, .input = number_};
    }
    for (Expr& operand : expr.operands) rejoin(operand);
  }

  Type whole;
  std::vector<std::size_t> shifts;  // the literals that the joints used

 private:
  static bool is(const Expr& expr, std::string_view operation) {
    return expr.operation != nullptr && expr.operation->name == operation;
  }

  [[nodiscard]] bool widens(const Expr& expr, unsigned lane) const {
    return is(expr, "cast") && expr.type == whole && is_read_of(expr.operands[0], number_) &&
           expr.operands[0].component == lane;
  }

  // Whether it puts together the lanes from 0 to `last`.
  [[nodiscard]] bool joins(const Expr& expr, unsigned last) const {
    if (last == 0) return widens(expr, 0);
    if (!is(expr, "or") || !is(expr.operands[1], "shl")) return false;
    const std::vector<Expr>& shifted = expr.operands[1].operands;
    if (!widens(shifted[0], last) || shifted[1].operation != nullptr) return false;
    const Input& shift = program_.inputs[shifted[1].input];
    return shift.form == Form::Literal && shift.value == Bits{last} * width_of(input_.type) &&
           joins(expr.operands[0], last - 1);
  }

  [[nodiscard]] Error refusal() const {
    return Error("a case file cannot describe the components of '{}', which are not lanes of one integer",
                 input_.name);
  }

  const Program& program_;
  std::size_t number_;
  const Input& input_;
};

Column joined_column(const Column& parts, unsigned lanes, unsigned width) {
  Column column(parts.size() / lanes);
  for (std::size_t i = 0; i < column.size() * lanes; ++i)
    column[i / lanes] |= parts[i] << (i % lanes * width);
  return column;
}

void renumber_after(Expr& expr, std::size_t removed) {
  if (expr.operation == nullptr && expr.input > removed) --expr.input;
  for (Expr& operand : expr.operands) renumber_after(operand, removed);
}

}  // namespace

CaseFile split_lanes(WholeCase whole) {
  for (std::size_t i = 0; i < whole.lanes.size(); ++i) {
    if (whole.lanes[i] > 1) split_input(whole.file, i, whole.lanes[i]);
  }
  return std::move(whole.file);
}

WholeCase join_lanes(CaseFile file) {
  std::vector<Input>& inputs = file.program.inputs;
  Expr& expr = file.program.outputs[0].components[0];
  std::vector<unsigned> lanes;
  std::vector<bool> is_shift(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    lanes.push_back(inputs[i].components);
    if (lanes[i] == 1) continue;
    Joiner joiner(file.program, i);
    joiner.rejoin(expr);
    for (const std::size_t shift : joiner.shifts) is_shift[shift] = true;
    file.inputs[i] = joined_column(file.inputs[i], lanes[i], width_of(inputs[i].type));
    inputs[i].type = joiner.whole;
    inputs[i].components = 1;
  }
  for (std::size_t i = inputs.size(); i-- > 0;) {
    if (!is_shift[i] || uses(expr, i)) continue;
    const auto at = static_cast<std::ptrdiff_t>(i);
    inputs.erase(inputs.begin() + at);
    file.inputs.erase(file.inputs.begin() + at);
    lanes.erase(lanes.begin() + at);
    renumber_after(expr, i);
  }
  return {std::move(file), std::move(lanes)};
}

}  // namespace lockstep

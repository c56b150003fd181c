#include "formats/cases/case_lanes.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "formats/cases/case_layout.hpp"

namespace lockstep {
namespace {

bool is_read_of(const Expr& expr, std::size_t input) {
  return expr.operation == nullptr && expr.source == input;
}

bool uses(const Program& program, std::size_t input) {
  bool found = false;
  program.for_each_expr(
      [&](const Expr& expr) { found |= std::ranges::count(values_read_by({&expr, 1}), input) != 0; });
  return found;
}

// Adds `change` to the number of each value from `first` on.
void renumber(Expr& expr, std::size_t first, int change) {
  if (expr.operation == nullptr && expr.source >= first) expr.source += change;
  for (Expr& operand : expr.operands) renumber(operand, first, change);
}

Expr add_literal(Trial& trial, Type type, Bits value) {
  Program& program = trial.program;
  const std::size_t number = program.inputs.size();
  std::string name = fmt::format("k{}", number);
  // The file may have taken the name already.
  while (std::ranges::count(program.inputs, name, &Input::name) != 0) name += 'k';
  program.change_each_expr([&](Expr& expr) { renumber(expr, number, 1); });
  program.inputs.push_back({name, type, Form::Literal, value});
  trial.inputs.emplace_back();
  trial.input_views.push_back(dense_view({}, trial.buffer_count()));
  return program.read(number);
}

void remove_input(WholeCase& whole, std::size_t number) {
  Trial& trial = whole.file.trial;
  const auto erase_from = [&](auto& list) { list.erase(list.begin() + static_cast<std::ptrdiff_t>(number)); };
  erase_from(trial.program.inputs);
  erase_from(trial.inputs);
  erase_from(trial.input_views);
  erase_from(whole.lanes);
  if (number < whole.file.input_places.size()) erase_from(whole.file.input_places);
  trial.program.change_each_expr([&](Expr& expr) { renumber(expr, number, -1); });
}

void substitute(Expr& expr, std::size_t input, const Expr& replacement) {
  if (is_read_of(expr, input)) {
    expr = replacement;
    return;
  }
  for (Expr& operand : expr.operands) substitute(operand, input, replacement);
}

void split_input(Trial& into, std::size_t number, unsigned lanes) {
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

  if (!uses(into.program, number)) return;
  Expr joined = convert(whole, into.program.read(number));
  for (unsigned i = 1; i < lanes; ++i) {
    const Expr shift = add_literal(into, whole, Bits{i} * width_of(lane));
    joined = call("or", {joined, call("shl", {convert(whole, into.program.read(number, i)), shift})});
  }
  if (declared != whole) joined = convert(declared, joined);
  into.program.change_each_expr([&](Expr& expr) { substitute(expr, number, joined); });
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
        if (is(node, "shl")) shifts.push_back(node.operands[1].source);
      });
      expr = {.type = whole, .source = number_};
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
    const Input& shift = program_.value(shifted[1].source);
    return shift.form == Form::Literal && shift.value == Bits{last} * width_of(input_.type) &&
           joins(expr.operands[0], last - 1);
  }

  [[nodiscard]] Error refusal() const {
    return Error("the components of '{}' are not lanes of one integer", input_.name);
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

}  // namespace

CaseFile split_lanes(WholeCase whole) {
  for (std::size_t i = 0; i < whole.lanes.size(); ++i) {
    if (whole.lanes[i] > 1) split_input(whole.file.trial, i, whole.lanes[i]);
  }
  renumber_buffers(whole.file.trial);
  return std::move(whole.file);
}

WholeCase join_lanes(CaseFile file) {
  WholeCase whole{std::move(file)};
  Trial& trial = whole.file.trial;
  std::vector<bool> is_shift(trial.program.inputs.size());
  for (Input& input : trial.program.inputs) {
    const std::size_t n = whole.lanes.size();
    whole.lanes.push_back(input.components);
    if (input.components == 1) continue;
    Joiner joiner(trial.program, n);
    trial.program.change_each_expr([&](Expr& expr) { joiner.rejoin(expr); });
    for (const std::size_t shift : joiner.shifts) is_shift[shift] = true;
    trial.inputs[n] = joined_column(trial.inputs[n], input.components, width_of(input.type));
    input.type = joiner.whole;
    input.components = 1;
  }
  for (std::size_t n = is_shift.size(); n-- > 0;) {
    if (is_shift[n] && !uses(trial.program, n)) remove_input(whole, n);
  }
  return whole;
}

}  // namespace lockstep

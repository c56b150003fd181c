#include "oracles/programs/interpreter.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

bool has_open_elements(const Accepted& values) { return std::ranges::any_of(values.marks, mark::is_open); }

// Arithmetic on floats cannot trap, whatever it is given.
bool is_free_of_integers(std::span<const Expr> exprs) {
  bool is_free = true;
  for (const Expr& expr : exprs)
    for_each_node(expr, [&](const Expr& node) { is_free &= !is_integer(node.type); });
  return is_free;
}

bool is_plain(const Accepted& values) {
  return values.is_exact() && std::ranges::all_of(values.marks, [](Marks marks) { return marks == 0; });
}

bool is_read_for_sign(std::size_t value, std::span<const Expr> exprs) {
  bool is_read = false;
  for (const Expr& expr : exprs) {
    for_each_node(expr, [&](const Expr& node) {
      const Expr* operand = operand_read_for_sign(node);
      is_read |= operand != nullptr && operand->operation == nullptr && operand->source == value;
    });
  }
  return is_read;
}

void mark_nans_as_inexact(Accepted& values) {
  for (std::uint64_t at = 0; at < values.right.size(); ++at) {
    if (is_nan(values.type, values.right[at])) values.marks[at / values.components] |= mark::kInexactInside;
  }
}

}  // namespace

Interpreter::Interpreter(const Trial& trial, const Dialect& dialect, OracleOptions options,
                         const Uncertain& uncertain)
    : trial_(trial), program_(trial.program), dialect_(dialect), options_(options) {
  std::vector<TensorView> inputs = trial.input_views;
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    const Input& input = program_.inputs[n];
    const bool is_shared =
        trial.is_shared(inputs[n]) || (program_.is_written(n) && inputs[n].overlaps_itself());
    if (!is_shared) inputs[n] = dense_view(inputs[n].shape, inputs[n].buffer);
    if (!input.is_in_memory() && !uncertain.contains(n)) continue;
    Accepted values = uncertain.contains(n)
                          ? uncertain.at(n)
                          : Accepted::exactly(input.type, trial.inputs[n], input.components);
    if (!is_shared) {
      buffers_[inputs[n].buffer] = std::move(values);
      continue;
    }
    Accepted& buffer =
        buffers_.try_emplace(inputs[n].buffer, Accepted{input.type, input.components}).first->second;
    buffer.marks.resize(std::max(buffer.count(), inputs[n].end()));
    buffer.right.resize(buffer.count() * input.components);
    buffer.put(inputs[n].places(), values);
  }
  views_ = views_of_values(program_, inputs, trial.buffer_count());
}

// A mipmap has more values than its view, and is only ever read whole.
Accepted Interpreter::read(std::size_t value, const Shape& shape) const {
  const TensorView view = views_[value].broadcast_to(shape);
  const Accepted& buffer = buffers_.at(view.buffer);
  const bool is_all =
      view.count() == buffer.count() || program_.value(value).texture.memory == TextureMemory::Mipmapped;
  return is_all && view.offset == 0 && view.is_dense() ? buffer : buffer.picked(view.places());
}

std::vector<Accepted> Interpreter::evaluated(std::vector<Output> outputs, const Shape& shape, Use use) const {
  Program parts{.outputs = std::move(outputs)};
  std::vector<Column> columns(program_.value_count());
  for (std::size_t value = 0; value < columns.size(); ++value) parts.inputs.push_back(program_.value(value));
  std::vector<Expr> exprs;
  for (const Output& output : parts.outputs)
    exprs.insert(exprs.end(), output.components.begin(), output.components.end());
  Uncertain uncertain;
  for (const std::size_t value : values_read_by(exprs)) {
    const bool is_array = parts.inputs[value].is_in_memory();
    if (!is_array) columns[value] = trial_.inputs[value];
    if (!buffers_.contains(views_[value].buffer)) continue;
    Accepted values = read(value, shape);
    if (is_array) columns[value] = values.right;
    const bool is_computed = program_.storage_of(value) >= program_.inputs.size() ||
                             program_.is_written(value) || trial_.is_shared(views_[value]);
    if (is_computed && is_read_for_sign(value, exprs)) mark_nans_as_inexact(values);
    if (!is_plain(values)) uncertain[value] = std::move(values);
  }
  return evaluate(parts, columns, element_count(shape), dialect_, options_, uncertain, use).outputs;
}

// A compiler may fuse statements, so what one stores may reach the next unrounded. Inputs may alias each
// other.
Use Interpreter::use_of_operands(std::size_t number) const {
  const Statement& statement = program_.statements[number];
  if (!statement.operation->combines.empty() && statement.operation->combines != "store")
    return is_among(statement.operation->combines, "add sub") ? Use::Term : Use::Operand;
  if (is_read_later(number)) return Use::Term;
  return meaning_of(statement.kind()).only_stores ? Use::Stored : Use::Operand;
}

bool Interpreter::is_read_later(std::size_t number) const {
  const std::size_t buffer = views_[program_.inputs.size() + number].buffer;
  const auto takes_it = [&](std::span<const Expr> exprs) {
    return std::ranges::any_of(values_read_by(exprs),
                               [&](std::size_t value) { return views_[value].buffer == buffer; });
  };
  for (const Statement& later : std::span(program_.statements).subspan(number + 1)) {
    const bool ignores_first = later.kind().replaces_first || meaning_of(later.kind()).answer == nullptr;
    if (takes_it(ignores_first ? later.element_operands() : later.operands)) return true;
  }
  for (std::size_t o = 0; o < program_.outputs.size(); ++o) {
    if (!program_.value_behind(o) && takes_it(program_.outputs[o].components)) return true;
  }
  return false;
}

Task Interpreter::task_for(std::size_t number) const {
  const Statement& statement = program_.statements[number];
  const Operation& operation = *statement.operation;
  const Input& result = statement.result;
  Task task{program_, statement, trial_.texture, result.type == Type::Bool ? Type::Bool : statement.type(),
            shape_of(statement.element_operands(), views_)};
  if (meaning_of(statement.kind()).answer == nullptr) return task;
  task.promises = {dialect_.promise(operation, statement.type(), result.type)};
  if (const auto combining = std::ranges::find(operations(), operation.combines, &Operation::name);
      combining != operations().end())
    task.promises.push_back(dialect_.promise(*combining, task.type, task.type));
  if (is_float(task.type) && !statement.takes_array() && is_read_later(number)) {
    const bool may_be_contracted = operation.combines == "mul" &&
                                   dialect_.promise(operation_named("add"), task.type, task.type).contracts;
    task.may_be_unrounded = may_be_contracted || std::ranges::any_of(task.promises, &Promise::skips_rounding);
  }

  std::vector<Output> parts;
  for (const Expr& operand : statement.element_operands()) parts.push_back({"", {operand}});
  if (task.type != statement.type()) parts[0].components = {convert(task.type, statement.operands[0])};
  task.operands = evaluated(std::move(parts), task.shape, use_of_operands(number));
  task.is_safe =
      std::ranges::none_of(task.operands, has_open_elements) ||
      (meaning_of(statement.kind()).passes_marks && is_free_of_integers(statement.element_operands()));
  if (statement.takes_array()) {
    task.table_shape = views_[statement.operands[0].source].shape;
    task.operands.insert(task.operands.begin(), read(statement.operands[0].source, task.table_shape));
  }
  const std::uint64_t results =
      statement.kind().result_aliases_first ? 0 : views_[program_.inputs.size() + number].count();
  task.result = Accepted::exactly(result.type, Column(results * result.components), result.components);
  return task;
}

void Interpreter::perform(std::size_t number, Task& task) {
  const StatementKind& kind = task.statement.kind();
  if (meaning_of(kind).answer == nullptr) return;
  if (task.is_safe) meaning_of(kind).answer(task);
  task.result.sort();
  if (!kind.result_aliases_first)
    buffers_[views_[program_.inputs.size() + number].buffer] = std::move(task.result);
  if (kind.first != FirstOperand::Written || !task.is_safe) return;
  const TensorView& target = views_[task.statement.operands[0].source];
  buffers_.at(target.buffer).put(target.places(), task.operands[0]);
}

Expected Interpreter::outputs() const {
  if (program_.is_elementwise()) return {evaluated(program_.outputs, trial_.shape(), Use::Stored)};
  Expected expected;
  for (std::size_t o = 0; o < program_.outputs.size(); ++o) {
    const Shape& shape = trial_.output_views[o].shape;
    const std::optional<std::size_t> value = program_.value_behind(o);
    if (value && (*value >= program_.inputs.size() || program_.is_written(*value))) {
      expected.outputs.push_back(read(*value, shape));
    } else {
      // Here an undefined element cannot be replaced, and it may trap.
      expected.outputs.push_back(std::move(evaluated({program_.outputs[o]}, shape, Use::Stored)[0]));
      const bool computes = std::ranges::any_of(program_.outputs[o].components, &Expr::operation);
      if (!computes || !has_open_elements(expected.outputs.back()) ||
          is_free_of_integers(program_.outputs[o].components))
        continue;
      expected.is_safe = false;
      expected.why_unsafe = fmt::format("{} computes with integers, and a value in it may be undefined",
                                        program_.outputs[o].name);
    }
  }
  return expected;
}

}  // namespace lockstep

#include "oracles/statements/pieces.hpp"

#include <algorithm>
#include <numeric>

#include "oracles/statements/accumulator.hpp"
#include "oracles/statements/task.hpp"

namespace lockstep {

PieceOracle::PieceOracle(const Question& question, const Dialect& dialect)
    : question_(question),
      dialect_(dialect),
      count_(element_count(question.shape)),
      lines_(lines_of(question.program, question.shape)) {
  if (root_of(question.program) == nullptr) return;
  const Shape one_period{std::ranges::max(question.inputs, {}, &Column::size).size()};
  terms_ = RootTask({question.program, one_period, question.inputs, question.table}, dialect, {}).operands[0];
  sums_.resize(terms_.size());
  std::exclusive_scan(terms_.begin(), terms_.end(), sums_.begin(), Bits{0});
}

std::pair<Program, std::vector<Column>> PieceOracle::elements(std::uint64_t first,
                                                              std::uint64_t count) const {
  std::pair<Program, std::vector<Column>> part{question_.program, {}};
  for (Input& input : part.first.inputs) {
    const Column& given = question_.inputs[part.second.size()];
    if (input.form == Form::Index) input.value = input_value(input, given, first, 0);
    if (input.form != Form::Array) {
      part.second.push_back(given);
      continue;
    }
    Column& column = part.second.emplace_back();
    column.reserve(count);
    const std::uint64_t period = given.size() - 1;
    for (std::uint64_t from = first % period; column.size() < count; from = 0) {
      const auto values = std::span(given).subspan(from, std::min(period - from, count - column.size()));
      column.insert(column.end(), values.begin(), values.end());
    }
    if (first + count == count_) column.back() = given.back();
  }
  return part;
}

Bits PieceOracle::sum_before(std::uint64_t element) const {
  if (element == count_) return sum_before(element - 1) + terms_.back();
  const std::uint64_t period = terms_.size() - 1;
  return (element / period * sums_.back()) + sums_[element % period];
}

Bits PieceOracle::reduced(std::uint64_t line) const {
  const Expr& root = *root_of(question_.program);
  const std::uint64_t period = terms_.size() - 1;
  if (root.operation->combines != "add") {
    Accumulator accumulator(root.operation->combines, operand_type(root));
    for (const Bits term : terms_) accumulator.add(term);
    const Bits best = accumulator.total().bits;
    return root.operation->name == "argmax" && best == period ? count_ - 1 : best;
  }
  const std::uint64_t first = line * lines_.apart;
  if (lines_.step == 1) return sum_before(first + lines_.length) - sum_before(first);
  Bits sum = line + 1 == lines_.count ? terms_.back() - terms_[(count_ - 1) % period] : 0;
  for (std::uint64_t k = 0, at = first % period, step = lines_.step % period; k < lines_.length; ++k) {
    sum += terms_[at];
    at += at + step < period ? step : step - period;
  }
  return sum;
}

Expected PieceOracle::piece(std::uint64_t first, std::uint64_t count) const {
  const Expr* root = root_of(question_.program);
  if (root == nullptr) {
    const auto [program, columns] = elements(first, count);
    return evaluate(program, columns, count, dialect_);
  }
  Expected expected{.outputs = {Column(count)}, .marks = std::vector<std::uint8_t>(count)};
  expected.latitudes.resize(1);
  Bits before_line = sum_before(first / lines_.length * lines_.length);
  for (std::uint64_t i = 0, k = first % lines_.length; i < count; ++i) {
    Bits& result = expected.outputs[0][i];
    if (root->operation->signature == Signature::Reduction) {
      result = reduced(first + i) & mask_of(root->type);
      continue;
    }
    const Bits so_far = sum_before(first + i + 1);
    result = (so_far - before_line) & mask_of(root->type);
    if (++k != lines_.length) continue;
    k = 0;
    before_line = so_far;
  }
  return expected;
}

}  // namespace lockstep

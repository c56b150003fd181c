#include "oracles/programs/pieces.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "oracles/folds/accumulator.hpp"

namespace lockstep {

PieceOracle::PieceOracle(const Trial& trial, const Dialect& dialect)
    : trial_(trial), dialect_(dialect), count_(trial.count()) {
  if (trial.program.is_elementwise()) return;
  const Statement& statement = trial.program.statements[0];
  lines_ = lines_of(statement, trial.shape());
  const Program operand{.inputs = trial.program.inputs, .outputs = {{"", statement.operands}}};
  const std::uint64_t one_period = std::ranges::max(trial.inputs, {}, &Column::size).size();
  terms_ = std::move(evaluate(operand, trial.inputs, one_period, dialect).outputs[0].right);
  sums_.resize(terms_.size());
  std::exclusive_scan(terms_.begin(), terms_.end(), sums_.begin(), Bits{0});
}

Trial PieceOracle::elements(std::uint64_t first, std::uint64_t count) const {
  Program program = trial_.program;
  program.set_rank(1);
  std::vector<Column> columns;
  for (Input& input : program.inputs) {
    const Column& given = trial_.inputs[columns.size()];
    if (input.form == Form::Index) input.value = input_value(input, given, first, 0);
    if (input.form != Form::Array) {
      columns.push_back(input.form == Form::Generated ? Column{given[0] + first} : given);
      continue;
    }
    Column& column = columns.emplace_back();
    column.reserve(count);
    const std::uint64_t period = given.size() - 1;
    for (std::uint64_t from = first % period; column.size() < count; from = 0) {
      const auto values = std::span(given).subspan(from, std::min(period - from, count - column.size()));
      column.insert(column.end(), values.begin(), values.end());
    }
    if (first + count == count_) column.back() = given.back();
  }
  return dense_trial(std::move(program), {count}, std::move(columns));
}

Bits PieceOracle::sum_before(std::uint64_t element) const {
  if (element == count_) return sum_before(element - 1) + terms_.back();
  const std::uint64_t period = terms_.size() - 1;
  return (element / period * sums_.back()) + sums_[element % period];
}

Bits PieceOracle::reduced(std::uint64_t line) const {
  const Statement& statement = trial_.program.statements[0];
  const std::uint64_t period = terms_.size() - 1;
  if (statement.operation->combines != "add") {
    Accumulator accumulator(statement.operation->combines, statement.type());
    for (const Bits term : terms_) accumulator.add(term);
    const Bits best = accumulator.total().bits;
    return statement.operation->name == "argmax" && best == period ? count_ - 1 : best;
  }
  const std::uint64_t first = lines_.start(line);
  if (lines_.step == 1) return sum_before(first + lines_.length) - sum_before(first);
  Bits sum = line + 1 == lines_.count ? terms_.back() - terms_[(count_ - 1) % period] : 0;
  for (std::uint64_t k = 0, at = first % period, step = lines_.step % period; k < lines_.length; ++k) {
    sum += terms_[at];
    at += at + step < period ? step : step - period;
  }
  return sum;
}

Expected PieceOracle::piece(std::uint64_t first, std::uint64_t count) const {
  if (trial_.program.is_elementwise()) return answer(elements(first, count), dialect_);
  const Statement& statement = trial_.program.statements[0];
  Column results(count);
  Bits before_line = sum_before(first / lines_.length * lines_.length);
  for (std::uint64_t i = 0, k = first % lines_.length; i < count; ++i) {
    Bits& result = results[i];
    if (statement.is(kinds::reduce)) {
      result = reduced(first + i) & mask_of(statement.result.type);
      continue;
    }
    const Bits so_far = sum_before(first + i + 1);
    result = (so_far - before_line) & mask_of(statement.result.type);
    if (++k != lines_.length) continue;
    k = 0;
    before_line = so_far;
  }
  return {{Accepted::exactly(statement.result.type, std::move(results))}};
}

}  // namespace lockstep

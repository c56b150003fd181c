#include "oracles/evaluate.hpp"

#include <algorithm>
#include <span>

#include "base/parallel.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/meaning.hpp"
#include "oracles/texture.hpp"

namespace lockstep {
namespace {

// Small enough for a tree's intermediate columns to stay in the processor's cache.
constexpr std::uint64_t kBlock = 1024;

// Starting a thread costs about as much as this many blocks do.
constexpr std::uint64_t kBlocksForAThread = 8;

// Evaluates trees over one run of elements.
struct Block {
  const Program& program;
  const std::vector<Column>& inputs;
  const Dialect& dialect;
  std::uint64_t first;
  std::span<std::uint8_t> marks;

  [[nodiscard]] Column values(const Expr& expr) const {
    Column column = expr.operation == nullptr ? leaf(expr) : node(expr);
    if (!is_float(expr.type)) return column;
    for (std::size_t i = 0; i < column.size(); ++i) {
      if (is_subnormal(expr.type, column[i])) marks[i] |= mark::kSubnormal;
      if (expr.operation == nullptr && (is_nan(expr.type, column[i]) || is_infinite(expr.type, column[i]))) {
        marks[i] |= mark::kSpecial;
      }
    }
    return column;
  }

  [[nodiscard]] Column leaf(const Expr& expr) const {
    const Input& input = program.inputs[expr.input];
    Column column(marks.size());
    for (std::size_t i = 0; i < column.size(); ++i) {
      column[i] = input_value(input, inputs[expr.input], first + i, expr.component);
    }
    if (input.route == Route::Texture) {
      for (Bits& value : column) value = fetch_texel(input, value);
    }
    return column;
  }

  [[nodiscard]] Column node(const Expr& expr) const {
    std::vector<Column> operands;
    operands.reserve(expr.operands.size());
    for (const Expr& operand : expr.operands) operands.push_back(values(operand));
    Column results(marks.size());
    std::vector<Conditions> met(marks.size());
    Application application{operand_type(expr), expr.type, {}, results, met};
    for (std::size_t i = 0; i < application.operands.size(); ++i) {
      application.operands.at(i) = operands[i < operands.size() ? i : 0].data();
    }
    meaning_of(*expr.operation, application.type, expr.type)(application);

    const Conditions undefined = dialect.undefined(*expr.operation, application.type);
    for (std::size_t i = 0; i < met.size(); ++i) {
      if ((met[i] & undefined) != 0) marks[i] |= mark::kUndefined;
      if ((met[i] & condition::kOverflows) != 0) marks[i] |= mark::kOverflow;
    }
    return results;
  }
};

}  // namespace

Bits input_value(const Input& input, const Column& column, std::uint64_t element, unsigned component) {
  switch (input.form) {
    case Form::Array: return column[(element * input.components) + component];
    case Form::Scalar: return column[0];
    case Form::Literal: return input.value;
    case Form::Index: return (input.value + (input.step * element)) & mask_of(input.type);
  }
  return 0;
}

Expected evaluate(const Program& program, const std::vector<Column>& inputs, std::uint64_t count,
                  const Dialect& dialect, unsigned threads) {
  Expected expected{.marks = std::vector<std::uint8_t>(count)};
  for (const Output& output : program.outputs)
    expected.outputs.emplace_back(count * output.components.size());

  const std::uint64_t blocks = (count + kBlock - 1) / kBlock;
  const auto worthwhile = static_cast<unsigned>(std::min<std::uint64_t>(threads, blocks / kBlocksForAThread));
  parallel_for(blocks, worthwhile, [&](std::size_t number) {
    const std::uint64_t first = number * kBlock;
    const Block block{program, inputs, dialect, first,
                      std::span(expected.marks).subspan(first, std::min(kBlock, count - first))};
    for (std::size_t o = 0; o < program.outputs.size(); ++o) {
      const std::vector<Expr>& components = program.outputs[o].components;
      for (std::size_t c = 0; c < components.size(); ++c) {
        const Column values = block.values(components[c]);
        for (std::size_t i = 0; i < values.size(); ++i) {
          expected.outputs[o][((first + i) * components.size()) + c] = values[i];
        }
      }
    }
  });
  return expected;
}

}  // namespace lockstep

// Another view of the same memory.

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "program/domains.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

using namespace domains;

constexpr std::array kOperations{
    row(kinds::view, "slice", all),
    row(kinds::view, "transpose", all),
};

constexpr auto kOptions =
    std::to_array<OptionRule>({{"start", true}, {"stop", true}, {"step", true}, {"axes", true}});

// No array that is held is longer.
constexpr std::int64_t kLongestStep = std::int64_t{1} << 24U;

void check(Statement& statement, const Program& program) {
  require_one_operand(statement, program);
  const bool slices = statement.operation->name == "slice";
  const unsigned rank = program.value(statement.operands[0].source).rank;
  for (const OptionRule& rule : kOptions) {
    const auto given = statement.options.find(rule.name);
    const bool is_wanted = slices != (rule.name == "axes");
    if (given == statement.options.end() ? is_wanted : !is_wanted || given->second.size() != rank) {
      throw Error("{} takes {}, with one number for each of its operand's {}", statement.operation->name,
                  slices ? "start, stop and step" : "axes", counted(rank, "dimension"));
    }
  }
  if (statement.result.components != 1) throw Error("a view takes an array of one component");
}

// As in Python: a negative end counts from the back, and one that lies outside is moved to the edge.
TensorView sliced(const Statement& statement, TensorView view) {
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    const auto extent = static_cast<std::int64_t>(view.shape[axis]);
    const std::int64_t step = statement.options.at("step")[axis].value_or(1);
    if (step == 0 || step < -kLongestStep || step > kLongestStep)
      throw Error("a slice's step must not be 0, nor longer than {}", kLongestStep);
    const std::int64_t low = step < 0 ? -1 : 0;
    const std::int64_t high = low + extent;
    const auto end = [&](const char* name, std::int64_t usual) {
      const std::optional<std::int64_t> given = statement.options.at(name)[axis];
      return given ? std::clamp(*given < 0 ? *given + extent : *given, low, high) : usual;
    };
    const std::int64_t start = end("start", step < 0 ? high : low);
    const std::int64_t span = (end("stop", step < 0 ? low : high) - start) * (step < 0 ? -1 : 1);
    view.shape[axis] = span <= 0 ? 0 : ((span - 1) / std::abs(step)) + 1;
    if (view.shape[axis] != 0) view.offset += static_cast<std::uint64_t>(start * view.strides[axis]);
    if (view.shape[axis] > 1) view.strides[axis] *= step;
  }
  return view;
}

TensorView transposed(const Statement& statement, const TensorView& view) {
  const OptionValues& axes = statement.options.at("axes");
  TensorView turned = view;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const auto to =
        static_cast<std::size_t>(std::ranges::find(axes, static_cast<std::int64_t>(axis)) - axes.begin());
    if (to == axes.size()) throw Error("the axes of transpose must be 0 to {}, each once", axes.size() - 1);
    turned.shape[to] = view.shape[axis];
    turned.strides[to] = view.strides[axis];
  }
  return turned;
}

TensorView result(const Statement& statement, const TensorView& first, const Shape& /*elements*/) {
  return statement.operation->name == "slice" ? sliced(statement, first) : transposed(statement, first);
}

}  // namespace

constinit const StatementKind kinds::view{.name = "view",
                                          .operations = kOperations,
                                          .options = kOptions,
                                          .first = FirstOperand::Read,
                                          .result_aliases_first = true,
                                          .check = check,
                                          .result = result};

}  // namespace lockstep

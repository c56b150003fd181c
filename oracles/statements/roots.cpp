#include "oracles/statements/roots.hpp"

#include <algorithm>
#include <functional>

#include "oracles/statements/task.hpp"

namespace lockstep {
namespace {

using enum Signature;

bool is_undefined(std::uint8_t marks) { return (marks & mark::kUndefined) != 0; }

void fill_in(const RootTask& task, Expected& expected) {
  if (task.root.operation->takes_table() && task.table_input().route == Route::Surface) {
    answer_surface(task, expected);
  } else if (is_fold(task.question.program)) {
    answer_fold(task, expected);
  } else if (has_root(task.question.program, {Shuffle, Warp})) {
    answer_warp(task, expected);
  } else if (has_root(task.question.program, {Scatter, Fetch})) {
    answer_scatter(task, expected);
  } else {
    (task.root.operation->signature == Gather ? answer_gather : answer_sample)(task, expected);
  }
}

// One result depends on whatever is undefined. Among several, some may only be left out with it.
std::uint8_t marks_if_not_launched(const RootTask& task, std::uint64_t results) {
  std::uint8_t reasons = 0;
  for (const std::uint8_t marks : task.operand_marks) reasons |= marks & mark::kReasons;
  return mark::kUndefined | (reasons == 0 && results > 1 ? mark::kCutOff : reasons);
}

std::vector<std::uint64_t> run_of(std::uint64_t first, std::uint64_t count, std::uint64_t step = 1) {
  std::vector<std::uint64_t> elements(count);
  for (std::uint64_t k = 0; k < count; ++k) elements[k] = first + (k * step);
  return elements;
}

}  // namespace

RootTask::RootTask(const Question& asked, const Dialect& dialect, Effort effort)
    : question(asked),
      root(*root_of(asked.program)),
      type(root.type == Type::Bool ? Type::Bool : operand_type(root)),
      count(element_count(asked.shape)),
      promises{dialect.promise(*root.operation, operand_type(root), root.type)} {
  const auto combining = std::ranges::find(operations(), root.operation->combines, &Operation::name);
  if (combining != operations().end()) promises.push_back(dialect.promise(*combining, type, type));

  const std::size_t skipped = root.operation->takes_table() ? 1 : 0;
  Program parts{.rank = asked.program.rank, .inputs = asked.program.inputs};
  for (const Expr& operand : std::span(root.operands).subspan(skipped))
    parts.outputs.push_back({"", {operand}});
  if (type != operand_type(root)) parts.outputs[0].components = {convert(type, root.operands[0])};
  for (const Expr& component : std::span(asked.program.outputs[0].components).subspan(1)) {
    if (root.operation->signature == Paint) parts.outputs.push_back({"", {component.operands.back()}});
  }
  effort.needs_one_answer = true;
  Expected found = evaluate(parts, asked.inputs, count, dialect, effort);
  operands = std::move(found.outputs);
  operands.insert(operands.begin(), skipped, {});
  operand_marks = std::move(found.marks);
}

std::uint8_t RootTask::marked(Conditions met, std::uint8_t marks) const {
  const auto may_hold = [&](const DialectRule* rule) {
    return rule->conditions == 0 || (rule->conditions & met) != 0;
  };
  for (const Promise& promise : promises) {
    if (!promise.bounds.empty() || std::ranges::any_of(promise.conditional_bounds, may_hold) ||
        std::ranges::any_of(promise.computed, may_hold) ||
        (promise.flushes_operands && (marks & mark::kSubnormal) != 0))
      marks |= mark::unjudged(mark::kInexactInside);
    // Whether a partial result falls in a range depends on the grouping, and there it may be anything.
    constexpr std::uint8_t kMayBeInRange = mark::kOrderMatters | mark::kInexactInside;
    for (const DialectRule* rule : promise.undefined) {
      if (may_hold(rule)) marks |= rule->range ? mark::unjudged(kMayBeInRange) : mark::of_rule(*rule);
    }
  }
  return marks;
}

Expected answer(const Question& question, const Dialect& dialect, Effort effort) {
  const Program& program = question.program;
  if (root_of(program) == nullptr)
    return evaluate(program, question.inputs, element_count(question.shape), dialect, effort);

  const RootTask task(question, dialect, effort);
  const std::uint64_t results = element_count(result_shape(program, question.shape, question.table));
  Expected expected{.outputs = {Column(results * program.outputs[0].components.size())},
                    .latitudes = {{}},
                    .marks = std::vector<std::uint8_t>(results),
                    .is_safe = std::ranges::none_of(task.operand_marks, is_undefined)};
  if (expected.is_safe) fill_in(task, expected);
  if (!expected.is_safe)
    std::ranges::replace_if(expected.marks, std::not_fn(is_undefined), marks_if_not_launched(task, results));
  expected.latitudes[0].sort();
  return expected;
}

void follow_order(const Question& question, const std::vector<Column>& actual, Expected& expected) {
  if (has_root(question.program, {Fetch}))
    follow_fetches(RootTask(question, {}, {}), actual[0], expected.outputs[0]);
}

std::vector<std::uint64_t> elements_behind(const Question& question, std::uint64_t result) {
  const Program& program = question.program;
  const std::uint64_t count = element_count(question.shape);
  if (is_fold(program)) {
    const Lines lines = lines_of(program, question.shape);
    if (has_root(program, {Reduction})) return run_of(result * lines.apart, lines.length, lines.step);
    const std::uint64_t before = result / lines.step % lines.length;
    return run_of(result - (before * lines.step), before + 1, lines.step);
  }
  if (has_root(program, {Shuffle, Warp})) {
    const std::uint64_t first = result / kWarpSize * kWarpSize;
    return run_of(first, std::min<std::uint64_t>(kWarpSize, count - first));
  }
  if (has_root(program, {Paint})) return run_of(0, count);
  if (!has_root(program, {Scatter, Fetch})) return {result};
  const Column places = RootTask(question, {}, {}).operands[1];
  std::vector<std::uint64_t> elements = run_of(0, count);
  const Bits place = has_root(program, {Fetch}) ? places[result] : result;
  std::erase_if(elements, [&](std::uint64_t element) { return places[element] != place; });
  return elements;
}

}  // namespace lockstep

#include "engine/trial/trial.hpp"

#include <algorithm>
#include <numeric>

#include "engine/trial/buffers.hpp"

namespace lockstep {
namespace {

bool is_undefined(std::uint8_t marks) { return (marks & mark::kUndefined) != 0; }

void launch_with_each_poison(const Trial& trial, Backend& backend, Outcome& outcome) {
  const std::vector<Output>& outputs = trial.program.outputs;
  for (const std::vector<std::byte>& poisons : choose_poisons(trial.program, outcome.expected)) {
    const Launch launch = lay_out(trial, poisons);
    auto [buffers, changed_input] = run_and_read(backend, trial.program, launch);
    outcome.stray = describe(changed_input, trial.program);
    outcome.poisons.clear();
    for (std::size_t o = 0; o < outputs.size(); ++o) {
      outcome.poisons.push_back(poisoned_value(outputs[o].type(), poisons[o]));
      std::string stray = unpack_output(std::move(buffers[o]), trial.program, launch, o, outcome.actual[o]);
      if (outcome.stray.empty()) outcome.stray = std::move(stray);
    }
    follow_order(trial.question(), outcome.actual, outcome.expected);
    outcome.verdict = judge(trial.program, outcome.expected, outcome.actual);
    if (outcome.failed()) return;
  }
}

bool computes_floats(const Program& program) {
  bool found = false;
  for (const Output& output : program.outputs) {
    for (const Expr& component : output.components) {
      for_each_node(component, [&](const Expr& node) {
        found |= node.operation != nullptr && !node.operation->is_root() &&
                 (is_float(node.type) || is_float(operand_type(node)));
      });
    }
  }
  return found;
}

}  // namespace

bool Trial::is_dense() const {
  return padding == Padding{} && std::ranges::count(layouts, Layout{}) == std::ssize(layouts);
}

Trial trial_of(const CaseFile& file) {
  return {.program = file.program, .shape = {file.count}, .inputs = file.inputs, .table = file.table};
}

Trial part_of(const Trial& whole, std::uint64_t first, const Shape& shape) {
  std::vector<std::uint64_t> elements(element_count(shape));
  std::iota(elements.begin(), elements.end(), first);
  return picked_from(whole, elements, shape);
}

Trial picked_from(const Trial& whole, std::span<const std::uint64_t> elements, const Shape& shape) {
  Trial part{whole.program, shape, {}, whole.padding, whole.layouts, whole.table};
  for (std::size_t n = 0; n < whole.inputs.size(); ++n) {
    const Input& input = whole.program.inputs[n];
    if (input.form != Form::Array) {
      part.inputs.push_back(whole.inputs[n]);
      continue;
    }
    Column& column = part.inputs.emplace_back();
    for (const std::uint64_t element : elements) {
      for (unsigned c = 0; c < input.components; ++c)
        column.push_back(input_value(input, whole.inputs[n], element, c));
    }
  }
  return part;
}

Trial without_undefined(Trial trial, const Expected& expected, const Dialect& dialect, unsigned threads) {
  const std::uint64_t count = expected.marks.size();
  std::vector<std::uint8_t> marks = expected.marks;
  const auto replace = [&](const auto& substitute) {
    for (std::size_t n = 0; n < trial.inputs.size(); ++n) {
      const Input& input = trial.program.inputs[n];
      if (input.form != Form::Array) continue;
      for (std::uint64_t i = 0; i < count * input.components; ++i) {
        if (is_undefined(marks[i / input.components]))
          trial.inputs[n][i] = substitute(n, i % input.components);
      }
    }
  };
  const auto first_that = [&](bool undefined) {
    return static_cast<std::uint64_t>(std::ranges::find(marks, undefined, is_undefined) - marks.begin());
  };

  const std::uint64_t donor = first_that(false);
  if (donor < count) {
    replace([&](std::size_t n, unsigned component) {
      return input_value(trial.program.inputs[n], trial.inputs[n], donor, component);
    });
    if (std::ranges::count(trial.program.inputs, Form::Index, &Input::form) == 0) return trial;
    marks = evaluate(trial.program, trial.inputs, count, dialect, {threads}).marks;
    replace([](std::size_t /*n*/, unsigned /*component*/) { return Bits{1}; });
    marks = evaluate(trial.program, trial.inputs, count, dialect, {threads}).marks;
  }
  trial.shape.front() = first_that(true) / (count / trial.shape.front());
  return trial;
}

Outcome run_trial(const Trial& trial, Backend& backend, const Dialect& dialect, unsigned threads) {
  const std::uint64_t count = element_count(trial.shape);
  Outcome outcome{.expected = answer(trial.question(), dialect, {threads})};
  for (const Column& right : outcome.expected.outputs) outcome.actual.emplace_back(right.size());

  std::vector<std::uint8_t>& marks = outcome.expected.marks;
  if (root_of(trial.program) != nullptr) {
    outcome.launched = outcome.expected.is_safe ? count : 0;
    if (outcome.expected.is_safe) launch_with_each_poison(trial, backend, outcome);
  } else {
    std::optional<Trial> safe;
    if (std::ranges::any_of(marks, is_undefined))
      safe = without_undefined(trial, outcome.expected, dialect, threads);
    const Trial& launched = safe ? *safe : trial;
    outcome.launched = element_count(launched.shape);
    for (std::uint8_t& cut_off : std::span(marks).subspan(outcome.launched)) {
      if (!is_undefined(cut_off)) cut_off |= mark::unjudged(mark::kCutOff);
    }
    if (outcome.launched != 0 || count == 0) launch_with_each_poison(launched, backend, outcome);
  }

  // No result is shown as wrong on the fast path's word.
  if (outcome.verdict.tally.mismatched != 0 && computes_floats(trial.program)) {
    outcome.expected.outputs = answer(trial.question(), dialect, {threads, true}).outputs;
    follow_order(trial.question(), outcome.actual, outcome.expected);
    outcome.verdict = judge(trial.program, outcome.expected, outcome.actual);
  }

  // With no launch there is nothing to compare, and every element is still to be counted.
  if (outcome.poisons.empty()) outcome.verdict = judge(trial.program, outcome.expected, outcome.actual);
  return outcome;
}

}  // namespace lockstep

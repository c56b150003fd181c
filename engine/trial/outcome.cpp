#include "engine/trial/outcome.hpp"

#include <algorithm>

#include "engine/inputs/parts.hpp"
#include "engine/trial/buffers.hpp"
#include "program/verify.hpp"

namespace lockstep {
namespace {

void launch_with_each_poison(const Trial& trial, Backend& backend, Outcome& outcome) {
  const Program& program = trial.program;
  for (const std::vector<std::byte>& poisons : choose_poisons(outcome.expected)) {
    const Launch launch = lay_out(trial, poisons);
    auto [buffers, changed_input] = run_and_read(backend, program, launch);
    outcome.stray = describe(changed_input, program);
    outcome.poisons.clear();
    for (std::size_t o = 0; o < program.outputs.size(); ++o) {
      outcome.poisons.push_back(
          poisoned_value(program.outputs[o].type(), launch.buffer_of(launch.outputs[o]).poison));
      unpack_output(buffers[o], program, launch, o, outcome.actual[o]);
      if (outcome.stray.empty())
        outcome.stray = describe_stray_write(std::move(buffers[o]), program, launch, o);
    }
    follow_order(trial, outcome.actual, outcome.expected);
    outcome.verdict = judge(outcome.expected, outcome.actual);
    if (outcome.failed()) return;
  }
}

bool computes_floats(const Program& program) {
  bool found = false;
  program.for_each_expr([&](const Expr& expr) {
    for_each_node(expr, [&](const Expr& node) {
      found |= node.operation != nullptr && (is_float(node.type) || is_float(operand_type(node)));
    });
  });
  return found;
}

bool has_undefined(const Expected& expected) { return mark::is_open(expected.all_marks()); }

// An element's operands can be replaced only if they are its own.
bool has_separate_elements(const Trial& trial) {
  return trial.is_by_element() && std::ranges::none_of(trial.input_views, [&](const TensorView& view) {
           return view.overlaps_itself() || trial.is_shared(view);
         });
}

// From that element on.
void cut_off(Expected& expected, std::uint64_t first) {
  for (Accepted& output : expected.outputs) {
    for (Marks& marks : std::span(output.marks).subspan(first)) {
      if (!mark::is_open(marks)) marks = (marks & ~mark::kReasons) | mark::unjudged(mark::kCutOff);
    }
  }
}

}  // namespace

std::optional<Trial> without_undefined(Trial trial, const Expected& expected, const Dialect& dialect,
                                       unsigned threads) {
  if (!expected.is_safe) return std::nullopt;
  if (!trial.program.is_elementwise() || !has_undefined(expected)) return trial;
  if (!has_separate_elements(trial)) return std::nullopt;
  std::vector<Marks> marks = expected.outputs[0].marks;
  const std::uint64_t count = marks.size();
  const auto replace = [&](const auto& substitute) {
    for (std::size_t n = 0; n < trial.inputs.size(); ++n) {
      const Input& input = trial.program.inputs[n];
      if (input.form != Form::Array) continue;
      for (std::uint64_t i = 0; i < count * input.components; ++i) {
        if (mark::is_open(marks[i / input.components]))
          trial.inputs[n][i] = substitute(n, i % input.components);
      }
    }
  };
  const auto first_that = [&](bool undefined) {
    return static_cast<std::uint64_t>(std::ranges::find(marks, undefined, mark::is_open) - marks.begin());
  };

  const std::uint64_t donor = first_that(false);
  if (donor == count) return std::nullopt;
  replace([&](std::size_t n, unsigned component) {
    return input_value(trial.program.inputs[n], trial.inputs[n], donor, component);
  });
  if (std::ranges::count(trial.program.inputs, Form::Index, &Input::form) == 0) return trial;
  marks = answer(trial, dialect, {threads}).outputs[0].marks;
  replace([](std::size_t /*n*/, unsigned /*component*/) { return Bits{1}; });
  marks = answer(trial, dialect, {threads}).outputs[0].marks;
  Shape shape = trial.shape();
  shape.front() = first_that(true) / (count / shape.front());
  return shape.front() == 0 ? std::nullopt : std::optional(part_of(trial, 0, shape));
}

Outcome unless_refused(const Trial& trial, const Attempt& attempt) {
  try {
    return attempt(trial);
  } catch (const NoResult& refusal) {
    if (refusal.kind > NoResult::Kind::Failed) throw;
    return {};
  }
}

Outcome run_trial(const Trial& trial, Backend& backend, const Dialect& dialect, unsigned threads) {
  verify(trial);
  Outcome outcome{.expected = answer(trial, dialect, {threads})};
  for (const Accepted& output : outcome.expected.outputs) outcome.actual.emplace_back(output.right.size());

  if (outcome.expected.is_safe && !has_undefined(outcome.expected)) {
    outcome.launched = trial.count();
    launch_with_each_poison(trial, backend, outcome);
  } else if (const std::optional<Trial> safe = without_undefined(trial, outcome.expected, dialect, threads)) {
    outcome.launched = safe->count();
    if (outcome.launched < trial.count()) cut_off(outcome.expected, outcome.launched);
    launch_with_each_poison(*safe, backend, outcome);
  } else {
    // There is nothing to compare, and every element is still to be counted.
    cut_off(outcome.expected, 0);
    outcome.verdict = judge(outcome.expected, outcome.actual);
  }

  // No result is shown as wrong on the fast path's word.
  if (outcome.verdict.tally.mismatched != 0 && computes_floats(trial.program)) {
    Expected confirmed = answer(trial, dialect, {threads, true});
    for (std::size_t o = 0; o < confirmed.outputs.size(); ++o)
      confirmed.outputs[o].marks = std::move(outcome.expected.outputs[o].marks);
    outcome.expected = std::move(confirmed);
    follow_order(trial, outcome.actual, outcome.expected);
    outcome.verdict = judge(outcome.expected, outcome.actual);
  }
  return outcome;
}

}  // namespace lockstep

#include "engine/repro/restate.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.hpp"
#include "engine/cases/property.hpp"
#include "formats/cases/case_lanes.hpp"
#include "formats/cases/case_source.hpp"

namespace lockstep {
namespace {

constexpr int kMostCompiles = 40;
constexpr std::uint64_t kMostObserved = 64;

// How an input that has components is given.
enum class Parts : std::uint8_t { Apart, AsLanes };

// Copies a tree into a case of one dimension, with only the inputs that it uses, all dense.
class Restater {
 public:
  Restater(const Trial& trial, Parts parts) : trial_(trial), parts_(parts) {}

  CaseFile file_for(const Expr& tree) && {
    made_.file.count = element_count(trial_.shape);
    Expr copied = copy(tree);
    made_.file.program.outputs.push_back({"out", {std::move(copied)}});
    return split_lanes(std::move(made_));
  }

 private:
  Expr copy(const Expr& expr) {
    if (expr.operation == nullptr) return leaf(expr);
    Expr node = expr;
    for (Expr& operand : node.operands) operand = copy(operand);
    return node;
  }

  Expr leaf(const Expr& expr) {
    const Input& input = trial_.program.inputs[expr.input];
    const unsigned size = input.components * size_of(input.type);
    const bool in_word = parts_ == Parts::AsLanes && input.components > 1;
    if (input.route == Route::Surface || value_type(input) != input.type ||
        (input.form == Form::Table && input.route != Route::Global))
      throw Error("a case file cannot describe a sampler, a surface or a table in shared memory");
    if (in_word && (!is_integer(input.type) || input.components == 3 || size > 8))
      throw Error("a case file cannot describe those components");
    const auto [entry, is_new] =
        numbers_.emplace(std::pair{expr.input, in_word ? 0 : expr.component}, made_.lanes.size());
    if (is_new) {
      const unsigned lanes = in_word ? input.components : 1;
      add({.type = in_word ? unsigned_type(size) : input.type,
           .form = input.form,
           .value = input.value,
           .step = input.step,
           .route = input.route},
          column_for(expr.input, entry->first.second, lanes), lanes);
    }
    Expr read = made_.file.program.read(entry->second);
    if (!in_word) return read;
    const Input shift{
        .type = read.type, .form = Form::Literal, .value = Bits{expr.component} * width_of(input.type)};
    return convert(input.type, call("shr", {read, add(shift, {}, 1)}));
  }

  [[nodiscard]] Column column_for(std::size_t n, unsigned first, unsigned lanes) const {
    const Input& input = trial_.program.inputs[n];
    const Column& parts = trial_.inputs[n];
    Column column(parts.size() / input.components);
    for (std::size_t i = 0; i < column.size() * lanes; ++i)
      column[i / lanes] |= parts[(i / lanes * input.components) + first + (i % lanes)]
                           << (i % lanes * width_of(input.type));
    return column;
  }

  Expr add(Input input, Column column, unsigned lanes) {
    input.name = name_of_input(made_.lanes.size());
    made_.lanes.push_back(lanes);
    made_.file.inputs.push_back(std::move(column));
    return made_.file.program.add(std::move(input));
  }

  const Trial& trial_;
  Parts parts_;
  WholeCase made_;
  std::map<std::pair<std::size_t, unsigned>, std::size_t> numbers_;  // by old input and component
};

// A run of judged values around the first wrong one.
void observe(CaseFile& file, const Outcome& outcome) {
  const Column& actual = outcome.actual[0];
  const auto can_say = [&](std::uint64_t i) {
    return outcome.is_judged(i) && actual[i] <= mask_of(file.program.outputs[0].type());
  };
  const std::uint64_t wrong = outcome.verdict.mismatches[0].element;
  if (!can_say(wrong)) return;
  for (file.at = wrong; file.at != 0 && wrong - file.at < kMostObserved / 2 && can_say(file.at - 1);)
    --file.at;
  for (std::uint64_t i = file.at; i < std::min(actual.size(), file.at + kMostObserved) && can_say(i); ++i)
    file.observed.push_back(actual[i]);
}

bool is_wrong(const std::optional<Outcome>& outcome) {
  return outcome && !outcome->verdict.mismatches.empty();
}

}  // namespace

void prune(Failure& failure, const Try& attempt) {
  const Program& program = failure.trial.program;
  const std::vector<Expr>& trees = program.outputs[0].components;
  if (program.rank != 1 || program.outputs.size() != 1 || trees.size() != 1 || size_of(trees[0]) < 2 ||
      root_of(program) != nullptr || !failure.trial.layouts.empty() ||
      std::ranges::any_of(program.inputs, [](const Input& input) { return input.components != 1; }))
    return;
  Trial trial =
      smallest_tree(failure.trial, kMostCompiles, [&](const Trial& one) { return is_wrong(attempt(one)); });
  std::optional<Outcome> outcome = attempt(trial);
  if (!outcome || !is_wrong(outcome)) return;
  failure = {std::move(trial), *std::move(outcome)};
  shrink(failure, [&](const Trial& one) { return attempt(one).value_or(Outcome{}); });
}

std::vector<CaseFile> restatements(const Trial& trial, std::size_t output, unsigned component) {
  const Expr& tree = trial.program.outputs[output].components[component];
  std::vector<CaseFile> files;
  std::string refusal;
  const auto offer = [&](const std::function<CaseFile()>& make) {
    try {
      files.push_back(case_files(make(), "case").read_back());
    } catch (const Error& error) {
      refusal = error.what();
    }
  };
  offer([&] {
    return CaseFile{.program = trial.program, .inputs = trial.inputs, .count = element_count(trial.shape)};
  });
  offer([&] { return Restater(trial, Parts::AsLanes).file_for(tree); });
  offer([&] { return Restater(trial, Parts::Apart).file_for(tree); });
  if (files.empty()) throw Error("{}", refusal);
  return files;
}

CaseFile case_file_for(const Failure& failure, const Try& attempt) {
  const Mismatch& first = failure.outcome.verdict.mismatches.front();
  for (CaseFile& file : restatements(failure.trial, first.output, first.component)) {
    const std::optional<Outcome> outcome = attempt(trial_of(file));
    if (!outcome || !is_wrong(outcome)) continue;
    observe(file, *outcome);
    return std::move(file);
  }
  throw Error(
      "the values were right once they were put as a case file, which has no views, offsets, second "
      "dimension "
      "or second output, and only linear textures");
}

}  // namespace lockstep

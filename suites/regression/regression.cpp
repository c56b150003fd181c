// What was once reported wrong is right now.

#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/sweep/huge.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/values/value_text.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kValuesShown = 16;

// What was observed starts at element `at` of the outcome.
void note_if_reproduced(Check& check, const CaseFile& file, const Outcome& outcome, std::uint64_t at) {
  const Type type = file.observed_type();
  std::vector<std::string> shown;
  bool wrong = false;
  for (std::uint64_t i = 0; i < file.observed.size(); ++i) {
    const Bits actual = outcome.actual[file.output][at + i];
    if (!outcome.is_judged((at + i) / outcome.expected.outputs[file.output].components, file.output) ||
        !same_value(type, actual, file.observed[i]))
      return;
    wrong = wrong || !same_value(type, actual, outcome.expected.outputs[file.output].right[at + i]);
    if (i <= kValuesShown) shown.push_back(i < kValuesShown ? to_decimal(type, actual) : "...");
  }
  if (wrong)
    check.note(fmt::format("the results are exactly those that were reported: {}", join(shown, ", ")));
}

void note_title(Check& check, const CaseFile& file) {
  check.note(file.source.empty() ? file.title : fmt::format("{} ({})", file.title, file.source));
}

void replay_huge(Check& check, const CaseFile& file) {
  const Trial& trial = file.trial;
  if (size_of(trial.program.outputs[0].components[0]) != 0 && !is_defined_throughout(check, trial))
    throw NoResult(NoResult::Kind::Unsupported,
                   "some element is undefined or cannot be judged, and a huge launch cannot leave it out");
  const Outcome observed = expect_huge(check, trial, file.at, file.observed.size());
  if (!check.failed()) return;
  note_title(check, file);
  note_if_reproduced(check, file, observed, 0);
}

void replay(Check& check, const CaseFile& file) {
  const Outcome outcome = check.expect(file.trial);
  if (outcome.launched != 0 && outcome.launched < file.trial.count()) {
    check.note(fmt::format("only the first {} elements ran, since the index makes the next one undefined",
                           outcome.launched));
  }
  const Marks marks = outcome.expected.all_marks();
  if (mark::is_unjudged(marks)) {
    check.note(fmt::format("{} of its values could not be judged, since {}", outcome.verdict.tally.unjudged,
                           why_unjudged(marks)));
  }
  if (!outcome.expected.is_safe)
    check.note(fmt::format("it was not launched: {}", outcome.expected.why_unsafe));
  if (!outcome.failed()) return;
  note_title(check, file);
  note_if_reproduced(check, file, outcome, file.at);
}

}  // namespace

void add_regression_cases(std::vector<Case>& cases, const CaseSources& sources) {
  for (const Named<CaseFile>& regression : sources.regressions) {
    const CaseFile& file = regression.thing;
    cases.push_back(
        {fmt::format("regression/{}/{}/file", regression.name, name_of(file.trial.program.outputs[0].type())),
         file.is_huge() ? Tier::Nightly : Tier::Quick, [&file] { return std::vector{file.trial.program}; },
         [&file](Check& check) { (file.is_huge() ? replay_huge : replay)(check, file); }, file.is_huge(),
         file.is_huge()});
    cases.back().is_from_a_file = true;
  }
}

}  // namespace lockstep

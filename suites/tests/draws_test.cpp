// Users' expectation files pin what each case draws. So a case of a released edition must ask for ever what
// it asks now.

#include <array>

#include <gtest/gtest.h>

#include "base/digest.hpp"
#include "engine/check/run_case.hpp"
#include "formats/cases/case_layout.hpp"
#include "formats/cases/case_source.hpp"
#include "program/text.hpp"
#include "program/verify.hpp"
#include "suites/tests/model_backend.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kPinnedEdition = 2;

// Runs the quick cases of a suite with no backend, and shows each trial, with the number of those before it
// in its case.
void for_each_trial(const std::string& suite, const std::function<void(const Trial&, std::uint64_t)>& visit) {
  ModelBackend backend;
  const Dialect exact;
  for (const Case& one : built_in_cases()) {
    if (!one.id.starts_with(suite + '/') || one.tier != Tier::Quick || one.alone ||
        one.edition > kPinnedEdition)
      continue;
    std::uint64_t number = 0;
    RunContext context{backend, exact};
    context.watch = [&](const Trial& trial, const Attempt& /*attempt*/) {
      visit(trial, number++);
      Outcome outcome{.expected = answer(trial, exact), .launched = trial.count()};
      outcome.actual = outcome.expected.right_values();
      outcome.poisons.resize(outcome.actual.size());
      return outcome;
    };
    run_case(one, context);
  }
}

using Pinned = std::pair<std::string, std::uint64_t>;  // a suite, and the digest of its inputs

class QuickTrials : public testing::TestWithParam<Pinned> {};

TEST_P(QuickTrials, AreThoseThatWereReleased) {
  std::uint64_t digest = 0;
  const auto mix = [&](const auto& numbers) {
    for (const auto number : numbers) digest = random_bits(digest, static_cast<std::uint64_t>(number));
  };
  for_each_trial(GetParam().first, [&](const Trial& trial, std::uint64_t /*number*/) {
    for (std::size_t n = 0; n < trial.inputs.size(); ++n) {
      const TensorView& view = trial.input_views[n];
      mix(trial.inputs[n]);
      mix(view.shape);
      mix(view.strides);
      mix(std::array{view.offset, trial.program.inputs[n].value, trial.program.inputs[n].step});
    }
  });
  EXPECT_EQ(digest, GetParam().second);
}

// Every kind of view, route, sampler and statement that a suite has. Long arrays only take longer.
TEST_P(QuickTrials, CanEachBeWrittenAsACaseFile) {
  constexpr std::uint64_t kLongest = 2000;
  for_each_trial(GetParam().first, [&](const Trial& trial, std::uint64_t number) {
    verify(trial);
    if (trial.count() > kLongest || number > (trial.keeps_layout ? 8 : 0)) return;
    ASSERT_EQ(parse_program(to_text(trial.program)), trial.program) << to_text(trial.program);
    const CaseFiles files = case_files({.trial = trial}, "case");
    ASSERT_TRUE(is_same_trial(files.read_back().trial, trial)) << files.text;
  });
}

INSTANTIATE_TEST_SUITE_P(
    Suites, QuickTrials,
    testing::Values(Pinned{"integer", 0xf131ebae7e9a1728U}, Pinned{"float", 0x7e3b967df63f41dbU},
                    Pinned{"convert", 0x3659839f999872e3U}, Pinned{"channels", 0x9eae81fa38828e20U},
                    Pinned{"texture", 0x4986425801c2ef5aU}, Pinned{"shape", 0xc75a6f9bad37afa8U},
                    Pinned{"fused", 0xe1a57aba06a1a22bU}, Pinned{"reduce", 0x09531ec45d1b3333U},
                    Pinned{"atomic", 0x204b568684b24959U}),
    [](const auto& named) { return named.param.first; });

}  // namespace
}  // namespace lockstep

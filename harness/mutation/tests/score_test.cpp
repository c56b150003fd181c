// What counts as a catch and as a right cause. The entry faults.host runs the real faults.

#include "harness/mutation/score.hpp"

#include <algorithm>
#include <map>

#include "base/tests/refusal.hpp"
#include "base/text.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/tests/program.hpp"

namespace lockstep::mutation {
namespace {

using enum Finding::Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using FaultsCommand = ProgramTest;

constexpr const char* kFirst = "integer/div_floor/i32/edges";
constexpr const char* kChanged = "integer/div_floor/i64/edges";
constexpr const char* kUnchanged = "integer/add/i32/edges";
constexpr const char* kNightly = "integer/div_floor/i32/sampled";

// Four real cases, on a backend whose results are dictated. Any other passes.
class Campaigns : public testing::Test {
 protected:
  static std::vector<Case> few_cases() {
    static const Catalogue catalogue({});
    std::vector<Case> cases;
    for (const char* id : {kUnchanged, kFirst, kNightly, kChanged})
      cases.push_back(*std::ranges::find(catalogue.cases(), id, &Case::id));
    return cases;
  }

  Finding campaign() {
    const std::vector<Case> cases = few_cases();
    std::vector<Finding> findings;
    tried.clear();
    const auto run = [&](const Batch& batch, const auto& take) {
      for (const std::string& id : batch.ids) {
        CaseResult result = (batch.planted != nullptr ? with_fault : without)[id];
        result.id = id;
        if (batch.planted != nullptr) tried.push_back(id);
        if (!take(result)) return;
      }
    };
    run_campaign({mutant},
                 {.cases = cases, .run = run, .found = [&](const Finding& one) { findings.push_back(one); }});
    EXPECT_EQ(findings.size(), 1);
    return findings.at(0);
  }

  const CaseResult wrong{.status = Status::Fail, .mismatched = 1};
  Mutant mutant{.fault = "floor-div-overflow", .first = {kFirst}};
  std::map<std::string, CaseResult> without;
  std::map<std::string, CaseResult> with_fault;
  std::vector<std::string> tried;
};

TEST_F(Campaigns, StopsAtTheFirstCatch) {
  mutant.first = {"*/div_floor/*"};
  with_fault = {{kFirst, wrong}, {kChanged, wrong}};
  EXPECT_EQ(campaign().kind, Caught);
  EXPECT_THAT(tried, ElementsAre(kFirst));
}

TEST_F(Campaigns, TriesTheWholeTierBeforeAMiss) {
  with_fault = {{kNightly, wrong}};
  EXPECT_EQ(campaign().kind, Missed);
  EXPECT_THAT(tried, ElementsAre(kFirst, kChanged, kUnchanged));
  mutant.tier = Tier::Nightly;
  EXPECT_EQ(campaign().result.id, kNightly);
}

TEST_F(Campaigns, ACaseThatFailsAnywayCatchesNothing) {
  without = with_fault = {{kFirst, wrong}, {kChanged, wrong}};
  EXPECT_EQ(campaign().kind, Missed);
  without.erase(kChanged);
  const Finding finding = campaign();
  EXPECT_EQ(finding.kind, Caught);
  EXPECT_EQ(finding.result.id, kChanged);
}

TEST_F(Campaigns, AFaultThatCannotRunIsNotCaught) {
  without = {{kFirst, {.status = Status::Unsupported, .message = "no such unit"}}};
  with_fault = {{kFirst, wrong}};
  const Finding finding = campaign();
  EXPECT_EQ(finding.kind, NotRun);
  EXPECT_EQ(finding.why, "no such unit");
}

TEST_F(Campaigns, ATargetThatOnlyCompilesShowsNoMoreThanWhatIsBroken) {
  without = with_fault = {{kFirst, {.status = Status::Compiled}}};
  EXPECT_EQ(campaign().kind, NotRun);
  with_fault = {{kFirst, {.status = Status::Fail, .errors = {{"it does not compile"}}}}};
  EXPECT_EQ(campaign().kind, Broken);
  mutant.symptom = Symptom::Error;
  EXPECT_EQ(campaign().kind, NotRun);
}

TEST_F(Campaigns, AFailureOfAnotherKindIsNoCatch) {
  with_fault = {{kFirst, {.status = Status::Fail, .errors = {{"it does not compile"}}}}};
  EXPECT_EQ(campaign().kind, Broken);
  mutant.symptom = Symptom::Error;
  EXPECT_EQ(campaign().kind, Caught);
  mutant.symptom = Symptom::Timeout;
  with_fault = {{kFirst, {.status = Status::Timeout, .errors = {{"the compiler did not finish"}}}}};
  EXPECT_EQ(campaign().kind, Broken);
}

TEST_F(Campaigns, ACrashIsNoCatchUnlessValuesWereWrong) {
  with_fault = {{kFirst, {.status = Status::Crash}}};
  EXPECT_EQ(campaign().kind, Missed);
  with_fault[kChanged] = {.status = Status::Crash, .mismatched = 1};
  EXPECT_EQ(campaign().result.id, kChanged);
}

TEST_F(Campaigns, NoticesTextThatNoKernelHasEvenIfItCouldNotRun) {
  mutant.fault = "half-texel-shift";
  without = {{kFirst, {.status = Status::Unsupported}}};
  EXPECT_EQ(campaign().kind, Broken);
}

Finding caught(const std::vector<std::string>& right, const std::vector<Cause>& named) {
  return {
      .mutant = {.causes = right}, .kind = Caught, .result = {.id = kFirst, .diagnosis = Diagnosis{named}}};
}

Score score_of(const std::vector<Finding>& findings) {
  Score score;
  for (const Finding& finding : findings) score.add(finding);
  return score;
}

TEST(Score, TakesATieForRightAndALaterCauseForWrong) {
  EXPECT_EQ(score_of({caught({"b"}, {{.id = "a", .tied = true}, {.id = "b", .tied = true}})}).right, 1);
  const Finding later = caught({"b"}, {{"a"}, {"b"}});
  EXPECT_EQ(score_of({later}).wrong, 1);
  EXPECT_THAT(finding_text(later), HasSubstr("WRONG: a, where it is b"));
}

TEST(Score, NeedsNineInTenRightAndNoneWrongOrMissed) {
  std::vector<Finding> findings(9, caught({"a"}, {{"a"}}));
  findings.insert(findings.end(), {caught({"a"}, {}), caught({}, {}), {.kind = NotRun}});
  EXPECT_EQ(score_of(findings).text(),
            "caught: 11 of 11, and 1 not run\n"
            "right causes: 9 of the 10 that have a model (90%; 90% must be)\nwrong causes: 0\n");
  EXPECT_TRUE(score_of(findings).passes());
  for (const Finding& more : {caught({"a"}, {}), caught({}, {{"a"}}), {.kind = Missed}, {.kind = Broken}}) {
    Score score = score_of(findings);
    score.add(more);
    EXPECT_FALSE(score.passes()) << finding_text(more);
  }
}

TEST(Mutants, AreForEachFaultAndNameRealModels) {
  const std::string text = read_file(shipped_file("mutation", "answers"));
  const auto with = [&](std::string_view from, std::string_view to) {
    return refusal_of([&] { parse_mutants(replace_all(text, from, to), "a.toml"); });
  };
  EXPECT_THAT(with("\"signedness\"", "\"signednes\""), HasSubstr("the nearest is 'signedness'"));
  EXPECT_THAT(with("[cast-rounds]", "[cast-round]"), HasSubstr("cast-rounds"));
  EXPECT_THAT(refusal_of([] { parse_mutants("", "a.toml"); }), HasSubstr("floor-div-overflow"));
}

TEST_F(FaultsCommand, RefusesToScoreNothing) {
  for (const auto& [arguments, message] : std::map<std::string, std::string>{
           {"--run --backend host 'texture-read-*' sub-word-atomic-torn", "caught: 0 of 0, and 3 not run"},
           {"--run lanes-reverse", "the nearest is 'lanes-reversed'"},
           {"--run --backend numpy", "not in an adapter"},
           {"--backend host", "goes with --run"}}) {
    EXPECT_EQ(shell("lockstep faults " + arguments), 2) << arguments;
    EXPECT_THAT(output, HasSubstr(message));
  }
}

// The entry faults.host compiles all the others.
TEST_F(FaultsCommand, CompilesTheKernelsThatOnlyACardRuns) {
  EXPECT_EQ(
      shell("CUDA_VISIBLE_DEVICES=-1 lockstep faults --run --arch 90 one-wrong-bit division-approximate "
            "index-of-32-bits half-texel-shift surface-x-in-texels shuffle-width-dropped "
            "sub-word-atomic-torn 2>&1 | grep -c 'not run  this target only compiles'"),
      0);
  EXPECT_EQ(output, "7\n");
}

}  // namespace
}  // namespace lockstep::mutation

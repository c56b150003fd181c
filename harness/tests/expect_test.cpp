#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/expect/globs.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/plan/scope.hpp"
#include "harness/tests/program.hpp"

namespace lockstep {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kCases = " integer/add/i32/* integer/sub/i32/* integer/xor/i32/* integer/mul/i32/*";

class Expecting : public ProgramTest {
 protected:
  // The first day: a run, and the file that is written from it.
  std::string adopt(const std::string& mistakes) {
    with_mock(mistakes, std::string("run") + kCases);
    EXPECT_EQ(shell("lockstep expect --out known.toml"), 0) << output;
    return read_file(folder.path() / "known.toml");
  }

  // The exit status, then the statuses of sub's edges, property and random cases.
  std::string later(const std::string& mistakes, const std::string& options = "") {
    const int exit = with_mock(mistakes, "run --expect known.toml " + options + kCases);
    auto by_id = statuses();
    return fmt::format("{} {} {} {}", exit, by_id["integer/sub/i32/edges"], by_id["integer/sub/i32/property"],
                       by_id["integer/sub/i32/random"]);
  }

  void write_entry(const std::string& rest) {
    write_file(folder.path() / "known.toml",
               "schema = 1\n[[known]]\nreason = 'old'\ncases = ['integer/sub/i32/*']\n" + rest);
  }
};

std::string witness(const std::string& a, const std::string& b) {
  return fmt::format(
      "witness = {{ expr = 'sub(a, b)', inputs = {{ a = {{ type = 'i32', values = [{}] }}, "
      "b = {{ type = 'i32', values = [{}] }} }} }}\n",
      a, b);
}

TEST_F(Expecting, TheFirstDayIsGreenUnderAnySeedAndInLaterVersions) {
  EXPECT_THAT(adopt("seven raises@add"), AllOf(HasSubstr("values = [7]"), HasSubstr("Oops at *")));
  for (const char* seed : {"0", "1", "2", "3"})
    EXPECT_EQ(later("seven raises@add version=1.10.0", std::string("--seed ") + seed), "0 known known known")
        << output;
}

TEST_F(Expecting, AKnownFailureIsNotShrunkAgain) {
  adopt("negative-a");
  fs::remove(folder.path() / "runs");
  ASSERT_EQ(later("negative-a"), "0 known known known");
  shell("grep -c sub runs");
  EXPECT_EQ(output, "28\n") << "the witness, the edges, two for each case's survey, and under four seeds "
                               "four draws and the random values";
}

TEST_F(Expecting, OneMoreMismatchOrOneElsewhereIsRed) {
  adopt("negative-a");
  EXPECT_EQ(later("negative-a seven"), "1 fail fail fail");
  EXPECT_THAT(output,
              AllOf(HasSubstr("mismatches on fixed inputs, where"), HasSubstr("on the survey's inputs")));
  EXPECT_EQ(later("negative-a seven@xor"), "1 known known known");
  EXPECT_EQ(later("raises"), "1 fail fail fail");
}

TEST_F(Expecting, OtherBitsInTheSameElementsAreRed) {
  adopt("seven");
  EXPECT_EQ(later("seven by-far", "--seed 3"), "1 fail fail fail");
  EXPECT_THAT(output, HasSubstr("the witness of a known failure fails in another way"));
}

TEST_F(Expecting, OneFaultGetsOneEntryThatShowsItsWorstSymptom) {
  const std::string file = adopt("negative-a overflow by-far-if-overflow");
  EXPECT_EQ(parse_expectations(file, "f").known.size(), 1);
  EXPECT_THAT(file, testing::ContainsRegex("reason = .sub.a, b. gives [-0-9]+, not [-0-9]+, .* -?21474836"));
}

TEST_F(Expecting, AnErrorIsPinnedWithItsCode) {
  EXPECT_THAT(adopt("code-700"), HasSubstr(R"(errors = ["failed with error 700"])"));
  EXPECT_EQ(later("code-700", "--seed 4"), "0 known known known");
  EXPECT_EQ(later("code-719"), "1 fail fail fail");
}

TEST_F(Expecting, AnErraticFaultIsKnownUntilItGetsCommonerOrWorse) {
  for (const std::string how_often : {"seldom", "often"}) {
    fs::remove(folder.path() / "known.toml");
    EXPECT_THAT(adopt(how_often), HasSubstr(":varies"));
    for (const char* seed : {"0", "0", "1"})
      EXPECT_THAT(later(how_often, std::string("--seed ") + seed), testing::StartsWith("0 ")) << output;
    EXPECT_THAT(later(how_often + " by-far"), testing::StartsWith("1 "));
    EXPECT_THAT(later("often"), testing::StartsWith(how_often == "often" ? "0 " : "1 fail"));
  }
}

// The file and the report are those of the first release, for the mistake `seven`.
class ReleasedExpectations : public Expecting {
 protected:
  static fs::path stored(const char* name) {
    return fs::path(LOCKSTEP_SOURCE_DIR) / "harness/tests/released" / name;
  }
};

TEST_F(ReleasedExpectations, OpenAndTheRunNamesTheCommandThatCompletesThem) {
  write_file(folder.path() / "known.toml", "# ticket 4711\n" + read_file(stored("known.toml")));
  EXPECT_EQ(later("seven by-far"), "1 fail fail fail") << "its reason says what the witness gave";
  ASSERT_EQ(later("seven"), "0 known known known");
  const std::string start = "Complete it with: ";
  ASSERT_THAT(output, HasSubstr(start));
  ASSERT_EQ(shell(first_line(output.substr(output.find(start) + start.size())) + " && cat known.toml"), 0)
      << output;
  EXPECT_THAT(output, AllOf(HasSubstr("# ticket 4711"), HasSubstr("pins = "), Not(HasSubstr("classes"))));
  EXPECT_EQ(later("seven", "--seed 9"), "0 known known known");
  EXPECT_THAT(output, Not(HasSubstr("too little")));
  EXPECT_EQ(later("seven negative-a", "--seed 9"), "1 fail fail fail");
}

TEST_F(ReleasedExpectations, AReportOfThatReleaseGivesEntriesThatARunThenCompletes) {
  ASSERT_EQ(shell("lockstep expect --out known.toml " + shell_word(stored("report.json").string())), 0)
      << output;
  EXPECT_EQ(later("seven"), "0 known known known");
  EXPECT_THAT(output, HasSubstr("pins too little"));
}

TEST_F(Expecting, AnotherErrorIsRed) {
  adopt("raises");
  EXPECT_EQ(later("raises"), "0 known known known");
  EXPECT_EQ(later("wrong-type"), "1 fail fail fail");
  EXPECT_EQ(later(""), "1 fixed fixed fixed");
}

TEST_F(Expecting, ACrashCanBeKnownToo) {
  adopt("dies");
  EXPECT_EQ(later("dies"), "0 known known known");
  EXPECT_THAT(later(""), testing::StartsWith("1 fixed"));
}

TEST_F(Expecting, KnownCrashesDoNotMakeTheRunGiveUp) {
  write_file(folder.path() / "known.toml",
             "schema = 1\n[[known]]\nreason = 'old'\ncases = ['integer/*']\nerrors = ['*signal 6*']\n"
             "at_most = { edges = 1, property = 1, random = 1 }");
  EXPECT_EQ(later("dies@add dies dies@xor"), "2 known known known");
  EXPECT_THAT(output, AllOf(HasSubstr("9 known"), HasSubstr("nothing was judged")));
}

TEST_F(Expecting, AWriteOutsideAnOutputIsNeverKnown) {
  adopt("strays");
  EXPECT_EQ(later("strays"), "1 fail fail fail");
}

TEST_F(Expecting, AFileThatIsForNoTargetIsRefused) {
  adopt("");
  EXPECT_EQ(with_mock("version=0.9.0 lacks", std::string("run --expect known.toml") + kCases), 2);
  EXPECT_THAT(output, HasSubstr("leave out mock 0.9.0"));
  write_entry("classes = ['finite']\nversions = ['>=l.0']");
  EXPECT_EQ(with_mock("", "run --expect known.toml"), 2);
  EXPECT_THAT(output, HasSubstr("known.toml:6: '>=l.0' is no floor"));
}

TEST_F(Expecting, AnUpdateFollowsAFaultThatChangesOrGoes) {
  with_mock("no-library", "run integer/add/i32/edges");
  adopt("seven");
  EXPECT_EQ(later("raises"), "1 fail fail fail");
  shell("lockstep expect --out known.toml --update");
  EXPECT_EQ(later("raises"), "0 known known known");
  with_mock("", std::string("run") + kCases);
  shell("lockstep expect --out known.toml --update");
  EXPECT_EQ(later(""), "0 pass pass pass");
}

TEST_F(Expecting, TheWitnessAloneDecidesFixed) {
  write_entry("classes = ['finite']\n" + witness("123456", "654321"));
  EXPECT_EQ(later("rare"), "0 pass known known");
  EXPECT_EQ(later(""), "1 pass fixed fixed");
  EXPECT_EQ(later("negative-a"), "1 fail fail fail");
}

TEST_F(Expecting, AWitnessThatCannotRunDecidesNothing) {
  write_entry("classes = ['finite']\n" + replace_all(witness("1", "2"), "sub(", "mul("));
  EXPECT_EQ(later(""), "1 pass fail fail");
  EXPECT_THAT(output, HasSubstr("neither shows it nor passes (mock lacks this operation)"));
}

TEST_F(Expecting, WithNoWitnessTheCountsDecide) {
  with_mock("seven", "run integer/sub/i32/edges");
  const std::string entry =
      fmt::format("classes = ['finite']\nmismatched = {{ edges = {} }}\n", results().at(0).mismatched);
  write_entry(entry);
  EXPECT_EQ(later(""), "1 fixed pass pass");
  EXPECT_THAT(later("seven"), testing::StartsWith("0 known"));
  write_entry(entry + "at_most = { random = 1 }");
  EXPECT_THAT(later("seven"), testing::EndsWith("fail"));
  write_entry(entry + "backends = ['nvcc']");
  EXPECT_THAT(later("seven"), testing::StartsWith("1 fail"));
}

TEST_F(Expecting, LosingSupportIsRedButOnlyAmongTheCasesThatWereSeen) {
  adopt("");
  EXPECT_EQ(later("", "integer/and/i32/edges integer/mul/i32/literal-all"), "0 pass pass pass");
  EXPECT_EQ(later("lacks"), "1 fail fail fail");
  EXPECT_THAT(output, HasSubstr("support was lost"));
}

TEST_F(Expecting, AnUpdateKeepsWordsAndCommentsRenewsPinsAndDropsWhatIsFixed) {
  write_file(folder.path() / "known.toml",
             replace_all(adopt("negative-a seven@xor"), "sub(a, b) gives", R"(ticket \"5\":)"));
  shell(R"(sed -i 's/^\[\[known]]/# about an entry\n&/' known.toml)");
  EXPECT_EQ(later("negative-a seven seven@add"), "1 fail fail fail");
  EXPECT_EQ(shell("lockstep expect --out known.toml"), 2);
  EXPECT_THAT(output, HasSubstr("--update"));
  ASSERT_EQ(shell("lockstep expect --out known.toml --update && cat known.toml"), 0) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("is fixed or has changed: xor"), HasSubstr("added: add"),
                            HasSubstr(R"(ticket \"5\":)"), HasSubstr("# about an entry\n[[known]]"),
                            testing::EndsWith("# about an entry\n")));
  EXPECT_EQ(later("negative-a seven seven@add"), "0 known known known");
}

TEST_F(Expecting, APlantedFaultOfABuiltInBackendIsRecordedToo) {
  const std::string run = "lockstep run --backend host 'integer/sign/u8/*' 'integer/abs/u8/*' ";
  ASSERT_EQ(shell(run + "--fault sign-ignores-signedness; lockstep expect --out known.toml"), 0) << output;
  EXPECT_EQ(shell(run + "--fault sign-ignores-signedness --expect known.toml --seed 5"), 0) << output;
  EXPECT_EQ(shell(run + "--expect known.toml"), 1);
  EXPECT_EQ(statuses().at("integer/sign/u8/exhaustive"), "fixed");
}

TEST_F(Expecting, AFaultInOneViewExcusesNoOtherAndIsSeenToBeFixed) {
  const std::string run = "lockstep run --backend host 'shape/xor/u8/*' ";
  ASSERT_EQ(shell(run + "--fault stride-unsigned; lockstep expect --out known.toml"), 0) << output;
  EXPECT_EQ(shell(run + "--expect known.toml --fault stride-unsigned --seed 5"), 0) << output;
  shell(run + "--expect known.toml --fault last-element-unwritten");
  EXPECT_EQ(statuses()["shape/xor/u8/strided"], "fail");
  EXPECT_EQ(statuses()["shape/xor/u8/reversed"], "fail");
  shell(run + "--expect known.toml");
  EXPECT_EQ(statuses()["shape/xor/u8/reversed"], "fixed");
}

TEST_F(Expecting, NothingIsWrittenFromADamagedOrUnfinishedRun) {
  with_mock("no-library", "run integer/add/i32/edges");
  write_file(folder.path() / "damaged.json", "{\"schema\": 1,");
  for (const auto& [run, cause] : std::map<std::string, std::string>{{"lockstep-results", "cut short"},
                                                                     {"damaged.json", "is no report"},
                                                                     {"cache", "holds no report"}}) {
    EXPECT_EQ(shell("mkdir -p cache; lockstep expect --out known.toml " + run), 2);
    EXPECT_THAT(output, HasSubstr(cause));
  }
  EXPECT_FALSE(fs::exists(folder.path() / "known.toml"));
}

TEST_F(Expecting, ABaselineHidesJustWhatAnEntryWouldExcuse) {
  unsigned night = 0;
  const auto after = [&](const std::string& before, const std::string& now, unsigned seed) {
    const std::string run = "run integer/add/i32/edges integer/sub/i32/random --out ";
    with_mock(before, fmt::format("{}a{}", run, ++night));
    with_mock(now, fmt::format("{}b{} --seed {}", run, night, seed));
    return shell(fmt::format(
        "lockstep report a{0} --out s{0}; lockstep report b{0} --baseline s{0} --out t{0}", night));
  };
  for (const unsigned seed : {0, 5}) {
    EXPECT_EQ(after("negative-a", "negative-a", seed), 0) << output;
    EXPECT_EQ(after("negative-a", "negative-a by-far", seed), 1) << "other values";
    EXPECT_EQ(after("negative-a", "negative-a seven", seed), 1) << "more values";
    EXPECT_EQ(after("raises", "raises", seed), 0) << output;
    EXPECT_EQ(after("code-700", "code-719", seed), 1) << "another error";
  }
}

TEST_F(Expecting, ABaselineHidesItsFaultInACaseThatOnlyAnotherSeedMakesFail) {
  const std::string run = "run integer/sub/i32/* --reruns 0 --out ";
  const auto property_fails = [&](const std::string& mistakes, unsigned seed) {
    with_mock(mistakes, fmt::format("{}lockstep-results --seed {}", run, seed));
    return statuses().at("integer/sub/i32/property") == "fail";
  };
  unsigned seed = 0;
  while (seed < 50 && property_fails("multiple", seed)) ++seed;
  shell("mv lockstep-results before");
  while (seed < 50 && !property_fails("multiple", seed)) ++seed;
  ASSERT_LT(seed, 50);
  EXPECT_EQ(shell("lockstep report lockstep-results --baseline before --out site"), 0) << output;
  ASSERT_TRUE(property_fails("multiple by-far", seed));
  shell("lockstep report lockstep-results --baseline before --out worse");
  EXPECT_THAT(output, HasSubstr("3 new failures"));
}

TEST(Globs, ACoverMatchesAllThatIsWantedAndNothingThatIsNot) {
  const Catalogue catalogue({});
  Ids wanted;
  Ids unwanted;
  for (const Case& one : catalogue.cases())
    (any_glob_matches({"integer/*/u16/*", "texture/*", "float/sin/f32/ties"}, one.id) ? wanted : unwanted)
        .insert(one.id);
  EXPECT_THAT(cover(wanted, unwanted), ElementsAre("float/sin/f32/ties", "integer/*/u16/*", "texture/*"));
}

TEST(Scopes, AVersionIsAGlobOrAFloorOrAnotherToolsVersion) {
  const Report report{.target = {.backend = "lib", .device = "NVIDIA H200", .gpu = true},
                      .versions = {{"lib", "2.11.0+cu130"}, {"toolkit", "13.0"}}};
  for (const char* version : {"2.11.*", ">=2.9", ">=2.11.0", "toolkit 13.*"})
    EXPECT_TRUE(holds_for({.versions = {version}}, report)) << version;
  for (const char* version : {"2.1", ">=2.12", "13.0", "toolkit 12.*"})
    EXPECT_FALSE(holds_for({.versions = {version}}, report)) << version;
  EXPECT_TRUE(holds_for({.devices = {"gpu"}}, report));
  EXPECT_TRUE(holds_for({.devices = {"*H200"}}, report));
  EXPECT_FALSE(holds_for({.devices = {"cpu", "*A100*"}}, report));
}

TEST(Scopes, WhatAShippedFileLacksHoldsOnlyOnTheArchitectureThatItWasRecordedOn) {
  const auto holds = [](const char* arch, bool is_shipped) {
    Expectations expectations{.recorded_on = {"lib 1.0, compute_90"}, .unsupported = Gaps{}};
    keep_what_holds(expectations, is_shipped, {.target = {.arch = arch}});
    return expectations.unsupported.has_value();
  };
  EXPECT_TRUE(holds("compute_90", true));
  EXPECT_FALSE(holds("compute_75", true));
  EXPECT_TRUE(holds("compute_75", false));
}

TEST(Scopes, CudasKnownFailuresAreLeftToTheirWitnessesInOtherVersions) {
  for (const char* version : {"12.8", "13.1", "13.5"}) {
    const Report report{.target = {.backend = "nvrtc", .gpu = true, .arch = "compute_75"},
                        .versions = {{"nvrtc", version}}};
    Expectations cuda = load_expectations(shipped_file("expectations", "cuda"));
    keep_what_holds(cuda, true, report);
    EXPECT_EQ(origin_of(cuda, true, report), Origin::ShippedForAnother);
    for (const char* id : {"float/hypot/f64/edges", "float/max/bf16/edges"}) {
      EXPECT_TRUE(std::ranges::any_of(cuda.known, [&](const KnownFailure& entry) {
        return entry.witness && any_glob_matches(entry.cases, id);
      })) << id;
    }
  }
}

TEST(Scopes, CudasBoundsFollowTheVersionAndTheArchitecture) {
  const Dialect cuda = load_dialect(shipped_file("dialects", "cuda-fast_math"));
  const auto ulp = [&](const char* operation, const NamedVersion& version, const char* arch) {
    const Dialect here =
        cuda.with_limited(limited_rules_for(cuda, {.target = {.arch = arch}, .versions = {version}}));
    return tolerance_for(here.promise(operation_named(operation), Type::F32, Type::F32), Type::F32, {}, 0, 0)
        .ulp;
  };
  EXPECT_EQ(ulp("sqrt", {"nvrtc", "12.9"}, "compute_50"), 3);
  EXPECT_EQ(ulp("sqrt", {"nvrtc", "12.9"}, "compute_52"), 1);
  EXPECT_EQ(ulp("tgamma", {"nvrtc", "11.8"}, "compute_80"), 11);
  EXPECT_EQ(ulp("tgamma", {"toolkit", "12.0"}, "compute_80"), 11);
  EXPECT_EQ(ulp("tgamma", {"nvrtc", "12.1"}, "compute_80"), 5);
}

TEST_F(Expecting, ARuleForSomeArchitecturesHoldsOnlyThere) {
  const auto status_with = [&](const std::string& arch) {
    write_file(folder.path() / "mine.toml",
               fmt::format("schema = 1\nname = 'A'\n[[rule]]\narchs = ['{}']\noperations = ['not']\n"
                           "result = 'computed'\nexpression = 'a'\nsource = 'B'",
                           arch));
    return shell("lockstep run integer/not/u32/edges --backend host --dialect mine.toml");
  };
  EXPECT_EQ(status_with("compute_*"), 0) << output;
  EXPECT_EQ(status_with("x86-64"), 1) << output;
}

TEST(Fixtures, EachIsReadWrittenBackUnchangedAndNamesRealCases) {
  const Catalogue catalogue({});
  const auto names_a_case = [&](const Globs& globs) {
    return std::ranges::any_of(catalogue.cases(),
                               [&](const Case& one) { return any_glob_matches(globs, one.id); });
  };
  for (const fs::directory_entry& file : fs::directory_iterator(LOCKSTEP_SOURCE_DIR "/fixtures/dialects"))
    EXPECT_NO_THROW(load_dialect(file.path())) << file.path();
  for (const fs::directory_entry& file :
       fs::directory_iterator(LOCKSTEP_SOURCE_DIR "/fixtures/expectations")) {
    const Expectations expectations = load_expectations(file.path());
    EXPECT_EQ(to_toml(parse_expectations(to_toml(expectations), "again")), to_toml(expectations));
    EXPECT_TRUE(expectations.scope.versions.empty()) << file.path();
    for (const KnownFailure& entry : expectations.known) {
      EXPECT_TRUE(entry.cases.empty() || names_a_case(entry.cases)) << entry.reason;
      EXPECT_TRUE(entry.scope.versions.empty()) << entry.reason;
      // No model or region can describe a fault between statements.
      const bool is_between_statements = entry.witness && entry.witness->trial.program.statements.size() > 1;
      EXPECT_TRUE(!entry.model.empty() || !entry.regions.empty() || is_between_statements ||
                  (!entry.errors.empty() && entry.classes.none()))
          << "another card may be wrong in other bits: " << entry.reason;
    }
  }
}

}  // namespace
}  // namespace lockstep

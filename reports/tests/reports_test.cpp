#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "base/tests/refusal.hpp"
#include "reports/json.hpp"
#include "reports/terminal.hpp"

namespace lockstep {
namespace {

using testing::HasSubstr;
using testing::Not;

CaseResult failure() {
  return {
      .id = "integer/div_floor/i8/edges",
      .status = Status::Fail,
      .judged = 1056,
      .allowed = 33,
      .mismatched = 158,
      .seconds = 0.25,
      .message = "first\nsecond",
      .witness = Counterexample{.expression = "out = div_floor(a, b)",
                                .inputs = {{"a", "i8", "1", "0x01", "scalar"}, {"b", "i8", "-128", "0x80"}},
                                .expected = {"out", "i8", "-1", "0xff"},
                                .actual = {"out", "i8", "1", "0x01"},
                                .mismatch_class = "finite",
                                .shape = {3, 5},
                                .element = 7},
      .pictures = {"pictures/actual.png"},
      .replay = "lockstep run it"};
}

Report report() {
  return {.target = {.backend = "nvrtc",
                     .binding = "driver",
                     .device = "NVIDIA H200",
                     .gpu = true,
                     .arch = "compute_75",
                     .reach = "jit"},
          .host = "node7",
          .versions = {{"nvrtc", "13.0"}},
          .seed = UINT64_MAX,
          .cases = {failure(),
                    {.id = "b", .status = Status::Pass, .judged = 4},
                    {.id = "c", .status = Status::Skipped, .message = "too old"},
                    {.id = "d", .status = Status::Compiled}}};
}

TEST(Json, HasTheFieldsThatScriptsRelyOn) {
  const auto json = nlohmann::json::parse(to_json(report()));
  EXPECT_EQ(json.at("schema"), 1);
  EXPECT_EQ(json.at("host"), "node7");
  EXPECT_EQ(json.at("seed"), UINT64_MAX);
  EXPECT_EQ(json.at("versions").at("nvrtc"), "13.0");
  auto target = json.at("target");
  target.merge_patch(R"({"backend": "nvrtc", "binding": "driver", "device": "NVIDIA H200", "gpu": true,
                         "arch": "compute_75", "reach": "jit"})"_json);
  EXPECT_EQ(json.at("target"), target);
  EXPECT_EQ(
      json.at("cases").at(1),
      R"({"id": "b", "status": "pass", "judged": 4, "allowed": 0, "mismatched": 0, "seconds": 0})"_json);
}

TEST(Json, AResultReadsBackWhole) {
  const CaseResult read = parse_case_result(to_json(failure()));
  EXPECT_EQ(to_json(read), to_json(failure()));
  EXPECT_EQ(failure_details(read, "out"), failure_details(failure(), "out"));
}

TEST(Json, ALogThatIsNotUtf8StillGivesValidJson) {
  EXPECT_THAT(parse_case_result(to_json(CaseResult{.message = "caf\xe9 \"x\""})).message, HasSubstr("\"x\""));
}

TEST(Json, DamageIsAnError) {
  EXPECT_THAT(refusal_of([] { parse_case_result(R"({"id": "a"})"); }), HasSubstr("status"));
  EXPECT_THAT(refusal_of([] { status_named("pas"); }), HasSubstr("'pass'"));
}

TEST(Status, OnlyWhatWentWrongIsAFailure) {
  for (const char* name : {"fail", "flaky", "crash", "timeout", "fixed"})
    EXPECT_TRUE(is_failure(status_named(name)));
  for (const char* name : {"pass", "known", "compiled", "unsupported", "skipped"}) {
    EXPECT_FALSE(is_failure(status_named(name)));
  }
}

TEST(Terminal, AFailureShowsItsInputBothValuesAndTheReplay) {
  EXPECT_EQ(failure_details(failure(), "out"),
            "  158 of 1056 values are wrong\n"
            "  first\n"
            "  second\n"
            "  out = div_floor(a, b) (class finite, at x 2, y 1 of 5x3)\n"
            "    a            1  0x01  i8, scalar\n"
            "    b         -128  0x80  i8\n"
            "    expected    -1  0xff  i8\n"
            "    actual       1  0x01  i8\n"
            "  picture: out/pictures/actual.png\n"
            "  replay: lockstep run it\n");
}

TEST(Terminal, AFailureSaysThatItsWorstErrorLeavesOutNanAndInfinity) {
  CaseResult result = failure();
  result.worst = {0, {{"a", "f32", "1", "0x3f800000", ""}}};
  EXPECT_THAT(failure_details(result, "out"),
              HasSubstr("  among finite results, worst error 0.00 ULP, at a = 1 (0x3f800000)\n"));
}

CaseResult failure_from(const std::string& id, const std::vector<std::string>& causes) {
  CaseResult result{.id = id, .status = Status::Fail, .diagnosis = Diagnosis{.evidence = {9, 3}}};
  for (const std::string& cause : causes)
    result.diagnosis->causes.push_back({cause, "Of " + cause, "Mend it", "just so", causes.size() > 1});
  if (causes.empty()) result.diagnosis->pattern = "3 of 9 are wrong";
  if (!causes.empty()) result.diagnosis->evidence = {9, 3, 40, "strong"};
  return result;
}

TEST(Terminal, ADiagnosisSurvivesJsonAndShowsItsTiesOrItsPattern) {
  const auto shown = [](const CaseResult& result) {
    return failure_details(parse_case_result(to_json(result)), "");
  };
  EXPECT_EQ(shown(failure_from("a", {"x", "y"})),
            "  cause: x. Of x\n"
            "    here: just so\n"
            "    usual fix: Mend it\n"
            "  fits as well: y (just so)\n"
            "  evidence: strong, about 40 bits from 3 wrong values and 6 right ones\n");
  EXPECT_EQ(shown(failure_from("a", {})), "  no known cause fits: 3 of 9 are wrong\n");
}

TEST(Terminal, TheSummaryGroupsFailuresByCause) {
  const Report run{.cases = {failure_from("a", {}),
                             failure_from("b", {"z"}),
                             failure_from("c", {"x", "y"}),
                             failure_from("d", {"y"}),
                             {.id = "e", .status = Status::Crash}}};
  EXPECT_THAT(summary(run), HasSubstr("  2 from y, such as c\n    Of y\n"
                                      "  1 from z, in b\n    Of z\n"
                                      "  1 with no known cause, in a\n"
                                      "  1 with no wrong value to explain\n"));
}

TEST(Terminal, TextFromAFileCannotDriveIt) {
  EXPECT_THAT(failure_details({.message = "\x1b[2Jtitle"}, ""), Not(HasSubstr("\x1b")));
}

TEST(Terminal, TheSummaryCountsNothingElseAsAPass) {
  EXPECT_THAT(summary(report()), HasSubstr("1 pass, 1 fail, 1 compiled, 1 skipped in"));
  EXPECT_THAT(summary(report()), HasSubstr("1 skipped: too old"));
}

TEST(Terminal, TheHeadingSaysWhetherAGpuIsTested) {
  EXPECT_EQ(heading(report()), "nvrtc 13.0, driver binding, compute_75 (jit) on NVIDIA H200\n");
  EXPECT_THAT(heading({.target = {.backend = "host"}}), HasSubstr("no GPU is tested"));
  EXPECT_THAT(heading({.target = {.backend = "nvcc", .reach = "compile-only"}}), HasSubstr("nothing runs"));
}

TEST(Terminal, TimeLeftFollowsThePaceSoFar) {
  EXPECT_EQ(progress_text(100, 400, "cases", 2), "100/400 cases, 6 s left");
  EXPECT_EQ(progress_text(1, 301, "cases", 1), "1/301 cases, 5 min left");
}

}  // namespace
}  // namespace lockstep

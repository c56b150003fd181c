// Which cause comes first for a report, how sure that is, and what to try next.

#include <algorithm>

#include <gmock/gmock.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/cases/case_file.hpp"
#include "oracles/causes/diagnose.hpp"
#include "oracles/causes/predict.hpp"
#include "oracles/causes/tests/typed.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;

struct PublicReport {
  std::string_view text;
  std::string_view expected;
  std::string_view cause;
};

constexpr auto kPublicReports = std::to_array<PublicReport>({
    // https://github.com/pytorch/pytorch/issues/183768
    {"acosh(a); a:f32=5e22,9e25,7e21,2; inf,inf,inf,1.316958", "52.959457 60.454998 50.993343 1.316958",
     "formula-overflows"},
    // https://github.com/pytorch/pytorch/issues/145929
    {"sum(i64(lt(i16(b), i16(x)))); b:i8=-10,-7,-7,-3 x:u8:scalar=2; 0", "4", "signedness"},
    // https://github.com/tile-ai/tilelang/issues/2943
    {"div_ceil(a, b); a:i32=7 b:i32=-3; -1", "-2", "division-biased"},
    {"neg(div_floor(neg(a), b)); a:i32=7 b:i32=-3; -1", "-2", "division-biased"},
    // https://github.com/pytorch/pytorch/issues/198071
    {"i8(clip(i64(a), l, h)); a:i8=-128,-3,0,5,127 l:i64:literal=-1000 h:i64:literal=1000; "
     "-24,-24,-24,-24,-24",
     "-128 -3 0 5 127", "bounds-wrapped"},
    // https://github.com/pytorch/pytorch/issues/174172
    {"copysign(a, b); a:f32=1.5,-0.25,3 b:f32:literal=-0.0; 1.5,0.25,3", "-1.5 -0.25 -3", "zero-sign"},
    // https://github.com/tile-ai/tilelang/issues/2945
    {"ceil(a); a:f32:literal=8388608.5; 8388609", "8388608", "literal-too-wide"},
    // https://github.com/jax-ml/jax/issues/40633
    {"add(a, b); a:f32=1,1,1,1 b:f32:scalar=1; 513,513,513,513", "2 2 2 2", "stale-operand"},
    // https://github.com/tile-ai/tilelang/issues/2427
    {"add(z, v); z:i8=0,0,0,0,0,0 v:i8:literal=-7; -7,-1,-1,-1,-7,-1", "-7 -7 -7 -7 -7 -7", "sign-spreads"},
    // https://github.com/NVIDIA/numba-cuda-mlir/issues/266
    {"i64(a); a:bool=true,false,true,true; -1,0,-1,-1", "1 0 1 1", "true-as-minus-one"},
    // https://github.com/tile-ai/tilelang/issues/2754
    {"warp_sum(a, m); a:i64=1099511627776,0,0,0 m:u32:literal=15; 0", "1099511627776", "narrower-type"},
    {"add(a, abs(mul(b, b))); a:f32=0x3dcccccc b:f32=0x3fe25800; 0x404e85e5", "0x404e85e4", "contraction"},
});

Column values_of(const CaseFile& file, const std::vector<std::string>& texts) {
  Column values;
  for (const std::string& text : texts)
    values.push_back(parse_value(file.trial.program.outputs[0].type(), text));
  return values;
}

TEST(Ranking, PutsTheTrueCauseOfPublicReportsFirst) {
  for (const PublicReport& report : kPublicReports) {
    const CaseFile file = typed(report.text);
    const Explanation found = explain(file, cuda());
    EXPECT_EQ(found.expected, values_of(file, split(report.expected, ' '))) << report.text;
    EXPECT_THAT(found.standings,
                Contains(report.cause == "contraction" ? Standing::Allowed : Standing::Wrong))
        << report.text;
    EXPECT_EQ(found.diagnosis.causes.empty() ? "" : found.diagnosis.causes[0].id, report.cause)
        << report.text;
  }
}

// A row of labels.tsv has a case file's name, its causes or "none", and its right values.
TEST(Ranking, IsNeverSureOfAWrongCauseInTheSampleOfReports) {
  const std::string folder = LOCKSTEP_SOURCE_DIR "/oracles/causes/tests/reports/";
  int firsts = 0;
  for (const std::string& line : split(read_file(folder + "labels.tsv"), '\n')) {
    if (line.empty() || line.starts_with("report\t")) continue;
    SCOPED_TRACE(line);
    const std::vector<std::string> row = split(line, '\t');
    const CaseFile file = load_case_file(folder + row.at(0) + ".toml");
    const Explanation found = explain(file, cuda());
    EXPECT_EQ(found.expected, values_of(file, split(row.at(2), ',')));
    if (found.diagnosis.causes.empty()) continue;
    const bool is_right = std::ranges::count(split(row.at(1), ','), found.diagnosis.causes[0].id) != 0;
    EXPECT_TRUE(is_right || found.diagnosis.evidence.strength == "weak");
    firsts += is_right ? 1 : 0;
  }
  EXPECT_GE(firsts, 17);
}

TEST(Ranking, AnExactFormIsNotHiddenByALooseOneOfItsModel) {
  EXPECT_EQ(diagnosis_of("max(a, b); a:f32=0 b:f32=-0.0; -0.0").causes.at(0).id, "zero-sign");
}

TEST(Ranking, NamesNoModelWhoseStoryIsAbsent) {
  EXPECT_THAT(ids_of(diagnosis_of("copysign(a, b); a:f32=1.5 b:f32=-0.0; 1.5")),
              Not(Contains("subnormals-flushed")));
  EXPECT_THAT(ids_of(diagnosis_of("copysign(a, b); a:f32=1.5 b:f32=-1e-40; 1.5")),
              Contains("subnormals-flushed"));
  EXPECT_THAT(ids_of(diagnosis_of("sign(a); a:f32=-0.0; 1")), Not(Contains("nan-handling")));
  EXPECT_THAT(ids_of(diagnosis_of("signbit(a); a:f16=0xfe00; false")), Not(Contains("zero-sign")));
  // (a + b) / 2 gives this too, but nothing overflows.
  EXPECT_THAT(ids_of(diagnosis_of("avg_floor(a, b); a:i32=-3 b:i32=0; -1")),
              Not(Contains("formula-overflows")));
}

TEST(Ranking, OnlyGuessesAtWhatAssumesMoreThanTheValuesShow) {
  const Diagnosis one = diagnosis_of("div_trunc(a, b); a:u32=7 b:u32=3; 3");
  EXPECT_THAT(one.causes, IsEmpty());
  EXPECT_THAT(ids_of(one), Contains("division-rounds-up"));
  EXPECT_EQ(diagnosis_of("div_trunc(a, b); a:u32=7,6,100,12,50 b:u32=3,3,7,4,8; 3,2,15,3,7").causes.at(0).id,
            "division-rounds-up");
  // Some scalar gives any one sum.
  EXPECT_THAT(ids_of(diagnosis_of("add(a, b); a:f32=1 b:f32:scalar=1; 513.3712")), IsEmpty());
}

TEST(Ranking, RepeatedValuesAndErrorsAddLittle) {
  const auto strength_of = [](std::string_view text) { return diagnosis_of(text).evidence.strength; };
  EXPECT_EQ(strength_of("i8(clip(i32(a), l, h)); a:i8=-128,-3,0,5,127,9,50 l:i32:literal=-1000 "
                        "h:i32:literal=1000; -24,-24,-24,-24,-24,-24,-24"),
            "weak");
  EXPECT_EQ(
      strength_of("sub(a, b); a:i32=1,2,3,4,5,6,7,8,9,10 b:i32:scalar=50; 49,48,47,46,45,44,43,42,41,40"),
      "weak");
}

TEST(Ranking, ARivalThatOtherInputsWouldRuleOutLeavesTheEvidenceShortOfStrong) {
  // A narrow scalar, and a product in a narrow type.
  const Diagnosis both =
      diagnosis_of("mul(a, b); a:f64=1,2,8 b:f64:scalar=0.1; 0x1.99999ap-4,0x1.99999ap-3,0x1.99999ap-1");
  EXPECT_THAT(ids_of(both), testing::IsSupersetOf({"argument-narrowed", "narrower-type"}));
  EXPECT_GE(both.evidence.bits, 16);
  EXPECT_EQ(both.evidence.strength, "moderate");
  EXPECT_THAT(both.experiments, Not(IsEmpty()));
}

TEST(Ranking, AValueThatWasSolvedForIsNeverStrongEvidence) {
  const Diagnosis solved =
      diagnosis_of("mul(a, b); a:f32=10.2,-12.7,2.09,3.3 b:f32:scalar=2.5; 40.8,-50.8,8.36,13.2");
  EXPECT_EQ(solved.causes.at(0).id, "stale-operand");
  EXPECT_EQ(solved.evidence.strength, "moderate");
}

TEST(Ranking, OneMistakeUnderTwoNamesIsNoRival) {
  const Diagnosis twice =
      diagnosis_of("i32(i8(neg(a))); a:i32=1000003,70000501,-5000777; -1000003,-70000501,5000777");
  EXPECT_THAT(ids_of(twice), testing::IsSupersetOf({"cast-dropped", "intermediate-too-wide"}));
  EXPECT_EQ(twice.evidence.strength, "strong");
  EXPECT_THAT(twice.experiments, IsEmpty());
}

TEST(Ranking, AModelNeedOnlyGiveTheDigitsThatWerePrinted) {
  // 2.7182817 and 20.085537 are exp(1) and exp(3), where 2^1 and 2^3 were asked for.
  const Diagnosis printed = diagnosis_of("exp2(a); a:f32=1,3; tensor([2.7183,20.0855])");
  EXPECT_EQ(printed.causes.at(0).id, "wrong-operation");
  EXPECT_THAT(diagnosis_of("exp2(a); a:f32=1,3; tensor([2.7183,20.0857])").causes, IsEmpty());
  EXPECT_THAT(ids_of(diagnosis_of(
                  "rem_trunc(a, b); a:f32=tensor([-7.1235,5.4321]) b:f32:scalar=3; tensor([1.8766,2.4321])")),
              Contains("division-floors"));
}

TEST(Experiments, GiveWhatEachCauseWould) {
  const Diagnosis sum = diagnosis_of("sum(a); a:i64:index=1,0,129; 130");
  ASSERT_EQ(sum.experiments.size(), 1);
  EXPECT_THAT(sum.experiments[0].inputs, ElementsAre(Pair("a", "7, 7, ...")));
  EXPECT_EQ(sum.experiments[0].expected, "903");
  EXPECT_THAT(sum.experiments[0].results,
              ElementsAre(Pair("element-repeated", "910"), Pair("wrong-identity", "904")));
}

TEST(Experiments, ReportingWhatOneCauseGivesRulesTheOthersOut) {
  const Diagnosis first = diagnosis_of("ceil(a); a:f32=1e-45; 0");
  ASSERT_THAT(first.experiments, Not(IsEmpty()));
  for (const Experiment& experiment : first.experiments) {
    for (const auto& [seen, result] : experiment.results) {
      const std::vector<std::string> left =
          ids_of(diagnosis_of("ceil(a); a:f32=1e-45," + experiment.inputs.at(0).second + "; 0," + result));
      for (const auto& [id, own] : experiment.results)
        EXPECT_EQ(std::ranges::count(left, id), own == result ? 1 : 0) << id << " after " << seen;
    }
  }
}

TEST(KnownFailures, AreNotExcusedByFormsThatOnlyExplain) {
  const auto predicted = [](std::string_view model, std::string_view text) {
    Observation seen = observation_of(typed(text));
    seen.is_reported = false;
    return predicted_by(model, seen, {}, false);
  };
  EXPECT_THAT(predicted("formula-overflows", "acosh(a); a:f32=5e22; inf"), Each(false));
  EXPECT_THAT(predicted("formula-overflows", "hypot(a, b); a:f32=5e22 b:f32=1; inf"), Each(true));
  EXPECT_THAT(predicted("true-as-minus-one", "i32(a); a:bool=true; -1"), Each(true));
}

}  // namespace
}  // namespace lockstep

// Every value of a trial is counted once: as judged, as allowed by the dialect, or as not judged.

#include <gmock/gmock.h>

#include "engine/cases/programs.hpp"
#include "suites/tests/model_backend.hpp"

namespace lockstep {
namespace {

std::array<std::uint64_t, 3> counts(const Trial& trial) {
  ModelBackend backend;
  const Tally tally = run_trial(trial, backend, backend.dialect, 1).verdict.tally;
  return {tally.judged, tally.allowed, tally.unjudged};
}

constexpr Bits kOne = 0x3f800000;
constexpr Bits kTen = 0x41200000;
constexpr Bits kHuge = 0x7f000000;
constexpr Bits kATenth = 0x3dcccccd;

TEST(Counts, WhatTheOracleCannotTellIsNotAllowed) {
  const std::vector<Input> floats{{"a", Type::F32}};
  EXPECT_THAT(counts(dense_trial(program_of("neg(fast_sin(a))", floats), {2}, {{kOne, kTen}})),
              testing::ElementsAre(1, 0, 1));
  EXPECT_THAT(counts(dense_trial(program_of("cumsum(a)", floats), {3}, {{kATenth, kHuge, kHuge}})),
              testing::ElementsAre(2, 0, 1));
  EXPECT_THAT(counts(dense_trial(program_of("sum(fast_sin(a))", floats), {2}, {{kOne, kTen}})),
              testing::ElementsAre(0, 0, 1));
}

TEST(Counts, ElementsThatAreLeftOutWithAnUndefinedOneAreNotJudged) {
  const Input index{
      .name = "b", .type = Type::I32, .form = Form::Index, .value = from_signed(Type::I32, -2), .step = 1};
  EXPECT_THAT(
      counts(dense_trial(program_of("div_trunc(a, b)", {{"a", Type::I32}, index}), {6}, {Column(6, 7), {}})),
      testing::ElementsAre(2, 1, 3));
}

TEST(Counts, ACaseReportsThemApart) {
  ModelBackend backend;
  EXPECT_EQ(backend.result_of("reduce/amin/f32/axis0").unjudged, 0) << "the least of nothing is undefined";
  const CaseResult result = backend.result_of("float/fast_sin/f32/random");
  EXPECT_EQ(result.allowed, 0);
  EXPECT_GT(result.unjudged, 0);
}

}  // namespace
}  // namespace lockstep

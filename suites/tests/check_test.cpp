// The places where a false pass or a false accusation could hide in the check loop.

#include <algorithm>

#include <gmock/gmock.h>

#include "engine/inputs/subject.hpp"
#include "suites/tests/model_backend.hpp"

namespace lockstep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Ran = ModelBackend::Run;

Case case_of(const Trial& trial) {
  return {.id = "a/b/c/d", .run = [trial](Check& check) { check.expect(trial); }};
}

Program division() { return Subject{&operation_named("div_trunc"), Type::I32}.program(); }

std::vector<std::string> operands_of(const CaseResult& result) {
  std::vector<std::string> values;
  for (const ShownValue& input : result.witness.value().inputs) values.push_back(input.decimal);
  return values;
}

class CheckLoop : public testing::Test {
 protected:
  void spoil_where(const std::function<bool(const Ran&, std::size_t)>& wrong) {
    backend.change_values = [wrong](Ran& run) {
      for (std::size_t i = 0; i < run.outputs[0].size(); ++i) run.outputs[0][i] ^= wrong(run, i) ? 1 : 0;
    };
  }

  ModelBackend backend;
};

TEST_F(CheckLoop, AnUnwrittenValueFailsEvenIfThePoisonIsItsRightAnswer) {
  for (std::uint64_t unwritten = 0; unwritten < 256; ++unwritten) {
    backend.change_memory = [&](const Launch& launch, std::vector<Bytes>& buffers) {
      buffers[0].at(launch.outputs[0].offset + unwritten) = launch.buffer_of(launch.outputs[0]).poison;
    };
    EXPECT_EQ(backend.result_of("integer/not/u8/exhaustive").mismatched, 1) << unwritten;
  }
}

TEST_F(CheckLoop, AWriteJustOutsideTheOutputFails) {
  for (const int place : {-1, 256}) {
    backend.change_memory = [&](const Launch& launch, std::vector<Bytes>& buffers) {
      buffers[0].at(launch.outputs[0].offset + place) = std::byte{0};
    };
    const CaseResult result = backend.result_of("integer/not/u8/exhaustive");
    EXPECT_EQ(result.status, Status::Fail);
    EXPECT_THAT(result.message, HasSubstr("at place " + std::to_string(place)));
  }
}

TEST_F(CheckLoop, ABoolMustBeZeroOrOne) {
  backend.change_values = [](Ran& run) { std::ranges::replace(run.outputs[0], Bits{1}, Bits{255}); };
  EXPECT_EQ(backend.result_of("integer/eq/i32/edges").witness.value().actual.decimal, "255");
}

TEST_F(CheckLoop, UndefinedOperandsAreCountedButNeverLaunched) {
  backend.change_values = [](const Ran& run) { EXPECT_THAT(run.inputs[1], ElementsAre(3, 3, 3, 2)); };
  const CaseResult result = backend.result_of(
      case_of(dense_trial(division(), {4}, {{1, 6, 0x80000000, 8}, {0, 3, 0xffffffff, 2}})));
  EXPECT_EQ(result.status, Status::Pass);
  EXPECT_EQ(result.judged, 2);
  EXPECT_EQ(result.allowed, 2);
}

TEST_F(CheckLoop, ALaunchStopsShortOfAnUndefinedIndex) {
  Program program = division();
  program.inputs[1] = {.name = "b", .form = Form::Index, .value = from_signed(Type::I32, -2), .step = 1};
  backend.change_values = [](const Ran& run) { EXPECT_THAT(run.shape(), ElementsAre(2)); };
  const CaseResult result = backend.result_of(case_of(dense_trial(program, {4}, {{5, 5, 5, 5}, {}})));
  EXPECT_EQ(result.judged, 2);
  EXPECT_EQ(result.allowed, 1);
}

TEST_F(CheckLoop, NothingJudgedIsNoPass) {
  EXPECT_EQ(backend.result_of(case_of(dense_trial(division(), {1}, {{1}, {0}}))).status, Status::Unsupported);
  EXPECT_TRUE(backend.programs_run.empty());
}

TEST_F(CheckLoop, EachRefusalHasItsStatus) {
  using enum NoResult::Kind;
  for (const auto& [kind, status] : {std::pair{Unsupported, Status::Unsupported},
                                     {Skipped, Status::Skipped},
                                     {Failed, Status::Fail},
                                     {TimedOut, Status::Timeout},
                                     {Crashed, Status::Crash},
                                     {Spoiled, Status::Crash}}) {
    backend.change_values = [why = kind](const Ran&) { throw NoResult(why, "the cause"); };
    const CaseResult result = backend.result_of("integer/add/i32/edges");
    EXPECT_EQ(result.status, status);
    EXPECT_THAT(result.message, HasSubstr("the cause"));
  }
}

TEST_F(CheckLoop, AMismatchThatDoesNotRecurStillFailsWithItsWitness) {
  for (const char* id :
       {"integer/add/u32/random", "integer/add/u32/property", "channels/lanes/rgb888/global-property"}) {
    bool first = true;
    spoil_where([&](const Ran&, std::size_t) { return std::exchange(first, false); });
    const CaseResult result = backend.result_of(id);
    EXPECT_EQ(result.status, Status::Fail) << id;
    EXPECT_TRUE(result.witness) << id;
  }
}

TEST_F(CheckLoop, ALaterRefusalDoesNotHideAMismatch) {
  int launches = 0;
  backend.change_values = [&](Ran& run) {
    if (++launches > 1) throw NoResult(NoResult::Kind::Unsupported, "");
    run.outputs[0][0] ^= 1U;
  };
  EXPECT_EQ(backend.result_of("integer/add/u32/scalar").status, Status::Fail);
}

TEST_F(CheckLoop, TheWitnessIsTheSmallestInput) {
  spoil_where(
      [](const Ran& run, std::size_t i) { return run.inputs[0][i] >= 1000 && run.inputs[1][i] >= 77; });
  for (const char* id : {"integer/xor/u64/edges", "integer/xor/u64/random", "integer/xor/u64/property"}) {
    const CaseResult result = backend.result_of(id);
    EXPECT_THAT(operands_of(result), ElementsAre("1000", "77")) << id;
    EXPECT_THAT(result.witness->shape, ElementsAre(1)) << id;
  }
}

TEST_F(CheckLoop, AFaultOfPlaceIsReducedToTheShortestLaunch) {
  spoil_where([](const Ran&, std::size_t i) { return i >= 256; });
  const CaseResult result = backend.result_of("integer/xor/u32/random");
  EXPECT_THAT(result.witness.value().shape, ElementsAre(257));
  EXPECT_THAT(operands_of(result), ElementsAre("0", "0"));
}

TEST_F(CheckLoop, InputsDependOnTheIdAndTheSeedAlone) {
  const auto inputs = [&](const char* id, std::uint64_t seed) {
    std::vector<Column> seen;
    backend.change_values = [&](const Ran& run) { seen.push_back(run.inputs[0]); };
    backend.result_of(id, seed);
    return seen;
  };
  for (const char* id : {"integer/or/i32/random", "integer/or/i32/property"}) {
    EXPECT_EQ(inputs(id, 1), inputs(id, 1));
    EXPECT_NE(inputs(id, 1), inputs(id, 2));
  }
  EXPECT_NE(inputs("integer/or/i32/random", 1), inputs("integer/and/i32/random", 1));
}

}  // namespace
}  // namespace lockstep

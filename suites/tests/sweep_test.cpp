// A remembered verdict may save time, and must never change a result.

#include "engine/sweep/sweep.hpp"

#include <gmock/gmock.h>

#include "engine/inputs/subject.hpp"
#include "formats/dialects/dialect_file.hpp"
#include "program/generated.hpp"
#include "suites/tests/model_backend.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kCount = 1U << 16U;
constexpr Bits kOne = 0x3f800000;

class Sweeps : public testing::Test {
 protected:
  CaseResult sweep(std::string_view operation = "sin", std::uint64_t first = kOne) {
    const Program program =
        with_generated(Subject{&operation_named(operation), Type::F32, Type::F32}.program(), Map::Slice);
    return backend.result_of(
        {.id = "a/b/c/d", .run = [&](Check& check) { expect_sweep(check, {program, first, kCount}); }});
  }

  // In a sweep, and in an array too.
  void add_at(Bits operand, Bits steps) {
    backend.change_values = [=](ModelBackend::Run& run) {
      for (std::uint64_t i = 0; i < run.outputs[0].size(); ++i) {
        if (input_value(run.program.inputs[0], run.inputs[0], i, 0) == operand) run.outputs[0][i] += steps;
      }
    };
  }

  ModelBackend backend;
};

TEST_F(Sweeps, OneWrongResultIsNamedColdAndWarmAndOnlyItsBlockIsJudgedAgain) {
  EXPECT_EQ(sweep().by_digest, 0);
  add_at(kOne + 12345, 3);
  for (int run = 0; run < 2; ++run) {
    const CaseResult result = sweep();
    EXPECT_EQ(result.mismatched, 1);
    EXPECT_EQ(result.witness.value().inputs.at(0).hex, "0x3f803039");
    EXPECT_EQ(result.by_digest, kCount - 256);
  }
  backend.change_values = nullptr;
  EXPECT_EQ(sweep().status, Status::Pass);
}

TEST_F(Sweeps, AKnownFailurePinsEveryWrongValueOrBoundsIt) {
  add_at(kOne + 12345, 3);
  const std::string pin = fmt::format("pins = ['a/b/c/d fixed={}']", sweep().wrong.value().fixed);
  for (const std::string& rule :
       {pin, std::string("regions = [{ of = '*(f32)', a = [1, 1.01], error = 4 }]")}) {
    Known known(parse_expectations("schema = 1\n[[known]]\nreason = 'r'\ncases = ['a/*']\n" + rule, "f"));
    backend.known = &known;
    add_at(kOne + 12345, 3);
    EXPECT_EQ(sweep().status, Status::Known) << rule;
    add_at(kOne + 12345, 9);
    EXPECT_EQ(sweep().status, Status::Fail) << rule;
  }
}

TEST_F(Sweeps, TheRegionOfAFaultEndsNearItsWrongValues) {
  add_at(kOne + 12345, 3);
  const Region region = parse_region(sweep().wrong.value().faults.at(0).regions.at(0));
  EXPECT_TRUE(region.has({.operands = {1.0015}, .result = 0.8423}));
  EXPECT_FALSE(region.has({.operands = {1e20}, .result = 0.8423}));
}

TEST_F(Sweeps, APassHasItsWorstErrorColdAndWarm) {
  add_at(kOne + 777, 2);
  for (int run = 0; run < 2; ++run) {
    const CaseResult result = sweep();
    EXPECT_EQ(result.status, Status::Pass);
    EXPECT_NEAR(result.worst.value().ulp, 2, 0.5);
    EXPECT_EQ(result.worst->inputs.at(0).hex, "0x3f800309");
  }
}

TEST_F(Sweeps, AVerdictHoldsOnlyForItsDialectProgramAndInputs) {
  add_at(kOne, 1);
  ASSERT_EQ(sweep().status, Status::Pass);
  backend.dialect = parse_dialect("schema = 1\nname = 'Strict'", "f");
  EXPECT_EQ(sweep().status, Status::Fail);

  // All three give the same bytes.
  backend.change_values = [](ModelBackend::Run& run) { std::ranges::fill(run.outputs[0], kOne); };
  EXPECT_EQ(sweep("floor").status, Status::Pass);
  EXPECT_EQ(sweep("ceil").status, Status::Fail);
  EXPECT_EQ(sweep("floor", 0).status, Status::Fail);
}

TEST_F(Sweeps, ADamagedCacheOrAFaultyDigestCostsOnlyTime) {
  sweep();
  for (const fs::directory_entry& entry : fs::directory_iterator(backend.folder.path() / "cache")) {
    std::string contents = read_file(entry);
    contents[contents.size() / 2] ^= 1;
    write_file(entry, contents);
  }
  EXPECT_EQ(sweep().by_digest, 0);
  backend.digests_work = false;
  EXPECT_EQ(sweep().by_digest, 0);
  add_at(kOne, 3);
  EXPECT_EQ(sweep().mismatched, 1);
}

TEST_F(Sweeps, AnUnwrittenResultFailsEvenIfThePoisonIsRight) {
  backend.change_memory = [](const Launch& launch, std::vector<Bytes>& buffers) {
    for (std::size_t at = 0; at < buffers[0].size(); at += 4) {
      const std::span<std::byte> word(&buffers[0][at], 4);
      if (std::ranges::count(word, std::byte{0xa5}) == 4)
        std::ranges::fill(word, launch.buffer_of(launch.outputs[0]).poison);
    }
  };
  for (int run = 0; run < 2; ++run) EXPECT_EQ(sweep("neg", 0x25a50000).mismatched, 1);
}

TEST_F(Sweeps, AWriteOutsideFailsThoughEveryVerdictIsRemembered) {
  sweep();
  backend.change_memory = [](const Launch&, std::vector<Bytes>& buffers) { buffers[0].back() = {}; };
  EXPECT_THAT(sweep().message, testing::HasSubstr("wrote past"));
}

TEST_F(Sweeps, EverythingWrongTakesNoMoreRoomThanNothing) {
  const auto room = [&] { return fs::directory_iterator(backend.folder.path() / "cache")->file_size(); };
  sweep();
  const std::uint64_t usual = room();
  fs::remove_all(backend.folder.path() / "cache");
  backend.change_values = [](ModelBackend::Run& run) { std::ranges::fill(run.outputs[0], 0x7f800000); };
  const CaseResult result = sweep();
  EXPECT_EQ(result.mismatched, kCount);
  EXPECT_THAT(result.by_class, testing::ElementsAre(testing::Field(&FailureCount::name, "infinity")));
  EXPECT_EQ(room(), usual);
}

TEST(Spread, ReachesEveryExponentAndBitLength) {
  std::set<Bits> exponents;
  std::set<Bits> lengths;
  for (std::uint64_t i = 0; i < 4 * kCount; ++i) {
    exponents.insert(spread_value(Type::F64, i) >> 52U);
    lengths.insert(std::bit_width(spread_value(Type::U64, i)));
  }
  EXPECT_EQ(exponents.size(), 4096);
  EXPECT_EQ(lengths.size(), 65);
}

}  // namespace
}  // namespace lockstep

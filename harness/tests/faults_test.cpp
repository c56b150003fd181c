// Each planted fault fails the cases that it should, and no others.

#include <algorithm>

#include <fmt/core.h>

#include "backends/cuda/faults/faults.hpp"
#include "base/text.hpp"
#include "harness/tests/program.hpp"

namespace lockstep {
namespace {

// Each text but the first two is a list of filters. A case that none of them names must pass.
struct Planted {
  std::string fault;
  std::string status;
  std::string run;     // on the CPU; the card runs these for a fault that costs a worker, and else everything
  std::string must;    // have that status
  std::string may;     // or pass: whether their inputs meet the fault depends on the seed or the type
  std::string spared;  // pass, though `must` matches them
};

const std::vector<Planted>& planted() {
  static const std::vector<Planted> table{
      {"floor-div-overflow", "fail", "*/div_*/*32/* regression/*",
       "integer/div_floor/i* regression/floor-div*",
       "integer/div_floor/i*/property integer/div_floor/i64/index"},
      {"sign-ignores-signedness", "fail", "*/sign/* */abs/u8/*", "integer/sign/u*",
       "integer/sign/u*/property"},
      {"texture-read-as-normalized", "fail", "",
       "texture/fetch/?8x* channels/lanes/*8888/texture-* channels/masks/*8888/texture-* "
       "channels/masks/rgb565/texture-* channels/masks/rgba1010102/texture-* regression/channels-*"},
      {"remainder-through-double", "fail", "*/mod_floor/i32/* */mod_floor/i64/*",
       "integer/mod_floor/?64/* integer/div_floor/?64/law",
       "integer/mod_floor/?64/property integer/mod_floor/?64/law"},
      {"lanes-reversed", "fail", "channels/*/rgba8888/*-primaries",
       "channels/lanes/*8888/* channels/lanes/rgba16/* channels/floats/*8888/* channels/floats/rgba16/* "
       "texture/*x4/*",
       "", "channels/*/vector-* texture/*-sm_*"},
      {"last-element-unwritten", "fail", "*/add/i32/* channels/lanes/rgb888/*-sizes", "*",
       "*/property */multiples */scalar */index */literal */law */edges */random */exhaustive */ties "
       "channels/*/vector-*",
       "texture/*-sm_*"},
      {"one-wrong-bit", "fail", "", "float/floor/f32/exhaustive"},
      {"ceil-flushes-subnormals", "fail", "float/ceil/f32/* float/floor/f32/* regression/ceil*",
       "float/ceil/f32/* regression/ceil*", "*/property"},
      {"exp-overflows-early", "fail", "float/exp/f32/* float/exp2/f32/*", "float/exp/f32/ties"},
      {"kernel-bad-address", "crash", "integer/b*/u32/edges */eq/u32/*", "*/byteswap/*"},
      {"kernel-hangs", "timeout", "integer/b*/u32/edges */eq/u32/edges", "*/byteswap/*"},
      {"kernel-does-not-compile", "fail", "integer/b*/u32/* */eq/u32/edges", "*/byteswap/*"},
  };
  return table;
}

class Faults : public ProgramTest, public testing::WithParamInterface<std::size_t> {
 protected:
  void expect_caught(const Planted& row, const std::string& options, const std::string& filters) {
    const std::string timeout = row.status == "timeout" ? "--timeout 2" : "";
    ASSERT_EQ(
        shell(fmt::format("set -f; lockstep run --fault {} {} {} {}", row.fault, options, timeout, filters)),
        1)
        << output;
    for (const CaseResult& result : results()) {
      const auto among = [&](const std::string& list) {
        return std::ranges::any_of(split(list, ' '),
                                   [&](const std::string& one) { return glob_matches(one, result.id); });
      };
      const bool ran = result.status != Status::Unsupported && result.status != Status::Skipped &&
                       result.status != Status::Known;
      if (!ran || (among(row.may) && result.status == Status::Pass)) continue;
      EXPECT_EQ(name_of(result.status), among(row.must) && !among(row.spared) ? row.status : "pass")
          << result.id;
    }
  }
};

TEST_P(Faults, OnTheCpu) {
  const Planted& row = planted()[GetParam()];
  if (row.run.empty()) GTEST_SKIP() << "this takes a texture unit, or a whole sweep";
  expect_caught(row, "--backend host", row.run);
}

// The CTest entry faults.nvrtc enables this.
TEST_P(Faults, DISABLED_OnTheCard) {
  const Planted& row = planted()[GetParam()];
  const std::string cache = shell_word((installation_root() / "cache").string());
  std::string filters = row.status == "fail" ? "" : row.run;
  if (row.fault == "one-wrong-bit") filters = "*/floor/f32/* " + row.must;
  expect_caught(row, "--require-gpu --cache-dir " + cache, filters);
  if (row.fault != "texture-read-as-normalized" || HasFatalFailure()) return;
  EXPECT_THAT(results(),
              testing::Contains(testing::Field(
                  &CaseResult::message, testing::EndsWith(": 0, 0, 0, 33153, 8454273, 8487168, 0, 0, 0"))));
}

INSTANTIATE_TEST_SUITE_P(Each, Faults, testing::Range<std::size_t>(0, planted().size()),
                         [](const auto& row) { return replace_all(planted()[row.param].fault, "-", "_"); });

TEST(FaultTable, HasEveryFault) {
  for (const cuda::Fault& fault : cuda::faults()) {
    EXPECT_EQ(std::ranges::count(planted(), fault.name, &Planted::fault), 1) << fault.name;
  }
}

}  // namespace
}  // namespace lockstep

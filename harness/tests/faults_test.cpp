// These planted faults fail all the cases that they should, and no others. The score asks only for one.

#include <algorithm>

#include <fmt/core.h>

#include "backends/cuda/faults/faults.hpp"
#include "base/text.hpp"
#include "harness/mutation/mutants.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/plan/selection.hpp"
#include "harness/tests/program.hpp"

namespace lockstep {
namespace {

// Each text but the first two is a list of filters. A case that none of them names must pass.
struct Planted {
  std::string fault;
  std::string status;
  std::string run;      // on the CPU, if the fault can show there
  std::string on_card;  // if that runs other cases
  std::string must;     // have that status
  std::string may;      // or pass: whether their inputs meet the fault depends on the seed or the type
  std::string spared;   // pass, though `must` matches them
};

std::ostream& operator<<(std::ostream& stream, const Planted& row) { return stream << row.fault; }

constexpr const char* kElementWise = "integer/* float/* convert/* channels/* texture/fetch* regression/*";

const std::vector<Planted>& planted() {
  static const std::vector<Planted> table{
      {"floor-div-overflow", "fail", "integer/div_*/*32/* regression/*", kElementWise,
       "integer/div_floor/i* regression/floor-div*",
       "integer/div_floor/i*/property integer/div_floor/i64/index"},
      {"sign-ignores-signedness", "fail", "*/sign/* */abs/u8/*", kElementWise, "integer/sign/u*",
       "integer/sign/u*/property"},
      {"texture-read-as-normalized", "fail", "", kElementWise,
       "texture/fetch/?8x* channels/lanes/*8888/texture-* channels/masks/*8888/texture-* "
       "channels/masks/rgb565/texture-* channels/masks/rgba1010102/texture-* regression/channels-*"},
      {"remainder-through-double", "fail", "*/mod_floor/i32/* */mod_floor/i64/*", kElementWise,
       "integer/mod_floor/?64/* integer/div_floor/?64/law",
       "integer/mod_floor/?64/property integer/mod_floor/?64/law"},
      {"lanes-reversed", "fail", "channels/*/rgba8888/*-primaries channels/*-noise", kElementWise,
       "channels/lanes/*8888/* channels/lanes/rgba16/* channels/floats/*8888/* channels/floats/rgba16/* "
       "texture/*x4/* channels/*/lanes-*",
       "", "channels/*/vector-* texture/*-sm_*"},
      {"last-element-unwritten", "fail",
       "integer/add/i32/* channels/lanes/rgb888/*-sizes channels/*-noise regression/s*", kElementWise, "*",
       "*/property */multiples */scalar */index */literal */law */edges */random */exhaustive */ties "
       "channels/*/vector-*",
       "texture/*-sm_* regression/sum-*"},
      {"one-wrong-bit", "fail", "", "*/floor/f32/* float/floor/f32/exhaustive", "float/floor/f32/exhaustive"},
      {"ceil-flushes-subnormals", "fail", "float/ceil/f32/* float/floor/f32/* regression/ceil*", kElementWise,
       "float/ceil/f32/* regression/ceil*", "*/property"},
      {"exp-overflows-early", "fail", "float/exp/f32/* float/exp2/f32/*", kElementWise, "float/exp/f32/ties"},
      {"vector-tail-dropped", "fail", "shape/xor/u8/* shape/xor/i32/*-vector", "", "*-vector"},
      {"vector-load-misaligned", "fail", "shape/xor/u8/* shape/xor/i32/*-vector", "", "*/offset*-vector"},
      {"index-of-32-bits", "fail", "", "shape/xor/u8/lengths shape/xor/u8/past-2e31 shape/xor/u8/past-2e32",
       "*/past-2e32"},
      {"stride-unsigned", "fail", "shape/xor/u8/* channels/flip*-noise", "", "*/reversed channels/flip_x/*"},
      {"byte-sign-extended", "fail", "integer/cast/u8-i32/* integer/add/u8/edges channels/grey/*", "",
       "integer/cast/* channels/*/lanes-*"},
      {"narrow-sum-not-wrapped", "fail", "fused/widening/i32/* integer/add/i8/* integer/cast/i8-i32/*", "",
       "fused/*"},
      {"sum-of-129", "fail", "reduce/sum/i32/* reduce/amax/f32/whole regression/sum*", "",
       "reduce/sum/* regression/*", "", "*/views"},
      {"fold-commuted", "fail", "reduce/*compose/u32/whole reduce/*sum/i32/whole", "", "*compose*"},
      {"shuffle-width-dropped", "fail", "", "reduce/shfl*/i32/*", "reduce/shfl_down/*"},
      {"sub-word-atomic-torn", "fail", "", "atomic/atomic_add/u*/colliding", "*/u8/* */u16/*"},
      {"sub-word-atomic-carries", "fail", "atomic/*_add/u*", "", "*/u8/* */u16/*"},
      {"float-max-by-bits", "fail", "atomic/*_max/?32/*", "", "atomic/atomic_max/f32/edges"},
      {"half-texel-shift", "fail", "",
       "texture/linear/f32x4/1d-* texture/linear/f32x4/2d-* texture/point/f32x4/2d-*", "*/2d-*"},
      {"surface-x-in-texels", "fail", "", "texture/surface_*/2d-inside", "*", "", "*/u8x1/*"},
      {"kernel-bad-address", "crash", "integer/b*/u16/edges */eq/u16/*", "", "*/byteswap/*"},
      {"kernel-hangs", "timeout", "integer/b*/u16/edges */eq/u16/edges", "", "*/byteswap/*"},
      {"kernel-does-not-compile", "fail", "integer/b*/u32/* */eq/u32/edges", kElementWise, "*/byteswap/*"},
  };
  return table;
}

const Catalogue& catalogue() {
  static const Catalogue all({});
  return all;
}

bool is_among(const std::string& filters, const std::string& id) {
  return any_glob_matches(split(filters, ' '), id);
}

// The status that a case must have, unless it is among those that `may` pass.
std::string due_status(const Planted& row, const std::string& id) {
  return is_among(row.must, id) && !is_among(row.spared, id) ? row.status : "pass";
}

bool must_show(const Planted& row, const std::string& id) {
  return due_status(row, id) != "pass" && !is_among(row.may, id);
}

const std::string& card_filters(const Planted& row) { return row.on_card.empty() ? row.run : row.on_card; }

std::vector<Planted> planted_on_the_cpu() {
  std::vector<Planted> rows = planted();
  std::erase_if(rows, [](const Planted& row) { return row.run.empty(); });
  return rows;
}

class Faults : public ProgramTest, public testing::WithParamInterface<Planted> {
 protected:
  void expect_reach(const std::string& options, const std::string& filters) {
    const Planted& row = GetParam();
    const std::string timeout = row.status == "timeout" ? "--timeout 2" : "";
    const int status = shell(fmt::format("set -f; lockstep run --reruns 0 --fault {} {} {} {}", row.fault,
                                         options, timeout, filters));
    ASSERT_EQ(status, 1) << output;
    bool is_shown = false;
    for (const CaseResult& result : results()) {
      const bool ran = result.status != Status::Unsupported && result.status != Status::Skipped &&
                       result.status != Status::Known;
      if (!ran || (is_among(row.may, result.id) && result.status == Status::Pass)) continue;
      EXPECT_EQ(name_of(result.status), due_status(row, result.id)) << result.id;
      is_shown |= must_show(row, result.id);
    }
    EXPECT_TRUE(is_shown) << "no case that must fail was run\n" << output;
  }
};

class CardFaults : public Faults {};

TEST_P(Faults, OnTheCpu) { expect_reach("--backend host", GetParam().run); }

// The CTest entry faults.reach enables this.
TEST_P(CardFaults, DISABLED_OnTheCard) {
  const std::string cache = shell_word((installation_root() / "cache").string());
  expect_reach("--require-gpu --cache-dir " + cache, card_filters(GetParam()));
  if (HasFatalFailure() || GetParam().fault != "texture-read-as-normalized") return;
  EXPECT_THAT(results(),
              testing::Contains(testing::Field(
                  &CaseResult::message, testing::EndsWith(": 0, 0, 0, 33153, 8454273, 8487168, 0, 0, 0"))));
}

std::string name_of_row(const testing::TestParamInfo<Planted>& row) {
  return replace_all(row.param.fault, "-", "_");
}

INSTANTIATE_TEST_SUITE_P(Each, Faults, testing::ValuesIn(planted_on_the_cpu()), name_of_row);
INSTANTIATE_TEST_SUITE_P(Each, CardFaults, testing::ValuesIn(planted()), name_of_row);

// So that a row which can no longer fail on a card is noticed where there is none.
TEST(FaultTable, EachRowRunsACaseThatMustFailOnACard) {
  for (const Planted& row : planted()) {
    const std::vector<std::string> ids =
        select_cases(catalogue().cases(), {.filters = split(card_filters(row), ' ')});
    EXPECT_TRUE(std::ranges::any_of(ids, [&](const std::string& id) { return must_show(row, id); }))
        << row.fault;
  }
}

// Else the score would find it only after the rest of its tier, and take minutes.
TEST(FaultTable, EachReplacesTextThatItsFirstCasesHave) {
  for (const mutation::Mutant& mutant : mutation::shipped_mutants()) {
    const auto is_changed = [&](const Program& program) {
      return cuda::fault_named(mutant.fault).reaches(program);
    };
    const auto is_hit = [&](const Case& one) {
      return any_glob_matches(mutant.first, one.id) &&
             (one.kind != CaseKind::Programs || std::ranges::any_of(one.programs_under(0), is_changed));
    };
    EXPECT_TRUE(std::ranges::any_of(catalogue().cases(), is_hit)) << mutant.fault;
  }
}

}  // namespace
}  // namespace lockstep

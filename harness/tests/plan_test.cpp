// From a command line to cases and targets.

#include <gmock/gmock.h>

#include "base/tests/refusal.hpp"
#include "base/text.hpp"
#include "harness/plan/catalogue.hpp"
#include "harness/plan/selection.hpp"
#include "harness/plan/targets.hpp"

namespace lockstep {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Options options_of(const std::string& line) { return parse_command_line(split(line, ' ')).options; }

std::vector<std::string> selected(const std::string& line) {
  static const Catalogue catalogue({});
  return select_cases(catalogue.cases(), options_of(line));
}

cuda::Survey two_cards() { return {.cards = {{0, "A", "GPU-a", 90, 99000}, {1, "B", "GPU-b", 80, 99000}}}; }

std::vector<std::string> targets(const std::string& line,
                                 const cuda::Survey& machine = {.why_none = "no luck"}) {
  std::vector<std::string> names;
  for (const cuda::Target& target : plan_targets(options_of(line), machine))
    names.push_back(facts_of(target).name);
  return names;
}

TEST(CommandLine, AMistakeGetsOneLineWithTheNearestName) {
  for (const auto& [line, advice] :
       std::vector<std::pair<std::string, std::string>>{{"rnu", "'run'"},
                                                        {"run --bakend host", "'--backend'"},
                                                        {"run --requir-gpu", "'--require-gpu'"},
                                                        {"run --sed=1", "'--seed'"},
                                                        {"run --backend nvtrc", "'nvrtc'"},
                                                        {"run --binding runtim", "'runtime'"},
                                                        {"run --tier nighty", "'nightly'"},
                                                        {"run --arch al", "'all'"},
                                                        {"run --arch sm80", "'compute_80'"},
                                                        {"run --fault floor-div", "'floor-div-overflow'"},
                                                        {"run --seed -1", "whole number"},
                                                        {"run --seed 18446744073709551616", "whole number"},
                                                        {"run --jobs 0", "from 1"},
                                                        {"run --timeout nan", "seconds"},
                                                        {"run --shard 3/2", "I/N"},
                                                        {"run --out --require-gpu", "--out"},
                                                        {"run --seed", "--seed"},
                                                        {"list integer/div_flor/*", "'integer/div_floor/*'"},
                                                        {"list integr/*/i32/edge", "'integer/*/i32/edges'"},
                                                        {"list */popcont/*", "'*/popcount/*'"},
                                                        {"list texture", "'texture/*'"},
                                                        {"list div_floor", "'*/div_floor/*'"},
                                                        {"list integer/* chanels/*", "'channels/*'"},
                                                        {"list */literal-all", "--tier nightly"}}) {
    EXPECT_THAT(refusal_of([&text = line] { selected(text); }),
                AllOf(HasSubstr(advice), Not(HasSubstr("\n"))))
        << line;
  }
}

TEST(CommandLine, AnArchitectureHasFourSpellings) {
  EXPECT_THAT(options_of("run --arch 75 --arch 7.5 --arch sm_75 --arch=compute_75").archs, Each("75"));
}

TEST(CommandLine, AFilterMayFollowAnOption) {
  const Options options = options_of("run --backend host a --backend nvcc b");
  EXPECT_THAT(options.backends, ElementsAre("host", "nvcc"));
  EXPECT_THAT(options.filters, ElementsAre("a", "b"));
}

TEST(Selection, TheNightlyTierIncludesTheQuickOne) {
  EXPECT_THAT(selected("list */add/i8/l*"), ElementsAre("integer/add/i8/literal"));
  EXPECT_THAT(selected("list */add/i8/l* --tier nightly"),
              ElementsAre("integer/add/i8/literal", "integer/add/i8/literal-all"));
}

TEST(Selection, AWholeIdNeedsNoTierAndComesOnce) {
  EXPECT_EQ(selected("list integer/add/i8/literal-all integer/add/i8/literal-all").size(), 1);
}

TEST(Selection, ShardsCoverEveryCaseOnceCountedFromZeroOrOne) {
  std::vector<std::string> all = selected("list");
  std::ranges::sort(all);
  for (const int first : {0, 1}) {
    std::vector<std::string> together;
    for (int number = first; number < first + 3; ++number) {
      const std::vector<std::string> part = selected("list --shard " + std::to_string(number) + "/3");
      EXPECT_LE(part.size(), (all.size() / 3) + 1);
      together.insert(together.end(), part.begin(), part.end());
    }
    std::ranges::sort(together);
    EXPECT_EQ(together, all);
  }
}

TEST(Targets, TheDefaultIsTheFirstCardOrElseTheHost) {
  EXPECT_THAT(targets("run", two_cards()), ElementsAre("nvrtc-driver-compute_90-cubin-GPU-a"));
  EXPECT_THAT(targets("run"), ElementsAre("host"));
}

TEST(Targets, AnArchitectureWithNoCardIsOnlyCompiled) {
  EXPECT_THAT(targets("run --arch 80"), ElementsAre("nvrtc-compute_80-cubin"));
}

TEST(Targets, EveryCardAndBindingRunsWhatItCanAndTheRestIsCompiledOnce) {
  const std::vector<std::string> names =
      targets("run --arch all --device all --binding driver --binding runtime", two_cards());
  EXPECT_THAT(names, Contains("nvrtc-runtime-compute_80-ptx-GPU-a"));
  EXPECT_THAT(names, Contains("nvrtc-driver-compute_80-cubin-GPU-b"));
  EXPECT_THAT(names, Not(Contains(AllOf(HasSubstr("compute_90"), HasSubstr("GPU-b")))));
  EXPECT_THAT(names, Contains(HasSubstr("compute_120")).Times(1));
}

TEST(Targets, WhatCannotBeHadIsRefused) {
  EXPECT_THAT(refusal_of([] { targets("run --require-gpu"); }), HasSubstr("no luck"));
  EXPECT_THAT(refusal_of([] { targets("run --require-gpu --backend host", two_cards()); }), HasSubstr("CPU"));
  EXPECT_THAT(refusal_of([] { targets("run --require-gpu --arch 120", two_cards()); }),
              HasSubstr("cannot run"));
  EXPECT_THAT(refusal_of([] { targets("run --device 2", two_cards()); }), HasSubstr("no device 2"));
  EXPECT_THAT(refusal_of([] { targets("run --backend host --arch 75"); }), HasSubstr("--arch"));
}

}  // namespace
}  // namespace lockstep

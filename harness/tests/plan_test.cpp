// From a command line to cases and targets.

#include <set>

#include <gmock/gmock.h>

#include "base/tests/refusal.hpp"
#include "base/text.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/plan/selection.hpp"
#include "harness/run/plan/targets.hpp"
#include "harness/run/side_by_side.hpp"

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

TEST(Selection, ShardsShareTheLongCasesEvenlyAndKeepTheirQuickOnesInBothTiers) {
  const Catalogue catalogue({});
  std::set<std::string> long_ones;
  for (const Case& one : catalogue.cases()) {
    if (one.alone && one.tier == Tier::Nightly) long_ones.insert(one.id);
  }
  for (const std::size_t count : {2, 6}) {
    std::set<std::string> together;
    for (std::size_t number = 1; number <= count; ++number) {
      const std::string line = fmt::format("list --shard {}/{}", number, count);
      const std::vector<std::string> part = selected(line + " --tier nightly");
      const auto taken = std::ranges::count_if(part, [&](const auto& id) { return long_ones.contains(id); });
      EXPECT_THAT(static_cast<std::size_t>(taken) - (long_ones.size() / count), testing::Le(1U)) << line;
      const std::size_t before = together.size();
      together.insert(part.begin(), part.end());
      EXPECT_EQ(together.size(), before + part.size());
      const std::set<std::string> own(part.begin(), part.end());
      EXPECT_TRUE(std::ranges::all_of(selected(line), [&](const auto& id) { return own.contains(id); }));
    }
    EXPECT_EQ(together.size(), catalogue.cases().size());
  }
}

TEST(Sharing, CardsDivideTheProcessorsAndWaitIfThereIsTooLittle) {
  constexpr std::uint64_t kGiB = std::uint64_t{1} << 30U;
  EXPECT_EQ(cards_at_once(8, {64, 512 * kGiB}), 8);
  EXPECT_EQ(cards_at_once(8, {3, 512 * kGiB}), 3);
  EXPECT_EQ(cards_at_once(8, {64, 9 * kGiB}), 4);
  EXPECT_EQ(cards_at_once(8, {64, 0}), 1);
  std::vector<unsigned> jobs;
  for (std::size_t place = 0; place < 4; ++place) jobs.push_back(portion_of({14, 8 * kGiB}, place, 4).jobs);
  EXPECT_THAT(jobs, ElementsAre(4, 4, 3, 3));
  EXPECT_EQ(portion_of({14, 8 * kGiB}, 0, 4).memory, 2 * kGiB);
}

TEST(Sharing, ASchedulersLimitOnMemoryCounts) {
  const TemporaryFolder root;
  const auto put = [&](const std::string& file, const char* text) { write_file(root.path() / file, text); };
  put("proc/meminfo", "MemTotal:  9000 kB\nMemAvailable:    8000 kB\n");
  EXPECT_EQ(available_memory(root.path()), 8000 * 1024);
  put("proc/self/cgroup", "4:memory:/slurm/job\n0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/job/memory.max", "5000\n");
  put("sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 3000\n");
  EXPECT_EQ(available_memory(root.path()), 4000);
  put("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "3000\n");
  EXPECT_EQ(available_memory(root.path()), 3000);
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
  EXPECT_THAT(refusal_of([] { targets("run --device GPU-c", two_cards()); }), HasSubstr("no card GPU-c"));
  EXPECT_THAT(refusal_of([] { targets("run --backend host --arch 75"); }), HasSubstr("--arch"));
}

}  // namespace
}  // namespace lockstep

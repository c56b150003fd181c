// The cases of `lockstep run` as GoogleTest tests. The same supervisor runs those that GoogleTest has
// selected, before the first test starts, and each test then gives its case's verdict.

#include <algorithm>
#include <cstdlib>
#include <map>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/text.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/plan/selection.hpp"
#include "harness/run/run.hpp"
#include "reports/terminal.hpp"

namespace lockstep {
namespace {

class Runner : public testing::EmptyTestEventListener {
 public:
  explicit Runner(Options options) : options_(std::move(options)) {}

  void add(const std::string& id);

  void OnTestIterationStart(const testing::UnitTest& /*tests*/, int /*iteration*/) override {
    std::vector<std::string> ids;
    for (const auto& [id, test] : tests_) {
      if (!test->should_run()) continue;
      places_[id] = ids.size();
      ids.push_back(id);
    }
    const int status = guarded([&] {
      Console console(false);
      outcome_ = run_targets(options_, ids, console);
      return 0;
    });
    if (status != 0) std::exit(status);
  }

  // Fails if any target failed the case, and is skipped unless one passed it.
  void give_verdict(const std::string& id) const {
    std::vector<std::string> reasons;
    for (const Report& report : outcome_.reports) {
      const CaseResult& result = report.cases.at(places_.at(id));
      const std::string title = fmt::format("{} on {}", name_of(result.status), report.target.name);
      if (is_failure(result.status)) {
        ADD_FAILURE_AT(id.c_str(), -1) << title << '\n'
                                       << failure_details(result, folder_for(report.target, options_));
      } else if (result.status != Status::Pass) {
        reasons.push_back(result.message.empty() ? title : title + ": " + printable(result.message));
      }
    }
    if (reasons.size() == outcome_.reports.size()) GTEST_SKIP() << join(reasons, "\n");
  }

  // No report means that the tests were only listed.
  [[nodiscard]] int status() const { return outcome_.reports.empty() ? 0 : exit_status(outcome_, options_); }

 private:
  Options options_;
  std::vector<std::pair<std::string, const testing::TestInfo*>> tests_;
  std::map<std::string, std::size_t> places_;  // of each case in a report
  RunOutcome outcome_;
};

class CaseTest : public testing::Test {
 public:
  CaseTest(const Runner& runner, std::string id) : runner_(runner), id_(std::move(id)) {}

  void TestBody() override { runner_.give_verdict(id_); }

 private:
  const Runner& runner_;
  std::string id_;
};

// integer/cast/i8-u32/edges becomes integer.cast/i8_u32/edges, since filters reserve the hyphen.
void Runner::add(const std::string& id) {
  const std::size_t slash = id.find('/');
  const std::string name = replace_all(id.substr(slash + 1), "-", "_");
  tests_.emplace_back(
      id, testing::RegisterTest(id.substr(0, slash).c_str(), name.c_str(), nullptr, nullptr, id.c_str(), 0,
                                [this, id] { return new CaseTest(*this, id); }));
}

int run_tests(std::vector<std::string> words) {
  words.insert(words.begin(), "run");
  const Invocation invocation = parse_command_line(words);
  if (invocation.command == Command::Print) {
    fmt::print("\nIt also takes all that `lockstep run` does:\n{}", invocation.text);
    return 0;
  }
  Options options = invocation.options;
  // GoogleTest has made its own choice of cases. This gives each of its shards a report of its own.
  if (const std::string total = environment("GTEST_TOTAL_SHARDS");
      !total.empty() && options.shard.count == 1) {
    options.shard = {std::strtoull(environment("GTEST_SHARD_INDEX").c_str(), nullptr, 10) + 1,
                     std::strtoull(total.c_str(), nullptr, 10)};
  }
  auto* runner = new Runner(options);
  testing::UnitTest::GetInstance()->listeners().Append(runner);  // which owns it
  for (const std::string& id :
       select_cases(Catalogue(invocation.options.pictures).cases(), invocation.options)) {
    runner->add(id);
  }
  const int failed = RUN_ALL_TESTS();
  return failed != 0 ? failed : runner->status();
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::guarded([&] {
    testing::InitGoogleTest(&argc, argv);
    return lockstep::run_tests({argv + 1, argv + argc});
  });
}

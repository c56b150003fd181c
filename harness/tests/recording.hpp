#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "harness/expect/draft.hpp"
#include "reports/json.hpp"
#include "suites/tests/model_backend.hpp"

namespace lockstep {

// A user's expectation file for a model backend, and runs with it, all in this process.
class Recording {
 public:
  using Fault = std::function<void(ModelBackend::Run&)>;
  using Ids = std::vector<std::string>;

  explicit Recording(const Ids& ids, std::string file = "schema = 1") : text(std::move(file)) {
    for (const std::string& id : ids) cases_.push_back(*std::ranges::find(built_in_cases(), id, &Case::id));
  }

  // With no ids, all of its cases.
  std::vector<CaseResult> run(const Fault& fault, std::uint64_t seed, const Ids& ids = {}) {
    backend_.change_values = fault;
    Known known(expectations());
    backend_.known = &known;
    std::vector<CaseResult> results;
    for (const Case& one : cases_) {
      if (ids.empty() || std::ranges::count(ids, one.id) != 0)
        results.push_back(backend_.result_of(one, seed));
    }
    return results;
  }

  // A run, and then `expect --update`.
  void record(const Fault& fault, std::uint64_t seed = 0) {
    const Report report{.target = {.backend = "model"}, .seed = seed, .cases = run(fault, seed)};
    const std::vector<Report> reports{parse_report(to_json(report), "the report")};
    text = to_toml(draft_expectations(reports, expectations(), cases_).expectations);
  }

  // The first case that is not green, and why; or nothing.
  std::string first_failure(const Fault& fault, std::uint64_t seed, const Ids& ids = {}) {
    for (const CaseResult& result : run(fault, seed, ids)) {
      if (is_failure(result.status)) return result.id + ": " + result.message + ' ' + result.trial;
    }
    return "";
  }

  [[nodiscard]] Expectations expectations() const { return parse_expectations(text, "the draft"); }

  std::string text;

 private:
  std::vector<Case> cases_;
  ModelBackend backend_;
};

}  // namespace lockstep

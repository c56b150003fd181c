#include "harness/expect/draft.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/expectations/error_globs.hpp"
#include "harness/expect/entry_draft.hpp"
#include "harness/expect/gaps.hpp"
#include "harness/run/plan/scope.hpp"

namespace lockstep {
namespace {

using State = KnownOutcome::State;

// One fault of one case.
struct Sighted {
  Seen seen;
  SeenFault fault;
  std::size_t number = 0;  // in the order of the reports
};

// Those of a report that has no description of them: a huge launch's, or any of the first release.
SeenFault undescribed_fault(const CaseResult& result) {
  const std::string& example = result.by_class[0].example;
  return {.worst = example.empty() ? result.id + " fails" : fmt::format("{} with {}", result.id, example),
          .witness = result.errors.empty() ? result.trial : ""};
}

std::vector<SeenError> errors_of(const CaseResult& result) {
  if (result.wrong) return result.wrong->errors;
  std::vector<SeenError> errors;
  for (const FailureCount& error : result.errors)
    errors.push_back({error_glob(error.name), result.mismatched == 0 ? result.trial : ""});
  return errors;
}

Scope scope_of(const Report& report) {
  Scope scope{.backends = {report.target.backend}, .devices = {report.target.gpu ? "gpu" : "cpu"}};
  // Later versions too, since a maintainer's changes with every commit.
  std::vector<std::string> parts = split(backend_version(report), '.');
  parts.resize(std::min<std::size_t>(parts.size(), 2));
  const auto is_number = [](const std::string& part) {
    return !part.empty() && part.find_first_not_of("0123456789") == std::string::npos;
  };
  if (parts.size() == 2 && std::ranges::all_of(parts, is_number)) scope.versions = {">=" + join(parts, ".")};
  if (!report.target.math.empty()) scope.math = {report.target.math};
  const std::string& binding = report.target.binding;
  if (!binding.empty() && binding != "driver" && binding != "runtime") scope.bindings = {binding};
  return scope;
}

class Drafter {
 public:
  Drafter(std::span<const Report> reports, Expectations earlier) : draft_{std::move(earlier)} {
    for (const Report& report : reports) {
      for (const CaseResult& result : report.cases) {
        if (result.judged != 0 || !result.errors.empty() || result.wrong)
          tried_.push_back({&report, &result});
      }
    }
    for (KnownFailure& entry : std::exchange(draft_.expectations.known, {})) {
      if (const EntryDraft& kept = entries_.emplace_back(std::move(entry), tried_); kept.is_gone())
        drop_last();
    }
  }

  Draft finish(std::span<const Case> catalogue) {
    for (const Seen& seen : tried_) {
      for (const SeenError& error : errors_of(*seen.result)) place(seen, error);
      if (seen.result->strayed)
        draft_.remarks.push_back(seen.result->id + " wrote outside its output, which cannot be expected");
    }
    for (const Sighted& one : faults_in_order()) place(one.seen, one.fault);
    for (EntryDraft& entry : entries_) {
      const KnownFailure& made = draft_.expectations.known.emplace_back(entry.finish(tried_, catalogue));
      if (entry.is_new())
        draft_.remarks.push_back((made.witness ? "added: " : "added, with no witness: ") + made.reason);
      if (made.pins_too_little()) draft_.remarks.push_back("these runs do not complete: " + made.reason);
    }
    return std::move(draft_);
  }

 private:
  // A user's words about it stay in the file.
  void drop_last() {
    const KnownFailure& entry = entries_.back().entry();
    draft_.remarks.push_back("removed, since it is fixed or has changed: " + entry.reason);
    Comments& kept = draft_.expectations.last_comments;
    if (!entry.comments.empty())
      kept.push_back({"# Of an entry that was removed: " + first_line(entry.reason)});
    kept.insert(kept.end(), entry.comments.begin(), entry.comments.end());
    entries_.pop_back();
  }

  // Those that a model predicts come first, each with the model that most of them share, and of those the
  // ones with the simplest witnesses. The first of a kind founds its entry.
  [[nodiscard]] std::vector<Sighted> faults_in_order() const {
    std::vector<Sighted> all;
    std::map<std::string, std::size_t> support;
    for (const Seen& seen : tried_) {
      const CaseResult& result = *seen.result;
      std::vector<SeenFault> faults = result.wrong ? result.wrong->faults : std::vector<SeenFault>();
      const auto owns = [&](const EntryDraft& entry) {
        return entry.owns(seen) && entry.entry().errors.empty();
      };
      if (faults.empty() && !result.by_class.empty() && result.status != Status::Known &&
          (!result.wrong || std::ranges::none_of(entries_, owns)))
        faults.push_back(undescribed_fault(result));
      for (SeenFault& fault : faults) {
        for (const std::string& model : fault.models) ++support[model];
        all.push_back({seen, std::move(fault), all.size()});
      }
    }
    for (Sighted& one : all) {
      std::vector<std::string>& models = one.fault.models;
      const auto commonest =
          std::ranges::max_element(models, {}, [&](const std::string& id) { return support[id]; });
      if (commonest != models.end()) std::iter_swap(models.begin(), commonest);
    }
    std::ranges::sort(all, {}, [](const Sighted& one) {
      return std::tuple(one.fault.models.empty(), one.fault.witness.empty(), one.fault.witness.size(),
                        one.number);
    });
    return all;
  }

  void place(const Seen& seen, const SeenError& error) {
    auto home = std::ranges::find_if(entries_, [&](const EntryDraft& one) { return one.lists(seen, error); });
    if (home == entries_.end())
      home = std::ranges::find_if(entries_, [&](const EntryDraft& one) { return one.is_like(seen, error); });
    (home == entries_.end() ? entries_.emplace_back() : *home).take(seen, error);
  }

  void place(const Seen& seen, const SeenFault& fault) {
    if (seen.is_drawn() && fault.regions.empty() && seen.result->wrong) {
      draft_.remarks.push_back(fmt::format("{}: {}; run and update again", seen.result->id, fault.worst));
      return;
    }
    // Classes do not say which of several such entries a value belongs to, so each is bounded by all.
    bool is_placed = false;
    for (EntryDraft& entry : entries_) {
      if (!entry.is_completed_by(seen)) continue;
      entry.take(seen, fault);
      is_placed = true;
    }
    if (is_placed) return;
    const auto home = std::ranges::max_element(
        entries_, {}, [&](const EntryDraft& one) { return one.likeness_to(seen, fault); });
    const bool has_home = home != entries_.end() && home->likeness_to(seen, fault) != Likeness::None;
    (has_home ? *home : entries_.emplace_back()).take(seen, fault);
  }

  Draft draft_;
  std::vector<Seen> tried_;
  std::list<EntryDraft> entries_;
};

}  // namespace

Draft draft_expectations(std::span<const Report> reports, Expectations earlier,
                         std::span<const Case> catalogue) {
  if ((earlier.known.empty() && !earlier.unsupported) || !holds_for(earlier.scope, reports[0]))
    earlier.scope = scope_of(reports[0]);
  for (const Report& report : reports) {
    if (std::ranges::count(earlier.recorded_on, platform_of(report)) == 0)
      earlier.recorded_on.push_back(platform_of(report));
  }
  earlier.unsupported = gaps_in(reports, earlier.unsupported, catalogue);
  return Drafter(reports, std::move(earlier)).finish(catalogue);
}

}  // namespace lockstep

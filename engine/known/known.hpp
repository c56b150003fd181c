#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/case.hpp"
#include "formats/expectations/expectations.hpp"
#include "reports/result.hpp"

// The expectations of one target, and which of its entries still hold. docs/expectations.md has the rules.
namespace lockstep {

enum class KnownFailureState : std::uint8_t { StillFails, Passes, FailsOtherwise, Undecided };

// An entry, and what became of its counterexample when that was run.
struct KnownFailureCheck {
  const KnownFailure* entry = nullptr;
  KnownFailureState state = KnownFailureState::StillFails;
  std::string why;  // for the last two
  std::optional<Counterexample> witness;
  std::string witness_values;  // a fingerprint
};

// Any thread may use it.
class Known {
 public:
  using RunWitness = std::function<CaseResult(const CaseFile&, bool with_survey)>;

  explicit Known(Expectations expectations, Origin origin = Origin::User);

  // The entries that are `wanted`. Each one's witness is run once, by the first case to need it.
  std::vector<const KnownFailureCheck*> excuses(const std::function<bool(const KnownFailure&)>& wanted,
                                                const RunWitness& run);

  [[nodiscard]] Origin origin() const { return origin_; }

  // Whether the case was in a run that the file was written from. Only the record of lacks says so for sure.
  [[nodiscard]] bool has_recorded(const Case& subject, const KnownFailure& entry) const;

  // Whether the case came in a later edition than the file names.
  [[nodiscard]] bool predates(const Case& subject) const;

  // Fails a case of which the backend lacks more than the expectations say.
  void check_support(const Case& subject, CaseResult& result) const;

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<KnownFailureCheck> excuse;
  };

  [[nodiscard]] KnownFailureCheck try_witness(const KnownFailure& entry, const RunWitness& run) const;

  Expectations expectations_;
  Origin origin_;
  std::deque<Slot> slots_;
};

// Whether the record says anything of this case.
bool is_among(const Gaps& gaps, const Case& subject);

// Whether it is one of them or, if they are of an erratic fault, has no more wrong values than they allow.
bool meets_pins(const std::string& fingerprint, const std::set<std::string>& pins, bool are_erratic);

// Whether an entry that goes by classes, or has errors, lists that class or error.
bool lists_class(const KnownFailure& entry, const FailureCount& kind);
bool lists_error(const KnownFailure& entry, const FailureCount& error);

}  // namespace lockstep

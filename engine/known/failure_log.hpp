#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "engine/known/fault_drafter.hpp"
#include "engine/trial/outcome.hpp"
#include "formats/expectations/fingerprint.hpp"

namespace lockstep {

// What went wrong on one kind of inputs, and which known failures answer for it.
struct WrongCount {
  Fingerprint fingerprint;
  std::uint64_t unexcused_values = 0;
  std::uint64_t unexcused_errors = 0;
  std::map<const KnownFailure*, std::uint64_t> by_entry;

  // For rates. They count values or, for a program with statements, launches.
  double all = 0;
  double unbounded = 0;  // by a model or a region
  std::map<const Region*, double> by_region;

  // All but the fingerprint and `all`.
  void add(std::span<const WrongValue> values, bool is_by_launch);
  WrongCount& operator+=(const WrongCount& other);
};

// All that went wrong in one case.
class FailureLog {
 public:
  explicit FailureLog(const Dialect& dialect) : dialect_(dialect), drafter_(dialect) {}

  Entries entries;  // the known failures that may excuse its values and errors
  WrongCount fixed;
  WrongCount random;
  std::optional<WrongCount> survey;

  // A launch's wrong values, each with the entry that excuses it.
  [[nodiscard]] std::vector<WrongValue> examine(const Trial& trial, const Outcome& outcome) const;

  // Takes a launch, whether it failed or not.
  void add(const Trial& trial, const Outcome& outcome, std::span<const WrongValue> values, bool is_fixed);

  // Takes an error in the place of a launch. `cause` is null if no entry excuses it.
  void add_error(const KnownFailure* cause, bool is_fixed);

  // Keeps a launch's values for the description of the fault, and counts nothing.
  void add_samples(const Trial& trial, const Outcome& outcome, std::span<const WrongValue> values,
                   bool is_random);

  // Adds a trial's program to the survey. It gives the first launch with a value that no entry excuses.
  std::optional<Failure> run_survey(const Trial& like, const Attempt& attempt);

  // Adds to the survey what the case's random inputs gave under other seeds.
  void add_to_survey(const WrongCount& count);

  // Or errors, and whether they are known or not.
  [[nodiscard]] bool has_wrong_values() const {
    return fixed.fingerprint.count() + random.fingerprint.count() != 0;
  }
  [[nodiscard]] bool has_unexcused_values() const {
    return fixed.unexcused_values + random.unexcused_values != 0;
  }
  [[nodiscard]] bool has_unbounded_values() const { return drafter_.has_wrong_values(); }

  // What those have in common.
  [[nodiscard]] SeenFault fault(const std::optional<Diagnosis>& diagnosis) const;

 private:
  const Dialect& dialect_;
  FaultDrafter drafter_;
  double surveyed_rate_ = 0;                 // the highest of the first program's and the other seeds'
  std::array<std::uint64_t, 2> launches_{};  // on random inputs, and on fixed ones
};

}  // namespace lockstep

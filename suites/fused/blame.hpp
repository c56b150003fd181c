#pragma once

#include <string>
#include <vector>

#include "engine/check/check.hpp"

namespace lockstep {

// Finds out, with further launches, which known failures account for what a tree gave. docs/expectations.md
// has the rules.
class Blame {
 public:
  enum class Trust : std::uint8_t { AllEntries, CompleteEntries };

  // `also` are taken as known, besides the target's own.
  explicit Blame(Check& check, Entries also = {}, Trust trust = Trust::AllEntries)
      : check_(check), also_(std::move(also)), trust_(trust) {}

  // A tree's wrong values, each with the entry that accounts for it.
  [[nodiscard]] std::vector<WrongValue> examine(const Trial& trial, const Outcome& outcome) const;

  // The entry that accounts for an error, by its first line; or null.
  [[nodiscard]] const KnownFailure* cause_of(const Trial& trial, const std::string& error) const;

 private:
  struct Trigger;

  [[nodiscard]] Entries suspects_in(const Trial& trial) const;
  void feed_in(std::span<WrongValue> values, const Trial& trial, const Entries& entries) const;
  void cut_out(std::span<WrongValue> values, const Trial& trial, const Entries& entries) const;
  [[nodiscard]] bool rest_passes(const Trial& trial, const Trigger& trigger) const;
  [[nodiscard]] bool passes(const Trial& trial) const;

  Check& check_;
  Entries also_;
  Trust trust_;
};

// Whether a backend can be asked more after that. A compiler or an adapter that died is started anew.
bool can_go_on_after(const NoResult& refusal);

// Whether its witness takes several operations or an index, so that only trees may meet it.
bool needs_a_tree(const KnownFailure& entry);

}  // namespace lockstep

#pragma once

#include <span>
#include <vector>

#include "engine/trial/outcome.hpp"
#include "formats/expectations/expectations.hpp"
#include "oracles/causes/observation.hpp"

// Which known failure, if any, excuses each wrong value of one launch.
namespace lockstep {

using Entries = std::vector<const KnownFailure*>;

struct WrongValue {
  Mismatch mismatch;
  const KnownFailure* entry = nullptr;  // that excuses it
  const Region* region = nullptr;       // of that entry, unless its model or its classes do

  [[nodiscard]] bool is_excused() const { return entry != nullptr; }
  // By a model or a region, and not by its class alone.
  [[nodiscard]] bool is_bounded() const { return is_excused() && !entry->pins_too_little(); }
};

// All of them, in order, and none excused.
std::vector<WrongValue> wrong_values_in(const Outcome& outcome);

// Gives each that has no entry yet the first one whose model predicts it or whose region has it. Only a
// region of the whole expression counts.
void excuse(std::span<WrongValue> values, const Trial& trial, const Outcome& outcome, const Entries& entries,
            const Dialect& dialect);

// The same by one entry's model alone.
void excuse_by_model(std::span<WrongValue> values, const Trial& trial, const Outcome& outcome,
                     const KnownFailure& entry, const Dialect& dialect);

// The outcome as if the excused values had not been judged, so that nothing is reduced or diagnosed into one.
Outcome without_excused(const Trial& trial, Outcome outcome, std::span<const WrongValue> values);

// The launch as the fault models take it, with no values sighted.
Observation observation_of(const Trial& trial, const Outcome& outcome, const Dialect& dialect);

// The same with those wrong values, which come first among its sightings.
Observation observation_of(const Trial& trial, const Outcome& outcome, std::span<const Mismatch> wrong,
                           const Dialect& dialect);

// Whether a region can speak of a trial: its elements are each computed by themselves, or it is one
// statement.
bool has_points(const Trial& trial);

// Where each element of a trial lies, for a pattern whose leaves stand for `operands`.
class Points {
 public:
  Points(const Trial& trial, const Operands& operands);

  [[nodiscard]] Point at(std::uint64_t element, Type type, Bits right) const;

 private:
  Operands operands_;
  std::vector<Column> columns_;
  double length_;
};

// The right values of parts of an element-wise trial's expression.
std::vector<Column> values_of(const Operands& parts, const Trial& trial, const Dialect& dialect = {});

}  // namespace lockstep

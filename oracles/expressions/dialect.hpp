#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "oracles/condition.hpp"
#include "program/edition.hpp"
#include "program/program.hpp"

namespace lockstep {

// The float operands for which a rule holds. A NaN is neither within a range nor outside it.
struct OperandRange {
  unsigned operand = 0;
  bool of_size = false;  // whether its sign is dropped first
  bool outside = false;
  double from = 0;
  double to = 0;

  [[nodiscard]] bool holds(double value) const {
    const double x = of_size ? __builtin_fabs(value) : value;
    return outside ? x < from || x > to : x >= from && x <= to;
  }
};

// How far a result may be off. Any one of the three is enough.
struct ErrorBound {
  double ulp = 0;           // from the correctly rounded result,
  double ulp_per_unit = 0;  // and one more for each whole unit of this times the size of a
  double absolute = 0;      // from the real result
  double relative = 0;
  bool may_overflow = false;  // whether `ulp` counts infinity as the value after the largest
};

// Lets a backend differ from the oracle, because a document does.
struct DialectRule {
  enum class Effect : std::uint8_t {
    Undefined,
    Approximate,
    Flushed,
    Contracted,
    Unrounded,
    Unbounded,
    Computed
  };

  Effect effect = Effect::Undefined;
  Conditions conditions = 0;            // any one of them; 0 for always
  std::vector<Type> types;              // empty for all
  std::vector<Type> results;            // likewise
  std::vector<std::string> operations;  // likewise
  std::optional<OperandRange> range;
  ErrorBound bound;
  std::string source;
  std::vector<std::string> archs;     // of the targets that it is for, as in an expectation; empty for all
  std::vector<std::string> versions;  // likewise
  // Of a computed result: one for each signature, whose first inputs are the operands. Any output will do.
  std::vector<Program> meanings;

  [[nodiscard]] const Program& meaning_for(const Expr& node) const;
};

// The rules that bear on one operation at one type.
struct Promise {
  std::vector<const DialectRule*> undefined;  // or unbounded
  std::vector<const DialectRule*> bounds;
  std::vector<const DialectRule*> conditional_bounds;  // those with conditions, which are no part of `bounds`
  std::vector<const DialectRule*> computed;            // where one holds, it replaces the oracle's meaning
  bool flushes_operands = false;
  bool flushes_result = false;
  bool contracts = false;       // a sum, with a product that it takes
  bool skips_rounding = false;  // where another operation takes its result

  // But where a conditional bound or a computed result holds.
  [[nodiscard]] bool is_exact() const { return bounds.empty() && !flushes_operands && !flushes_result; }
};

// What a backend promises at the edges. Where no rule applies, it is held to the oracle's value.
struct Dialect {
  std::string name;
  std::string extends;      // a file whose rules its reader must add
  std::string fingerprint;  // changes when any rule does
  std::vector<DialectRule> rules;
  std::uint64_t edition = kLatestEdition;  // of the catalogue that it was written for
  std::vector<DialectRule>
      limited;  // to some architectures or versions, and of no effect until they are taken

  // The same, with the `limited` rules at these places in force.
  [[nodiscard]] Dialect with_limited(const std::vector<std::size_t>& places) const;

  [[nodiscard]] Promise promise(const Operation& operation, Type type, Type result_type) const;

  // Whether the operation came later for that type, and might have needed a rule. It is then not judged.
  [[nodiscard]] bool predates(const Operation& operation, Type type, Type result_type) const;
};

}  // namespace lockstep

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "oracles/condition.hpp"
#include "oracles/program/operation.hpp"

namespace lockstep {

// Leaves the result open under some conditions, because a document does.
struct DialectRule {
  Conditions conditions = 0;
  std::vector<Type> types;              // empty for all
  std::vector<std::string> operations;  // empty for all
  std::string source;
};

// What a backend promises at the edges. Where no rule applies, it is held to the oracle's value.
struct Dialect {
  std::string name;
  std::vector<DialectRule> rules;

  // The conditions under which `operation` on `type` has no promised result.
  [[nodiscard]] Conditions undefined(const Operation& operation, Type type) const;
};

// Throws an Error that starts with `file` and the line.
Dialect parse_dialect(std::string_view text, const std::string& file);

}  // namespace lockstep

#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "engine/case.hpp"
#include "engine/inputs/subject.hpp"
#include "oracles/expressions/evaluate.hpp"

// The variants that the suites of single operations share.
namespace lockstep {

// Adds cases of one subject.
class Variants {
 public:
  Variants(std::vector<Case>& cases, const Subject& subject) : cases_(cases), subject_(subject) {}

  // `edges`, `property`, and `random` with that many elements, unless there are so few inputs that all are
  // tried.
  void basics(std::uint64_t random_elements);

  // Arrays of the suite's own choosing.
  void chosen(std::string_view variant, std::function<std::vector<Column>()> columns);

  // `scalar`, and `literal` where there is another operand.
  void constants(Tier tier);
  void indices();

  // `exhaustive` or `sampled`.
  void sweep();

  // `packed`, and that sweep again, on two elements at once.
  void packed();

 private:
  void add(std::string_view variant, Tier tier, std::function<std::vector<Program>()> programs,
           std::function<void(Check&, const Program&)> steps);
  void add_sweep(bool packed);

  std::vector<Case>& cases_;
  Subject subject_;
};

}  // namespace lockstep

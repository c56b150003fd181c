#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "oracles/expressions/meaning.hpp"
#include "oracles/floats/estimator.hpp"
#include "oracles/judge/judge.hpp"

namespace lockstep {

// All that is kept of a block of a sweep. Its size does not grow with what went wrong.
struct BlockVerdict {
  Tally tally;
  WorstError worst;               // its element is an index
  std::uint64_t by_mpfr = 0;      // elements that the fast path left open
  std::uint64_t wrong_index = 0;  // the first mismatch, if there is one,
  Bits wrong_value = 0;           // and what the backend gave for it
  std::uint64_t like_poison = 0;  // not 0 if some judged output may never have been written

  BlockVerdict& operator+=(const BlockVerdict& later);
};

// The same program on arrays.
Program with_arrays(Program program);

// Judges millions of results at a time, as `judge` would with MPFR's answers. The program is one operation on
// generated inputs.
class BlockJudge {
 public:
  BlockJudge(const Program& program, const Dialect& dialect);

  // `outputs` holds whole tiles, for the indices from `first` on, which starts one. The worst error is right
  // to the nearest hundredth. Any number of threads may call this. `wrong` gets the index of each mismatch,
  // in no order.
  [[nodiscard]] BlockVerdict judge(std::uint64_t first, std::span<const std::byte> outputs, Bits poison,
                                   std::vector<std::uint64_t>* wrong = nullptr) const;

 private:
  class Work;
  enum class Glance : std::uint8_t { None, Rounded, Approximate, Integers };

  [[nodiscard]] Glance choose_glance() const;

  const Program& program_;
  const Dialect& dialect_;
  const Expr& root_;
  Program on_arrays_;
  Promise promise_;
  std::vector<const DialectRule*> slow_rules_;  // where one of these holds, no sieve applies
  Glance glance_ = Glance::None;
  bool needs_conditions_ = false;
  Meaning integer_meaning_ = nullptr;
  std::optional<Estimator> estimator_;
};

// Whether anything faster than MPFR can judge it.
bool has_fast_path(const Operation& operation, Type type, Type result_type);

}  // namespace lockstep

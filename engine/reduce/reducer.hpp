#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/trial/outcome.hpp"

// Makes a failure as small as it will go. One driver runs named passes, each of which offers it simpler
// trials.
namespace lockstep {

// Gives a trial's outcome if it still shows the failure. For an error, any outcome will do.
using FailureTest = std::function<std::optional<Outcome>(const Trial&)>;

// The failure is a wrong value.
FailureTest has_a_mismatch(Attempt attempt);

class Reducer;

struct ReducerPass {
  std::string_view name;
  void (*run)(Reducer& reducer);
};

// Each of these is in the file of that name. The first two change the program, so each of their steps costs a
// compile.
std::span<const ReducerPass> statement_passes();
std::span<const ReducerPass> expression_passes();
std::span<const ReducerPass> shape_passes();
std::span<const ReducerPass> value_passes();

// All of those, in that order.
std::vector<ReducerPass> all_passes();
// Those that leave the program as it is.
std::vector<ReducerPass> input_passes();

struct Reduction {
  std::vector<std::string_view> steps;  // the pass that made each one
  bool ran_out = false;                 // of compiles or of work, so that a smaller failure may exist
};

inline constexpr std::string_view kReducerRanOut =
    "the reducer ran out of steps, so a smaller failure may exist";

// Runs the passes, in order and over again, until none finds a simpler trial. `failure` is a real one at
// every moment, so nothing is lost if the test throws.
Reduction reduce(Failure& failure, std::span<const ReducerPass> passes, const FailureTest& test,
                 unsigned most_compiles = 0);

// What a pass sees of the driver.
class Reducer {
 public:
  [[nodiscard]] const Trial& trial() const { return best_.trial; }
  [[nodiscard]] const Outcome& outcome() const { return best_.outcome; }
  // The wrong value to keep. Null if the failure is an error.
  [[nodiscard]] const Mismatch* mismatch() const;

  // Keeps what `make` gives, if that is well formed and fails too. `make` may throw an Error. It must give
  // something simpler, or else the reduction would end only with its budget. With `same_class`, the first
  // wrong value must stay in its class.
  bool offer(const std::function<Trial()>& make, bool same_class = false);

 private:
  friend Reduction reduce(Failure& failure, std::span<const ReducerPass> passes, const FailureTest& test,
                          unsigned most_compiles);

  Reducer(Failure& failure, const FailureTest& test, unsigned most_compiles)
      : best_(failure), test_(test), compiles_left_(most_compiles) {}

  bool can_afford(const Trial& candidate);

  Failure& best_;
  const FailureTest& test_;
  unsigned compiles_left_;
  std::uint64_t work_ = 0;
  std::string_view pass_;
  Reduction done_;
};

// Looks below `failing` for a number that still `fails` while the one before it does not.
void bisect(std::uint64_t failing, const std::function<bool(std::uint64_t)>& fails);

}  // namespace lockstep

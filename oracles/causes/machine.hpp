#pragma once

#include "oracles/causes/model_fitter.hpp"

namespace lockstep::causes {

// Evaluates trees at some elements, as a backend with one mistake would.
class Machine {
 public:
  // Each operation that the dialect lets be inexact is off by `error` ULP, as far as its bound goes.
  Machine(const ModelFitter& fitter, const Dialect& dialect, const Mistake& mistake,
          std::span<const std::uint64_t> elements, int error = 0)
      : fitter_(fitter),
        dialect_(dialect),
        mistake_(mistake),
        elements_(elements),
        error_(error),
        open_(elements.size()) {}

  Column run(const Expr& tree);
  Column run(const Formula& formula, std::span<const Column> operands) {
    return within(formula, formula.expr, operands);
  }

  // What running the tree meets, at any of the elements.
  Events events_in(const Expr& tree);

  // Whether the mistake did something at element number `i` of which nothing is promised.
  [[nodiscard]] bool is_open(std::size_t i) const { return open_[i]; }

  // The widest bound that it has met, in ULP.
  [[nodiscard]] int slack() const { return slack_; }

 private:
  Column values(const Expr& expr);
  Column within(const Formula& formula, const Expr& expr, std::span<const Column> operands);
  Column step(const Expr& node, std::span<const Column> operands);

  const ModelFitter& fitter_;
  const Dialect& dialect_;
  const Mistake& mistake_;
  std::span<const std::uint64_t> elements_;
  int error_;
  std::vector<bool> open_;
  int slack_ = 0;
  std::optional<Events> events_;  // if they are wanted
};

}  // namespace lockstep::causes

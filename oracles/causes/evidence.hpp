#pragma once

#include <algorithm>
#include <set>
#include <string>

#include "oracles/causes/diagnosis.hpp"
#include "oracles/causes/model_fitter.hpp"

namespace lockstep::causes {

// How much the values that one model reproduces say for it. docs/explain.md has the rules.
class EvidenceScore {
 public:
  void add(const ModelFitter& fitter, const Finding& finding);

  // What the values say, less what the form assumes. It may be negative.
  [[nodiscard]] double support() const { return bits_ + repeats_bits() - cost_; }
  // The same, with no reward for a form that is more usual than its model.
  [[nodiscard]] double bits() const { return support() + std::min(cost_, 0.0); }
  [[nodiscard]] double cost() const { return cost_; }
  [[nodiscard]] bool is_strong() const;
  [[nodiscard]] std::string strength() const;

  // Whether the model's own story is there, and the wrong values that it leaves to chance are outweighed by
  // those that it gives.
  [[nodiscard]] bool is_sound() const;
  [[nodiscard]] bool gives_all() const { return open_ == 0; }

 private:
  void weigh(const ModelFitter& fitter, const Value& value, Claim claim);
  [[nodiscard]] double repeats_bits() const;

  double bits_ = 0;
  double cost_ = 0;
  bool meets_its_condition_ = false;
  std::uint64_t given_ = 0;
  std::uint64_t open_ = 0;
  bool is_singled_out_ = false;
  std::set<std::pair<Bits, Bits>> errors_;

  // In a report, a wrong value that repeats another, or its error, says little more.
  bool is_reported_ = false;
  std::set<Bits> values_;
  std::set<Bits> distances_;
  std::uint64_t repeats_ = 0;
};

// The length of a value, as someone would write it.
double length_of(Type type, Bits bits);

// What the wrong values have in common, in a sentence.
std::string pattern_of(const ModelFitter& fitter);

}  // namespace lockstep::causes

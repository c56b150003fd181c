#pragma once

#include <set>
#include <string>

#include "oracles/causes/diagnosis.hpp"
#include "oracles/causes/inquiry.hpp"

namespace lockstep::causes {

// How much the values that one model reproduces say for it. docs/explain.md has the rules.
class Scale {
 public:
  void add(const Inquiry& inquiry, const Finding& finding);

  [[nodiscard]] double bits() const { return bits_; }
  [[nodiscard]] bool is_strong() const;
  [[nodiscard]] std::string strength() const;

  // Whether the wrong values that the model leaves to chance are outweighed by those that it gives.
  [[nodiscard]] bool is_sound() const;
  [[nodiscard]] bool gives_all() const { return open_ == 0; }

 private:
  double bits_ = 0;
  std::uint64_t given_ = 0;
  std::uint64_t open_ = 0;
  bool is_singled_out_ = false;
  std::set<std::pair<Bits, Bits>> errors_;
};

// What the wrong values have in common, in a sentence.
std::string pattern_of(const Inquiry& inquiry);

}  // namespace lockstep::causes

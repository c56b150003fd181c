#include "engine/reduce/shrink.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <utility>

#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

// Bounds the work on one failure: an attempt costs a launch, and a little more for each element.
constexpr std::uint64_t kBudget = 1'000'000;
constexpr std::uint64_t kCostOfALaunch = 1000;
constexpr std::size_t kMostShrunkElements = 4;

// Zero is simplest, then floats by how far their exponents are from 1's and how many digits they have.
double size_of_float(Type type, Bits bits) {
  const Format& format = format_of(type);
  const double minus = (bits & format.sign) != 0 ? 0.25 : 0;
  if (is_zero(type, bits)) return minus;
  const auto field = [&](Bits code) {
    return static_cast<int>((code & (format.sign - 1)) >> format.fraction_bits);
  };
  const int digits =
      static_cast<int>(format.fraction_bits) - std::countr_zero(bits | (Bits{1} << format.fraction_bits));
  return 1 + std::abs(field(bits) - field(round_to(type, 1.0))) + digits + minus;
}

class Shrinker {
 public:
  Shrinker(Failure& failure, const Attempt& attempt) : best_(failure), attempt_(attempt) {}

  void shrink_shape() {
    // An index's value depends on its place, so elements before it must stay.
    const bool movable = std::ranges::count(best_.trial.program.inputs, Form::Index, &Input::form) == 0;
    const std::uint64_t simplest = simplest_mismatch(best_.trial, best_.outcome, ClassSet().set()).element;
    if (has_root_) {
      shrink_beneath_root(movable);
      return;
    }
    if (movable && accept(part_of(best_.trial, simplest, row_of(1)))) {
      drop_padding();
      return;
    }
    const std::uint64_t width = best_.trial.shape.back();
    if (best_.trial.shape.size() == 2 && movable)
      accept(part_of(best_.trial, shown() / width * width, row_of(width)));
    shorten();
  }

  // Keeps the first rows, or the start of the only one.
  void shorten() {
    const std::uint64_t width = best_.trial.shape.back();
    if (element_count(best_.trial.shape) == 0) return;
    const std::uint64_t slice = element_count(best_.trial.shape) / best_.trial.shape.front();
    const bool one_row = element_count(best_.trial.shape) == width;
    const auto keep = [&](std::uint64_t extent) {
      Shape shape = best_.trial.shape;
      (one_row ? shape.back() : shape.front()) = extent;
      return extent != 0 && element_count(shape) <= element_count(best_.trial.shape) &&
             accept(part_of(best_.trial, 0, shape));
    };
    if (!keep((one_row ? shown() : shown() / slice) + 1))
      bisect(one_row ? width : best_.trial.shape.front(), keep);
    drop_padding();
  }

  void shrink_values() {
    for (std::uint64_t before = accepted_ + 1; std::exchange(before, accepted_) != accepted_;) {
      for (std::size_t n = 0; n < best_.trial.inputs.size(); ++n) {
        const Form form = best_.trial.program.inputs[n].form;
        if (form == Form::Scalar) shrink_element(n, 0);
        if (form != Form::Array || best_.trial.layout(n).broadcasts()) continue;
        const std::vector<std::uint64_t> behind = elements_behind(best_.trial.question(), shown());
        if (behind.size() > kMostShrunkElements) continue;
        for (const std::uint64_t element : behind) shrink_element(n, element);
      }
    }
  }

 private:
  // Tries the elements behind the wrong result alone, then fewer of them, and then ones in place of many
  // values.
  void shrink_beneath_root(bool movable) {
    const std::vector<std::uint64_t> behind = elements_behind(best_.trial.question(), shown());
    Shape shape = row_of(behind.size());
    if (best_.trial.program.axis == 0U) std::ranges::reverse(shape);
    if (movable && !behind.empty()) accept(picked_from(best_.trial, behind, shape));
    shorten();
    for (std::size_t n = 0; n < best_.trial.inputs.size(); ++n) {
      const Input& input = best_.trial.program.inputs[n];
      if (input.form != Form::Array || best_.trial.inputs[n].size() <= kMostShrunkElements) continue;
      Trial trial = best_.trial;
      std::ranges::fill(trial.inputs[n], is_float(input.type) ? round_to(input.type, 1.0) : 1);
      // Many ones may overflow, which would be taken for the cause.
      const Failure before = best_;
      if (accept(std::move(trial)) &&
          best_.outcome.verdict.mismatches[0].kind != before.outcome.verdict.mismatches[0].kind)
        best_ = before;
    }
  }

  void shrink_element(std::size_t n, std::uint64_t element) {
    const Type type = best_.trial.program.inputs[n].type;
    for (unsigned c = 0, components = best_.trial.program.inputs[n].components; c < components; ++c) {
      const std::uint64_t at = (element * components) + c;
      is_float(type) ? shrink_float(n, at, type) : shrink_value(n, at, type);
    }
  }

  [[nodiscard]] std::uint64_t shown() const { return best_.outcome.verdict.mismatches.front().element; }

  [[nodiscard]] Shape row_of(std::uint64_t width) const {
    Shape shape(best_.trial.shape.size(), 1);
    shape.back() = width;
    return shape;
  }

  // Keeps the trial if it fails too.
  bool accept(Trial trial) {
    if (spent_ >= kBudget) return false;
    spent_ += kCostOfALaunch + element_count(trial.shape);
    Outcome outcome = attempt_(trial);
    if (outcome.verdict.mismatches.empty()) return false;
    best_ = {std::move(trial), std::move(outcome)};
    ++accepted_;
    return true;
  }

  // Looks below `failing` for a number that still fails while the one before it does not.
  static void bisect(std::uint64_t failing, const auto& fails) {
    for (std::uint64_t passing = 0; failing - passing > 1;) {
      const std::uint64_t middle = passing + ((failing - passing) / 2);
      (fails(middle) ? failing : passing) = middle;
    }
  }

  void drop_padding() {
    for (std::size_t array = 0; array < std::max<std::size_t>(best_.trial.layouts.size(), 1); ++array) {
      if (best_.trial.layout(array) == Layout{}) continue;
      Trial trial = best_.trial;
      trial.padding = {};
      if (!trial.layouts.empty()) trial.layouts[array] = {};
      accept(std::move(trial));
    }
  }

  // Toward 1, and toward fewer digits. Each step lowers size_of_float, so this ends.
  void shrink_float(std::size_t n, std::uint64_t at, Type type) {
    const auto now = [&] { return best_.trial.inputs[n][at]; };
    const auto set = [&](Bits value) {
      if (size_of_float(type, value) >= size_of_float(type, now())) return false;
      Trial trial = best_.trial;
      trial.inputs[n][at] = value;
      return accept(std::move(trial));
    };
    const Format& format = format_of(type);
    const Bits one = round_to(type, 1.0);
    if (set(0) || set(one)) return;
    set(now() & ~format.sign);
    const Bits exponent = (format.sign - 1) & ~low_bits(format.fraction_bits);
    for (const Bits field : {one, (((now() & exponent) + one) / 2) & exponent}) {
      if (set((now() & ~exponent) | field)) break;
    }
    for (unsigned bits = format.fraction_bits; bits > 0 && !set(now() & ~low_bits(bits));) --bits;
  }

  void shrink_value(std::size_t n, std::uint64_t at, Type type) {
    const auto size = [&] { return magnitude_of(type, best_.trial.inputs[n][at]); };
    const auto set = [&](Bits magnitude, bool negative) {
      Trial trial = best_.trial;
      trial.inputs[n][at] = (negative ? Bits{0} - magnitude : magnitude) & mask_of(type);
      return trial.inputs[n][at] != best_.trial.inputs[n][at] && accept(std::move(trial));
    };
    const auto resize = [&](Bits magnitude) {
      return set(magnitude, is_negative(type, best_.trial.inputs[n][at]));
    };
    for (Bits small = 0; small < std::min<Bits>(size(), 4); ++small) {
      if (resize(small)) break;
    }
    set(size(), false);
    if (size() <= 4) return;
    // Faults in high bits or in parity leave failing values far apart, where bisection alone would stall.
    for (unsigned bit = width_of(type); bit-- > 0;) {
      if ((size() >> bit & 1U) != 0) resize(size() ^ (Bits{1} << bit));
    }
    bisect(size(), resize);
  }

  Failure& best_;
  const Attempt& attempt_;
  bool has_root_ = root_of(best_.trial.program) != nullptr;
  std::uint64_t spent_ = 0;
  std::uint64_t accepted_ = 0;
};

}  // namespace

double size_of_operands(const Trial& trial, std::uint64_t element) {
  if (root_of(trial.program) != nullptr) return 0;
  double size = 0;
  for (std::size_t n = 0; n < trial.inputs.size(); ++n) {
    const Input& input = trial.program.inputs[n];
    for (unsigned c = 0; c < input.components; ++c) {
      const Bits value = input_value(input, trial.inputs[n], element, c);
      if (is_float(input.type)) {
        size += size_of_float(input.type, value);
        continue;
      }
      size +=
          static_cast<double>(magnitude_of(input.type, value)) + (is_negative(input.type, value) ? 0.25 : 0);
    }
  }
  return size;
}

Mismatch simplest_mismatch(const Trial& trial, const Outcome& outcome, ClassSet classes) {
  Mismatch simplest;
  double least = std::numeric_limits<double>::infinity();
  // Among a root's results the first is simplest.
  const std::size_t sought = root_of(trial.program) == nullptr ? SIZE_MAX : 1;
  for (std::size_t o = 0, found = 0; o < outcome.actual.size(); ++o) {
    const Output& output = trial.program.outputs[o];
    for (std::uint64_t i = 0; i < outcome.actual[o].size() && found < sought; ++i) {
      const std::uint64_t element = i / output.components.size();
      const Bits expected = outcome.expected.outputs[o][i];
      const Bits actual = outcome.actual[o][i];
      if (!outcome.is_judged(element) || is_accepted(outcome.expected, o, output.type(), i, actual)) continue;
      const MismatchClass kind = classify(output.type(), outcome.expected.marks[element], expected, actual);
      const double size = size_of_operands(trial, element);
      if (!classes[static_cast<std::size_t>(kind)] || size >= least) continue;
      least = size;
      ++found;
      simplest = {o, element, static_cast<unsigned>(i % output.components.size()), expected, actual, kind};
    }
  }
  return simplest;
}

void shrink(Failure& failure, const Attempt& attempt) {
  Shrinker shrinker(failure, attempt);
  shrinker.shrink_shape();
  shrinker.shrink_values();
}

}  // namespace lockstep

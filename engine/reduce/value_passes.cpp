// Passes that make the inputs' values plainer.

#include <algorithm>
#include <array>
#include <set>

#include "engine/reduce/reducer.hpp"
#include "engine/trial/simplest.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

// More elements than this, behind one wrong value, are changed only in runs.
constexpr std::size_t kFewElements = 4;
constexpr std::uint64_t kMostRuns = 16;

// Sets some of an input's values, and all that share a place with them.
Trial with_values(Trial trial, std::size_t n, std::uint64_t first, std::uint64_t count, Bits value) {
  std::fill_n(trial.inputs[n].begin() + static_cast<std::ptrdiff_t>(first), count, value);
  const TensorView& view = trial.input_views[n];
  if (!trial.is_shared(view) && !view.overlaps_itself()) return trial;
  const unsigned components = trial.program.inputs[n].components;
  const auto place_in = [&](const TensorView& one, std::uint64_t at) {
    return (one.place(at / components) * components) + (at % components);
  };
  std::set<std::uint64_t> places;
  for (std::uint64_t at = first; at < first + count; ++at) places.insert(place_in(view, at));
  for (std::size_t other = 0; other < trial.inputs.size(); ++other) {
    for (std::uint64_t at = 0;
         at < trial.inputs[other].size() && trial.input_views[other].buffer == view.buffer; ++at) {
      if (places.contains(place_in(trial.input_views[other], at))) trial.inputs[other][at] = value;
    }
  }
  return trial;
}

// Many ones may overflow, which would be taken for the cause, so the class must stay.
void fill_with_ones(Reducer& reducer) {
  if (reducer.trial().is_by_element() || reducer.mismatch() == nullptr) return;
  for (std::size_t n = 0; n < reducer.trial().inputs.size(); ++n) {
    const Type type = reducer.trial().program.inputs[n].type;
    const std::uint64_t size = reducer.trial().inputs[n].size();
    if (size <= kFewElements || reducer.trial().program.inputs[n].route >= Route::Texture) continue;
    const Bits one = is_float(type) ? round_to(type, 1.0) : 1;
    for (std::uint64_t runs = 1; runs <= std::min(kMostRuns, size); runs *= 2) {
      for (std::uint64_t run = 0; run < runs; ++run) {
        const std::uint64_t first = run * size / runs;
        const auto values =
            std::span(reducer.trial().inputs[n]).subspan(first, ((run + 1) * size / runs) - first);
        // Zeros are as plain, and the other pass makes them.
        if (std::ranges::any_of(values, [&](Bits value) { return value != 0 && value != one; }))
          reducer.offer([&] { return with_values(reducer.trial(), n, first, values.size(), one); }, true);
      }
    }
  }
}

// One value of one input.
class Value {
 public:
  Value(Reducer& reducer, std::size_t input, std::uint64_t at)
      : reducer_(reducer), input_(input), at_(at), type_(reducer.trial().program.inputs[input].type) {}

  void simplify() { is_float(type_) ? simplify_float() : simplify_integer(); }

 private:
  [[nodiscard]] Bits now() const { return reducer_.trial().inputs[input_][at_]; }

  bool offer(Bits value) {
    return value != now() &&
           reducer_.offer([&] { return with_values(reducer_.trial(), input_, at_, 1, value); });
  }

  // Toward 1, and toward fewer digits. Each step lowers size_of_float, so this ends.
  void simplify_float() {
    const auto set = [&](Bits value) {
      return size_of_float(type_, value) < size_of_float(type_, now()) && offer(value);
    };
    const Format& format = format_of(type_);
    const Bits one = round_to(type_, 1.0);
    if (set(0) || set(one)) return;
    set(now() & ~format.sign);
    const Bits exponent = (format.sign - 1) & ~low_bits(format.fraction_bits);
    for (const Bits field : {one, (((now() & exponent) + one) / 2) & exponent}) {
      if (set((now() & ~exponent) | field)) break;
    }
    for (unsigned bits = format.fraction_bits; bits > 0 && !set(now() & ~low_bits(bits));) --bits;
  }

  void simplify_integer() {
    const auto size = [&] { return magnitude_of(type_, now()); };
    const auto set = [&](Bits magnitude, bool negative) {
      return offer((negative ? Bits{0} - magnitude : magnitude) & mask_of(type_));
    };
    const auto resize = [&](Bits magnitude) { return set(magnitude, is_negative(type_, now())); };
    for (Bits small = 0; small < std::min<Bits>(size(), 4); ++small) {
      if (resize(small)) break;
    }
    set(size(), false);
    if (size() <= 4) return;
    // Faults in high bits or in parity leave failing values far apart, where bisection alone would stall.
    for (unsigned bit = width_of(type_); bit-- > 0;) {
      if ((size() >> bit & 1U) != 0) resize(size() ^ (Bits{1} << bit));
    }
    bisect(size(), resize);
  }

  Reducer& reducer_;
  std::size_t input_;
  std::uint64_t at_;
  Type type_;
};

// An error names no element, and its message may quote the values.
void simplify_values(Reducer& reducer) {
  for (std::size_t n = 0; n < reducer.trial().inputs.size() && reducer.mismatch() != nullptr; ++n) {
    const Input input = reducer.trial().program.inputs[n];
    if (input.form != Form::Array && input.form != Form::Scalar) continue;
    const Elements behind =
        elements_behind(reducer.trial(), reducer.mismatch()->output, reducer.mismatch()->element)[n];
    for (const std::uint64_t element : behind.size() <= kFewElements ? behind : Elements()) {
      for (unsigned c = 0; c < input.components; ++c)
        Value(reducer, n, (element * input.components) + c).simplify();
    }
  }
}

constexpr auto kPasses =
    std::to_array<ReducerPass>({{"fill-with-ones", fill_with_ones}, {"simplify-values", simplify_values}});

}  // namespace

std::span<const ReducerPass> value_passes() { return kPasses; }

}  // namespace lockstep

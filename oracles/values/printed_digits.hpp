#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "oracles/values/value_range.hpp"

// A float that was printed with few digits stands for all that print alike. docs/case-files.md has the rules.
namespace lockstep {

// The power of ten to which a value was rounded.
using Place = std::int16_t;
inline constexpr Place kExact = INT16_MIN;
inline constexpr Place kEitherZero = INT16_MIN + 1;  // R prints no zero's sign

// One for each value; none if all are exact.
using Places = std::vector<Place>;

inline Place place_at(const Places& places, std::uint64_t at) { return places.empty() ? kExact : places[at]; }

ValueRange range_of(Type type, Bits bits, Place place);

// Its digits down to that place, such as 0.5000.
std::string to_decimal(Type type, Bits bits, Place place);

// What wrote some values, as far as their surroundings say.
enum class Printer : std::uint8_t {
  Unknown,
  Shortest,  // gives enough digits to read each value back
  Rounding,  // is said to have rounded each to its last digit
  NumPy,
  PerhapsNumPy,  // one value in brackets
  PyTorch,
  R,
  JuliaMatrix
};

// A short decimal may be rounded, or be typed or printed in full. The first is for a list that shows all
// digits.
enum class Rounded : std::uint8_t { InFull, No, Perhaps, Likely, Surely };

struct Digits {
  Rounded rounded = Rounded::No;
  Places places;     // if they are
  int decimals = 0;  // if all have as many, and two at least
};

// `texts` are the spellings of `values`.
Digits digits_of(Type type, std::span<const Bits> values, std::span<const std::string_view> texts,
                 Printer printer);

// The places of each list of a case, by its own digits and by those of the others. The observed values come
// last.
std::vector<Places> places_of(std::vector<Digits> lists, bool is_in_file);

}  // namespace lockstep

#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "formats/expectations/pattern.hpp"

// Bounds on a fault that no model predicts. docs/expectations.md describes each field.
namespace lockstep {

// What a wrong value is, where its distance from the right one would say nothing.
enum class ValueKind : std::uint8_t { Finite, Infinity, Nan };

using ValueKinds = std::bitset<3>;

// How wrong one value is.
struct Deviation {
  ValueKinds kind;   // none, if both it and the right value are finite
  double steps = 0;  // between two finite values; 0 for zeros of opposite signs

  // The worse of two has the larger.
  [[nodiscard]] double severity() const;
};

Deviation deviation_of(Type type, Bits expected, Bits actual);

// A value as regions see it: an integer of 64 bits is rounded.
double number_of(Type type, Bits bits);

// Where a value was computed.
struct Point {
  std::vector<double> operands;  // one for each leaf of a pattern; none for a statement
  double result = 0;             // the right one
  double length = 0;             // the launch's elements
};

// What a region may limit, for a pattern with that many leaves: a, |a|, b, …, result, |result| and length.
std::vector<std::string> quantity_names(std::size_t leaves);

// One of those. NaN if the point has none.
double quantity_at(const Point& point, const std::string& name);

// Whether that many wrong values are no more than the usual number, but for chance.
bool is_within_chance(double wrong, double usual);

struct Range {
  double least = 0;
  double most = 0;
};

struct Region {
  Pattern of;
  std::map<std::string, Range> ranges;  // by quantity; a NaN is in none
  double error = -1;                    // in steps; below 0 if no finite value may stand for another
  ValueKinds gives;
  double rate = 1;  // of a case's random values or, for a statement, of its random launches

  [[nodiscard]] bool allows_any() const { return error >= 0 || gives.any(); }
  [[nodiscard]] bool has(const Point& point) const;
  [[nodiscard]] bool allows(const Deviation& deviation) const;

  [[nodiscard]] bool allows_count(double wrong, double all) const {
    return is_within_chance(wrong, rate * all);
  }

  // Whether it has all of the other's points and deviations.
  [[nodiscard]] bool contains(const Region& other) const;

  // Makes that so, and takes the higher rate.
  void widen_to(const Region& other);

  // Takes a rate that was seen, rounded up to two digits.
  void set_rate(double seen);
};

// A TOML table on one line.
std::string to_text(const Region& region);

// Throws an Error.
Region parse_region(const std::string& text);

}  // namespace lockstep

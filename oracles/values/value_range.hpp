#pragma once

#include "program/type.hpp"

namespace lockstep {

// A run of neighbouring values of one type, and perhaps NaN. It holds their ranks, in which -0 comes just
// before +0.
struct ValueRange {
  Type type = Type::F32;
  Bits first = 1;  // beyond `last` if it has no number
  Bits last = 0;
  bool has_nan = false;

  static ValueRange of(Type type, Bits bits);
  static ValueRange all(Type type);
  static ValueRange between(Type type, Bits a, Bits b);
  // Both zeros of a float; -1 and 0 of a signed integer.
  static ValueRange around_zero(Type type);

  [[nodiscard]] bool has_numbers() const { return first <= last; }
  [[nodiscard]] bool is_single() const { return has_nan ? !has_numbers() : first == last; }
  [[nodiscard]] Bits bits_at(Bits rank) const;

  // Both are NaN if it has no number.
  [[nodiscard]] Bits low() const;
  [[nodiscard]] Bits high() const;

  // Those two of a float, as numbers.
  [[nodiscard]] double least() const;
  [[nodiscard]] double most() const;

  [[nodiscard]] bool meets(const ValueRange& other) const;
  [[nodiscard]] bool holds(Bits bits) const { return meets(of(type, bits)); }
  [[nodiscard]] Bits nearest(Bits bits) const;

  // The numbers that it shares with another.
  [[nodiscard]] ValueRange within(const ValueRange& other) const;

  // These make it the shortest run that has the others too.
  void add(const ValueRange& other);
  void add(Bits bits) { add(of(type, bits)); }
  void widen(Bits steps);

  bool operator==(const ValueRange&) const = default;
};

}  // namespace lockstep

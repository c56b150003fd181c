#include "engine/inputs/float_values.hpp"

#include <numbers>

#include "engine/inputs/values.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

using std::numbers::pi;

double two_to(int power) { return decode(Type::F64, round_to(Type::F64, false, 1, power)); }

int precision_of(Type type) { return static_cast<int>(fraction_bits_of(type)) + 1; }

Column rounded(Type type, const std::vector<double>& values) {
  Column codes;
  for (const double value : values) codes.push_back(round_to(type, value));
  return codes;
}

Column with_both_signs(Type type, const Column& values) {
  Column codes;
  for (const Bits value : values) codes.insert(codes.end(), {value, value ^ format_of(type).sign});
  return distinct(codes);
}

// Halves, the ends of the integer types, and where exponentials, gammas and error functions leave each
// format.
std::vector<double> landmarks(Type type) {
  std::vector<double> values;
  for (const double whole : {0, 1, 2, 3, 4, 126, 127, 128, 254, 255})
    values.insert(values.end(), {whole, whole + 0.5});
  for (const int power :
       {15, 16, 31, 32, 63, 64, precision_of(type) - 2, precision_of(type) - 1, precision_of(type)}) {
    for (const double past : {-1.0, -0.5, 0.0, 0.5, 1.0}) values.push_back(two_to(power) + past);
  }
  for (const double quarters : {1, 2, 3, 4, 7, 710, 67236, 52174}) values.push_back(quarters * pi / 2);
  const Format& format = format_of(type);
  const int lowest = format.lowest_exponent;
  for (const int power :
       {lowest - 1, lowest, lowest + precision_of(type) - 1, 3 - lowest - precision_of(type)}) {
    const double twos = power < 0 ? -power : power;
    values.insert(values.end(), {twos, twos * std::numbers::ln2, (twos + 1) * std::numbers::ln2,
                                 twos * std::numbers::ln2 / std::numbers::ln10});
  }
  values.insert(values.end(), {0.25, 3.9192, 5.9216, 10.0542, 27.2260, 14.1702, 38.4854, 35.0401, 171.6244});
  return values;
}

}  // namespace

Column core_floats(Type type) {
  const Format& format = format_of(type);
  Column values = rounded(type, {0, 1, -0.0, -1, 2, 13, 0.1, -2.5});
  values.insert(values.end(),
                {1, format.largest, format.largest + 1, format.sign | (format.largest + 1), format.nan});
  return distinct(values);
}

Column edge_floats(Type type) {
  const Bits one = round_to(type, 1.0);
  const Bits normal = Bits{1} << fraction_bits_of(type);
  const double last = two_to(precision_of(type));
  Column values = core_floats(type);
  const Column more = rounded(type, {0.5, 1.5, 3, pi, 169, last - 1, last});
  values.insert(values.end(), more.begin(), more.end());
  // The code after infinity is a signalling NaN.
  values.insert(values.end(),
                {one - 1, one + 1, normal - 1, normal, (format_of(type).largest + 2) & mask_of(type)});
  return with_both_signs(type, values);
}

Column with_neighbours(Type type, const Column& values) {
  Column codes;
  for (const Bits value : values)
    codes.insert(codes.end(), {value, (value - 1) & mask_of(type), (value + 1) & mask_of(type)});
  return codes;
}

std::vector<Column> ties_for(Type type, unsigned arity) {
  if (arity == 1) return {with_both_signs(type, with_neighbours(type, rounded(type, landmarks(type))))};
  const Format& format = format_of(type);
  const int precision = precision_of(type);
  std::vector<Column> columns(arity);
  const auto add = [&](Bits a, double b) {
    for (const Bits near : with_both_signs(type, with_neighbours(type, {round_to(type, b)}))) {
      // An addend that cancels the product leaves only what a separate multiplication would lose.
      for (const double c : {-decode(type, a) * decode(type, near), decode(type, 1)}) {
        columns[0].push_back(a);
        columns[1].push_back(near);
        if (arity == 2) break;
        columns[2].push_back(round_to(type, c));
      }
    }
  };
  const Bits one = round_to(type, 1.0);
  const Bits normal = Bits{1} << format.fraction_bits;
  for (const Bits a : {one, one + 1, one + 3, one - 1, one + (normal / 2), Bits{1}, Bits{3}, normal + 1,
                       normal - 1, format.largest}) {
    add(a, ulp_of(type, a) / 2);  // a sum on a tie
    add(a, decode(type, a));      // a difference that cancels
    for (const double factor : {0.5, 1.5, 2.0, 3.0, 1 + two_to(-precision / 2)})
      add(a, factor);  // a product or quotient on one
  }
  return columns;
}

Column ties_for_conversion(Type from, Type to) {
  std::vector<double> points = is_float(from) ? landmarks(from) : std::vector<double>();
  if (is_float(to) && (!is_float(from) || size_of(to) < 8)) {
    const Format& format = format_of(to);
    Column codes = edge_floats(to);
    for (int power = -20; power <= 64; power += power < 0 ? 7 : 1) {
      const Bits binade = round_to(to, two_to(power));
      codes.insert(codes.end(), {binade - 1, binade, binade + 1});
    }
    for (const Bits code : codes) {
      if (code <= format.largest)
        points.insert(points.end(), {decode(to, code), decode(to, code) + (ulp_of(to, code) / 2)});
    }
  }
  if (is_float(from)) return with_both_signs(from, with_neighbours(from, rounded(from, points)));

  // A double cannot hold the ties between doubles, so those are made as integers.
  Column values;
  for (const double point : points) values.push_back(point < 0x1p64 ? static_cast<Bits>(point) : 0);
  for (unsigned power = 53; power < 64; ++power) {
    for (const Bits halves : {1, 3}) values.push_back((Bits{1} << power) + (halves << (power - 53)));
  }
  Column both;
  for (const Bits value : distinct(values)) {
    if (value <= mask_of(from)) both.insert(both.end(), {value, (0 - value) & mask_of(from)});
  }
  return distinct(with_neighbours(from, both));
}

std::vector<Column> near_multiples(Type type) {
  std::vector<Column> columns(2);
  const double last = two_to(precision_of(type));
  for (const Bits divisor : with_both_signs(
           type, rounded(type, {0.1, 1.0 / 3, 0.7, 3, 7, 13, 49, pi, 1e-3, 3 * decode(type, 1)}))) {
    for (const double times : {0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 7.0, 10.0, 13.0, 49.0, 1000.0, (last / 2) + 1,
                               last - 1, last, last * 3, last * last}) {
      for (const Bits dividend :
           with_neighbours(type, {round_to(type, times * decode(type, divisor & ~format_of(type).sign))})) {
        columns[0].insert(columns[0].end(), {dividend, dividend ^ format_of(type).sign});
        columns[1].insert(columns[1].end(), 2, divisor);
      }
    }
  }
  return columns;
}

}  // namespace lockstep

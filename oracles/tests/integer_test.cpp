// The integer meanings against a reference in unbounded integers, written from the definitions.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmpxx.h>
#include <gtest/gtest.h>

#include "base/digest.hpp"
#include "oracles/expressions/evaluate.hpp"
#include "oracles/expressions/meaning.hpp"
#include "oracles/integer/meanings.hpp"
#include "oracles/vector/isa.hpp"

namespace lockstep {
namespace {

using namespace condition;
using Z = mpz_class;

// An integer type, as a range of numbers.
struct Range {
  unsigned width;
  Z size, lowest, highest;

  explicit Range(Type type)
      : width(width_of(type)),
        size(Z(1) << width),
        lowest(is_signed_integer(type) ? Z(-size / 2) : Z(0)),
        highest(lowest + size - 1) {}

  [[nodiscard]] bool holds(const Z& x) const { return lowest <= x && x <= highest; }
  [[nodiscard]] Z number(Bits bits) const { return bits > highest ? Z(bits - size) : Z(bits); }

  [[nodiscard]] Bits residue(const Z& x) const {
    if (x >= 0 && x < size) return x.get_ui();
    Z rest;
    mpz_fdiv_r_2exp(rest.get_mpz_t(), x.get_mpz_t(), width);
    return rest.get_ui();
  }
};

// One element's operands, and the result's type.
struct Element {
  const Z& a;
  const Z& b;
  const Z& c;
  const Range& to;
};
using E = const Element&;
using Gmp = void (*)(mpz_ptr, mpz_srcptr, mpz_srcptr);

Z gmp(Gmp function, const Z& a, const Z& b) {
  Z result;
  function(result.get_mpz_t(), a.get_mpz_t(), b.get_mpz_t());
  return result;
}

// The ways that an exact result becomes one of the type.
Answer modulo(E e, const Z& x) { return {e.to.residue(x)}; }
Answer wraps(E e, const Z& x) { return {e.to.residue(x), when(!e.to.holds(x), kWrapped)}; }
Answer truth(bool holds) { return {static_cast<Bits>(holds)}; }

Answer also(Answer answer, Conditions conditions) {
  answer.conditions |= conditions;
  return answer;
}

Answer plain(E e, const Z& x) {
  return also(wraps(e, x), when(e.to.lowest < 0 && !e.to.holds(x), kSignedOverflow));
}

Answer clamps(E e, const Z& x) {
  if (x < e.to.lowest) return also(modulo(e, e.to.lowest), kWrapped);
  return x > e.to.highest ? also(modulo(e, e.to.highest), kWrapped) : modulo(e, x);
}

Answer divides(E e, Gmp function) {
  if (e.b == 0) return {0, kDivisionByZero};
  return also(wraps(e, gmp(function, e.a, e.b)), when(e.b == -1 && e.a == e.to.lowest, kQuotientOverflow));
}

Answer power(E e) {
  // Exponents past 64 all overflow, but for bases -1, 0 and 1, where only parity counts.
  const Z size = abs(e.b);
  Z sample;
  mpz_pow_ui(sample.get_mpz_t(), e.a.get_mpz_t(), size <= 66 ? size.get_ui() : 66 + (size.get_ui() % 2));
  if (e.b < 0) return also(modulo(e, sample == 0 ? Z(0) : Z(1 / sample)), kNegativeExponent);
  Z rest;
  mpz_powm(rest.get_mpz_t(), e.a.get_mpz_t(), e.b.get_mpz_t(), e.to.size.get_mpz_t());
  return {rest.get_ui(), wraps(e, sample).conditions};
}

Answer dot4(E e) {
  const Range byte(e.to.lowest < 0 ? Type::I8 : Type::U8);
  Z sum = e.c;
  for (unsigned at = 0; at < 32; at += 8) {
    sum += byte.number(byte.residue(e.a >> at)) * byte.number(byte.residue(e.b >> at));
  }
  return wraps(e, sum);
}

// mpz_class's << multiplies by a power of two, and its >> divides by one, rounding down.
Answer shifts(E e, bool left) {
  const auto count = e.b < 0 || e.b > e.to.width ? e.to.width : e.b.get_ui();
  const bool too_far = e.b >= e.to.width;
  return also(wraps(e, left ? Z(e.a << count) : Z(e.a >> count)),
              when(e.b < 0, kNegativeShift) | when(too_far, kShiftPastWidth) |
                  when(too_far && e.b >= 32, kShiftPastPromotedWidth));
}

// Bit i of the result is bit `from(i)` of a, with places counted modulo the width.
Answer moves_bits(E e, const auto& from) {
  Bits bits = 0;
  for (unsigned i = 0; i < e.to.width; ++i) {
    bits |= static_cast<Bits>(mpz_tstbit(e.a.get_mpz_t(), from(i) % e.to.width)) << i;
  }
  return {bits};
}

Answer rotates_right(E e, const Z& count) {
  return moves_bits(e, [turn = mpz_fdiv_ui(count.get_mpz_t(), e.to.width)](unsigned i) { return i + turn; });
}

Z pattern(E e) { return e.to.residue(e.a); }
Bits length(const Z& x) { return x == 0 ? 0 : mpz_sizeinbase(x.get_mpz_t(), 2); }
Bits lowest_one(const Z& x) { return mpz_scan1(x.get_mpz_t(), 0); }

using Reference = Answer (*)(E);

const std::map<std::string_view, Reference>& references() {
  static const std::map<std::string_view, Reference> kTable{
      {"add", [](E e) { return e.to.width == 1 ? truth(e.a + e.b != 0) : plain(e, e.a + e.b); }},
      {"sub", [](E e) { return plain(e, e.a - e.b); }},
      {"mul", [](E e) { return plain(e, e.a * e.b); }},
      {"neg", [](E e) { return plain(e, -e.a); }},
      {"abs", [](E e) { return plain(e, abs(e.a)); }},
      {"sign", [](E e) { return modulo(e, sgn(e.a)); }},
      {"add_wrap", [](E e) { return wraps(e, e.a + e.b); }},
      {"sub_wrap", [](E e) { return wraps(e, e.a - e.b); }},
      {"mul_wrap", [](E e) { return wraps(e, e.a * e.b); }},
      {"add_sat", [](E e) { return clamps(e, e.a + e.b); }},
      {"sub_sat", [](E e) { return clamps(e, e.a - e.b); }},
      {"mul_sat", [](E e) { return clamps(e, e.a * e.b); }},
      {"mul_hi", [](E e) { return wraps(e, gmp(mpz_fdiv_q, e.a * e.b, e.to.size)); }},
      {"abs_diff", [](E e) { return wraps(e, abs(e.a - e.b)); }},
      {"avg_floor", [](E e) { return wraps(e, gmp(mpz_fdiv_q, e.a + e.b, 2)); }},
      {"avg_ceil", [](E e) { return wraps(e, gmp(mpz_cdiv_q, e.a + e.b, 2)); }},
      {"div_trunc", [](E e) { return divides(e, mpz_tdiv_q); }},
      {"div_floor", [](E e) { return divides(e, mpz_fdiv_q); }},
      {"div_ceil", [](E e) { return divides(e, mpz_cdiv_q); }},
      {"rem_trunc", [](E e) { return divides(e, mpz_tdiv_r); }},
      {"mod_floor", [](E e) { return divides(e, mpz_fdiv_r); }},
      {"pow", power},
      {"gcd",
       [](E e) {
         return also(wraps(e, gmp(mpz_gcd, e.a, e.b)),
                     when(!e.to.holds(abs(e.a)) || !e.to.holds(abs(e.b)), kSignedOverflow));
       }},
      {"dot4", dot4},
      {"and", [](E e) { return modulo(e, e.a & e.b); }},
      {"or", [](E e) { return modulo(e, e.a | e.b); }},
      {"xor", [](E e) { return modulo(e, e.a ^ e.b); }},
      {"not", [](E e) { return modulo(e, ~e.a); }},
      {"shl", [](E e) { return shifts(e, true); }},
      {"shr", [](E e) { return shifts(e, false); }},
      {"rotl", [](E e) { return rotates_right(e, -e.b); }},
      {"rotr", [](E e) { return rotates_right(e, e.b); }},
      {"popcount", [](E e) { return Answer{mpz_popcount(pattern(e).get_mpz_t())}; }},
      {"clz", [](E e) { return Answer{e.to.width - length(pattern(e))}; }},
      {"ctz", [](E e) { return Answer{lowest_one(e.a | e.to.size)}; }},
      {"ffs", [](E e) { return Answer{length(e.a & -e.a)}; }},
      {"bitreverse", [](E e) { return moves_bits(e, [](unsigned i) { return ~i; }); }},
      {"byteswap", [](E e) { return moves_bits(e, [](unsigned i) { return i ^ ~7U; }); }},
      {"eq", [](E e) { return truth(cmp(e.a, e.b) == 0); }},
      {"ne", [](E e) { return truth(cmp(e.a, e.b) != 0); }},
      {"lt", [](E e) { return truth(cmp(e.a, e.b) < 0); }},
      {"le", [](E e) { return truth(cmp(e.a, e.b) <= 0); }},
      {"gt", [](E e) { return truth(cmp(e.a, e.b) > 0); }},
      {"ge", [](E e) { return truth(cmp(e.a, e.b) >= 0); }},
      {"min", [](E e) { return modulo(e, e.a < e.b ? e.a : e.b); }},
      {"max", [](E e) { return modulo(e, e.a < e.b ? e.b : e.a); }},
      {"fmin", [](E e) { return modulo(e, e.a < e.b ? e.a : e.b); }},
      {"fmax", [](E e) { return modulo(e, e.a < e.b ? e.b : e.a); }},
      {"clip",
       [](E e) {
         return e.b > e.c ? also(modulo(e, e.c), kUnorderedBounds) : modulo(e, std::clamp(e.a, e.b, e.c));
       }},
      {"floor", [](E e) { return modulo(e, e.a); }},
      {"ceil", [](E e) { return modulo(e, e.a); }},
      {"trunc", [](E e) { return modulo(e, e.a); }},
      {"rint", [](E e) { return modulo(e, e.a); }},
      {"isnan", [](E /*e*/) { return truth(false); }},
      {"isinf", [](E /*e*/) { return truth(false); }},
      {"isfinite", [](E /*e*/) { return truth(true); }},
      {"signbit", [](E e) { return truth(sgn(e.a) < 0); }},
      {"select", [](E e) { return modulo(e, e.a == 1 ? e.b : e.c); }},
      {"cast", [](E e) { return e.to.width == 1 ? truth(e.a != 0) : wraps(e, e.a); }},
      {"cast_sat", [](E e) { return clamps(e, e.a); }},
  };
  return kTable;
}

std::vector<Type> served(const Operation& operation) {
  std::vector<Type> types(kIntegerTypes.begin(), kIntegerTypes.end());
  types.push_back(Type::Bool);
  std::erase_if(types, [&](Type type) {
    return !operation.serves(type) || (operation.converts != nullptr && !operation.converts(type, type));
  });
  return types;
}

std::vector<Type> result_types(const Operation& operation, Type type) {
  if (operation.signature == Signature::Conversion) return served(operation);
  return {result_type_of(operation, type)};
}

// The values of one operand that are crossed with the others': fewer, the more operands there are.
Column edges(Type type, std::size_t arity) {
  Column values;
  if (width_of(type) <= 8 && arity < 3) {
    for (Bits bits = 0; bits <= mask_of(type); ++bits) values.push_back(bits);
    return values;
  }
  const Bits width = width_of(type);
  Column centres{0, largest_of(type)};
  if (arity < 3)
    centres.insert(centres.end(), {3, width, 32, Bits{1} << (width / 2), Bits{1} << (width - 1)});
  for (Bits bit = 0; arity == 1 && bit < width; ++bit) centres.push_back(Bits{1} << bit);
  for (const Bits centre : centres) {
    for (const Bits near : {centre - 1, centre, centre + 1}) {
      values.insert(values.end(), {near & mask_of(type), (0 - near) & mask_of(type)});
    }
  }
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

// Every magnitude is as likely as any other, so that small counts and exponents come up.
Bits random_value(Type type, std::uint64_t stream, std::uint64_t counter) {
  const Bits shape = random_bits(~stream, counter);
  const Bits size = (random_bits(stream, counter) & mask_of(type)) >> ((shape >> 1U) % width_of(type));
  return (shape % 2 == 0 ? size : ~size) & mask_of(type);
}

// Crossed edges and then random values, as bits and as numbers. Operands beyond the arity repeat the first.
struct Table {
  std::array<Column, 3> bits;
  std::array<std::vector<Z>, 3> numbers;

  explicit Table(const std::vector<Type>& types) {
    constexpr std::size_t kRandomRows = 1500;
    std::size_t rows = 1;
    for (const Type type : types) rows *= edges(type, types.size()).size();
    std::size_t period = 1;
    for (std::size_t operand = 0; operand < types.size(); ++operand) {
      const Type type = types[operand];
      const Column values = edges(type, types.size());
      Column& column = bits.at(operand);
      for (std::size_t i = 0; i < rows; ++i) column.push_back(values[i / period % values.size()]);
      for (std::size_t i = 0; i < kRandomRows; ++i) column.push_back(random_value(type, operand, i));
      period *= values.size();
      const Range range(type);
      for (const Bits value : column) numbers.at(operand).push_back(range.number(value));
    }
    std::fill(bits.begin() + std::ssize(types), bits.end(), bits[0]);
    std::fill(numbers.begin() + std::ssize(types), numbers.end(), numbers[0]);
  }
};

void check(const Operation& operation, Type type, Type result_type, const Table& table) {
  const auto& [a, b, c] = table.numbers;
  const Reference reference = references().at(operation.name);
  const Range range(result_type);
  std::vector<Answer> right;
  for (std::size_t i = 0; i < a.size(); ++i) right.push_back(reference({a[i], b[i], c[i], range}));
  for (const Isa isa : available_isas()) {
    use_isa(isa);
    Column results(a.size());
    std::vector<Conditions> met(a.size());
    meaning_of(operation, type,
               result_type)({&operation,
                             type,
                             result_type,
                             {table.bits[0].data(), table.bits[1].data(), table.bits[2].data()},
                             results,
                             met});
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i] == right[i].bits && met[i] == right[i].conditions) continue;
      FAIL() << fmt::format(
          "{} from {} to {} at {}, {}, {}: {:#x} with conditions {:#b}, but GMP gives {:#x} with {:#b}",
          operation.name, name_of(type), name_of(result_type), a[i].get_str(), b[i].get_str(), c[i].get_str(),
          results[i], met[i], right[i].bits, right[i].conditions);
    }
  }
}

bool has_meaning(const Operation& operation) {
  return std::ranges::count(integer_meanings(), operation.name, &NamedMeaning::name) == 1;
}

TEST(IntegerMeanings, EveryOperationHasAMeaningAndAReference) {
  std::size_t integer_operations = 0;
  for (const Operation& operation : operations()) {
    if (served(operation).empty()) continue;
    ++integer_operations;
    EXPECT_TRUE(has_meaning(operation))
        << operation.name << " needs one meaning in oracles/integer/meanings.cpp";
    EXPECT_TRUE(references().contains(operation.name))
        << operation.name << " needs a GMP reference in this file";
  }
  EXPECT_EQ(integer_meanings().size(), integer_operations) << "each meaning must belong to an operation";
}

TEST(IntegerMeanings, AgreeWithGmpInValueAndConditions) {
  std::map<std::vector<Type>, Table> tables;
  for (const Operation& operation : operations()) {
    if (!has_meaning(operation) || !references().contains(operation.name)) continue;  // reported above
    for (const Type type : served(operation)) {
      const std::vector<Type> operands = operand_types(operation, type);
      const Table& table = tables.try_emplace(operands, operands).first->second;
      for (const Type result_type : result_types(operation, type)) check(operation, type, result_type, table);
    }
  }
}

}  // namespace
}  // namespace lockstep

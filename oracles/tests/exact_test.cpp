// The oracle that has the last word, against MPFR's own rounding, against libm, and against values from the
// standards.

#include <map>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "oracles/floats/exact.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/judge/judge.hpp"
#include "oracles/tests/layout.hpp"
#include "oracles/values/value_text.hpp"
#include "program/generated.hpp"

namespace lockstep {
namespace {

using enum Type;

ExactAnswer exact(std::string_view name, Type type, Type to, const std::array<Bits, 3>& operands) {
  return ExactOracle({operation_named(name), type, to}).answer(operands);
}

double value_of(std::string_view name, double a) {
  return decode(F64, exact(name, F64, F64, {round_to(F64, a)}).answer.bits);
}

// As MPFR's manual emulates IEEE 754.
double in_mode(const Layout& layout, mpfr_rnd_t mode, const auto& compute) {
  Number result(0, layout.precision);
  const int direction = compute(result.value);
  const std::array usual{mpfr_get_emin(), mpfr_get_emax()};
  mpfr_set_emin(3 - layout.bias - layout.precision);
  mpfr_set_emax(layout.bias + 1);
  mpfr_subnormalize(result.value, mpfr_check_range(result.value, direction, mode), mode);
  mpfr_set_emin(usual[0]);
  mpfr_set_emax(usual[1]);
  return mpfr_get_d(result.value, MPFR_RNDN);
}

TEST(Exact, RoundsInEachModeAsMpfrItselfDoes) {
  for (const auto& [suffix, mode] : std::map<std::string, mpfr_rnd_t>{
           {"_rn", MPFR_RNDN}, {"_rz", MPFR_RNDZ}, {"_ru", MPFR_RNDU}, {"_rd", MPFR_RNDD}}) {
    for (const Layout& layout : {kSingle, kLayouts[3]}) {
      for (Bits i = 0; i < 3000; ++i) {
        const Type type = layout.type;
        const std::array codes{spread_value(type, i), spread_value(type, i % 50 == 0 ? i : ~i),
                               spread_value(type, i << 20U)};
        const Number a(layout.value(codes[0]));
        const Number b(layout.value(codes[1]));
        const Number c(layout.value(codes[2]));
        const auto expect = [&, m = mode, end = suffix](const std::string& name, const Layout& to,
                                                        const auto& compute) {
          const double right = in_mode(to, m, [&](mpfr_ptr out) { return compute(out, m); });
          ASSERT_TRUE(same(to.value(exact(name + end, type, to.type, codes).answer.bits), right))
              << name << end << ' ' << i;
        };
        expect("sub", layout, [&](mpfr_ptr out, mpfr_rnd_t m) { return mpfr_sub(out, a.value, b.value, m); });
        expect("div", layout, [&](mpfr_ptr out, mpfr_rnd_t m) { return mpfr_div(out, a.value, b.value, m); });
        expect("fma", layout,
               [&](mpfr_ptr out, mpfr_rnd_t m) { return mpfr_fma(out, a.value, b.value, c.value, m); });
        expect("cast", type == F32 ? kHalf : kSingle,
               [&](mpfr_ptr out, mpfr_rnd_t m) { return mpfr_set(out, a.value, m); });
      }
    }
  }
}

TEST(Exact, AnInverseIsBracketedByItsForwardFunction) {
  // Each forward function, made to rise.
  const auto forward = [](std::string_view name, mpfr_ptr x) {
    if (name == "normcdfinv") {
      Number root(2, 300);
      mpfr_sqrt(root.value, root.value, MPFR_RNDN);
      mpfr_div(x, x, root.value, MPFR_RNDN);
      mpfr_neg(x, x, MPFR_RNDN);
    }
    (name == "erfinv" ? mpfr_erf : mpfr_erfc)(x, x, MPFR_RNDN);
    if (name == "normcdfinv") mpfr_div_2ui(x, x, 1, MPFR_RNDN);
  };
  for (const std::string_view name : {"erfinv", "erfcinv", "normcdfinv"}) {
    std::vector<double> targets{5e-324, 1e-300, 1e-20, 0.25, 0.2499, 0.75, 1 - 0x1p-53, 0.5 + 0x1p-53};
    for (Bits i = 0; i < 200; ++i) targets.push_back(static_cast<double>(random_bits(3, i)) * 0x1p-64);
    for (const double target : targets) {
      const double t = value_of(name, target);
      int sides = 0;
      for (const double toward : {-HUGE_VAL, HUGE_VAL}) {
        Number edge(t, 300);
        mpfr_add_d(edge.value, edge.value, std::nextafter(t, toward), MPFR_RNDN);
        mpfr_div_2ui(edge.value, edge.value, 1, MPFR_RNDN);
        forward(name, edge.value);
        sides += mpfr_cmp_d(edge.value, target) > 0 ? 1 : 0;
      }
      EXPECT_EQ(sides, 1) << name << ' ' << target;
    }
  }
}

// Those that the host backend lacks, and so cannot check.
TEST(Exact, FunctionsAreTheOnesThatTheirNamesSay) {
  for (const double x : {-3.7, -0.3, 0.1, 2.25}) {
    EXPECT_NEAR(value_of("normcdf", x), std::erfc(-x / std::sqrt(2.0)) / 2, 1e-15);
    EXPECT_NEAR(value_of("sinpi", x), std::sin(M_PI * x), 1e-14);
    EXPECT_NEAR(value_of("cospi", x), std::cos(M_PI * x), 1e-14);
  }
}

TEST(Exact, HasTheValuesThatTheManualGivesAtTheEdges) {
  struct Row {
    const char* name;
    Type type, to;
    const char *a, *b, *right;
  };
  for (const Row& row : std::initializer_list<Row>{{"div_floor", F32, F32, "1", "0.1", "9"},
                                                   {"div_floor", F64, F64, "-1", "inf", "-1"},
                                                   {"div_floor", F32, F32, "-1e-45", "3e38", "-1"},
                                                   {"div_trunc", F32, F32, "-1", "3", "-0.0"},
                                                   {"mod_floor", F64, F64, "1", "inf", "1"},
                                                   {"mod_floor", F32, F32, "4", "-2", "-0.0"},
                                                   {"rem_nearest", F32, F32, "3", "2", "-1"},
                                                   {"round_away", F16, F16, "-2.5", "0", "-3"},
                                                   {"pow", F16, F16, "-2", "17", "-inf"},
                                                   {"nextafter", BF16, BF16, "1", "2", "1.0078125"},
                                                   {"hypot", F8E4M3, F8E4M3, "448", "448", "nan"},
                                                   {"exp", F8E4M3, F8E4M3, "-8", "0", "0"},
                                                   {"log", F8E4M3, F8E4M3, "0", "0", "nan"},
                                                   {"rcp", F8E5M2, F8E5M2, "-0.0", "0", "-inf"},
                                                   {"min", F32, F32, "0", "-0.0", "-0.0"},
                                                   {"min", F32, F32, "1", "nan", "nan"},
                                                   {"fmax", F32, F32, "nan", "-1", "-1"},
                                                   {"rsqrt", F32, F32, "-0.0", "0", "-inf"},
                                                   {"nextafter", F32, F32, "inf", "0", "3.4028235e38"},
                                                   {"sub_rd", F32, F32, "1", "1", "-0.0"},
                                                   {"mul_rz", F32, F32, "3e38", "2", "3.4028235e38"},
                                                   {"erfcinv", F32, F32, "2", "0", "-inf"},
                                                   {"cast", F32, F8E4M3, "464", "0", "448"},
                                                   {"cast", F32, F8E4M3, "465", "0", "nan"},
                                                   {"cast_sat", F32, F8E5M2, "-inf", "0", "-57344"},
                                                   {"cast", F32, F16, "65520", "0", "inf"},
                                                   {"cast_rn", F32, I32, "2.5", "0", "2"},
                                                   {"cast_rd", F32, I32, "-1e-45", "0", "-1"},
                                                   {"cast_sat", F32, U8, "300", "0", "255"},
                                                   {"cast_ru", I32, F32, "16777217", "0", "16777218"}}) {
    const Bits got =
        exact(row.name, row.type, row.to, {parse_value(row.type, row.a), parse_value(row.type, row.b)})
            .answer.bits;
    EXPECT_TRUE(same_value(row.to, got, parse_value(row.to, row.right)))
        << row.name << ' ' << row.a << " gives " << to_decimal(row.to, got);
  }
}

TEST(Exact, SaysHowFarTheRealResultIsFromTheRoundedOne) {
  // 1/3 is 11184810.67 ULP of an f32.
  EXPECT_NEAR(exact("rcp", F32, F32, {round_to(F32, 3)}).offset, -1.0 / 3, 1e-9);
}

}  // namespace
}  // namespace lockstep

// `select` and `clip` of floats. Each right value here was worked out apart from the oracle.

#include <gtest/gtest.h>

#include "formats/dialects/dialect_file.hpp"
#include "oracles/tests/asked.hpp"

namespace lockstep {
namespace {

Asked clipped(Type type, const char* a, const char* low, const char* high) {
  return {"clip(a, b, c)", {{{"a", type}, a}, {{"b", type}, low}, {{"c", type}, high}}, "exact"};
}

TEST(Select, GivesTheChosenFloatWhateverTheOtherIs) {
  for (const Type type : kFloatTypes) {
    const Asked asked(
        "select(a, b, c)",
        {{{"a", Type::Bool}, "1 0 1 0"}, {{"b", type}, "-0.0 nan nan 3"}, {{"c", type}, "nan 2 1 -0.0"}});
    EXPECT_EQ(asked.text(), "-0.0 2 nan -0.0") << name_of(type);
  }
}

TEST(Clip, IsAMaxAndThenAMin) {
  for (const Type type : kFloatTypes) {
    EXPECT_EQ(clipped(type, "-3 1 7 1", "-1 -1 -1 3", "2 2 2 2").text(), "-1 1 2 2") << name_of(type);
    EXPECT_EQ(clipped(type, "nan 1 1", "0 nan 0", "2 2 nan").text(), "nan nan nan") << name_of(type);
    EXPECT_EQ(clipped(type, "-0.0 0 -1", "0 -1 -0.0", "1 -0.0 1").text(), "0 -0.0 -0.0") << name_of(type);
  }
}

std::string left_open(Asked asked, const std::string& condition) {
  asked.dialect = parse_dialect("schema = 1\ncatalogue = 2\nname = 'Mine'\n[[rule]]\nwhen = ['" + condition +
                                    "']\noperations = ['clip']\nresult = 'undefined'\nsource = 'Manual'",
                                "f");
  return asked.text();
}

TEST(Clip, RaisesConditionsWhereLibrariesDiffer) {
  EXPECT_EQ(left_open(clipped(Type::F32, "1 1 nan 1", "3 nan 0 2", "2 2 2 2"), "unordered_bounds"),
            "? ? nan 2");
  EXPECT_EQ(left_open(clipped(Type::I8, "1 1", "3 2", "2 2"), "unordered_bounds"), "? 2");
  EXPECT_EQ(left_open(clipped(Type::F32, "-0.0 0 -1 0", "0 -1 0 0", "1 -0.0 -0.0 1"), "opposite_zeros"),
            "? ? ? 0");
}

}  // namespace
}  // namespace lockstep

// Values that were printed with few digits.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "formats/cases/case_file.hpp"
#include "formats/cases/case_source.hpp"
#include "formats/dialects/dialect_file.hpp"
#include "oracles/causes/explain.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/judge/judge.hpp"
#include "oracles/programs/answer.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep {
namespace {

using enum Standing;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Ne;

Explanation explained(const CaseFile& file) {
  static const Dialect cuda = read_dialect(LOCKSTEP_SOURCE_DIR "/fixtures/dialects/cuda.toml");
  return explain(file, cuda);
}

// The expression, each input and what was observed, with " | " between them.
CaseFile case_of(const std::string& text, const std::string& rounded = "") {
  const std::vector<std::string> parts = split(replace_all(text, " | ", "|"), '|');
  return parse_case_words({parts[0], {parts.begin() + 1, parts.end() - 1}, parts.back(), "", rounded});
}

void expect_standing(Standing standing, std::initializer_list<const char*> texts) {
  for (const char* text : texts) {
    const CaseFile file = case_of(text);
    const Explanation found = explained(file);
    EXPECT_THAT(found.standings, Each(standing)) << text;
    EXPECT_THAT(found.note, HasSubstr("tolist")) << text;
    EXPECT_TRUE(standing == Wrong || found.diagnosis.causes.empty()) << text;
    const CaseFile back = case_files(file, "case").read_back();
    EXPECT_EQ(std::tie(back.trial.inputs, back.input_places, back.observed, back.observed_places),
              std::tie(file.trial.inputs, file.input_places, file.observed, file.observed_places))
        << text;
  }
}

TEST(Rounded, ARightResultIsRightAsEachPrinterGivesIt) {
  expect_standing(
      Right,
      {"mul(a, b) | a:f32=tensor([1.3456]) | b:f32=tensor([8.2162]) | tensor([11.0554])",
       "mul(a, b) | a:f32=tensor([1.3456e+05]) | b:f32=tensor([8.2162]) | tensor([1.1055e+06])",
       "rcp(a) | a:f64=array([3., 7.]) | array([0.33333333, 0.14285714])",
       "add(a, b) | a:f64=[1. 2.] | b:f64=1e-10 | [1. 2.]",
       "rcp(a) | a:f64=[1] 0.3333333 0.1428571 | [1] 3 7",
       "neg(a) | a:f64=0 | [1] 0",
       "rcp(a) | a:f64=3,6,7,9 | [1] 0.3333 0.1667 0.1429 0.1111",
       "rcp(a) | a:f32=3,7 | 1×2 Matrix{Float32}:\n 0.333333  0.142857",
       "sqrt(a) | a:f32=2 | 1.414214",
       "mul(a, b) | a:f32=[-0.00028748] | b:f32=[0.00048001] | [-1.3799185e-07]",
       "mul(a, b) | a:f32=-0.802 | b:f32=-1.324 | 1.062",
       "mul(a, b) | a:f32=0.345584 | b:f32=82.161812 | 28.393826",
       "mul(a, b) | a:f32=0.346 | b:f32=82.160 | 28.393",
       "mul(a, b) | a:f32=1.34558 | b:f32=8.21618 | 11.0556",
       "mul(a, b) | a:f64=1.50,2.25 | b:f64:scalar=100 | 150.31,224.72",
       "mul(a, b) | a:f32=array([1.2346, 2.7183]) | b:f32=array([7.3891, 1.4142]) | array([9.1222, 3.8442])",
       "exp(a) | a:f32=tensor([1.0000]) | 2.718323",
       "sum(a) | a:f32=tensor([0.3333, 0.3333, 0.3333]) | tensor(1.0000)",
       "argmax(a) | a:f32=tensor([0.3333, 0.5000]) | 1",
       "gather(t, i) | t:f32:table=tensor([0.3333, 0.5000]) | i:i32=0 | 0.33333334"});
}

TEST(Rounded, WhatNoValuesInTheRangesGiveIsWrong) {
  expect_standing(
      Wrong,
      {"mul(a, b) | a:f32=tensor([1.3456]) | b:f32=tensor([8.2162]) | tensor([11.0551])",
       "rcp(a) | a:f64=3 | array([0.33333334])", "rcp(a) | a:f64=3 | [1] 0.3333334",
       "neg(a) | a:f32=tensor([0.0000]) | tensor([0.0000])", "sub(a, a) | a:f32=tensor([0.3333]) | 5e-05",
       "floor(a) | a:f32=tensor([2.0000, 2.0000, 2.5000]) | 3, 1.5, 3",
       "mod_floor(a, b) | a:f32=tensor([2.0000]) | b:f32=1 | 0.5",
       "sin(a) | a:f32=tensor([1.5708]) | tensor([0.9998])", "sqrt(a) | a:f32=tensor([0.0000]) | nan",
       "add(exp(a), b) | a:f32=tensor([1.0000]) | b:f32=1 | tensor([3.7190])",
       "sum(a) | a:f32=tensor([0.3333, 0.3333, 0.3333]) | tensor(1.0002)",
       "prod(a) | a:f32=tensor([0.5000, -3.0000]) | tensor(1.5000)",
       "amax(a) | a:f32=tensor([0.3333, 0.5000]) | tensor(0.3333)",
       "argmax(a) | a:f32=tensor([0.3333, 0.5000]) | 0"});
}

TEST(Rounded, WhatTheMissingDigitsDecideIsNotJudged) {
  expect_standing(
      Unjudged,
      {"floor(a) | a:f32=tensor([2.0000, 2.0000]) | 1, 2",
       "lt(a, b) | a:f32=tensor([0.3333, 0.3333]) | b:f32=tensor([0.3333, 0.3333]) | true, false",
       "rcp(sub(a, b)) | a:f32=tensor([0.3333]) | b:f32=tensor([0.3333]) | tensor([-33288.1250])",
       "argmax(a) | a:f32=tensor([0.3333, 0.3333]) | 1", "sum(a) | a:f32=1e8,1,-1e8 | tensor(0.0000)"});
}

TEST(Rounded, ExactValuesStayExact) {
  const char* const from_numpy =
      "a | a:f32=array([1.2345673, 2.3456783], dtype=float32) | array([1.234567, 2.345678], dtype=float32)";
  for (const char* text :
       {"div(a, b) | a:f32=169 | b:f32=13 | 13.000001", "div_floor(a, b) | a:f32=1.0 | b:f32=0.1 | 10.0",
        "f32(bf16(a)) | a:f32=1.001 | 1.001", "a | a:f32=0.23333342 | 0.2333334",
        "add(a, b) | a:f64=1 | b:f64=1e-10 | 1.0", "a | a:f32=0.3333,0.12345679 | 0.33330002,0.123456776",
        "a | a:f32=1.2345f0 | 1.2345002f0", "a | a:f64=np.array([0.1]) | 0.10000000000000002",
        "a | a:f32=tensor([1., 2.]) | tensor([2., 1.])", "mul(a, b) | a:f32=0.25,0.50 | b:f32=1000 | 254,496",
        from_numpy}) {
    const Explanation found = explained(case_of(text));
    EXPECT_THAT(found.standings, Each(Wrong)) << text;
    EXPECT_FALSE(case_of(text).has_rounded_values()) << text;
  }
  for (const auto& entry : fs::directory_iterator(LOCKSTEP_SOURCE_DIR "/fixtures/regressions"))
    EXPECT_FALSE(entry.path().extension() == ".toml" && load_case_file(entry).has_rounded_values()) << entry;
  EXPECT_FALSE(
      parse_case_file(
          "title = 't'\nexpr = 'a'\nobserved = [2.333334]\ninputs.a = {type = 'f32', values = [2.333333]}",
          "f")
          .has_rounded_values());
}

TEST(Rounded, ACaseMaySayWhichItIs) {
  EXPECT_THAT(explained(case_of("rcp(a) | a:f32=3 | 0.33")).standings, Each(Wrong));
  EXPECT_THAT(explained(case_of("rcp(a) | a:f32=3 | 0.33", "true")).standings, Each(Right));
  const CaseFile exact = case_of("rcp(a) | a:f32=3 | 0.3333", "false");
  EXPECT_THAT(explained(case_files(exact, "case").read_back()).standings, Each(Wrong));
}

TEST(Rounded, ACauseIsNamedFromWhatNoRoundingGives) {
  const Explanation found =
      explained(case_of("floor(a) | a:f32=tensor([-1.3333, -2.7183, 0.5000, -7.1000]) | -1, -2, 0, -7"));
  EXPECT_EQ(found.diagnosis.causes.at(0).id, "rounding-to-whole");
}

// Often near a whole number, where most steps and turns are.
Bits drawn(Type type, std::uint64_t seed, std::uint64_t i) {
  const Bits bits = random_bits(seed, i);
  const double fraction = std::ldexp(static_cast<double>(bits >> 11U), -52) - 1;
  const double whole = static_cast<double>(bits % 7) - 3;
  return round_to(type, i % 3 == 0 ? whole + (fraction / 300) : fraction * (i % 3 == 1 ? 1 : 4));
}

std::string printed(Type type, const Column& column, int decimals) {
  std::vector<std::string> texts;
  for (const Bits bits : column)
    texts.push_back(is_float(type) ? fmt::format("{:.{}f}", decode(type, bits), decimals)
                                   : to_decimal(type, bits));
  return join(texts, ",");
}

TEST(Rounded, NoRightResultIsEverWrong) {
  std::vector<std::string> trees{"add(mul(a, b), c)",
                                 "div(a, sub(b, c))",
                                 "i32(mul(a, b))",
                                 "f32(bf16(a))",
                                 "select(lt(a, b), i32(a), i32(c))",
                                 "sin(div(a, b))",
                                 "sum(mul(a, b))",
                                 "cumsum(a)",
                                 "cumprod(a)",
                                 "cummax(floor(a))",
                                 "argmin(rint(a))",
                                 "any(eq(a, b))"};
  for (const Operation& operation : operations()) {
    if (!operation.serves(Type::F32) || operation.signature > Signature::Predicate) continue;
    const std::size_t arity = operand_types(operation, Type::F32).size();
    trees.push_back(fmt::format("{}({})", operation.name, std::string("a, b, c").substr(0, (3 * arity) - 2)));
  }
  constexpr std::uint64_t kCount = 24;
  std::uint64_t seed = 0;
  for (const std::string& tree : trees) {
    CaseWords words{.expr = tree, .inputs = {"a:f32=0", "b:f32=0", "c:f32=0"}, .rounded = "true"};
    CaseFile file = parse_case_words(words);
    for (std::size_t n = 0; n < words.inputs.size(); ++n, ++seed) {
      file.trial.inputs[n].clear();
      for (std::uint64_t i = 0; i < kCount; ++i) file.trial.inputs[n].push_back(drawn(Type::F32, seed, i));
      words.inputs[n] =
          fmt::format("{}:f32={}", name_of_input(n), printed(Type::F32, file.trial.inputs[n], 2));
    }
    const Column right =
        answer(dense_trial(file.trial.program, {kCount}, file.trial.inputs), {}).outputs[0].right;
    words.observed = printed(file.trial.program.outputs[0].type(), right, 4);
    const Explanation found = explained(parse_case_words(words));
    EXPECT_THAT(found.standings, Each(Ne(Wrong))) << tree;
    EXPECT_THAT(found.diagnosis.causes, IsEmpty()) << tree;
  }
}

}  // namespace
}  // namespace lockstep

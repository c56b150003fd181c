// How programs are evaluated, and how results are judged.
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "base/digest.hpp"
#include "oracles/expressions/evaluate.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/judge/judge.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

using enum Type;
using testing::ElementsAre;

constexpr Bits kOne = 0x3f800000;
constexpr Bits kMinusZero = 0x80000000;
constexpr Bits kInfinity = 0x7f800000;
constexpr Bits kNan = 0x7fc00000;

Program program_of(std::vector<Input> inputs, const std::vector<std::string>& outputs) {
  Program program{.inputs = std::move(inputs)};
  for (const std::string& text : outputs)
    program.outputs.push_back({"out", {parse_expression(text, program)}});
  return program;
}

Program binary(Type type, const std::string& text) { return program_of({{"a", type}, {"b", type}}, {text}); }
Dialect open_on(Conditions conditions) { return {.rules = {{.conditions = conditions}}}; }

TEST(Evaluate, ReadsEachFormAndWrapsAnIndex) {
  const Program program = program_of({{"a", U8},
                                      {"s", U8, Form::Scalar},
                                      {"k", U8, Form::Literal, 100},
                                      {"i", U8, Form::Index, 250, 4},
                                      {"down", I8, Form::Index, 1, 0xff}},
                                     {"add(add(a, s), k)", "i", "i16(down)"});
  EXPECT_THAT(evaluate(program, {{1, 2, 3}, {10}, {}, {}, {}}, 3, {}).right_values(),
              ElementsAre(Column{111, 112, 113}, Column{250, 254, 2}, Column{1, 0, 0xffff}));
}

TEST(Evaluate, KeepsComponentsSideBySide) {
  Program program{.inputs = {{.name = "v", .type = U8, .components = 3}}};
  program.outputs.push_back({"out", {program.read(0, 2), program.read(0, 0)}});
  EXPECT_THAT(evaluate(program, {{1, 2, 3, 4, 5, 6}}, 2, {}).outputs[0].right, ElementsAre(3, 1, 6, 4));
}

TEST(Evaluate, FetchesThroughTheTextureModel) {
  const Program program = program_of(
      {{.name = "t", .type = U8, .route = Route::Texture, .texture = {.normalized = true}}}, {"t"});
  EXPECT_EQ(program.outputs[0].type(), F32);
  EXPECT_THAT(evaluate(program, {{0, 255}}, 2, {}).outputs[0].right, ElementsAre(0, kOne));
}

TEST(Evaluate, MarksWhatInnerNodesMet) {
  const Program program = binary(I8, "sign(div_trunc(a, b))");
  const std::vector<Column> inputs{{6, 6, 0x80}, {3, 0, 0xff}};
  EXPECT_THAT(evaluate(program, inputs, 3, {}).outputs[0].marks, ElementsAre(0, 0, mark::kOverflow));
  EXPECT_THAT(evaluate(program, inputs, 3, open_on(condition::kDivisionByZero)).outputs[0].marks,
              ElementsAre(0, mark::kUndefined, mark::kOverflow));
  EXPECT_THAT(evaluate(binary(F32, "mul(a, b)"),
                       {{kNan, 1, 0x00800000, 0x7f000000}, {kOne, kOne, 0x3f000000, 0x7f000000}}, 4, {})
                  .outputs[0]
                  .marks,
              ElementsAre(mark::kSpecial, mark::kSubnormal, mark::kSubnormal, mark::kOverflow));
}

TEST(Evaluate, GivesTheSameOnAnyNumberOfThreads) {
  constexpr std::uint64_t kCount = 40001;
  const Program program = program_of({{"a", U16}, {"i", U16, Form::Index, 0, 1}}, {"mod_floor(i, a)"});
  Column divisors;
  Column right;
  for (Bits i = 0; i < kCount; ++i) {
    divisors.push_back(random_bits(1, i) % 9);
    right.push_back(divisors[i] == 0 ? 0 : i % divisors[i]);
  }
  const Dialect dialect = open_on(condition::kDivisionByZero);
  const Expected alone = evaluate(program, {divisors, {}}, kCount, dialect, {1});
  const Expected shared = evaluate(program, {divisors, {}}, kCount, dialect, {4});
  EXPECT_TRUE(alone.outputs[0].right == right);
  EXPECT_TRUE(shared.right_values() == alone.right_values() &&
              shared.outputs[0].marks == alone.outputs[0].marks);
  EXPECT_THAT(evaluate(program, {{}, {}}, 0, dialect, {4}).right_values(), ElementsAre(Column{}));
}

TEST(Judge, TakesAllNansAsAlikeAndZerosAsSigned) {
  EXPECT_TRUE(same_value(F32, kNan, 0xff800001));
  EXPECT_FALSE(same_value(F32, kNan, kInfinity));
  EXPECT_FALSE(same_value(F32, 0, kMinusZero));
  EXPECT_FALSE(same_value(U32, kNan, 0xff800001));
}

std::string class_of_product(Type type, Bits a, Bits b, Bits actual) {
  const Program program = binary(type, "mul(a, b)");
  return name_of(judge(evaluate(program, {{a}, {b}}, 1, {}), {{actual}}).mismatches.at(0).kind);
}

TEST(Judge, GivesTheFirstClassThatFits) {
  EXPECT_EQ(class_of_product(F32, kInfinity, 1, 0), "special");
  EXPECT_EQ(class_of_product(F32, 0x7f000000, 0x7f000000, 0), "overflow");
  EXPECT_EQ(class_of_product(U8, 16, 16, 255), "overflow");
  EXPECT_EQ(class_of_product(F32, kMinusZero, 1, 0), "zero_sign");
  EXPECT_EQ(class_of_product(F32, kOne, 1, 0), "subnormal");
  EXPECT_EQ(class_of_product(F32, kOne, kOne, kOne + 1), "finite");
  EXPECT_EQ(class_of_product(U32, 0, 1, kMinusZero), "finite");
}

TEST(Judge, DoesNotJudgeAnyOutputOfAnAllowedElement) {
  Program program = binary(U8, "div_trunc(a, b)");
  program.outputs.push_back({"pair", {program.read(0), program.read(1)}});
  const Expected expected = evaluate(program, {{6, 7}, {0, 2}}, 2, open_on(condition::kDivisionByZero));
  const Verdict verdict = judge(expected, {{99, 3}, {99, 99, 7, 99}});
  EXPECT_THAT(verdict.tally, testing::FieldsAre(3, 3, 1, testing::_, 0));
  EXPECT_THAT(verdict.mismatches, ElementsAre(testing::FieldsAre(1, 1, 1, 2, 99, MismatchClass::Finite)));
  EXPECT_THROW(judge(expected, {{3}, {6, 0, 7, 2}}), std::logic_error);
}

TEST(Judge, CountsAllMismatchesAndKeepsTheFirstFew) {
  const Program program = program_of({{"i", U8, Form::Index, 0, 1}}, {"i"});
  Verdict verdict = judge(evaluate(program, {{}}, 100, {}), {Column(100, 0)});
  ASSERT_EQ(verdict.mismatches.size(), kMismatchesKept);
  EXPECT_EQ(verdict.mismatches.back().element, kMismatchesKept);
  verdict.tally += {1, 2, 3};
  EXPECT_THAT(verdict.tally, testing::FieldsAre(101, 2, 102, testing::_, 0));
}

}  // namespace
}  // namespace lockstep

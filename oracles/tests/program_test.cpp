// Programs: their text, keys and views, how they are evaluated, and how results are judged.
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "base/digest.hpp"
#include "base/tests/refusal.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/judge/judge.hpp"

namespace lockstep {
namespace {

using enum Type;
using testing::ElementsAre;
using testing::HasSubstr;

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

std::string reprinted(const std::string& text) {
  const Program program = program_of({{"a"}, {"b"}, {.name = "v", .type = U8, .components = 4}}, {text});
  return to_text(program.outputs[0].components[0], program);
}

TEST(Expression, ReadsBackItsOwnText) {
  for (const char* text : {"a", "v[3]", "i8(div_floor(a, b))", "select(lt(a, b), v[0], cast_sat_u8(b))"}) {
    EXPECT_EQ(reprinted(text), text);
  }
  EXPECT_EQ(reprinted(" add (\n\ta,b ) "), "add(a, b)");
}

TEST(Expression, ReadsBackEveryOperation) {
  for (const Operation& operation : operations()) {
    const Type type = operation.serves(I32) ? I32 : F32;
    if (!operation.serves(type)) continue;
    Program program;
    std::vector<Expr> operands;
    for (const Type operand : operand_types(operation, type)) operands.push_back(program.literal(operand, 1));
    const Type to = operation.name == "cast_sat" ? U8 : F32;
    const Expr expr = operation.signature == Signature::Conversion ? convert(to, operands[0], operation.name)
                                                                   : call(operation.name, operands);
    const Expr again = parse_expression(to_text(expr, program), program);
    EXPECT_EQ(again.operation, &operation);
    EXPECT_EQ(again.type, expr.type);
  }
}

TEST(Expression, NamesTheCauseOfEachError) {
  const std::vector<std::pair<std::string, std::string>> errors{
      {"", "expected a name at character 1"},
      {"add(a, b", "expected ',' or ')' at character 9"},
      {"a + b", "expected the end of the expression at character 3"},
      {"div_flor(a, b)", "the nearest is 'div_floor'"},
      {"add(a, bb)", "unknown input 'bb'; the nearest is 'b'"},
      {"add(a, 1)", "the number 1 has no type"},
      {"add(a)", "add takes (i32, i32), not (i32)"},
      {"add(v[0], a)", "add takes (u8, u8), not (u8, i32)"},
      {"dot4(v[0], v[1], v[2])", "dot4 is not defined for u8"},
      {"i8(a, b)", "i8 takes one operand, not 2"},
      {"cast_sat(a)", "write it as cast_sat_i32(a)"},
      {"neg_i8(a)", "neg is no conversion"},
      {"a[1]", "a has no component 1"},
      {"v[4]", "a component from [0] to [3]"},
      {"remainder(a, b)", "rem_trunc (the dividend's sign) or mod_floor"},
      {"mod(a, b)", "rem_trunc (the dividend's sign) or mod_floor"},
      {"round(a)", "say rint"},
      {"div(a, b)", "say div_trunc or div_floor"},
  };
  for (const auto& error : errors)
    EXPECT_THAT(refusal_of([&] { reprinted(error.first); }), HasSubstr(error.second));
}

TEST(Expression, HasADepthLimit) {
  const auto nested = [](unsigned depth) {
    std::string text;
    for (unsigned i = 1; i < depth; ++i) text += "neg(";
    return text + 'a' + std::string(depth - 1, ')');
  };
  EXPECT_EQ(reprinted(nested(kDeepestExpression)), nested(kDeepestExpression));
  for (const unsigned depth : {kDeepestExpression + 1, 100000U}) {
    EXPECT_THAT(refusal_of([&] { reprinted(nested(depth)); }), HasSubstr("nested more than 32 deep"));
  }
}

TEST(Key, TellsApartEveryFieldOfAProgram) {
  const std::vector<std::function<void(Program&)>> changes{
      [](Program& p) { p.rank = 2; },
      [](Program& p) { p.inputs[0].name = "c"; },
      [](Program& p) { p.inputs[0].type = U32; },
      [](Program& p) { p.inputs[0].form = Form::Scalar; },
      [](Program& p) { p.inputs[0].value = 1; },
      [](Program& p) { p.inputs[0].step = 1; },
      [](Program& p) { p.inputs[0].components = 2; },
      [](Program& p) { p.inputs[0].strided = true; },
      [](Program& p) { p.inputs[0].route = Route::Shared; },
      [](Program& p) { p.inputs[0].texture.memory = TextureMemory::Array; },
      [](Program& p) { p.inputs[0].texture.normalized = true; },
      [](Program& p) { p.inputs[0].texture.reference_arch = 52; },
      [](Program& p) { p.outputs[0].name = "other"; },
      [](Program& p) { p.outputs[0].strided = true; },
      [](Program& p) { p.outputs[0].route = Route::Vector; },
      [](Program& p) { p.outputs[0].components[0] = parse_expression("add(b, a)", p); },
      [](Program& p) { p.outputs[0].components.push_back(p.read(0)); },
      [](Program& p) { p.outputs.push_back({"more", {p.read(0)}}); },
  };
  std::set<std::string> keys{key_of(binary(I32, "add(a, b)"))};
  EXPECT_TRUE(keys.contains(key_of(binary(I32, "add(a,b)"))));
  for (const auto& change : changes) {
    Program program = binary(I32, "add(a, b)");
    change(program);
    EXPECT_TRUE(keys.insert(key_of(program)).second) << key_of(program);
  }
}

Column places(const View& view, const Shape& shape) {
  Column all;
  for (std::uint64_t i = 0; i < element_count(shape); ++i) all.push_back(view.place(shape, i));
  return all;
}

TEST(View, PlacesElementsByOffsetAndStrides) {
  EXPECT_THAT(dense_view({2, 3, 4}).strides, ElementsAre(12, 4, 1));
  EXPECT_THAT(places(dense_view({2, 3}), {2, 3}), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(places({0, {1, 2}}, {2, 3}), ElementsAre(0, 2, 4, 1, 3, 5));
  EXPECT_THAT(places({7, {0, -2}}, {2, 3}), ElementsAre(7, 5, 3, 7, 5, 3));
  EXPECT_THAT(places(dense_view({}), {}), ElementsAre(0));
  EXPECT_THAT(places(dense_view({3, 0}), {3, 0}), ElementsAre());
}

TEST(Evaluate, ReadsEachFormAndWrapsAnIndex) {
  const Program program = program_of({{"a", U8},
                                      {"s", U8, Form::Scalar},
                                      {"k", U8, Form::Literal, 100},
                                      {"i", U8, Form::Index, 250, 4},
                                      {"down", I8, Form::Index, 1, 0xff}},
                                     {"add(add(a, s), k)", "i", "i16(down)"});
  EXPECT_THAT(evaluate(program, {{1, 2, 3}, {10}, {}, {}, {}}, 3, {}).outputs,
              ElementsAre(Column{111, 112, 113}, Column{250, 254, 2}, Column{1, 0, 0xffff}));
}

TEST(Evaluate, KeepsComponentsSideBySide) {
  Program program{.inputs = {{.name = "v", .type = U8, .components = 3}}};
  program.outputs.push_back({"out", {program.read(0, 2), program.read(0, 0)}});
  EXPECT_THAT(evaluate(program, {{1, 2, 3, 4, 5, 6}}, 2, {}).outputs[0], ElementsAre(3, 1, 6, 4));
}

TEST(Evaluate, FetchesThroughTheTextureModel) {
  const Program program = program_of(
      {{.name = "t", .type = U8, .route = Route::Texture, .texture = {.normalized = true}}}, {"t"});
  EXPECT_EQ(program.outputs[0].type(), F32);
  EXPECT_THAT(evaluate(program, {{0, 255}}, 2, {}).outputs[0], ElementsAre(0, kOne));
}

TEST(Evaluate, MarksWhatInnerNodesMet) {
  const Program program = binary(I8, "sign(div_trunc(a, b))");
  const std::vector<Column> inputs{{6, 6, 0x80}, {3, 0, 0xff}};
  EXPECT_THAT(evaluate(program, inputs, 3, {}).marks, ElementsAre(0, 0, mark::kOverflow));
  EXPECT_THAT(evaluate(program, inputs, 3, open_on(condition::kDivisionByZero)).marks,
              ElementsAre(0, mark::kUndefined, mark::kOverflow));
  EXPECT_THAT(evaluate(binary(F32, "mul(a, b)"),
                       {{kNan, 1, 0x00800000, 0x7f000000}, {kOne, kOne, 0x3f000000, 0x7f000000}}, 4, {})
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
  EXPECT_TRUE(alone.outputs[0] == right);
  EXPECT_TRUE(shared.outputs == alone.outputs && shared.marks == alone.marks);
  EXPECT_THAT(evaluate(program, {{}, {}}, 0, dialect, {4}).outputs, ElementsAre(Column{}));
}

TEST(Judge, TakesAllNansAsAlikeAndZerosAsSigned) {
  EXPECT_TRUE(same_value(F32, kNan, 0xff800001));
  EXPECT_FALSE(same_value(F32, kNan, kInfinity));
  EXPECT_FALSE(same_value(F32, 0, kMinusZero));
  EXPECT_FALSE(same_value(U32, kNan, 0xff800001));
}

std::string class_of_product(Type type, Bits a, Bits b, Bits actual) {
  const Program program = binary(type, "mul(a, b)");
  return name_of(judge(program, evaluate(program, {{a}, {b}}, 1, {}), {{actual}}).mismatches.at(0).kind);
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
  const Verdict verdict = judge(program, expected, {{99, 3}, {99, 99, 7, 99}});
  EXPECT_THAT(verdict.tally, testing::FieldsAre(3, 3, 1, testing::_, 0));
  EXPECT_THAT(verdict.mismatches, ElementsAre(testing::FieldsAre(1, 1, 1, 2, 99, MismatchClass::Finite)));
  EXPECT_THROW(judge(program, expected, {{3}, {6, 0, 7, 2}}), std::logic_error);
}

TEST(Judge, CountsAllMismatchesAndKeepsTheFirstFew) {
  const Program program = program_of({{"i", U8, Form::Index, 0, 1}}, {"i"});
  Verdict verdict = judge(program, evaluate(program, {{}}, 100, {}), {Column(100, 0)});
  ASSERT_EQ(verdict.mismatches.size(), kMismatchesKept);
  EXPECT_EQ(verdict.mismatches.back().element, kMismatchesKept);
  verdict.tally += {1, 2, 3};
  EXPECT_THAT(verdict.tally, testing::FieldsAre(101, 2, 102, testing::_, 0));
}

}  // namespace
}  // namespace lockstep

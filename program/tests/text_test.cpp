// The text form of expressions and programs.
#include "program/text.hpp"

#include <functional>
#include <map>
#include <set>

#include <gmock/gmock.h>

#include "base/tests/refusal.hpp"
#include "base/text.hpp"
#include "program/tests/random_trial.hpp"

namespace lockstep {
namespace {

using enum Type;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Input> some_inputs() { return {{"a"}, {"b"}, {.name = "v", .type = U8, .components = 4}}; }

Program program_of(const std::string& text) { return parse_program(text, some_inputs()); }

std::string reprinted(const std::string& text) {
  const Program program{.inputs = some_inputs()};
  return to_text(parse_expression(text, program), program);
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
      {"a[1]", "[1] would name a component"},
      {"v[4]", "v has no component 4"},
      {"remainder(a, b)", "rem_trunc (the dividend's sign) or mod_floor"},
      {"mod(a, b)", "rem_trunc (the dividend's sign) or mod_floor"},
      {"neg(sum(a))", "sum is no element-wise operation"},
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

TEST(Text, TellsApartEveryFieldOfAProgram) {
  const std::vector<std::function<void(Program&)>> changes{
      [](Program& p) { p.set_rank(2); },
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
      [](Program& p) { p.inputs[0].texture.beyond = Beyond::Zero; },
      [](Program& p) { p.inputs[0].map = Map::Runs; },
      [](Program& p) { p.packed = true; },
      [](Program& p) { p.outputs[0].rank = 2; },
      [](Program& p) { p.outputs[0].name = "other"; },
      [](Program& p) { p.outputs[0].strided = true; },
      [](Program& p) { p.outputs[0].route = Route::Vector; },
      [](Program& p) { p.outputs[0].components[0] = parse_expression("add(b, a)", p); },
      [](Program& p) { p.outputs[0].components.push_back(p.read(0)); },
      [](Program& p) { p.outputs.push_back({"more", {p.read(0)}}); },
  };
  std::set<std::string> keys{to_text(program_of("add(a, b)"))};
  EXPECT_TRUE(keys.contains(to_text(program_of("add(a,b)"))));
  for (const auto& change : changes) {
    Program program = program_of("add(a, b)");
    change(program);
    EXPECT_TRUE(keys.insert(to_text(program)).second) << to_text(program);
  }
}

TEST(Text, OfARandomProgramReadsBack) {
  std::size_t statements = 0;
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    const Program program = RandomTrial(seed).make().program;
    SCOPED_TRACE(to_text(program));
    ASSERT_TRUE(parse_program(to_text(program)) == program);
    ASSERT_TRUE(parse_program(body_text(program), program.inputs) == program);
    statements += program.statements.size();
  }
  EXPECT_GT(statements, 2000U);
}

TEST(Text, IsOneLineForOneExpressionOrStatement) {
  for (const char* text : {"add(a, b)", "sum(neg(a), axis=0)", "atomic_add(a, b, b)", "a[1::-1]", "v"})
    EXPECT_EQ(body_text(program_of(text)), text);
  EXPECT_EQ(body_text(parse_program("sum(t1)", {{"t1"}})), "sum(t1)");
}

TEST(Text, NamesNestedStatementsAndOutputsWhatIsWritten) {
  EXPECT_EQ(body_text(program_of("sub(a, min(a))")), "t1 = amin(a)\nsub(a, t1)");
  EXPECT_EQ(body_text(program_of("a[1:] = b[:-1]")), "t1 = a[1:]\nt2 = b[:-1]\nt1[...] = t2\noutput a = a");
  EXPECT_EQ(body_text(program_of("c = a; c[...] = b; neg(b)")),
            "a[...] = b\noutput out = neg(b)\noutput a = a");
}

TEST(Text, GivesAnUnnamedStatementAnotherNameIfItsOwnIsWanted) {
  const Program program = program_of("t1 = sum(cumsum(a)); t3 = add(t1, amax(b)); t3");
  std::vector<std::string> names;
  for (const Statement& statement : program.statements) names.push_back(statement.result.name);
  EXPECT_THAT(names, ElementsAre("t1_", "t1", "t3_", "t3"));
  EXPECT_TRUE(parse_program(to_text(program)) == program);
}

TEST(Text, TakesItsKeywordsAsNames) {
  const std::string text =
      "input input: i32\npacked = neg(input)\noutput = cumsum(packed)\noutput[...] = input\npacked";
  EXPECT_EQ(to_text(parse_program(text)), text);
}

TEST(Text, MayHaveCommentsSemicolonsAndAnyLineEnds) {
  const Program plain = program_of("input c: u8 rank=2\ns = sum(a, axis=0)\nadd(s, b)");
  const std::string loose =
      "# first\n\ninput c : uint8 rank = 2  # ; x = y\n;s = sum(a,  # (\n  AXIS=0);\nadd(s, b) # last";
  EXPECT_TRUE(program_of(loose) == plain);
  EXPECT_TRUE(program_of(replace_all(loose, "\n", "\r\n")) == plain);
}

TEST(Text, NamesTheLineAndCauseOfEachError) {
  for (const auto& error : std::map<std::string, std::string>{
           {"s = sum(a)\nadd(s, c)", "line 2 of the program: unknown input 'c'"},
           {"s = sum(a)", "has no output"},
           {"sum(a); b", "has no effect"},
           {"a = neg(b); a", "write a[...] ="},
           {"s = sum(a); input c: u8; c", "inputs come before all statements"},
           {"output o = a; s = sum(a)", "outputs come after all statements"},
           {"output o rank=0 = a", "from 1 to 8 dimensions"},
           {"output o = a, v[0]", "differ in type"},
           {"input c: u8 stride; c", "the nearest is 'strided'"},
           {"input c: u8 route=textur; c", "the nearest is 'texture'"},
           {"input c: u8 rank=4294967297; c", "rank cannot be"},
           {"sum(a, axis=0, axis=0)", "axis is given twice"},
           {"sum(a, axis=99999999999999999999)", "a number of 64 bits"},
           {"neg(a, axis=0)", "has no option 'axis'"},
           {"a[0, 1]", "a range such as 0:1"},
           {"a" + join(std::vector<std::string>(kMostStatements + 1, "[:]"), ""),
            "more than 1024 statements"}})
    EXPECT_THAT(refusal_of([&] { program_of(error.first); }), HasSubstr(error.second)) << error.first;
}

}  // namespace
}  // namespace lockstep

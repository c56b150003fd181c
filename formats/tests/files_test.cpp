// What users write: values, dialects and case files, and the fixtures that ship.
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "base/files.hpp"
#include "base/tests/refusal.hpp"
#include "base/text.hpp"
#include "formats/cases/case_file.hpp"
#include "formats/dialects/dialect_file.hpp"
#include "oracles/programs/pieces.hpp"
#include "oracles/values/value_text.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

using namespace condition;
using enum Type;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string fixture(const std::string& name) {
  return read_file(fs::path(LOCKSTEP_SOURCE_DIR) / "fixtures" / name);
}

TEST(ValueText, WritesAndReadsBack) {
  const std::vector<std::tuple<Type, Bits, std::string>> values{{Bool, 1, "1"},
                                                                {I8, 0x80, "-128"},
                                                                {U8, 0xff, "255"},
                                                                {I64, Bits{1} << 63U, "-9223372036854775808"},
                                                                {U64, ~Bits{0}, "18446744073709551615"},
                                                                {F32, 0x3dcccccd, "0.1"},
                                                                {F32, 1, "1e-45"},
                                                                {F32, 0x80000000, "-0.0"},
                                                                {F16, 0x3c00, "1"},
                                                                {F16, 0xfc00, "-inf"},
                                                                {BF16, 0x3dcd, "0.100097656"},
                                                                {F8E4M3, 0x7f, "nan"},
                                                                {F64, 1, "5e-324"}};
  for (const auto& [type, bits, text] : values) {
    EXPECT_EQ(to_decimal(type, bits), text);
    EXPECT_EQ(parse_value(type, text), bits) << text;
  }
  EXPECT_EQ(to_hex(I16, 0xff), "0x00ff");
}

TEST(ValueText, ReadsOtherSpellings) {
  const std::vector<std::tuple<Type, Bits, std::string>> values{
      {Bool, 1, "True"},
      {Bool, 0, "false"},
      {I8, 0xff, "0XFF"},
      {I8, 5, "+5"},
      {U8, 0, "-0"},
      {F32, 0x7fc00001, "0x7fc00001"},
      {F32, 0xc0400000, "-0x1.8p1"},
      {F32, 0x7f800000, "Infinity"},
      {F32, 0x3f000000, ".5"},
      {F32, 0x80000000, "-1e-99999999999999999999"}};
  for (const auto& [type, bits, text] : values) EXPECT_EQ(parse_value(type, text), bits) << text;
}

TEST(ValueText, RefusesWhatDoesNotFit) {
  const std::map<std::string, std::vector<std::pair<Type, std::string>>> refused{
      {"out of range",
       {{I8, "128"},
        {I8, "-129"},
        {U8, "-1"},
        {Bool, "2"},
        {U64, "18446744073709551616"},
        {F16, "65520"},
        {F64, "1e99999999999999999999"},
        {F8E4M3, "465"},
        {F8E4M3, "inf"}}},
      {"more bits", {{U8, "0x100"}, {Bool, "0x2"}, {F64, "0x10000000000000000"}}},
      {"has a sign", {{I8, "-0x1"}}},
      {"not an integer", {{I8, ""}, {I8, "1.5"}, {I8, "nan"}, {I8, "true"}, {I8, "--1"}, {I8, "0x"}}},
      {"not a number",
       {{F32, ""},
        {F32, "."},
        {F32, " 1"},
        {F32, "1,5"},
        {F32, "1@2"},
        {F32, "--1"},
        {F32, "1e"},
        {F32, "0x"}}},
      {"neither true nor false", {{Bool, "yes"}}}};
  for (const auto& [cause, values] : refused) {
    for (const auto& value : values) {
      EXPECT_THAT(refusal_of([&] { parse_value(value.first, value.second); }), HasSubstr(cause))
          << value.second;
    }
  }
}

// Replacing `from` with `to` in a good file must be refused with a message that starts with `message`.
struct Damage {
  std::string from, to, message;
};

void expect_refusals(const std::string& good, const auto& parse, const std::vector<Damage>& damages) {
  for (const Damage& damage : damages) {
    const std::string message = refusal_of([&] { parse(replace_all(good, damage.from, damage.to), "f"); });
    EXPECT_THAT(message, StartsWith(damage.message));
    EXPECT_TRUE(message.size() < 400 && message.find('\n') == std::string::npos) << damage.message;
  }
}

std::string repeated(const std::string& text, std::size_t times) {
  return join(std::vector(times, text), "");
}

constexpr const char* kDialect = R"(schema = 1
name = "Mine"
[[rule]]
when = ["wrapped", "negative_shift"]
types = ["i8"]
operations = ["shl"]
result = "undefined"
source = "Manual, 1.2"
)";

Conditions undefined(const Dialect& dialect, const Operation& operation, Type type) {
  Conditions open = 0;
  for (const DialectRule* rule : dialect.promise(operation, type, type).undefined) open |= rule->conditions;
  return open;
}

TEST(Dialect, AppliesARuleOnlyToItsTypesAndOperations) {
  const Dialect dialect = parse_dialect(kDialect, "f");
  EXPECT_EQ(dialect.name, "Mine");
  EXPECT_EQ(dialect.rules.at(0).source, "Manual, 1.2");
  EXPECT_EQ(undefined(dialect, operation_named("shl"), I8), kWrapped | kNegativeShift);
  EXPECT_EQ(undefined(dialect, operation_named("shl"), U8), 0);
  EXPECT_EQ(undefined(dialect, operation_named("shr"), I8), 0);
  EXPECT_TRUE(parse_dialect("schema = 1\nname = 'Strict'", "f").rules.empty());
}

TEST(Dialect, NamesTheLineAndCauseOfEachError) {
  expect_refusals(
      kDialect, parse_dialect,
      {
          {"schema = 1", "", "f:1: the key 'schema' is missing"},
          {"schema = 1", "schema = 2\nnovelty = 1", "f:1: schema 2 is too new"},
          {"name", "nme", "f:2: unknown key 'nme'; the nearest is 'name'"},
          {"[[rule]]", "[rule]", "f:3: each rule must start with [[rule]]"},
          {"wrapped", "wraped", "f:4: unknown condition 'wraped'; the nearest is 'wrapped'"},
          {"i8", "int8", "f:5: unknown type 'int8'; the nearest is 'i8'"},
          {"[\"i8\"]", "[]", "f:5: types must name at least one type"},
          {"[\"i8\"]", "'i8'", "f:5: types must be an array"},
          {"shl", "shll", "f:6: unknown operation 'shll'; the nearest is 'shl'"},
          {"undefined", "zero", "f:7: unknown result 'zero'"},
          {"undefined", "flushed", "f:4: when does not go with"},
          {"source", "ulp = 1\nsource", "f:8: ulp does not go with"},
          {"source", "within = [2, 1]\nsource", "f:8: within takes two numbers, the smaller first"},
          {"Manual, 1.2", " ", "f:8: source is empty"},
          {"source", "note", "f:3: the key 'source' is missing"},
      });
}

TEST(Dialect, CudaLeavesOpenExactlyWhatCppDoes) {
  const Dialect cuda = parse_dialect(fixture("dialects/cuda.toml"), "cuda.toml");
  EXPECT_EQ(cuda.name, "CUDA C++");
  const std::set<std::string_view> plain{"add", "sub", "mul", "neg", "abs"};
  for (const Operation& operation : operations()) {
    for (const Type type : {Bool, I8, I16, I32, I64, U8, U16, U32, U64}) {
      Conditions open = kDivisionByZero | kNegativeShift | kShiftPastPromotedWidth;
      if (type == I32 || type == I64) {
        open |= kQuotientOverflow | when(plain.contains(operation.name), kSignedOverflow);
      }
      EXPECT_EQ(undefined(cuda, operation, type) & ~(kFloatOutOfRange | kNanToInteger), open)
          << operation.name << ' ' << name_of(type);
    }
  }
}

CaseFile case_of(const std::string& expr, const std::string& inputs) {
  return parse_case_file(fmt::format("title = 't'\nexpr = '{}'\n[inputs]\n{}", expr, inputs), "f");
}

Column right_values(const CaseFile& file) { return answer(file.trial, {}).outputs.at(0).right; }

constexpr const char* kCase = R"toml(title = "A title"
source = "A report"
expr = "lt(add(z, s), add(k, i))"
observed = [true, false]
at = 1
[inputs]
z = { type = "i16", route = "shared", values = [1, -2, "0xffff"] }
s = { type = "i16", form = "scalar", values = [4] }
k = { type = "i16", form = "literal", values = [5] }
i = { type = "i16", form = "index", start = -1, step = -2, count = 3 }
)toml";

TEST(CaseFile, ReadsEveryFormInFileOrder) {
  const CaseFile file = parse_case_file(kCase, "f");
  EXPECT_EQ(file.title, "A title");
  EXPECT_EQ(file.source, "A report");
  Program right{.inputs = {{.name = "z", .type = I16, .route = Route::Shared},
                           {"s", I16, Form::Scalar},
                           {"k", I16, Form::Literal, 5},
                           {"i", I16, Form::Index, 0xffff, 0xfffe}}};
  right.outputs.push_back({"out", {parse_expression("lt(add(z, s), add(k, i))", right)}});
  EXPECT_EQ(file.trial.program, right);
  EXPECT_THAT(file.trial.inputs, ElementsAre(Column{1, 0xfffe, 0xffff}, Column{4}, Column{}, Column{}));
  EXPECT_EQ(file.trial.count(), 3U);
  EXPECT_THAT(file.observed, ElementsAre(1, 0));
  EXPECT_EQ(file.at, 1U);
}

TEST(CaseFile, HasDefaultsForCountStartAndStep) {
  EXPECT_THAT(right_values(case_of("a", "a = { type = 'u8', form = 'scalar', values = [7] }")),
              ElementsAre(7));
  EXPECT_THAT(right_values(case_of("a", "a = { type = 'u8', form = 'index', count = 2 }")),
              ElementsAre(0, 1));
  EXPECT_THAT(right_values(case_of("a", "a = { type = 'u8', form = 'index', step = -1, count = 2 }")),
              ElementsAre(0, 255));
}

TEST(CaseFile, TakesNumbersFromTheirTextWhateverTheEditorDid) {
  // The first value is nearer to a tie than a double can tell.
  const std::string text =
      "observed = [1.00000005960464477539062500000001]\ntitle = 'Größe'\nexpr = 'a'\n"
      "inputs.a = { type = 'f32', values = [ # \"π\n\t1_0.0e-1, -0, 0x7fc00001, -inf, 16777217,\n1e-45] }";
  for (const std::string& saved : {text, "\xef\xbb\xbf" + replace_all(text, "\n", "\r\n")}) {
    const CaseFile file = parse_case_file(saved, "f");
    EXPECT_THAT(file.observed, ElementsAre(0x3f800001));
    EXPECT_THAT(file.trial.inputs[0],
                ElementsAre(0x3f800000, 0x80000000, 0x7fc00001, 0xff800000, 0x4b800000, 1));
  }
}

TEST(CaseFile, ReadsAnAccentedLetterAfterAContinuedLine) {
  const std::string text = replace_all(kCase, R"("A title")", "\"\"\"Un \\\n  écart\"\"\"");
  EXPECT_EQ(parse_case_file(text, "f").title, "Un écart");
}

TEST(CaseFile, SplitsLanesAndPutsThemBack) {
  const CaseFile file =
      case_of("add(a, neg(mul(a, k2)))",
              "a = { type = 'i32', lanes = 'u8', route = 'texture', values = [0x84030201] }\n"
              "k2 = { type = 'i32', form = 'literal', values = [2] }");
  const Input& lanes = file.trial.program.inputs[0];
  EXPECT_EQ(std::tuple(lanes.type, lanes.components, lanes.route), std::tuple(U8, 4U, Route::Texture));
  EXPECT_THAT(file.trial.inputs[0], ElementsAre(1, 2, 3, 0x84));
  EXPECT_THAT(right_values(file), ElementsAre(0x7bfcfdff));
  ASSERT_EQ(file.trial.inputs.size(), file.trial.program.inputs.size());
  std::set<std::string> names;
  for (const Input& input : file.trial.program.inputs)
    EXPECT_TRUE(names.insert(input.name).second) << input.name;

  const CaseFile wide = case_of("a", "a = { type = 'i64', lanes = 'u32', values = [-2] }");
  EXPECT_THAT(wide.trial.inputs[0], ElementsAre(0xfffffffe, 0xffffffff));
  EXPECT_THAT(right_values(wide), ElementsAre(~Bits{1}));
}

TEST(CaseFile, NamesTheLineAndCauseOfEachError) {
  expect_refusals(
      kCase, parse_case_file,
      {
          {"title", "# title", "f:1: the key 'title' is missing"},
          {"\"A title\"", "“A title”", "f:1: only strings and comments may hold"},
          {"A title", std::string(1, '\0'), "f:1: the file is not UTF-8"},
          {"\"A report\"", "7", "f:2: source must be a string"},
          {"lt(", "ltt(", "f:3: unknown operation 'ltt'; the nearest is 'lt'"},
          {"(z,", "(z[0],", "f:3: [0] would name a component"},
          {"observed", R"("obser\nved")", "f:4: unknown key 'obser ved'; the nearest is 'observed'"},
          {"true,", "2,", "f:4: '2' is out of range for bool"},
          {"at = 1", "at = 2", "f:4: observed runs to element 3, but the last element is 2"},
          {"at = 1", "at = 3", "f:5: at is 3, but the last element is 2"},
          {"at = 1", "at = -1", "f:5: at must be an integer, 0 or more"},
          {"[inputs]", "[=", "f:6: "},
          {"[4]", "[}", "f:8: "},
          {"z =", "'z-1' =", "f:7: 'z-1' is no identifier"},
          {"z =", "out =", "f:7: 'out' is the output's name"},
          {"i16", "i17", "f:7: unknown type 'i17'; the types are bool, i8,"},
          {"shared", "share", "f:7: unknown route 'share'; the nearest is 'shared'"},
          {"route = \"shared\"", "lanes = 'u16'",
           "f:7: lanes of u16 need an integer type 2 or 4 times as wide"},
          {"route = \"shared\"", "count = 3", "f:7: an input of form \"array\" takes no 'count'"},
          {"[1, -2,", "[1,\n32768,", "f:8: '32768' is out of range for i16, which holds -32768 to 32767"},
          {"[1, -2,", "[1.5, -2,", "f:7: '1.5' is not an integer"},
          {"[1, -2,", "[[1, 1], -2,", "f:7: a row has the shape (), but the one before has (2,)"},
          {"[4]", "{ a = 4 }", "f:8: a value must be a number"},
          {"[1, -2, \"0xffff\"]", "[]", "f:7: values is empty"},
          {"scalar", "scaler", "f:8: unknown form 'scaler'; the nearest is 'scalar'"},
          {"[5]", "[5, 6]", "f:9: a literal has one value, not 2"},
          {"i = { type = \"i16\"", "i = { type = 'f32'", "f:10: an index needs an integer type"},
          {"count = 3", "count = 4", "f:10: 'i' has length 4, which does not go with the (3,) of 'z'"},
          {"count = 3", "count = 0", "f:10: count must be from 1 to 8589934592"},
      });
}

TEST(CaseFile, RefusesExcess) {
  std::string inputs;
  for (int i = 0; i < 61; ++i) inputs += fmt::format("\nx{} = 1", i);
  expect_refusals(kCase, parse_case_file,
                  {
                      {"A title", std::string(kLargestCaseFile, 'x'), "f:1: the file is over 1048576 bytes"},
                      {"at = 1", std::string(100000, 'x') + " = 1", "f:5: unknown key 'xxx"},
                      {"at = 1", "at = " + std::string(5000, '['),
                       "f:5: Error while parsing value: exceeded maximum nested"},
                      {"at = 1", "at = " + repeated("{a=", 5000),
                       "f:5: Error while parsing value: exceeded maximum nested"},
                      {"at = 1", repeated("a.", 100000) + "a = 1", "f:5: a key is nested more than 16 deep"},
                      {"[inputs]", "[" + repeated(R"('#'."\",".)", 50000) + "a]",
                       "f:6: a key is nested more than 16 deep"},
                      {"at = 1", repeated("[[a]] ", 10000), "f:5: more than 10000 keys"},
                      {"lt(", repeated("neg(", 2000), "f:3: expr has more than 4096 characters"},
                      {"[inputs]", "[inputs]" + inputs, "f:6: there must be from 1 to 64 inputs, not 65"},
                      {"count = 3", "count = 8589934593", "f:10: count must be from 1 to 8589934592"},
                  });
  const std::string dots(100, '.');
  EXPECT_EQ(parse_case_file(replace_all(kCase, "\"A title\"", "'''\n'" + dots + "'''' # " + dots), "f").title,
            "'" + dots + "'");
}

TEST(CaseFile, TakesATableOnlyAsAStatementsFirstOperand) {
  const std::string good = R"toml(title = "t"
expr = "atomic_add(t, i, i)"
[inputs]
t = { type = "i32", form = "table", values = [5, 6, 7] }
i = { type = "i32", form = "index", count = 2 })toml";
  EXPECT_EQ(right_values(parse_case_file(good, "f")), (Column{5, 7, 7}));
  expect_refusals(
      good, parse_case_file,
      {{"(t, i, i)", "(t, i, t)", "f:2: one input of form \"table\" must be the first operand"},
       {"atomic_add(t, i, i)", "add(t, i)", "f:2: one input of form \"table\""},
       {"atomic_add(t, i, i)", "gather(i, i)", "f:2: the first operand of gather must be an array"},
       {"atomic_add(t, i, i)", "sample(t, i)", "f:2: sample takes an input whose route is texture"},
       {"count = 2", "count = 16777217", "f:2: atomic_add takes at most 16777216 elements"}});
}

TEST(CaseFile, RunsAStatementOnConstantsOverAllItsElements) {
  EXPECT_THAT(right_values(case_of("sum(k)",
                                   "k = { type = 'u8', form = 'literal', values = 2 }\n"
                                   "i = { type = 'u8', form = 'index', count = 5 }")),
              ElementsAre(10));
}

TEST(Regressions, AnIndexGoesOnPast32Bits) {
  const CaseFile file = parse_case_file(fixture("regressions/index-past-32-bits.toml"), "f");
  const Dialect exact;
  const PieceOracle oracle(file.trial, exact);
  EXPECT_EQ(oracle.piece(file.at, 1).outputs[0].right, Column{4294967296});
}

TEST(Regressions, TheOracleGivesTheValuesThatTheyState) {
  const std::map<std::string, std::string> stated{
      {"argmax-of-row-sums", "14"},
      {"copy-then-change", "100 101 102 103 104 105"},
      {"channels-read-as-normalized",
       "4278255615 4294902015 4294967040 4278222976 4286578816 4286611456 4278190335 4278255360 4294901760"},
      {"floor-div-overflow", "-1073741824 -1073741824"},
      {"index-divided-by-literal", "-2 -1 -1 -1 -1 -1 -1 -1"},
      {"integer-remainder-through-double", "1 -1"},
      {"integer-sign", "-1 -1 0 1 1"},
      {"sum-of-129", "129"}};
  for (const auto& [name, right] : stated) {
    const CaseFile file = parse_case_file(fixture(fmt::format("regressions/{}.toml", name)), name);
    Column values = right_values(file);
    if (!file.observed.empty()) values.resize(file.observed.size());
    std::vector<std::string> texts;
    for (const Bits value : values) texts.push_back(to_decimal(file.trial.program.outputs[0].type(), value));
    EXPECT_EQ(join(texts, " "), right) << name;
    EXPECT_NE(values, file.observed) << name;
  }
}

}  // namespace
}  // namespace lockstep

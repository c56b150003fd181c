// Case files for whole trials: shapes, views, several statements and outputs, and textures.
#include <gmock/gmock.h>

#include "base/tests/refusal.hpp"
#include "base/text.hpp"
#include "formats/cases/case_layout.hpp"
#include "formats/cases/case_source.hpp"
#include "formats/cases/case_text.hpp"
#include "oracles/programs/pieces.hpp"
#include "program/tests/random_trial.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

CaseFile parsed(const std::string& expr, const std::string& inputs, const std::string& keys = "") {
  return parse_case_file(fmt::format("title = 't'\nexpr = '''{}'''\n{}\n[inputs]\n{}", expr, keys, inputs),
                         "f");
}

// It must also read back from its own file.
CaseFile case_of(const std::string& expr, const std::string& inputs, const std::string& keys = "") {
  CaseFile file = parsed(expr, inputs, keys);
  const CaseFiles files = case_files(file, "case");
  const CaseFile back = files.read_back();
  EXPECT_TRUE(back.trial == file.trial) << files.text;
  EXPECT_EQ(std::tie(back.output, back.observed, back.at, back.input_places),
            std::tie(file.output, file.observed, file.at, file.input_places))
      << files.text;
  return file;
}

Column right_values(const CaseFile& file) { return answer(file.trial, {}).outputs.at(file.output).right; }

TEST(ShapedCase, KeepsTheDimensionsOfPastedArrays) {
  const std::string rows = "a = { type = 'i32', values = [[1, 2, 3], [4, 5, 6]] }";
  EXPECT_THAT(right_values(case_of("sum(a, axis=0)", rows, "observed = [5, 7, 8]")), ElementsAre(5, 7, 9));
  EXPECT_THAT(right_values(case_of("a[:, ::-2]", rows, "observed = [[3, 1], [6, 4]]")),
              ElementsAre(3, 1, 6, 4));
  EXPECT_THAT(case_of("sub(a, amin(a))", rows).trial.output_views[0].shape, ElementsAre(2, 3));
}

TEST(ShapedCase, IsFlatIfItIsOneExpressionOnSeveralLines) {
  const Trial trial =
      case_of("add(a,  # b = 2\n a)", "a = { type = 'i32', values = [[1, 2], [3, 4]] }").trial;
  EXPECT_THAT(trial.shape(), ElementsAre(4));
  EXPECT_FALSE(trial.keeps_layout);
}

TEST(ShapedCase, BroadcastsWithoutCopying) {
  const CaseFile file = case_of(
      "add(a, b)",
      "a = { type = 'u8', shape = [2, 1], values = [10, 20] }\nb = { type = 'u8', values = [1, 2, 3] }");
  EXPECT_THAT(right_values(file), ElementsAre(11, 12, 13, 21, 22, 23));
  EXPECT_THAT(file.trial.inputs[0], ElementsAre(10, 20));
  EXPECT_TRUE(file.trial.program.inputs[0].strided && !file.trial.program.inputs[1].strided &&
              file.trial.keeps_layout);
}

TEST(ShapedCase, FillsAShapeFromFewValues) {
  const auto filled = [](const std::string& keys) {
    return case_of("a", "a = { type = 'u8', " + keys + " }").trial.inputs[0];
  };
  EXPECT_THAT(filled("shape = [2, 2], values = 7, except = { 2 = 0x10 }"), ElementsAre(7, 7, 16, 7));
  EXPECT_THAT(filled("shape = [2, 2], values = [[1], [2]]"), ElementsAre(1, 1, 2, 2));
  EXPECT_THAT(filled("shape = 5, values = [1, 2], repeat = true"), ElementsAre(1, 2, 1, 2, 1));
  EXPECT_THAT(filled("shape = [2, 0], values = []"), ElementsAre());
  EXPECT_THAT(
      case_files(load_case_file(LOCKSTEP_SOURCE_DIR "/fixtures/regressions/argmax-of-row-sums.toml"), "case")
          .text,
      HasSubstr("values = [0.0], except = { 112 = 1.0 }"));
}

TEST(ShapedCase, HasViewsThatShareABuffer) {
  const CaseFile file =
      case_of("a[...] = b", "a = { type = 'u8', values = [1, 2, 3] }\nb = { buffer = 'a', strides = [-1] }");
  EXPECT_TRUE(file.trial.input_views[1] == (TensorView{0, 2, {3}, {-1}}));
  EXPECT_THAT(right_values(file), ElementsAre(3, 2, 1));
  EXPECT_TRUE(case_of("neg(a)", "a = { type = 'i8', values = [1, 2] }", "outputs.out = { buffer = 'a' }")
                  .trial.lies_in_output(0));
}

TEST(ShapedCase, GivesRoundedValuesToEachViewOfThem) {
  const CaseFile file = case_of("input k: f32 form=literal bits=0x3f000000; fma(a, b, k)",
                                "a = { type = 'f32', values = [0.33, 0.667] }\nb = { buffer = 'a', strides = "
                                "-1 }\nk = { values = 0.5 }",
                                "rounded = true");
  EXPECT_THAT(file.input_places, ElementsAre(Places{-2, -3}, Places{-3, -2}, Places{-1}));
}

TEST(ShapedCase, SaysWhichOutputWasObserved) {
  const CaseFile file = case_of(
      "output first route=vector = a; output pairs = a, neg(a)", "a = { type = 'i8', values = [1, 2] }",
      "output = 'pairs'\nobserved = [[2, 0]]\nat = 2\noutputs.pairs = { strides = [3], offset = 1 }");
  EXPECT_THAT(right_values(file), ElementsAre(1, 0xff, 2, 0xfe));
  EXPECT_TRUE(file.trial.output_views[1] == (TensorView{2, 1, {2}, {3}}));
}

TEST(ShapedCase, TakesInputsThatTheProgramDeclares) {
  EXPECT_THAT(
      right_values(case_of("input v: u8 components=3; v[2]", "v = { values = [[1, 2, 3], [4, 5, 6]] }")),
      ElementsAre(3, 6));
  EXPECT_THAT(right_values(case_of("input g: u8 form=generated; g", "g = { start = 255, count = 2 }")),
              ElementsAre(255, 0));
  EXPECT_THAT(right_values(case_of("input k: u8 form=literal bits=7; k", "", "outputs.out.shape = [2]")),
              ElementsAre(7, 7));
  EXPECT_TRUE(case_of("packed\nneg(a)", "a = { type = 'f16', values = [1, 2] }").trial.program.packed);
}

TEST(ShapedCase, HasTexturesAndSurfaces) {
  const CaseFile file =
      case_of("input t: f32 route=texture memory=mipmapped; sample(t, x, level)",
              "t = { shape = 2, values = [1, 2, 4] }\nx = { type = 'f32', values = [0.25, 0.75, 7] }\n"
              "level = { type = 'f32', values = [1, 0, 0] }",
              "sampler = { levels = 2, normalized_coordinates = true, address = 'Border', border = [0.5], "
              "offset = 1, row_padding = 2, misaligned = true }");
  EXPECT_THAT(right_values(file), ElementsAre(0x40800000, 0x40000000, 0x3f000000));
  EXPECT_THAT(
      right_values(case_of("input s: i32 route=surface memory=array beyond=zero; surface_write(s, x, x)",
                           "s = { values = [7, 7] }\nx = { type = 'i32', values = [1, 5] }")),
      ElementsAre(7, 1));
}

TEST(ShapedCase, HoldsOnePeriodOfAHugeArray) {
  const CaseFile file = case_of(
      "sum(i64(a))",
      "a = { type = 'u8', shape = 4294967297, values = [1, 0], repeat = true, except = { 4294967296 = 9 } }");
  EXPECT_THAT(file.trial.inputs[0], ElementsAre(1, 0, 9));
  const Dialect exact;
  EXPECT_THAT(PieceOracle(file.trial, exact).piece(0, 1).outputs[0].right, ElementsAre((1U << 31U) + 9));
}

TEST(ShapedCase, MayComeFromACommandLine) {
  EXPECT_THAT(right_values(parse_case_words({"s = sum(a, axis=1); argmax(s)", {"a:i32=[[1, 2], [9, 0]]"}})),
              ElementsAre(1));
}

struct Slip {
  const char* expr;
  const char* keys;  // of an input `a` of i32
  const char* message;
  const char* more = "";  // further inputs, and tables
};

void expect_refusals(std::initializer_list<Slip> slips) {
  for (const Slip& slip : slips) {
    EXPECT_THAT(refusal_of([&] {
                  parsed(slip.expr, fmt::format("a = {{ type = 'i32', {} }}\n{}", slip.keys, slip.more));
                }),
                HasSubstr(slip.message));
  }
}

TEST(ShapedCase, NamesTheLineAndCauseOfEachError) {
  expect_refusals({
      {"a", "shape = [2, 2], values = [1, 2, 3]", "f:5: values of the shape (3,) do not fill (2, 2)"},
      {"a", "shape = [2, 3], values = [[1, 2], [3, 4], [5, 6]]",
       "f:5: values of the shape (3, 2) do not fill"},
      {"a", "shape = [], values = 1", "f:5: a shape has from 1 to 8 dimensions"},
      {"a", "shape = [-1], values = 1", "f:5: an extent must be an integer, 0 or more"},
      {"a", "shape = 1, values = [1, 2], repeat = true", "f:5: 2 values cannot repeat to make 1"},
      {"a", "values = [1, 2], except = { 2 = 0 }", "f:5: a key of except must be a number below 2"},
      {"a", "values = [1, 2], strides = [1, 1]", "f:5: strides needs one number for each extent"},
      {"a", "values = [1, 2], strides = -3, offset = 1", "f:5: these strides need an offset of 3 or more"},
      {"a", "values = [1, 2], strides = 0", "f:4: element 1 of a shares its place with another"},
      {"a", "values = 1, buffer = 'a'", "f:5: buffer must name an earlier input"},
      {"a", "values = [1, 2]", "f:6: no earlier input has a value at place 2",
       "b = { buffer = 'a', offset = 1 }"},
      {"a", "form = 'scalar', values = 1, shape = 1", "f:5: an input of form \"scalar\" takes no 'shape'"},
      {"a[:]", "values = 1, lanes = 'u8'", "f:5: lanes are only for one expression"},
      {"add(a, a[1:])", "values = [1, 2, 3]", "f:2: the shapes (3,) and (2,) do not broadcast"},
      {"argmax(a[:])", "values = [1 2; 3 4]", "f:5: argmax needs the elements of 'a' in order"},
      {"add(a[:], b)", "values = [1 2; 3 4]", "f:5: Julia and R would pair 'a' and 'b'",
       "b = { type = 'i32', values = [1, 2] }"},
      {"input a: i32; a", "values = 1", "f:5: expr declares 'a', so it takes no 'type' here"},
      {"input b: i32; b", "values = 1", "f:2: expr declares 'b', but [inputs] has no entry"},
      {"input b: i32; b", "values = 1", "f:6: 'b' has the shape (1, 2), but expr declares it with rank=1",
       "b.values = [[1, 2]]"},
      {"a", "values = 1", "f:6: unknown key 'ou'; the nearest is 'out'", "[outputs.ou]"},
      {"a", "values = [1, 2]", "f:2: the shape (2,) does not broadcast to (1,)", "[outputs.out]\nshape = 1"},
      {"a", "values = 1", "f:7: unknown address 'wrp'", "[sampler]\naddress = 'wrp'"},
      {"a", "values = 1", "f:7: border cannot be NaN", "[sampler]\nborder = nan"},
  });
  EXPECT_THAT(refusal_of([] {
                parsed("output p = a; output q = a", "a = { type = 'u8', values = 1 }", "observed = 1");
              }),
              HasSubstr("f:3: say with 'output' which one was observed: p, q"));
}

TEST(ShapedCase, RefusesWhatWouldTakeTooMuch) {
  expect_refusals({
      {"a", "shape = [4294967296, 4294967296], values = 1", "has more than 8589934592 elements"},
      {"a", "shape = [0, 4294967296, 4294967296], values = 1", "has more than 8589934592 elements"},
      {"a", "values = [1, 2, 3], strides = -9223372036854775808", "reach more than"},
      {"a", "values = 1, offset = 9223372036854775807", "reach more than"},
      {"a", "values = [1, 2], strides = 1000000000", "take more than 134217728 values"},
      {"add(a, transpose(a, axes=[1, 0]))", "shape = [100000, 1], values = 1",
       "has more than 8589934592 elements"},
      {"sum(add(a, transpose(a, axes=[1, 0])))", "shape = [5000, 1], values = 1",
       "an operand of sum has the shape (5000, 5000)"},
      {"sum(a, axis=0)", "shape = [0, 1000000000], values = 1", "may have at most 16777216 elements"},
      {"copy(copy(copy(copy(copy(copy(copy(copy(a))))))))", "shape = 16777216, values = 1",
       "take more than 134217728 values"},
      {"prod(a)", "shape = 16777217, values = 1", "the only statement may be a sum"},
      {"sum(div_trunc(a, a))", "shape = 16777217, values = 0", "the only statement may be a sum"},
      {"cumsum(a, axis=0)", "shape = [8193, 2048], values = 1", "the only statement may be a sum"},
      {"sum(a)", "shape = 16777217, values = 128", "may overflow i32"},
      {"a", "shape = 16777217, values = 1, strides = 2", "each array must be dense"},
      {"a", "shape = 16777217, values = [1, 2]", "several with repeat = true"},
      {"a", "shape = 16777217, values = 1, except = { 0 = 2 }", "only the last value"},
      {"sample(a, a2)", "values = 1, route = 'texture'", "the padding of its rows",
       "a2 = { type = 'i32', values = 0 }\n[sampler]\noffset = 9999999"},
  });
}

TEST(CaseWriter, KeepsAnyTrialAndTheOracleAnswersIt) {
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    Trial trial = RandomTrial(seed).make();
    SCOPED_TRACE(to_text(trial.program));
    const Trial back = case_files({.trial = trial}, "case").read_back().trial;
    renumber_buffers(trial);
    ASSERT_TRUE(back == trial) << seed;
    const Expected expected = answer(back, {});
    for (std::size_t o = 0; o < back.output_views.size(); ++o)
      ASSERT_EQ(expected.outputs.at(o).count(), back.output_views[o].count()) << seed;
    if (const std::string line = case_text(trial); !line.empty()) {
      ASSERT_EQ(case_text(parse_case_text(line).trial), line) << seed;
    }
  }
}

TEST(CaseWriter, UsesTheShortFormWhereItCan) {
  for (const char* name :
       {"channels-read-as-normalized", "floor-div-overflow", "index-past-32-bits", "sum-of-129"}) {
    const CaseFile file =
        load_case_file(fmt::format("{}/fixtures/regressions/{}.toml", LOCKSTEP_SOURCE_DIR, name));
    EXPECT_THAT(case_files(file, "case").text,
                testing::AllOf(Not(HasSubstr("shape")), Not(HasSubstr("input "))))
        << name;
  }
}

TEST(CaseText, OfEachShippedWitnessIsAsItIsStored) {
  constexpr std::string_view kKey = "witness = ";
  std::size_t count = 0;
  for (const auto& entry : fs::recursive_directory_iterator(LOCKSTEP_SOURCE_DIR "/fixtures/expectations")) {
    if (entry.path().extension() != ".toml") continue;
    for (const std::string& line : split(read_file(entry.path()), '\n')) {
      if (!line.starts_with(kKey)) continue;
      const Trial trial = parse_case_text(line.substr(kKey.size())).trial;
      const std::string written = std::string(kKey) + case_text(trial);
      // A value may be stored with fewer digits than it is written with.
      EXPECT_EQ(written.substr(0, written.find('[')), line.substr(0, line.find('[')));
      EXPECT_TRUE(parse_case_text(case_text(trial)).trial == trial) << line;
      ++count;
    }
  }
  EXPECT_GT(count, 10U);
}

TEST(CaseText, HasOnlyTheInputsThatOneLineReads) {
  const std::vector<Input> inputs{{"unused"}, {"y"}, {"x"}, {"i", Type::I32, Form::Index, 1, 2}};
  const auto text_of = [&](const char* text) {
    return case_text(dense_trial(parse_program(text, inputs), {2}, {Column(99), {1, 2}, {3, 4}, {}}));
  };
  EXPECT_EQ(
      text_of("sub(x, y)"),
      R"t({ expr = "sub(a, b)", inputs = { a = { type = "i32", values = [3, 4] }, b = { type = "i32", values = [1, 2] } } })t");
  EXPECT_EQ(
      text_of("atomic_add(x, i, i)"),
      R"t({ expr = "atomic_add(a, b, b)", inputs = { a = { type = "i32", form = "table", values = [3, 4] }, )t"
      R"t(b = { type = "i32", form = "index", start = 1, step = 2, count = 2 } } })t");
  EXPECT_EQ(text_of("gather(unused, i)"), "");
}

}  // namespace
}  // namespace lockstep

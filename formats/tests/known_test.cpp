// The parts of an expectation file: patterns, regions, pins, comments and the globs of errors.

#include <gmock/gmock.h>

#include "base/tests/refusal.hpp"
#include "base/text.hpp"
#include "formats/expectations/error_globs.hpp"
#include "formats/expectations/expectations.hpp"
#include "formats/expectations/fingerprint.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

using testing::HasSubstr;

bool matches(const std::string& pattern, const std::string& expression) {
  const Program program{
      .inputs = {{"a", Type::I16}, {"k", Type::I16, Form::Literal}, {"i", Type::I16, Form::Index}}};
  return match(parse_pattern(pattern), parse_expression(expression, program), program).has_value();
}

TEST(Patterns, MatchOperationsTypesAndForms) {
  EXPECT_TRUE(matches("i32(neg(i16))", "i32(neg(add(a, a)))"));
  EXPECT_FALSE(matches("i32(neg(i16))", "i64(neg(a))"));
  EXPECT_TRUE(matches("min|max(?16, abs(i*))", "max(abs(a), a)"));
  EXPECT_FALSE(matches("sub(i16, abs(i16))", "sub(abs(a), a)"));
  EXPECT_TRUE(matches("shr(index *, literal *)", "shr(add(i, k), k)"));
  EXPECT_FALSE(matches("shr(index *, literal *)", "shr(add(i, a), k)"));
  EXPECT_FALSE(matches("shr(index *, literal *)", "shr(i, a)"));
}

std::vector<Input> pattern_inputs() { return {{"t", Type::F32}, {"i", Type::I32}, {"b", Type::U8}}; }

TEST(Patterns, SeeASoleStatementAsACall) {
  for (const auto& [text, pattern, operations] :
       {std::tuple{"sum(i32(b), axis=0)", "sum(i32(u8))", "sum(cast(_))"},
        {"atomic_add(t, i, f32(b))", "atomic_add(f32, i32, f32(u8))", "atomic_add(_, _, cast(_))"},
        {"input p: f32 rank=2 components=2 route=texture memory=array; sample(p, t, t)",
         "sample(f32, f32, f32)", "sample(_, _, _)"},
        {"input s: u8 components=2 route=surface memory=array; surface_write(s, i, neg(b), b)",
         "surface_write(u8, i32, u8)", "surface_write(_, _, _)"}}) {
    const Program program = parse_program(text, pattern_inputs());
    const Expr& result = program.outputs[0].components.back();
    EXPECT_EQ(to_text(pattern_of(result, program)), pattern);
    EXPECT_EQ(operations_of(result, program), operations);
    EXPECT_EQ(match_whole(parse_pattern(pattern), result, program).value().size(),
              parse_pattern(pattern).leaves());
    EXPECT_FALSE(match_whole(parse_pattern("*"), result, program)) << "a result is no input";
  }
}

TEST(Patterns, MatchNothingInAChainOfStatements) {
  for (const char* text : {"neg(sum(t))", "sum(cumsum(t))", "s = sum(i); neg(t)"}) {
    const Program program = parse_program(text, pattern_inputs());
    const Expr& result = program.outputs[0].components[0];
    EXPECT_FALSE(match(pattern_of(result, program), result, program)) << text;
  }
}

TEST(Expectations, KeepAWitnessOfSeveralStatements) {
  const std::string line =
      R"t(witness = { expr = "s = sum(x, axis=0); argmax(s)", inputs = { x = { type = "u8", shape = [1, 2], values = [1, 2] } } })t";
  const std::string written =
      to_toml(parse_expectations("schema = 1\n[[known]]\nreason = 'r'\nerrors = ['x']\n" + line, "f"));
  EXPECT_THAT(written, HasSubstr(replace_all(line, "argmax(s)", "t2 = argmax(s); t2")));
}

TEST(Patterns, ASlipIsNamed) {
  EXPECT_THAT(refusal_of([] { parse_pattern("neq(i32)"); }), HasSubstr("unknown operation 'neq'"));
  EXPECT_THAT(refusal_of([] { parse_pattern("neg(a)"); }), HasSubstr("unknown type 'a'"));
  EXPECT_THAT(refusal_of([] { parse_pattern("neg(i32"); }), HasSubstr("needs a ')'"));
  EXPECT_THAT(refusal_of([] { parse_pattern(replace_all(std::string(999, '.'), ".", "neg(")); }),
              HasSubstr("nested"));
}

TEST(Regions, BoundTheInputsTheErrorAndTheRate) {
  const std::string text =
      R"t({ of = "sqrt(f32)", "|a|" = [2, inf], error = 2, gives = ["nan"], rate = 0.01 })t";
  const Region region = parse_region(text);
  EXPECT_EQ(to_text(region), text);
  EXPECT_TRUE(region.has({{-3}}));
  EXPECT_FALSE(region.has({{1.5}}));
  EXPECT_FALSE(region.has({{NAN}}));
  const auto allows = [&](double right, double actual) {
    return region.allows(deviation_of(Type::F32, round_to(Type::F32, right), round_to(Type::F32, actual)));
  };
  EXPECT_TRUE(allows(2, 2 + 0x1p-21));
  EXPECT_FALSE(allows(2, 2 + 0x1p-20));
  EXPECT_TRUE(allows(2, NAN));
  EXPECT_FALSE(allows(0x1.fffffep127, INFINITY));
  EXPECT_FALSE(allows(NAN, 2));
  EXPECT_TRUE(region.allows_count(70, 4099));
  EXPECT_FALSE(region.allows_count(200, 4099));
  EXPECT_THAT(refusal_of([] { parse_region(R"t({ of = "neg(f32)", b = [0, 1] })t"); }),
              HasSubstr("unknown key 'b'"));
  EXPECT_THAT(refusal_of([] { parse_region(R"t({ of = "neg(f32)", a = [1, 0] })t"); }),
              HasSubstr("[least, most]"));
}

std::string fingerprint_of(std::uint64_t at, Bits bits) {
  Fingerprint fingerprint;
  fingerprint.add(0, 0, 7, Type::F32, 1);
  fingerprint.add(1, 0, at, Type::F32, bits);
  return fingerprint.text();
}

TEST(Fingerprints, DependOnEachPlaceAndItsBitsButNotOnANansPayload) {
  EXPECT_EQ(fingerprint_of(3, 5), "2:fba3523c5327") << "users have stored these";
  EXPECT_NE(fingerprint_of(3, 5), fingerprint_of(4, 5));
  EXPECT_NE(fingerprint_of(3, 5), fingerprint_of(3, 6));
  EXPECT_EQ(fingerprint_of(3, 0x7fc00000), fingerprint_of(3, 0xffffffff));
}

TEST(ErrorGlobs, KeepEveryCodeAndNothingThatChangesFromRunToRun) {
  const auto widest = [](const std::string& line) { return error_glob(line, numbers_in(line)); };
  EXPECT_EQ(widest("launch failed with error 700 at 0x7f3a00001000"), "launch failed with error 700 at *");
  EXPECT_EQ(widest("/tmp/x1/k.cu(12): error (6), E1234"), "* error (6), E1234");
  EXPECT_EQ(widest("cache/x1/k.cu(12): nvrtc/OUT_OF_MEMORY."), "* nvrtc/OUT_OF_MEMORY.");
  EXPECT_EQ(widest("integer -5 and 1.5e-07 out of bounds for int8"),
            "integer * and * out of bounds for int8");
  EXPECT_EQ(error_glob("failed: 701 for -5", {"-5"}), "failed: 701 for *");
  EXPECT_EQ(differing_numbers("Oops 3 at 411", "Oops 3 at 9012"), Numbers{"411"});
  EXPECT_EQ(differing_numbers("worker (18) in kernel_5", "worker (19) in kernel_6"), (Numbers{"18", "5"}));
  EXPECT_EQ(differing_numbers("status: 1", "status: 2"), Numbers{});
}

TEST(Expectations, CommentsStayAtTheirKeys) {
  const std::string text = R"(# above all
schema = 1  # the format

# ticket 4711
[[known]]
reason = "a # is no comment"
# which cases
cases = ["integer/*"]  # these
errors = ["x"]

[unsupported]  # lacks
tier = "quick"
# not yet
cases = ["texture/*"]

# the end
)";
  EXPECT_EQ(to_toml(parse_expectations(text, "f")), text);
  const std::string moved =
      replace_all(text, R"(["x"])", "[\r\n  'x', # inside\r\n]\ntrees = ['a'] # dropped key");
  EXPECT_THAT(to_toml(parse_expectations(moved, "f")),
              testing::AllOf(HasSubstr("# inside\nerrors"), HasSubstr("# dropped key\n# ticket 4711")));
}

TEST(Expectations, ASlipInAPinOrAModelIsNamedWithItsLine) {
  const auto slip = [](const std::string& line) {
    return refusal_of(
        [&] { parse_expectations("schema = 1\n[[known]]\nreason = 'r'\ncases = ['a/*']\n" + line, "f"); });
  };
  EXPECT_THAT(slip("pins = ['a/b fixed=1:xyz']"), HasSubstr("f:5: 'fixed=1:xyz' is no pin"));
  EXPECT_THAT(slip("pins = ['c/d fixed=0']"), HasSubstr("f:5: c/d is not among"));
  EXPECT_THAT(slip("model = 'zero-sing'"), HasSubstr("the nearest is 'zero-sign'"));
  EXPECT_THAT(slip(""), HasSubstr("needs a model, regions, pins or errors"));
}

}  // namespace
}  // namespace lockstep

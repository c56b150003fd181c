// Cases as people bring them: other languages' types, pasted arrays, .npy files and command lines; and the
// files that Lockstep writes for them.
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "base/digest.hpp"
#include "base/tests/refusal.hpp"
#include "base/text.hpp"
#include "formats/arrays/npy.hpp"
#include "formats/arrays/printed_array.hpp"
#include "formats/cases/case_file.hpp"
#include "program/type_spelling.hpp"

namespace lockstep {
namespace {

using enum Type;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

using Pairs = std::initializer_list<std::pair<std::string, std::string>>;

// Each text must be refused with a message that has the other in it.
void expect_refusals(const auto& parse, Pairs texts) {
  for (const auto& pair : texts)
    EXPECT_THAT(refusal_of([&] { parse(pair.first); }), HasSubstr(pair.second)) << pair.first;
}

auto essence(const CaseFile& file) { return std::tuple(file.trial, file.observed, file.at); }

TEST(TypeSpelling, TakesTheNamesOfOtherLanguages) {
  for (const auto& [ours, theirs] :
       Pairs{{"u8", "U8,uint8,np.uint8,unsigned char,char  unsigned,std::uint8_t,Word8,CUChar,|u1"},
             {"i8", "i8,int8_t,Int8,signed char"},
             {"i16", "short,signed short int"},
             {"i32", "signed int,CInt,torch.int,np.intc,>i4"},
             {"u32", "unsigned,unsigned int,UINT32"},
             {"i64", "long long,long long int,torch.long,<i8"},
             {"u64", "long long unsigned int,size_t,Word64"},
             {"bool", "Bool,_Bool,np.bool_"},
             {"f16", "__half,float16"},
             {"bf16", "__nv_bfloat16,torch.bfloat16"},
             {"f32", "Float,CFloat,jnp.float32,torch.float"},
             {"f64", "double,Double,<f8"},
             {"f8e4m3", "float8_e4m3fn"}}) {
    for (const std::string& name : split(theirs, ',')) EXPECT_EQ(name_of(spelled_type(name)), ours) << name;
  }
}

TEST(TypeSpelling, DoesNotGuess) {
  for (const char* name :
       {"int", "Int", "np.int_", "Word", "uint", "float", "long int", "unsigned long", "char"})
    EXPECT_THAT(refusal_of([&] { spelled_type(name); }), HasSubstr("is ambiguous; say")) << name;
  for (const char* name : {"", "i4", "long double", "np.cdouble", "float8_e4m3", "short,short signed"})
    EXPECT_THAT(refusal_of([&] { spelled_type(name); }), StartsWith("unknown type")) << name;
}

TEST(TypeSpelling, LeavesEveryOperationItsName) {
  for (const std::string& name : operation_names()) {
    for (const std::string& end : {name, name.substr(name.rfind('_') + 1)})
      EXPECT_FALSE(find_spelled_type(end)) << name;
  }
}

TEST(PrintedArray, IsReadAsEachLanguageWritesIt) {
  for (const char* text :
       {"1, 2, 3, 255", "1\t2\r\n3\t255\r\n", "[[  1   2]\n [  3 255]]", "(1, 2, 3, 255,)",
        "array([[  1,   2],\n       [  3, 255]], dtype=uint8)", "np.array([1, 2, 3, 255], np.uint8)",
        "array([1, 2, 3, 255], shape=(4,), dtype='u1')", "[np.uint8(1), np.uint8(2), 3, 255]",
        "tensor([  1,   2,   3, 255], device='cuda:0', dtype=torch.uint8)",
        "static const unsigned char a[2][2] = {{1u, 2U}, /* two */ {0b11, 0XFFul}};  // rows",
        "x = [1, '2', \"3\", 2_5_5]  # a list", "fromList (Z :. 2 :. 2) [1,2,3,255] :: Array DIM2 Word8",
        "Matrix (Z:.2:.2)\n  [ 1,   2,\n    3, 255]", "V.fromList [1,2,3,0o377]"}) {
    EXPECT_THAT(parse_printed_array(text, U8).values, ElementsAre(1, 2, 3, 255)) << text;
  }
  for (const char* text : {"[ 1.e+00 -5.e-01     nan    -inf]", "{1.f, -0x1p-1F, NAN, -INFINITY}",
                           "tensor([ 1.0000, -0.5000,     nan,    -inf], grad_fn=<NegBackward0>)",
                           "[1.0,(-0.5),NaN,-Infinity]", "[1,\u00a0\u22120.5, float('nan'), -np.inf]"}) {
    EXPECT_THAT(parse_printed_array(text, F32).values,
                ElementsAre(0x3f800000, 0xbf000000, 0x7fc00000, 0xff800000))
        << text;
  }
  EXPECT_THAT(parse_printed_array("[ True np.False_]", Bool).values, ElementsAre(1, 0));
  EXPECT_EQ(parse_printed_array("array([1], dtype='i8')", {}).type, I64);
  EXPECT_EQ(parse_printed_array("float a[] = {1}", {}).type, F32);
}

TEST(PrintedArray, RefusesWhatCouldMeanTwoThings) {
  expect_refusals([](const std::string& text) { parse_printed_array(text, I32); },
                  {{"[1, 2, ..., 9]", "left out"},
                   {"[1..5]", "left out"},
                   {"1,5 2,5", "cannot hold a comma"},
                   {"1,5;2,5", "';' is out of place"},
                   {"1,,2", "',' is out of place"},
                   {"1(2)", "'(' is out of place"},
                   {"[1,000]", "'000' starts with 0"},
                   {"1'000", "not an integer"},
                   {"1 - 2", "not an integer"},
                   {"7//2", "not an integer"},
                   {"-1u", "both negative and unsigned"},
                   {"2147483648u", "out of range"},
                   {"{{1, 2}, {3}}", "a row has the shape (1,)"},
                   {"int a[3] = {1, 2};", "the shape has 3 values, but there are 2"},
                   {"fromList (Z :. 1) [1,2]", "the shape has 1 values"},
                   {"array (0,1) [(0,5),(1,6)]", "unknown type '1'"},
                   {"array([1], dtype=uint8)", "of type u8, but i32 is needed"},
                   {"array([1], mask=True)", "'mask' is not understood"},
                   {"[1, 2] count = 3", "a row has the shape ()"},
                   {"[1, 2", "not closed"},
                   {"1 /* 2", "not closed"},
                   {std::string(100000, '['), "nested more than 32 deep"}});
  expect_refusals([](const std::string& text) { parse_printed_array(text, F64); },
                  {{"0.1f", "would be another f64 without its suffix"}, {"1f", "not a number"}});
}

constexpr const char* kTidy = R"toml(title = "t"
expr = "cast_sat_u8(add(a, f32(values)))"
observed = [1, 2, 3, 255]
[inputs]
a = { type = "f32", route = "shared", values = [1.0, nan, -inf, 4.0] }
values = { type = "u64", form = "scalar", values = ["18446744073709551615"] }
)toml";

constexpr const char* kPasted = R"toml(Title = "t"
EXPR = "CAST_SAT_uint8_t(Add(A, Float(values)))"
Observed = 1, 2, 3, 0XFF  # as printed
[Inputs]
a = { Values = array([[  1.,  NaN],
                      [-Inf,   4.]], dtype=float32), Route = "Shared" }
values = { type = "unsigned long long", FORM = "SCALAR", "values" = 18446744073709551615ULL }
)toml";

TEST(CaseFile, TakesPastedValuesAndAnyLetterCase) {
  for (const std::string& text : {std::string(kPasted), replace_all(kPasted, " = ", "\u00a0=\u00a0"),
                                  "\xef\xbb\xbf" + replace_all(kPasted, "\n", "\r\n")})
    EXPECT_EQ(essence(parse_case_file(text, "f")), essence(parse_case_file(kTidy, "f")));
}

TEST(CaseFile, NamesTheLineOfAPastedValue) {
  const auto refusal = [](const std::string& from, const std::string& to) {
    return refusal_of([&] { parse_case_file(replace_all(kPasted, from, to), "f"); });
  };
  EXPECT_EQ(refusal("NaN", "None"), "f:5: 'None' is not a number");
  EXPECT_EQ(refusal("4.", "1e39"), "f:6: '1e39' is out of range for f32");
  EXPECT_EQ(refusal("4.]]", "4.]"), "f:5: the brackets of these values do not pair");
  EXPECT_EQ(refusal(", dtype=float32", ""), "f:5: the type is missing, and the values name none");
  EXPECT_THAT(refusal("1, 2, 3, 0XFF", "'''\n1 2\n3 256\n'''"), StartsWith("f:5: '256' is out of range"));
  EXPECT_THAT(refusal("615ULL", "616ULL"), StartsWith("f:7: '18446744073709551616' is out of range"));
  EXPECT_THAT(refusal("[Inputs]", "observed = 1\n[Inputs]"),
              StartsWith("f:4: the key 'observed' is given twice"));
  EXPECT_THAT(refusal("Title", "```toml\nTitle"), HasSubstr("leave out Markdown's fences"));
  EXPECT_THAT(refusal("Float(", "float("), StartsWith("f:2: the type 'float' is ambiguous"));
}

// NumPy wrote these.
std::string npy_sample(const std::string& name) {
  return read_file(fs::path(LOCKSTEP_SOURCE_DIR) / "formats/tests/npy" / (name + ".npy"));
}

TEST(Npy, ReadsEachVersionAndOrder) {
  for (const char* name : {"v1", "v2-big-endian", "v3-fortran"}) {
    const TypedColumn column = parse_npy(npy_sample(name), {});
    EXPECT_EQ(column.type, I16) << name;
    EXPECT_THAT(column.values, ElementsAre(0xfffe, 0xffff, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9)) << name;
  }
  EXPECT_THAT(parse_npy(npy_sample("scalar"), F64).values, ElementsAre(0x3ff8000000000000));
  EXPECT_THAT(parse_npy(npy_sample("bfloat16"), BF16).values, ElementsAre(0x3f80, 0xc000));
}

TEST(Npy, RefusesWhatItCannotRead) {
  const std::string good = npy_sample("v1");
  const auto parse = [](const std::string& bytes) { parse_npy(bytes, {}); };
  const auto with = [&](const std::string& from, const std::string& to) {
    return replace_all(good, from, to);
  };
  for (std::size_t size = 0; size < good.size(); ++size) EXPECT_THROW(parse(good.substr(0, size)), Error);
  expect_refusals(parse, {{good + 'x', "its 12 values need 24 bytes, but it has 25"},
                          {with("NUMPY\x01", "NUMPY\x04"), "of version 4"},
                          {with("<i2", "<c8"), "no type for its '<c8'"},
                          {with("'<i2'", "[(''),"), "no plain 'descr'"},
                          {with("False", "Maybe"), "neither True nor False"},
                          {with("2, 3, 2", "4097,4097"), "more than 16777216 values"},
                          {with("(2, 3, 2), }" + std::string(20, ' '), "(18446744073709551628,)}        "),
                           "more than 16777216 values"},
                          {with("2, 3, 2", "-4,  -3"), "not of whole numbers"},
                          {replace_all(npy_bytes(U8, Column{2}), "u1", "b1"), "is no bool"},
                          {npy_sample("bfloat16"), "raw bytes"},
                          {"PK\x03\x04", ".npz"}});
  EXPECT_EQ(refusal_of([&] { parse_npy(good, U16); }), "the values are of type i16, but u16 is needed");
}

TEST(CaseFile, FindsNpyFilesInItsOwnFolderOnly) {
  const TemporaryFolder folder;
  write_file(folder.path() / "case/data/a.npy", npy_sample("v1"));
  write_file(folder.path() / "b.npy", npy_sample("v1"));
  write_file(folder.path() / "case/cut.npy", npy_sample("v1").substr(0, 130));
  write_file(folder.path() / "case/huge.npy", "");
  fs::resize_file(folder.path() / "case/huge.npy", kLargestNpy + 1);
  const auto load = [&](const std::string& name) {
    const fs::path path = folder.path() / "case/c.toml";
    write_file(path, fmt::format("title = 't'\nexpr = 'a'\ninputs.a.values = '{0}'\nobserved = '{0}'", name));
    return load_case_file(path);
  };
  EXPECT_EQ(load("data/a.npy").trial.count(), 12U);
  EXPECT_EQ(load("data/a.npy").observed, load("./data/a.npy").trial.inputs[0]);
  expect_refusals(load, {{"data/../../b.npy", "c.toml:3: data/../../b.npy must be in the case file's folder"},
                         {folder.path() / "b.npy", "must be in the case file's folder"},
                         {"b.npy", "c.toml:3: cannot read"},
                         {"cut.npy", "c.toml:3: cut.npy: its 12 values need 24 bytes"},
                         {"huge.npy", "larger than the limit"}});
}

// The inputs are parted by spaces.
CaseFile typed(const std::string& expr, const std::string& inputs, const std::string& observed = "",
               const std::string& at = "") {
  return parse_case_words({expr, split(inputs, ' '), observed, at});
}

TEST(CaseWords, SayWhatACaseFileSays) {
  const CaseFile file = parse_case_file(R"toml(title = "t"
expr = "add(mul(p, k), i)"
observed = [7]
at = 1
[inputs]
p = { type = "u32", lanes = "u8", route = "texture", values = [0x04030201, 5] }
k = { type = "u32", form = "literal", values = [3] }
i = { type = "u32", form = "index", start = 9, step = -2, count = 2 })toml",
                                        "f");
  EXPECT_EQ(essence(typed("add(mul(p, k), i)",
                          "p:Word32:Texture:u8x4=0x04030201,5 k:std::uint32_t:literal=3 i:u32:index=9,-2,2",
                          "7", "1")),
            essence(file));
  EXPECT_EQ(typed("sum(i)", "i:i64:index=129").trial.count(), 129U);
  EXPECT_EQ(typed("a", "a=array([1,2],dtype=int8)").trial.program.inputs[0].type, I8);
  EXPECT_EQ(parse_case_words({"a", {"a=" LOCKSTEP_SOURCE_DIR "/formats/tests/npy/v1.npy"}}).trial.count(),
            12U);
}

TEST(CaseWords, NameTheWordAtFault) {
  expect_refusals([](const std::string& inputs) { typed("a", inputs); },
                  {{"a:u8=256", "'a:u8=256': '256' is out of range"},
                   {"a:u8", "'a:u8': an input is written NAME:TYPE=VALUES"},
                   {"a=1", "'a=1': the type is missing"},
                   {"a:u8:literl=1", "unknown option 'literl'"},
                   {"a:u8:scalar:literal=1", "a second choice of form"},
                   {"a:u32:u8x2=1", "u32 has 4 lanes of u8"},
                   {"a:u8:index=1,2", "an index takes START,STEP,COUNT"},
                   {"a:u8=1 a:u8=2", "'a:u8=2': an earlier input has the same name"},
                   {"a:u8=1,2,3 b:u8=1,2", "'b:u8=1,2': 'b' has the shape (2,)"},
                   {"b:u8=1", "'a': unknown input 'a'"},
                   {"a:u8=1\"}\nat=0#", "is out of place"}});
  EXPECT_THAT(refusal_of([] { typed("a", "a:u8=1", "-1"); }), StartsWith("--observed: '-1' is out of range"));
  EXPECT_THAT(refusal_of([] { typed("a", "a:u8=1", "1", "1"); }), StartsWith("--at: at is 1"));
  EXPECT_THAT(refusal_of([] { typed("a / a", "a:u8=1"); }), HasSubstr("written as calls"));
}

// Returns the number of files.
std::size_t expect_read_back(const CaseFile& file) {
  const TemporaryFolder folder;
  const std::vector<fs::path> paths = write_case_file(folder.path() / "new/a case.toml", file);
  const CaseFile back = load_case_file(paths[0]);
  EXPECT_EQ(essence(back), essence(file)) << first_lines(read_file(paths[0]), 10);
  EXPECT_EQ(std::pair(back.title, back.source), std::pair(file.title, file.source));
  return paths.size();
}

TEST(CaseWriter, KeepsEveryBitOfEveryType) {
  for (const std::string& name : type_names()) {
    for (const std::size_t count : {256, 257}) {
      CaseFile file = typed("a", fmt::format("a:{}=0", name));
      const Bits mask = mask_of(file.trial.program.inputs[0].type);
      file.trial.inputs[0] = {mask, mask / 2, (mask / 2) + 1};
      while (file.trial.inputs[0].size() < count)
        file.trial.inputs[0].push_back(random_bits(1, file.trial.inputs[0].size()) & mask);
      file.observed = file.trial.inputs[0];
      file.trial = dense_trial(file.trial.program, {count}, file.trial.inputs);
      EXPECT_EQ(expect_read_back(file), count == 256 ? 1U : 3U);
    }
  }
}

TEST(CaseWriter, KeepsFormsRoutesAndLanes) {
  for (const auto& entry : fs::directory_iterator(LOCKSTEP_SOURCE_DIR "/fixtures/regressions")) {
    if (entry.path().extension() == ".toml") expect_read_back(load_case_file(entry.path()));
  }
  expect_read_back(
      typed("add(mul(a, k3), i32(b))", "a:i32:u8x4:vector=-2,3 k3:i32:literal=5 b:u64:u32x2=1,2"));
  expect_read_back(typed("gather(t, i)", "t:f16:table=1,nan i:u64:index=1,-1,2", "1", "1"));
}

TEST(CaseWriter, KeepsTextAsText) {
  CaseFile file = typed("a", "a:u8=1");
  file.title = std::string("\"\"\" \\ '''\r\nvalues = [\x7f\x1b é 🙂") + '\0';
  file.source = "\"\nat = 9 #";
  expect_read_back(file);
  file.title = "\xe9\xed\xa0\x80";
  const TemporaryFolder folder;
  EXPECT_EQ(load_case_file(write_case_file(folder.path() / "a.toml", file)[0]).title,
            "\ufffd\ufffd\ufffd\ufffd");
}

TEST(CaseWriter, WritesNothingForATrialThatIsIllFormed) {
  const TemporaryFolder folder;
  CaseFile file = typed("a", "a:u8=1,2");
  file.trial.inputs[0].pop_back();
  EXPECT_EQ(refusal_of([&] { write_case_file(folder.path() / "a.toml", file); }),
            "a has 1 value, but needs 2");
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

}  // namespace
}  // namespace lockstep

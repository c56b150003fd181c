// Arrays with shapes, as Julia and R print them too; .npz files; and numbers as Lockstep prints them.
#include <gmock/gmock.h>

#include "base/tests/refusal.hpp"
#include "base/text.hpp"
#include "formats/arrays/npy.hpp"
#include "formats/arrays/npz.hpp"
#include "formats/arrays/printed_array.hpp"
#include "formats/cases/case_file.hpp"
#include "formats/cases/case_source.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/judge/judge.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep {
namespace {

using enum Type;
using testing::ElementsAre;
using testing::HasSubstr;

std::string texts_of(Type type, const Column& column) {
  std::vector<std::string> texts;
  for (const Bits bits : column) texts.push_back(to_decimal(type, bits));
  return join(texts, " ");
}

struct Print {
  const char* text;
  Type type;
  Shape shape;
  const char* values;
};

TEST(PastedArray, KeepsItsShapeAndValues) {
  for (const Print& print : std::initializer_list<Print>{
           {"13.000001f0", F32, {}, "13.000001"},
           {"Float32[1.0f-45, -Inf32, NaN32]", F32, {3}, "1e-45 -inf nan"},
           {"(Float16(1.5), NaN16, Inf16)", F16, {3}, "1.5 nan inf"},
           {"UInt8[0x01 0xff; 0x03 0x04]", U8, {2, 2}, "1 255 3 4"},
           {"Bool[1 0]", Bool, {1, 2}, "1 0"},
           {"[1; 2;;]", I64, {2, 1}, "1 2"},
           {"[1; 2]", I64, {2}, "1 2"},
           {"[1; 2;; 3; 4]", I64, {2, 2}, "1 3 2 4"},
           {"[1 3; 2 4;;; 5 7; 6 8]", I64, {2, 2, 2}, "1 5 3 7 2 6 4 8"},
           {"[1 2;;;; 3 4]", I64, {1, 2, 1, 2}, "1 3 2 4"},
           {"CuArray{Int32}([1, 2])", I32, {2}, "1 2"},
           {"julia> a\n2-element CuArray{Float32, 1, CUDA.DeviceMemory}:\n 1.0\n 2.5\n", F32, {2}, "1 2.5"},
           {"2×2 Matrix{Float32}:\n 0.333333    2.0\n 1.0f-7    NaN", F32, {2, 2}, "0.333333 2 1e-07 nan"},
           {"2×1 adjoint(::Matrix{Int64}) with eltype Int64:\n 1\n 2", I64, {2, 1}, "1 2"},
           {"1×2×2 Array{Int8, 3}:\n[:, :, 1] =\n 1  2\n\n[:, :, 2] =\n 3  4", I8, {1, 2, 2}, "1 3 2 4"},
           {"2-element BitVector:\r\n 1\r\n 0\r\n", Bool, {2}, "1 0"},
           {"0-dimensional Array{Float32, 0}:\n1.0", F32, {}, "1"},
           {" [1] 10 20\n [3] 30", I32, {3}, "10 20 30"},
           {"> a\n[1] 1.0e-10      NA    -Inf", F64, {3}, "1e-10 nan -inf"},
           {"[1]  TRUE FALSE", Bool, {2}, "1 0"},
           {"c(1L, -2L)", I32, {2}, "1 -2"},
           {"     [,1] [,2]\n[1,]    1    3\n[2,]    2    4\n     [,3]\n[1,]    5\n[2,]    6",
            I32,
            {2, 3},
            "1 3 5 2 4 6"},
           {", , 1\n\n     [,1] [,2]\n[1,]    1    2\n\n, , 2\n\n     [,1] [,2]\n[1,]    3    4\n",
            I32,
            {1, 2, 2},
            "1 3 2 4"},
           {"Scalar Z [5.0]", F32, {}, "5"},
           {"Matrix (Z :. 2 :. 1) \n  [ 1.0e-2,\n    Infinity]", F32, {2, 1}, "0.01 inf"},
           {"Parameter containing:\ntensor([[1., 2.]], device='cuda:0', requires_grad=True)",
            F32,
            {1, 2},
            "1 2"},
           {"Out[3]: \nArray([[1], [2]], dtype=int32, weak_type=True)", I32, {2, 1}, "1 2"},
           {"[[1]\n [2]]", I32, {2, 1}, "1 2"}}) {
    const TypedColumn column = parse_printed_array(print.text, print.type);
    EXPECT_EQ(column.shape, print.shape) << print.text;
    EXPECT_EQ(texts_of(print.type, column.values), print.values) << print.text;
  }
  EXPECT_EQ(parse_printed_array("1.0f0", {}).type, F32);
  EXPECT_EQ(parse_printed_array("1-element Vector{UInt16}:\n 0x0001", {}).type, U16);
}

TEST(PastedArray, IsRefusedIfPartsAreMissing) {
  for (const auto& one :
       {std::pair{"9×9 Matrix{Int32}:\n 1  …  2\n ⋮  ⋱", "left out"},
        {"Int32[1, 2  …  8, 9]", "left out"},
        {"[1 2; … ; 3 4]", "left out"},
        {"3-element Vector{Int32}:\n 1\n 2", "the heading gives the shape"},
        {"2×2 Matrix{Int32}:\n 1 2\n 3", "differ in length"},
        {"[1 2; 3]", "differ in length"},
        {"2-element Vector{Int64}:\n 1\n 2", "of type i64"},
        {"[1] 1 2\n [ reached getOption(\"max.print\") -- omitted 15 entries ]", "left out"},
        {"[1] 1 2\n[5] 5", "start this line with [3]"},
        {"[1] 1 NA", "R's missing value"},
        {"  [,1] [,2]\n[2,] 1 2", "some are left out"},
        {"  [,1]\nx 1", "unname"},
        {"matrix(c(1, 2), nrow = 1)", "'nrow' is not understood"},
        {"tensor([1], size=(2, 2))", "the shape has 4 values"},
        {"1.0f0", "of type f32"}})
    EXPECT_THAT(refusal_of([&] { parse_printed_array(one.first, I32); }), HasSubstr(one.second)) << one.first;
}

TEST(PastedArray, MayRunOverLinesOfACaseFileWithoutQuotes) {
  const CaseFile file = parse_case_file(R"toml(title = "t"
observed = [1] 4 6
[3] 8
expr = "add(a, b)"

[inputs.a]
values = 3-element Vector{Int32}:
 1
 2
 3

[inputs.b]
values = Parameter containing:
tensor([3, 4, 5], dtype=torch.int32)
)toml",
                                        "f");
  EXPECT_THAT(file.trial.inputs, ElementsAre(Column{1, 2, 3}, Column{3, 4, 5}));
  EXPECT_THAT(file.observed, ElementsAre(4, 6, 8));
}

CaseFile sum_of(const std::string& a, const std::string& b, const std::string& observed = "",
                const std::string& at = "") {
  return parse_case_words({"add(a, b)", {"a:i16=" + a, "b:i16=" + b}, observed, at});
}

TEST(Shapes, AreBroadcastAsNumPyDoes) {
  EXPECT_THAT(sum_of("[[1], [2]]", "[[7, 8, 9]]").trial.inputs,
              ElementsAre(Column{1, 1, 1, 2, 2, 2}, Column{7, 8, 9, 7, 8, 9}));
  EXPECT_THAT(sum_of("[[1, 2], [3, 4]]", "7, 8").trial.inputs[1], ElementsAre(7, 8, 7, 8));
  EXPECT_THAT(sum_of("[1 2; 3 4]", "[7; 8;;]").trial.inputs[1], ElementsAre(7, 7, 8, 8));
  EXPECT_THAT(sum_of("5", "1, 2").trial.inputs[0], ElementsAre(5, 5));
  EXPECT_EQ(sum_of("[[1], [2]]", "1, 2", "2, 3, 3, 4").observed.size(), 4U);
  EXPECT_EQ(sum_of("[[1], [2]]", "1, 2", "[[3, 4]]", "2").at, 2U);
}

TEST(Shapes, AreNeverPairedOtherwise) {
  const auto refusal = [](auto... words) { return refusal_of([&] { sum_of(words...); }); };
  EXPECT_THAT(refusal("[[1, 2, 3], [4, 5, 6]]", "[[1, 2], [3, 4], [5, 6]]"),
              HasSubstr("'b' has the shape (3, 2), which does not go with the (2, 3) of 'a'"));
  EXPECT_THAT(refusal("[[1, 2], [3, 4]]", "1, 2, 3, 4"), HasSubstr("equal or 1"));
  EXPECT_THAT(refusal("[1 2; 3 4]", "1, 2"), HasSubstr("otherwise than NumPy"));
  EXPECT_THAT(refusal("[[1, 2, 3], [4, 5, 6]]", "1", "[[1, 2], [3, 4], [5, 6]]"),
              HasSubstr("the result has (2, 3)"));
  EXPECT_THAT(refusal("[[1], [2]]", "1, 2", "2, 4"), HasSubstr("the result has (2, 2)"));
  EXPECT_THAT(refusal("[1 2; 3 4]", "1", "2, 4, 3, 5"), HasSubstr("count down columns"));
  EXPECT_THAT(refusal_of([] { parse_case_words({"argmax(a)", {"a:i8=[1 2; 3 0]"}}); }),
              HasSubstr("count down columns"));
  EXPECT_THAT(
      refusal_of([] { parse_case_words({"cumsum(a)", {"a:i8=[[1, 2], [3, 4]]"}, "[[1, 3], [3, 7]]"}); }),
      HasSubstr("the result has (4,)"));
  const std::string ones = join(std::vector<std::string>(5000, "1"), ",");
  EXPECT_THAT(refusal(ones, "[[" + replace_all(ones, ",", "],[") + "]]"),
              HasSubstr("more than 16777216 elements"));
}

// NumPy wrote both. The first has a, b and their sum, out, in Fortran's order; the second has one column.
constexpr const char* kStored = LOCKSTEP_SOURCE_DIR "/formats/tests/npy/stored.npz";
constexpr const char* kCompressed = LOCKSTEP_SOURCE_DIR "/formats/tests/npy/compressed.npz";

TEST(Npz, GivesTheArrayOfEachName) {
  const CaseFile file = sum_of(kStored, kStored, kStored);
  EXPECT_THAT(file.trial.inputs, ElementsAre(Column{0, 1, 2, 3, 4, 5}, Column{10, 20, 30, 10, 20, 30}));
  EXPECT_THAT(file.observed, ElementsAre(10, 21, 32, 13, 24, 35));
  EXPECT_THAT(sum_of(std::string(kStored) + ":b", kCompressed).trial.inputs[1],
              ElementsAre(1, 1, 1, 2, 2, 2));
  EXPECT_THAT(refusal_of([] { sum_of(std::string(kStored) + ":c", "1"); }),
              HasSubstr("no array 'c', only a, b, out"));
}

TEST(Npz, RefusesWhatIsDamagedOrTooLarge) {
  const auto refusal = [](const std::string& bytes) {
    return refusal_of([&] { npz_member(bytes, [](const auto& names) { return names[0]; }); });
  };
  std::string bytes = read_file(kStored);
  EXPECT_THAT(refusal(bytes.substr(0, 300)), HasSubstr("no archive"));
  bytes[bytes.find("NUMPY") + 130] ^= 1;
  EXPECT_THAT(refusal(bytes), HasSubstr("damaged"));
  bytes = read_file(kCompressed);
  bytes[bytes.find("PK\x01\x02") + 27] = 0x70;  // the top byte of its size
  EXPECT_THAT(refusal(bytes), HasSubstr("larger than the limit"));
}

TEST(Decimal, DoesNotPassForAnotherNumber) {
  for (const auto& [type, text] : {std::pair{F8E4M3, "448"},
                                   {F8E4M3, "0.1015625"},
                                   {F8E5M2, "57344"},
                                   {BF16, "33024"},
                                   {BF16, "1.0078125"},
                                   {F16, "65504"},
                                   {F16, "0.099975586"},
                                   {F32, "2147483648"},
                                   {F32, "0.1"},
                                   {F32, "3.4028235e+38"},
                                   {F64, "0.1"}})
    EXPECT_EQ(to_decimal(type, parse_value(type, text)), text);
}

TEST(Decimal, OfEveryNarrowFloatReadsBack) {
  for (const Type type : {F8E4M3, F8E5M2, F16, BF16}) {
    for (Bits bits = 0; bits <= mask_of(type); ++bits)
      ASSERT_TRUE(same_value(type, parse_value(type, to_decimal(type, bits)), bits)) << bits;
  }
}

}  // namespace
}  // namespace lockstep

// Each model against an example that was worked out by hand, and all of them against noise.

#include <algorithm>
#include <atomic>
#include <map>

#include <gmock/gmock.h>

#include "base/digest.hpp"
#include "base/parallel.hpp"
#include "base/tests/refusal.hpp"
#include "base/text.hpp"
#include "formats/cases/case_file.hpp"
#include "oracles/causes/catalogue.hpp"
#include "oracles/causes/diagnose.hpp"
#include "oracles/causes/tests/typed.hpp"
#include "oracles/values/value_text.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// What a case file cannot say.
using Setting = void (*)(Observation&);

void poisoned(Observation& seen) { seen.poisons = {0xa5a5a5a5}; }

template <std::uint64_t Offset, std::int64_t Step>
void viewed(Observation& seen) {
  seen.trial.input_views[0].offset = Offset;
  seen.trial.input_views[0].strides = {Step};
}

// Declares the program anew, with a changed first input of that shape.
void redeclare(Observation& seen, const std::string& text, const Input& first, const Shape& shape) {
  Trial& trial = seen.trial;
  std::vector<Input> inputs = trial.program.inputs;
  inputs[0] = first;
  inputs[0].rank = static_cast<unsigned>(shape.size());
  trial.program = parse_program(text, std::move(inputs));
  trial.input_views[0] = dense_view(shape, trial.input_views[0].buffer);
}

void normalized(Observation& seen) {
  Input texel = seen.trial.program.inputs[0];
  texel.type = Type::U8;
  texel.texture.normalized = true;
  redeclare(seen, body_text(seen.trial.program), texel, seen.trial.input_views[0].shape);
}

// Turns a gather into a sample of a row of texels.
template <TextureMemory Memory = TextureMemory::Array>
void sampled(Observation& seen) {
  const std::vector<Input>& inputs = seen.trial.program.inputs;
  Input table = inputs[0];
  table.route = Route::Texture;
  table.texture.memory = Memory;
  std::string text = "sample(" + table.name;
  for (const Input& coordinate : std::span(inputs).subspan(2)) text += ", " + coordinate.name;
  redeclare(seen, text + ")", table,
            Memory == TextureMemory::Layered ? Shape{2, 2} : seen.trial.input_views[0].shape);
}

void layered(Observation& seen) { sampled<TextureMemory::Layered>(seen); }

void sampled_bytes(Observation& seen) {
  sampled(seen);
  normalized(seen);
}

void on_a_surface(Observation& seen) {
  Input surface = seen.trial.program.inputs[0];
  surface.route = Route::Surface;
  surface.texture.memory = TextureMemory::Array;
  redeclare(seen, replace_all(body_text(seen.trial.program), "gather", "surface_read"), surface,
            seen.trial.input_views[0].shape);
}

struct Example {
  std::string_view id;
  std::string_view text;
  Setting setting = nullptr;
};

constexpr auto kExamples = std::to_array<Example>({
    {"printed-short", "div(a, b); a:f32=11,13,17 b:f32:scalar=3; 3.667,4.333,5.667"},
    {"printed-short", "sqrt(a); a:f64=2,3,5; array([1.41,1.73,2.24])"},
    {"float-through-integer", "mul(a, b); a:f32=10.2,-12.7,2.09 b:f32:scalar=2.5; 20.4,-25.4,4.18"},
    {"printed-short", "add(a, b); a:f64=0.1 b:f64=0.2; 0.3"},
    // 128 / 255 is 0x3f008081, and 1 is 0x3f800000.
    {"texture-read-as-normalized", "a; a:u8:texture=128,255; 129,0"},
    {"texture-read-as-integer", "a; a:f32:texture=0x00000003,0x000000ff; 3,255", normalized},
    {"texture-scale", "a; a:f32:texture=0x00000040,0x00000080; 0.25,0.5", normalized},
    {"index-wraps", "a; a:i64:index=0,3,4294967301; 12884901885,0,3; 4294967295"},
    {"tail-unwritten", "a; a:u32=1,2,3,4,5,6; 1,2,3,4,0xa5a5a5a5,0xa5a5a5a5", poisoned},
    {"output-unwritten", "a; a:u32=1,2,3; 1,0xa5a5a5a5,3", poisoned},
    {"store-too-narrow", "a; a:u32=0x11223344; 0xa5a53344", poisoned},
    {"true-as-minus-one", "f32(lt(a, b)); a:i32=1,5 b:i32=2,2; -1,0"},
    {"bool-arithmetic", "sum(i64(a)); a:bool=true,false,true,true; 1"},
    {"bool-arithmetic", "add(i32(a), i32(b)); a:bool=true,true,false b:bool=true,false,false; 0,1,0"},
    {"bool-arithmetic", "add(a, b); a:bool=true,true b:bool=true,false; false,true"},
    {"bool-arithmetic", "i32(not(a)); a:bool=true,false; -2,-1"},
    {"true-as-minus-one", "amax(a); a:bool=false,true; false"},
    {"true-as-minus-one", "lt(a, b); a:bool=false,true b:bool=true,false; false,true"},
    {"division-biased", "div_ceil(a, b); a:i32=7,7,-6 b:i32=2,-3,2; 4,-1,-2"},
    {"formula-overflows", "div_ceil(a, b); a:u8=255,9 b:u8=2,2; 0,5"},
    {"formula-overflows", "asinh(a); a:f64=-1e200,0; -inf,0"},
    {"formula-overflows", "tanh(a); a:f32=100,0; nan,0"},
    {"formula-overflows", "sinh(a); a:f32=89; inf"},
    {"formula-overflows", "hypot(a, b); a:f32=3e-30,3 b:f32=4e-30,4; 0,5"},
    {"nan-handling", "clip(a, b, c); a:f32=nan,5 b:f32:scalar=-1 c:f32:scalar=2; -1,2"},
    {"function-rewritten", "select(p, a, b); p:bool=true,false a:f32=1,2 b:f32=inf,3; nan,3"},
    {"carry-lost", "warp_sum(a, m); a:u64=0x1ffffffff,0x200000006 m:u32:scalar=3; 0x300000005"},
    {"bool-truncated", "bool(a); a:i32=256,3,0; false,true,false"},
    {"bounds-wrapped", "lt(i32(a), b); a:u8=10,200 b:i32:literal=300; true,false"},
    {"sign-spreads", "a; a:i8=5,-2,3,4,6,7; 5,-2,-1,-1,6,7"},
    {"sign-spreads", "neg(a); a:i16=5,-20,-3,4; -5,19,3,-4"},
    {"division-biased", "neg(div_floor(neg(a), b)); a:i32=-6,7 b:i32=2,2; -2,4"},
    {"division-biased", "div_floor(a, b); a:i32=-7,-9 b:i32=-3,-4; 1,1"},
    {"clamp-order", "clip(a, b, c); a:i32=0,5,9 b:i32:scalar=7 c:i32:scalar=2; 7,7,7"},
    {"unsafe-simplification", "sub(a, a); a:f32=inf,1; 0,0"},
    {"unsafe-simplification", "exp(log(a)); a:f64=-3; -3"},
    {"unsafe-simplification", "mul(k, div_floor(a, k)); a:i32=7,9 k:i32:literal=4; 7,9"},
    {"literal-too-wide", "eq(a, b); a:f32=0.1,0.5 b:f32:literal=0.1; false,false"},
    {"literal-misprinted", "mul(a, b); a:f32=1,2 b:f32:literal=1e-8; 0,0"},
    {"infinity-not-special", "isinf(a); a:f32=inf,1; false,false"},
    {"infinity-not-special", "atan2(a, b); a:f32=inf b:f32=1; nan"},
    {"type-confused", "a; a:i32=11,22,33,44; 11,0,22,0"},
    // 1.5 is 0x3e00 as an f16.
    {"type-confused", "a; a:bf16=1.5; 0x3e00"},
    {"stale-operand", "mul(a, b); a:i32=1001,2003,30007 b:i32:scalar=3; 5005,10015,150035"},
    {"subnormals-flushed", "mul(a, b); a:f32=1e-40,2 b:f32=1e30,3; 0,6"},
    {"cast-dropped", "i16(i8(a)); a:i64:index=126,1,3; 126,127,128"},
    // (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24, whose last term is a tie.
    {"contraction", "sub(mul(a, a), b); a:f32=0x1.001p0 b:f32=0x1.002p0; 0x1p-24"},
    {"fma-unfused", "fma(a, a, b); a:f32=0x1.001p0 b:f32=-0x1.002p0; 0"},
    {"negation-by-subtraction", "neg(a); a:f64=0,1; 0,-1"},
    {"quotient-rounded-first", "div_floor(a, b); a:f64=1 b:f64=0.1; 10"},
    {"remainder-by-formula", "rem_trunc(a, b); a:f32=1 b:f32=0.1; -0x1p-26"},
    {"remainder-by-formula", "modf_fraction(a); a:f32=inf,-1; nan,0"},
    {"remainder-by-formula", "mod_floor(a, b); a:f64=13,0 b:f64=0x1p-1022,-1; -inf,0"},
    {"reciprocal-multiply", "div(a, b); a:f32=0 b:f32=1e-45; nan"},
    {"division-truncates", "div_floor(a, b); a:i16=-7,7 b:i16=2,2; -3,3"},
    {"division-floors", "rem_trunc(a, b); a:i64=-31 b:i64=32; 1"},
    {"formula-overflows", "avg_floor(a, b); a:u8=200,2 b:u8=100,4; 22,3"},
    {"formula-overflows", "gcd(a, b); a:i64=6 b:i64=-9223372036854775808; -2"},
    {"integer-through-float", "add(a, b); a:i32=16777217 b:i32=2; 16777218"},
    {"integer-through-float", "pow(a, b); a:i64=-1 b:i64=9007199254740993; 1"},
    {"element-repeated", "sum(a); a:i32=1,20,300; 621"},
    {"element-repeated", "a; a:i32=10,20,30,40; 10,20,20,30"},
    {"element-repeated", "atomic_add(t, i, a); t:i32:table=0,0 i:i32=0,1,1 a:i32=1,20,300; 4,1280"},
    {"updates-lost", "atomic_add(t, i, a); t:i32:table=0 i:i32=0,0,0,0,0,0,0 a:i32:scalar=1; 3"},
    {"float-through-integer", "rint(a); a:f32=3e9,2.5; -2147483648,2"},
    {"wider-type", "nextafter(a, b); a:f16=1 b:f16=2; 1"},
    {"approximate-function", "sin(a); a:f32=1e10; 0.3"},
    {"stride-ignored", "a; a:i32=10,200,3000,40,500,6000; 10,40,200,500,3000,6000"},
    {"element-dropped", "sum(a); a:i32=1,20,300,4000,50000,600000; 4321"},
    {"element-dropped", "atomic_add(t, i, a); t:i32:table=0,0 i:i32=0,1,1 a:i32=5,60,700; 5,60"},
    {"signedness", "i32(a); a:u8=200,100; -56,100"},
    {"signedness", "amax(a); a:i32=5,-2,9; -2"},
    {"shift-count-wraps", "shl(a, b); a:i64=1 b:i64=4294967296; 1"},
    {"shift-count-clamped", "shr(a, b); a:u8=255 b:u8=9; 1"},
    {"saturates", "u8(a); a:i32=300,-4; 255,0"},
    {"not-saturated", "add_sat(a, b); a:u8=200 b:u8=100; 44"},
    {"zero-sign", "mod_floor(a, b); a:f32=2 b:f32=-1; 0"},
    {"zero-sign", "signbit(a); a:f64=-0.0,-1; false,true"},
    {"zero-sign", "div_floor(a, b); a:f32=-0.0 b:f32=1; 0"},
    {"nan-handling", "max(a, b); a:f32=nan b:f32=3; 3"},
    {"nan-handling", "signbit(a); a:f16=0xfe00; false"},
    {"float-compared-as-bits", "min(a, b); a:f32=-1,1 b:f32=-2,2; -1,1"},
    {"float-compared-as-bits", "atomic_max(t, i, a); t:f32:table=-1,-2 i:i32=0,1 a:f32=-0.0,-1; -1,-1"},
    {"double-rounding", "f16(a); a:f64=65519.99999999999; inf"},
    {"rounding-mode", "i32(a); a:f16=1.5,2.5; 2,2"},
    {"rounding-mode", "cast_rz_f32(a); a:i32=1073741823; 1073741824"},
    {"rounding-to-whole", "rint(a); a:f32=0.5,2.5,-2.5; 1,3,-3"},
    {"division-euclidean", "mod_floor(a, b); a:i32=7,-7 b:i32=-3,3; 1,2"},
    {"division-rounds-up", "div_trunc(a, b); a:u32=7,6 b:u32=3,3; 3,2"},
    {"division-rounds-to-nearest", "div_trunc(a, b); a:u32=7,8 b:u32=3,3; 2,3"},
    {"floor-correction", "mod_floor(a, b); a:i64=-1,-2 b:i64:literal=3; 0,-1"},
    {"argument-narrowed", "add(a, b); a:i64=4294967296 b:i64:scalar=4294967301; 4294967301"},
    {"narrower-type", "add(a, b); a:f64=1 b:f64=0.1; 1.10000002384185791015625"},
    {"narrower-type", "sum(a); a:f32=2048,1,1,1,1; 2048"},
    {"negation-not-wrapped", "i16(i8(neg(a))); a:i16=128,127,384; 128,-127,128"},
    {"negation-not-wrapped", "sign(neg(a)); a:i16=-32768,5; 2,-1"},
    {"negation-not-wrapped", "sign(i16(i8(i16(u8(neg(a)))))); a:i16=128,5,-384,200; 2,-1,2,1"},
    {"intermediate-too-wide", "div_trunc(add(a, a), b); a:i8=100 b:i8=4; 50"},
    {"wider-type", "clz(a); a:u8=1,128; 31,24"},
    {"float-through-integer", "trunc(a); a:f32=3e9,-0.5; 2147483648,0"},
    {"carry-lost", "add(a, b); a:u64=0x1ffffffff b:u64=2; 0x100000001"},
    {"zero-not-special", "clz(a); a:u32=0,1; 31,31"},
    {"infinity-as-finite", "bf16(a); a:f8e5m2=inf; 65536"},
    {"function-rewritten", "pow(a, b); a:f32=-inf,-0.0 b:f32:scalar=0.5; nan,-0.0"},
    {"function-rewritten", "expm1(a); a:f32=1e-10; 0"},
    {"reassociated", "add(add(a, b), c); a:f32=1 b:f32=1e10 c:f32=-1e10; 1"},
    {"bits-reinterpreted", "i32(a); a:f32=1; 0x3f800000"},
    {"neighbours-share-value", "a; a:i32=5,6,7,8; 5,5,7,7"},
    {"channel-order", "a; a:u32=0x11223344; 0x11443322"},
    {"subnormals-flushed", "clip(a, b, c); a:f32=-1,-1e-40 b:f32=1e-45,0 c:f32=0,1; 1e-45,-1e-40"},
    {"reciprocal-multiply", "div(a, b); a:f32=8,13 b:f32:scalar=1.7014118e38; 0,0"},
    {"byte-order", "a; a:u16=0x1234; 0x3412"},
    {"pitch-ignored", "a; a:i32=1,2,3,4,5,6,7,8,9,10,11,12,13; 1,2,3,6,7,8,11,12,13"},
    {"stride-sign", "a; a:i32=1,2,4; 4,2,1", viewed<2, -1>},
    {"stride-ignored", "a; a:i32=1,2,4; 1,0x6b6b6b6b,2", viewed<0, 2>},
    {"vector-misaligned", "a; a:i32=1,2,3,4,5; 0x6b6b6b6b,1,2,3,5", viewed<1, 1>},
    {"offset-ignored", "a; a:i32=1,2,3,4,5; 0x6b6b6b6b,0x6b6b6b6b,0x6b6b6b6b,1,2", viewed<3, 1>},
    {"elements-shifted", "a; a:i32=1,20,300; 20,300"},
    {"axes-confused", "a; a:i32=1,20,300; 300,20,1"},
    {"wrong-identity", "atomic_max(t, i, a); t:i32:table=-9,-9,-9 i:i32=0,2 a:i32=-5,-3; 0,-9,0"},
    {"wrong-identity", "amax(a); a:i32=-5,-3; 0"},
    {"scan-carry-lost", "cumsum(a); a:i32=1,2,4,8,16; 1,3,4,12,16"},
    {"scan-inclusive-exclusive", "cumsum(a); a:i32=1,2,4; 0,1,3"},
    // 3 (2 x + 1) + 5 is right, and 2 (3 x + 5) + 1 is not.
    {"fold-order", "compose(a); a:u32=0x20001,0x30005; 0x6000b"},
    {"tie-takes-last", "argmax(a); a:i32=1,7,7,2; 2"},
    {"carry-into-neighbour", "atomic_add(t, i, a); t:u8:table=250,7 i:i32=0 a:u8=10; 4,8"},
    {"fetch-returns-new", "fetch_add(t, i, a); t:i32:table=100 i:i32=0,0 a:i32=1,20; 121,120"},
    {"wrap-limit", "atomic_inc(t, i, a); t:u32:table=5 i:i32=0 a:u32=5; 6"},
    {"shuffle-width-ignored",
     "shfl_down(a, m, d, w); a:i32=1,2,3,4 m:u32:scalar=15 d:i32=1,1,1,0 w:i32:scalar=2; 2,3,4,4"},
    {"warp-mask-ignored", "warp_sum(a, m); a:i32=1,2,4,8 m:u32=3,3,12,12; 15,15,15,15"},
    {"texel-offset", "gather(t, i); t:f32:table=1,2,4 i:i32=0,0 x:f32=0.25,0.75; 1,2", sampled},
    {"texture-address-mode", "gather(t, i); t:f32:table=1,2,4 i:i32=0,0 x:f32=1.5,7; 2,0", sampled},
    {"texture-filter-mode", "gather(t, i); t:f32:table=1,2,4 i:i32=0 x:f32=2; 3", sampled},
    {"texture-coordinate-mode", "gather(t, i); t:f32:table=1,2,4 i:i32=0 x:f32=0.9; 4", sampled},
    {"texture-srgb", "gather(t, i); t:f32:table=0x00000080 i:i32=0 x:f32=0.5; 0.2159", sampled_bytes},
    {"texture-layer", "gather(t, i); t:f32:table=1,2,4,8 i:i32=0 x:f32=1.5 z:i32=1; 2", layered},
    {"surface-x-unit", "gather(t, i); t:i16:table=1,20,300,4000 i:i32=0,2,3; 1,20,20", on_a_surface},
    {"operands-swapped", "sub(a, b); a:i32=10 b:i32:scalar=3; -7"},
    {"wrong-operation", "lt(a, b); a:i32=1,2,3 b:i32=2,2,2; true,true,false"},
    {"operation-dropped", "not(a); a:u8=5; 5"},
    {"overflows-early", "hypot(a, b); a:f64=1 b:f64=1.7976931348623157e308; inf"},
    {"approximate-division", "div_floor(a, b); a:bf16=1.99 b:bf16=1.99; 0"},
    {"approximate-function", "sin(a); a:f32=3.1415927; 0"},
    {"updates-lost", "atomic_add(t, i, a); t:i32:table=0 i:i32=0,0,0 a:i32=1,20,300; 301"},
});

Observation observation_for(const Example& example) {
  Observation seen = observation_of(typed(example.text));
  if (example.setting != nullptr) example.setting(seen);
  return seen;
}

TEST(Models, EachFitsItsExample) {
  for (const Example& example : kExamples) {
    const Observation seen = observation_for(example);
    EXPECT_THAT(ids_of(diagnose({&seen, 1}, {})), Contains(example.id)) << example.text;
  }
}

TEST(Models, EachHasAnExampleAndARowInTheManual) {
  for (const FaultModel& model : fault_models())
    EXPECT_NE(std::ranges::count(kExamples, model.id, &Example::id), 0) << model.id;
}

TEST(Models, NoneFitsTheRightValues) {
  for (const Example& example : kExamples) {
    Observation seen = observation_for(example);
    if (seen.is_huge) continue;
    const Column right = answer(seen.trial, {}).outputs[0].right;
    for (ObservedValue& one : seen.seen) one.bits = right[one.at];
    const Diagnosis diagnosis = diagnose({&seen, 1}, {});
    EXPECT_THAT(diagnosis.causes, IsEmpty()) << example.text;
    EXPECT_EQ(diagnosis.pattern, "") << example.text;
  }
}

TEST(Diagnosis, OneRightValueRulesAModelOut) {
  EXPECT_THAT(ids_of(diagnosis_of("div_floor(a, b); a:i32=-7,-9 b:i32=2,2; -3,-4")),
              Contains("division-truncates"));
  EXPECT_THAT(diagnosis_of("div_floor(a, b); a:i32=-7,-9,-11 b:i32=2,2,2; -3,-4,-6").causes, IsEmpty());
}

TEST(Diagnosis, ANanAloneIsNoSignOfJumbledOrUnknownOperands) {
  // With its halves swapped or its bytes reversed, the largest double is a NaN.
  EXPECT_THAT(diagnosis_of("hypot(a, b); a:f64=1 b:f64=1.7976931348623157e308; nan").causes, IsEmpty());
  EXPECT_THAT(ids_of(diagnosis_of("abs(a); a:f32=0x3f80ff7f,0x40000040; nan,0x40000040")),
              testing::Not(Contains("byte-order")));
  EXPECT_THAT(ids_of(diagnosis_of("abs(a); a:f32=0x3f80ff7f,0x3f812340; nan,0x4023813f")),
              Contains("byte-order"));
  // Before the first element there may be zeros, whose remainder is a NaN.
  EXPECT_THAT(diagnosis_of("mod_floor(a, b); a:f64=13,0 b:f64=0x1p-1022,-1; nan,0").causes, IsEmpty());
}

TEST(Diagnosis, MarksTiesAndRanksBoundsLast) {
  const Diagnosis tied = diagnosis_of("div_floor(a, b); a:i32=-7 b:i32=2; -3");
  ASSERT_GT(tied.causes.size(), 1);
  EXPECT_EQ(tied.causes[0].id, "division-truncates");
  EXPECT_TRUE(tied.causes[0].tied && tied.causes[1].tied);
  const Diagnosis ranked = diagnosis_of("div(a, b); a:f32=169 b:f32=13; 13.000001");
  EXPECT_THAT(ids_of(ranked), ElementsAre("reciprocal-multiply", "approximate-division"));
  EXPECT_FALSE(ranked.causes[0].tied || ranked.causes[1].tied);
}

TEST(Diagnosis, OnlyAReportGetsACauseOnWeakEvidence) {
  Observation seen = observation_of(typed("ceil(a); a:f32=1e-45; 0"));
  EXPECT_EQ(diagnose({&seen, 1}, {}).evidence.strength, "weak");
  EXPECT_THAT(ids_of(diagnose({&seen, 1}, {})), Contains("subnormals-flushed"));
  seen.is_reported = false;
  EXPECT_THAT(diagnose({&seen, 1}, {}).causes, IsEmpty());
}

TEST(Diagnosis, EveryObservationMustFitTheSameForm) {
  std::vector seen{observation_of(typed("sum(a); a:i32=1,20,300; 621")),
                   observation_of(typed("sum(a); a:i32=7,50,9000; 18057"))};
  EXPECT_THAT(ids_of(diagnose(seen, {})), ElementsAre("element-repeated"));
  seen[1].seen[0].bits = 9064;
  EXPECT_THAT(diagnose(seen, {}).causes, IsEmpty());
}

TEST(Diagnosis, AllowsForTheErrorOfAFunctionInsideAFormula) {
  // exp(2^-20) is 1 + 8 steps of 2^-23, and CUDA's may be 2 steps off.
  EXPECT_THAT(ids_of(diagnosis_of("expm1(a); a:f32=0x1p-20,1e-10; 0x1.2p-20,0")),
              Contains("function-rewritten"));
  EXPECT_THAT(diagnosis_of("expm1(a); a:f32=0x1p-20,1e-10; 0x1.8p-20,0").causes, IsEmpty());
}

TEST(Diagnosis, DescribesThePatternWhereNoCauseFits) {
  EXPECT_EQ(diagnosis_of("a; a:i32=-100,5,-300,6,-500; -63,5,-263,6,-463").pattern,
            "3 of 5 are wrong; the error is +37; they lie from element 0 to 4, a multiple of 2 apart; a is "
            "negative in each");
  EXPECT_EQ(diagnosis_of("a; a:u32=1000,7000; 1000,72536").pattern,
            "1 of 2 is wrong; only bit 16 differs; it is at element 1");
}

TEST(Explain, TellsRightFromAllowedAndWrong) {
  const Explanation shifts = explain(typed("shl(a, b); a:u32=1,1 b:u32=3,33; 8,2"), cuda());
  EXPECT_THAT(shifts.standings, ElementsAre(Standing::Right, Standing::Allowed));
  EXPECT_EQ(shifts.diagnosis.causes.at(0).id, "shift-count-wraps");
  const Explanation bounded = explain(typed("exp2(a); a:f32=1; 2.0000002"), cuda());
  EXPECT_THAT(bounded.standings, ElementsAre(Standing::Allowed));
  EXPECT_THAT(bounded.diagnosis.causes, IsEmpty());
  EXPECT_THAT(explain(typed("exp2(a); a:f32=1; 2.0000002"), {}).standings, ElementsAre(Standing::Wrong));
  EXPECT_THAT(refusal_of([] { explain(typed("gather(t, i); t:i32:table=1 i:i32=1"), cuda()); }),
              HasSubstr("outside its table"));
}

struct Reported {
  std::string_view file;
  std::string_view expected;
  std::string_view cause;
};

constexpr auto kReports = std::to_array<Reported>({
    {"cast-pair-removed", "1", "cast-dropped"},
    {"ceil-of-subnormal", "1", "subnormals-flushed"},
    {"channels-read-as-normalized",
     "4278255615 4294902015 4294967040 4278222976 4286578816 4286611456 4278190335 4278255360 4294901760",
     "texture-read-as-normalized"},
    {"division-by-scalar", "13", "reciprocal-multiply"},
    {"float-floor-div", "9", "quotient-rounded-first"},
    {"floor-div-overflow", "-1073741824 -1073741824", "formula-overflows"},
    {"index-divided-by-literal", "-2 -1 -1 -1 -1 -1 -1 -1", "neighbours-share-value"},
    {"index-past-32-bits", "4294967296", "index-wraps"},
    {"integer-remainder-through-double", "1 -1", "integer-through-float"},
    {"integer-sign", "-1 -1 0 1 1", ""},
    {"modulo-infinity", "1", "remainder-by-formula"},
    {"negated-zero", "-0", "negation-by-subtraction"},
    {"sum-of-129", "129", "element-repeated"},
});

CaseFile regression(std::string_view name) {
  return load_case_file(LOCKSTEP_SOURCE_DIR "/fixtures/regressions/" + std::string(name) + ".toml");
}

TEST(Explain, GivesTheRightValuesAndTheCauseOfRealReports) {
  for (const Reported& report : kReports) {
    const CaseFile file = regression(report.file);
    const Explanation found = explain(file, cuda());
    const Type type = file.trial.program.outputs[0].type();
    Column right;
    for (const std::string& text : split(report.expected, ' ')) right.push_back(parse_value(type, text));
    EXPECT_EQ(found.expected, right) << report.file;
    EXPECT_EQ(found.diagnosis.causes.empty() ? "" : found.diagnosis.causes[0].id, report.cause)
        << report.file;
  }
  const Diagnosis pixels = explain(regression("channels-read-as-normalized"), cuda()).diagnosis;
  EXPECT_EQ(pixels.causes.size(), 1);
  EXPECT_EQ(pixels.evidence.strength, "strong");
}

// Each case is an example or a report, with 32 bits or more of what was observed replaced.
TEST(Explain, SeldomNamesACauseForNoise) {
#ifdef __SANITIZE_ADDRESS__
  constexpr std::uint64_t kCases = 100;  // which is enough to look for bad accesses
#else
  constexpr std::uint64_t kCases = 10000;
#endif
  std::vector<CaseFile> files;
  for (const Reported& report : kReports) files.push_back(regression(report.file));
  for (const Example& example : kExamples) files.push_back(typed(example.text));
  std::erase_if(files, [](const CaseFile& file) {
    return file.observed.size() * width_of(file.trial.program.outputs[0].type()) < 32;
  });
  std::atomic<std::uint64_t> named = 0;
  parallel_for(kCases, available_processors(), [&](std::uint64_t n) {
    CaseFile file = files[n % files.size()];
    const Type type = file.trial.program.outputs[0].type();
    const std::uint64_t count = n % 3 == 0 ? file.observed.size() : (width_of(type) + 31) / width_of(type);
    const Bits replaced = n % 3 == 1 ? mask_of(type) & low_bits(32) : mask_of(type);
    for (std::uint64_t k = 0; k < count; ++k) {
      Bits& value = file.observed[((random_bits(~n, 0) >> 1U) + k) % file.observed.size()];
      value ^= (value ^ random_bits(n, k)) & replaced;
    }
    named += explain(file, cuda()).diagnosis.causes.empty() ? 0 : 1;
  });
  RecordProperty("named", std::to_string(named));
  EXPECT_LT(named.load(), std::max<std::uint64_t>(kCases / 100, 5));
}

}  // namespace
}  // namespace lockstep

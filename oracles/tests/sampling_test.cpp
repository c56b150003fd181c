// What the texture unit and surfaces must give. Values follow from the CUDA guide's formulas, or are a
// card's.

#include <gmock/gmock.h>

#include "oracles/tests/asked.hpp"

namespace lockstep {
namespace {

using enum Type;
using enum Address;

Input table_of(Type type, TextureMemory memory = TextureMemory::Array, Route route = Route::Texture) {
  return {.name = "t", .type = type, .route = route, .texture = {.memory = memory}};
}

Asked along_a_row(const std::string& texels, const std::string& places, const Sampler& sampler) {
  Asked asked("sample(t, x)", {{table_of(F32), texels}, {{"x", F32}, places}});
  asked.trial.texture.sampler = sampler;
  return asked;
}

Asked in_a_square(const std::string& operation, const std::string& texels, const char* x, const char* y) {
  return {
      operation + "(t, x, y)", {{table_of(F32), texels}, {{"x", F32}, x}, {{"y", F32}, y}}, "cuda", {2, 2}};
}

TEST(Sampling, EachAddressModeHasItsOwnTexelsOutside) {
  for (const auto& [mode, right] :
       {std::pair{Wrap, "3 4 2 1 2"}, {Clamp, "1 1 2 4 4"}, {Mirror, "2 1 2 4 3"}, {Border, "9 9 2 9 9"}}) {
    const Sampler sampler{.address = {mode}, .normalized_coordinates = true, .border = {9}};
    EXPECT_EQ(along_a_row("1 2 3 4", "-0.375 -0.125 0.375 1.125 1.375", sampler).text(), right);
  }
}

TEST(Sampling, ATexelStartsAtItsOwnNumberAndIsNeverWrappedThere) {
  const Asked asked = along_a_row("1 2 3 4", "0.999 1 4.5", {.address = {Wrap}});
  EXPECT_TRUE(asked.accepts("1 2 4"));
  EXPECT_FALSE(asked.accepts("2 2 4") || asked.accepts("1 1 4") || asked.accepts("1 2 1"));
}

TEST(Sampling, AWeightHasEightBits) {
  // 0.3 is 76.8 / 256.
  const Asked asked = along_a_row("0 256", "0.8", {.filters = true});
  EXPECT_TRUE(asked.accepts("77"));
  EXPECT_FALSE(asked.accepts("76.8") || asked.accepts("76") || asked.accepts("77.001"));
  const Asked on_a_tie = along_a_row("0 256", "0.501953125", {.filters = true});
  EXPECT_TRUE(on_a_tie.accepts("0") && on_a_tie.accepts("1"));
  EXPECT_FALSE(on_a_tie.accepts("2"));
}

TEST(Sampling, ATexelsCentreGivesItExactly) {
  const Asked asked = along_a_row("0.1 7", "0.5", {.filters = true});
  EXPECT_TRUE(asked.accepts("0.1"));
  EXPECT_FALSE(asked.accepts("0.10000001"));
}

TEST(Sampling, AProductOfWeightsMayBeRoundedToEightBits) {
  Asked asked = in_a_square("sample", "0 0 0 256", "0.75", "0.50390625");
  asked.trial.texture.sampler.filters = true;
  EXPECT_TRUE(asked.accepts("0.25") && asked.accepts("0"));
  EXPECT_FALSE(asked.accepts("2"));
  asked.trial.inputs[2] = Asked::column_of(F32, "1");
  EXPECT_TRUE(asked.accepts("32"));
  EXPECT_FALSE(asked.accepts("32.01"));
}

// The real value is 141.44. The weights that an H100 takes here make it 144.
TEST(Sampling, ThreeWeightsAreRoundedTwice) {
  Asked asked("sample(t, x, y, z)",
              {{table_of(F32), "256 0 0 256 0 256 256 0"},
               {{"x", F32}, "1.078125"},
               {{"y", F32}, "1.47265625"},
               {{"z", F32}, "0.64453125"}},
              "cuda", {2, 2, 2});
  asked.trial.texture = {.sampler = {.filters = true}};
  EXPECT_TRUE(asked.accepts("144"));
  EXPECT_FALSE(asked.accepts("145"));
}

TEST(Sampling, TheLowestCodeMayBeBlendedBeforeItIsClamped) {
  Input texel = table_of(I8);
  texel.texture.normalized = true;
  Asked asked("sample(t, x)", {{texel, "-128 0"}, {{"x", F32}, "1"}});
  asked.trial.texture.sampler.filters = true;
  EXPECT_TRUE(asked.accepts("-0.5") && asked.accepts("-0.5039216"));
  EXPECT_FALSE(asked.accepts("-0.4999") || asked.accepts("-0.504"));
}

TEST(Sampling, NothingIsPromisedOfAFilteredInfinity) {
  EXPECT_EQ(along_a_row("inf 1", "1", {.filters = true}).text(), "?");
  EXPECT_EQ(along_a_row("inf 1", "0", {}).text(), "inf");
}

TEST(Sampling, CornersComeAnticlockwiseFromTheLowerLeft) {
  const Asked asked = in_a_square("sample_corners", "1 2 3 4", "1", "1");
  EXPECT_EQ(asked.text(), "3 4 2 1");
}

TEST(Sampling, LayersAreNeverBlended) {
  Asked asked("sample(t, x, n)",
              {{table_of(F32, TextureMemory::Layered), "1 2 30 40"}, {{"x", F32}, "1 1 1"}, {{"n"}, "0 1 2"}},
              "cuda", {2, 2});
  asked.trial.texture = {.sampler = {.filters = true}};
  EXPECT_EQ(asked.text(), "1.5 35 ?");
}

TEST(Sampling, LevelsAreChosenOrBlended) {
  Asked asked("sample(t, x, level)",
              {{table_of(F32, TextureMemory::Mipmapped), "1 2 3 4 10 20 100"},
               {{"x", F32}, "0.9 0.9 0.9 0.9"},
               {{"level", F32}, "-1 0.25 0.75 7"}},
              "cuda", {4});
  asked.trial.texture = {.levels = 3, .sampler = {.normalized_coordinates = true}};
  EXPECT_EQ(asked.text(), "4 4 20 100");
  asked.trial.texture.sampler.filters_levels = true;
  EXPECT_EQ(asked.text(), "4 8 16 100");
}

TEST(Sampling, SrgbIsDecoded) {
  Input texel = table_of(U8);
  texel.texture.normalized = true;
  Asked asked("sample(t, x)", {{texel, "0 10 128 255"}, {{"x", F32}, "0 1 2 3"}});
  asked.trial.texture.sampler.srgb = true;
  EXPECT_TRUE(asked.accepts("0 0.003035 0.21586 1"));
  EXPECT_FALSE(asked.accepts("0 0.003035 0.2195 1"));   // the next code's
  EXPECT_FALSE(asked.accepts("0 0.000805 0.21586 1"));  // a plain power of 2.2
}

TEST(Surfaces, OutsideIsClampedOrZeroOrNeverLaunched) {
  Asked asked("surface_read(t, x)",
              {{table_of(I16, TextureMemory::Array, Route::Surface), "5 6 7"}, {{"x"}, "-1 1 3"}});
  EXPECT_FALSE(asked.expected().is_safe);
  asked.trial.program.inputs[0].texture.beyond = Beyond::Clamp;
  EXPECT_EQ(asked.text(), "5 6 7");
  asked.trial.program.inputs[0].texture.beyond = Beyond::Zero;
  EXPECT_EQ(asked.text(), "0 6 0");
}

TEST(Surfaces, AWriteSparesTheOtherTexels) {
  const Asked asked("surface_write(t, x, a)", {{table_of(I16, TextureMemory::Array, Route::Surface), "5 6 7"},
                                               {{"x"}, "1 2 2"},
                                               {{"a", I16}, "-1 -2 -3"}});
  EXPECT_EQ(asked.text(), "5 -1 ?");
}

}  // namespace
}  // namespace lockstep

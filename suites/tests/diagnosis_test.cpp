// A failure of each kind of case gets its cause, and a fault that no model states gets none.

#include <gmock/gmock.h>

#include "base/digest.hpp"
#include "engine/cases/programs.hpp"
#include "engine/inputs/subject.hpp"
#include "engine/sweep/huge.hpp"
#include "engine/sweep/sweep.hpp"
#include "oracles/expressions/texture.hpp"
#include "oracles/floats/format.hpp"
#include "suites/tests/model_backend.hpp"

namespace lockstep {
namespace {

using Ran = ModelBackend::Run;

class Diagnosed : public testing::Test {
 protected:
  // The backend answers for other inputs than it was given.
  void misread(const std::function<void(Ran&)>& change) {
    backend.change_values = [change](Ran& run) {
      change(run);
      run.outputs = answer(run, {}).right_values();
    };
  }

  // "none" if it failed with no cause.
  std::string cause_of(const auto& subject) {
    const CaseResult result = backend.result_of(subject);
    if (!result.diagnosis) return "no diagnosis, and " + name_of(result.status);
    return result.diagnosis->causes.empty() ? "none" : result.diagnosis->causes[0].id;
  }

  ModelBackend backend;
};

TEST_F(Diagnosed, APassHasNoDiagnosis) {
  EXPECT_EQ(cause_of("integer/add/i8/edges"), "no diagnosis, and pass");
}

TEST_F(Diagnosed, ValuesLawsAndSweeps) {
  misread([](Ran& run) {
    for (Bits& bits : run.inputs[0])
      bits &= run.program.inputs[0].form == Form::Array ? 0xffffffffU : ~Bits{0};
  });
  EXPECT_EQ(cause_of("integer/popcount/u64/property"), "narrower-type");
  backend.change_values = [](Ran& run) {
    if (run.program.outputs[0].components[0].operation->name != "abs") return;
    for (std::size_t i = 0; i < run.outputs[0].size(); ++i)
      run.outputs[0][i] = input_value(run.program.inputs[0], run.inputs[0], i, 0);
  };
  EXPECT_EQ(cause_of("integer/sign/i16/law"), "signedness");
  const Program sweep =
      with_generated(Subject{&operation_named("abs"), Type::F32, Type::F32}.program(), Map::Spread);
  EXPECT_EQ(cause_of(Case{.id = "a/b/c/d",
                          .run = [&](Check& check) { expect_sweep(check, {sweep, 0, 1U << 18U}); }}),
            "operation-dropped");
}

TEST_F(Diagnosed, TexturesAndSurfaces) {
  misread([](Ran& run) {
    for (std::size_t n = 0; n < run.inputs.size(); ++n) {
      Input input = run.program.inputs[n];
      input.texture.normalized = true;
      for (Bits& code : run.inputs[n])
        code = input.route == Route::Texture ? fetch_texel(input, code) & 0xffU : code;
    }
  });
  for (const char* id : {"texture/fetch/i8x2/pitched", "texture/point/u8x1/2d-border",
                         "channels/lanes/rgba8888/texture-primaries"})
    EXPECT_EQ(cause_of(id), "texture-read-as-normalized") << id;
  misread([](Ran& run) {
    for (Bits& x : run.inputs[1]) x = round_to(Type::F32, decode(Type::F32, x) + 0.5);
  });
  for (const char* id : {"texture/point/f32x4/2d-clamp", "texture/linear/u8x4/2d-border",
                         "texture/gather/f32x4/channel0-clamp"})
    EXPECT_EQ(cause_of(id), "texel-offset") << id;
  misread([](Ran& run) {
    for (Bits& x : run.inputs[1]) x /= 4;
  });
  EXPECT_EQ(cause_of("texture/surface_read/u8x4/2d-inside"), "surface-x-unit");
}

TEST_F(Diagnosed, WarpsFoldsAndAtomics) {
  misread([](Ran& run) { run.inputs[3] = {32}; });
  EXPECT_EQ(cause_of("reduce/shfl_down/i8/full"), "shuffle-width-ignored");
  misread([](Ran& run) {
    if (!run.program.is_elementwise() && run.inputs[0].size() == 33) run.inputs[0].back() = 0;
  });
  EXPECT_EQ(cause_of("reduce/sum/i8/whole"), "element-dropped");
  misread([](Ran& run) {
    std::set<Bits> words;
    for (std::size_t i = 0; i < run.inputs[1].size(); ++i) {
      if (!words.insert(run.inputs[1][i] / 4).second && random_bits(0, i) % 2 == 0) run.inputs[2][i] = 0;
    }
  });
  EXPECT_EQ(cause_of("atomic/atomic_add/i8/colliding"), "updates-lost");
}

TEST_F(Diagnosed, AHugeLaunchIsSampled) {
  backend.change_values = [](Ran& run) {
    for (Bits& value : run.outputs[0]) value &= 0xffffU;
  };
  const Trial trial = dense_trial(program_of("i", {{"i", Type::I64, Form::Index, 0, 1}}), {70001}, {{}});
  EXPECT_EQ(cause_of(Case{.id = "a/b/c/d", .run = [&](Check& check) { expect_huge(check, trial); }}),
            "index-wraps");
}

TEST_F(Diagnosed, ScatteredErrorsGetAPatternAndNoCause) {
  backend.change_values = [](Ran& run) {
    for (std::size_t i = 0; i < run.outputs[0].size(); ++i)
      run.outputs[0][i] ^= random_bits(run.outputs[0][i], i) % 3 == 0 ? 4 : 0;
  };
  for (const char* id : {"integer/div_floor/i32/edges", "float/floor/f32/property", "reduce/sum/i32/whole",
                         "shape/xor/u8/strided", "atomic/atomic_add/i32/colliding"})
    EXPECT_EQ(cause_of(id), "none") << id;
  EXPECT_THAT(backend.result_of("integer/add/u8/edges").diagnosis.value().pattern,
              testing::HasSubstr("only bit 2 differs"));
}

}  // namespace
}  // namespace lockstep

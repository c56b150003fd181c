// That lengths, views, huge launches and samples are asked as promised, and that a fault in one is shown.

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "engine/cases/programs.hpp"
#include "engine/sweep/huge.hpp"
#include "formats/cases/case_file.hpp"
#include "images/picture_file.hpp"
#include "suites/suites.hpp"
#include "suites/tests/model_backend.hpp"

namespace lockstep {
namespace {

using testing::HasSubstr;
using Ran = ModelBackend::Run;

TEST(Shape, AFaultAtAnyOneLengthIsFound) {
  for (const std::uint64_t length : {1, 219, 300, 511, 65537}) {
    ModelBackend backend;
    backend.change_values = [&](Ran& run) {
      if (run.shape()[0] == length) run.outputs[0].back() ^= 1U;
    };
    const CaseResult result = backend.result_of("shape/xor/u8/lengths");
    EXPECT_EQ(result.mismatched, 1) << length;
  }
}

TEST(Shape, AWriteBetweenAStridedOutputsElementsFails) {
  ModelBackend backend;
  backend.change_memory = [](const Launch& launch, std::vector<Bytes>& buffers) {
    const TensorView& view = launch.outputs[0];
    if (view.strides.back() == 2) buffers[0][view.offset + 1] = {};
  };
  const CaseResult result = backend.result_of("shape/xor/u8/strided-out");
  EXPECT_EQ(result.status, Status::Fail);
  EXPECT_THAT(result.message, HasSubstr("wrote outside"));
}

// As for billions of elements, but with a few pieces.
CaseResult in_pieces(ModelBackend& backend, const char* text) {
  return backend.result_of(
      case_of("a/b/c/d", program_of(text, {{"a", Type::U8}}), [](Check& check, const Program& program) {
        expect_huge(check, dense_trial(program, {20'001}, {{3, 0, 1, 4, 1, 5, 2, 99}}));
      }));
}

TEST(Huge, EveryPieceIsJudgedAndTheFirstWrongElementIsShown) {
  for (const char* text : {"not(a)", "cumsum(i32(a))"}) {
    ModelBackend backend;
    EXPECT_EQ(in_pieces(backend, text).judged, 20'001) << text;
    backend.change_values = [](Ran& run) {
      for (const std::size_t element : {9000, 20'000}) run.outputs[0][element] ^= 1U;
    };
    const CaseResult result = in_pieces(backend, text);
    EXPECT_EQ(result.mismatched, 2) << text;
    EXPECT_EQ(result.witness.value().element, 9000) << text;
  }
}

TEST(Huge, AnUnwrittenElementIsFoundEvenIfThePoisonIsItsRightValue) {
  ModelBackend backend;
  backend.change_values = [](Ran& run) {
    run.outputs[0][0] = std::to_integer<Bits>(run.launch.buffer_of(run.launch.outputs[0]).poison);
  };
  const Case constant =
      case_of("a/b/c/d", program_of("a", {{"a", Type::U8}}), [](Check& check, const Program& program) {
        expect_huge(check, dense_trial(program, {9}, {{0xa5, 1}}));
      });
  EXPECT_EQ(backend.result_of(constant).mismatched, 1);
}

TEST(Reduce, AWrongSumIsReducedToTheShortestLengthThatShowsIt) {
  ModelBackend backend;
  backend.change_values = [](Ran& run) { run.outputs[0][0] ^= run.shape()[0] >= 129 ? 1 : 0; };
  EXPECT_THAT(backend.result_of("reduce/sum/i32/whole").witness.value().expression,
              HasSubstr("of 129 elements"));
}

TEST(Reduce, ADroppedLastElementIsFoundAtEveryTypeAndLength) {
  ModelBackend backend;
  backend.change_values = [](Ran& run) {
    if (run.shape()[0] == 129)
      run.outputs = answer(dense_trial(run.program, {128}, run.inputs), {}).right_values();
  };
  unsigned tried = 0;
  for (const Case& one : built_in_cases()) {
    if (!any_glob_matches({"reduce/a*/whole", "reduce/sum/*/whole"}, one.id)) continue;
    ++tried;
    EXPECT_THAT(backend.result_of(one).by_class,
                testing::Contains(testing::Field(&FailureCount::on_fixed_inputs, testing::Gt(0))))
        << one.id;
  }
  EXPECT_GE(tried, 60);
}

TEST(Huge, ACaseFileIsComparedWithItsReportAndIsNotLaunchedIfUndefined) {
  const auto result_for = [](const std::string& expr) {
    const std::string text = "title = 't'\nexpr = '" + expr + "'\nobserved = [9]\nat = 16777216\n" +
                             "inputs.a = { type = 'u8', form = 'index', count = 16777217 }";
    const CaseSources sources{.regressions = {{"long", parse_case_file(text, "f")}}};
    ModelBackend backend;
    backend.change_values = [](Ran& run) { run.outputs[0].back() = 9; };
    return backend.result_of(all_cases(sources).back());
  };
  EXPECT_THAT(result_for("a").message, HasSubstr("were reported: 9"));
  EXPECT_EQ(result_for("div_floor(a, a)").status, Status::Unsupported);
}

TEST(Sampling, ARefusalOfEveryTextureIsNoRefusalOfAMisalignedOne) {
  for (const bool always : {false, true}) {
    ModelBackend backend;
    backend.change_values = [&](const Ran& run) {
      if (always || run.launch.texture.is_misaligned) throw NoResult(NoResult::Kind::Failed, "invalid value");
    };
    EXPECT_EQ(backend.result_of("texture/misaligned/u8x1/pitched-pitch").status,
              always ? Status::Fail : Status::Pass);
  }
}

TEST(Sampling, OnlyTheWrongSampleDiffersInThePictures) {
  ModelBackend backend;
  backend.change_values = [](Ran& run) {
    if (run.outputs[0].size() > 700) run.outputs[0][700] ^= 1U << 31U;
  };
  const CaseResult result = backend.result_of("texture/linear/f32x1/2d-wrap");
  ASSERT_EQ(result.mismatched, 1);
  Picture actual = read_picture(backend.folder.path() / result.pictures.at(1));
  const Picture expected = read_picture(backend.folder.path() / result.pictures.at(0));
  EXPECT_NE(actual, expected);
  actual.pixels[700] = expected.pixels[700];
  EXPECT_EQ(actual, expected);
}

}  // namespace
}  // namespace lockstep

// What each suite asks, and that it notices the faults that it is there for.

#include <algorithm>
#include <map>

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "formats/cases/case_file.hpp"
#include "formats/dialects/dialect_file.hpp"
#include "images/generate.hpp"
#include "images/picture_file.hpp"
#include "oracles/programs/answer.hpp"
#include "program/text.hpp"
#include "suites/suites.hpp"
#include "suites/tests/model_backend.hpp"

namespace lockstep {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSubsetOf;
using Ran = ModelBackend::Run;

bool computes(const Ran& run, std::string_view operation) {
  return run.program.outputs[0].components[0].operation == &operation_named(operation);
}

TEST(Cases, HaveDistinctIdsOfFourParts) {
  std::set<std::string> seen;
  for (const Case& one : built_in_cases()) {
    const std::vector<std::string> parts = split(one.id, '/');
    EXPECT_EQ(parts.size(), 4) << one.id;
    for (const std::string& part : parts) EXPECT_EQ(plain_name(part), part);
    // As GoogleTest spells it.
    EXPECT_TRUE(seen.insert(replace_all(one.id, "-", "_")).second) << one.id;
  }
}

// Otherwise a target that only compiles would miss a kernel, and one that runs would compile it by itself.
TEST(Cases, JudgeSomethingAndRunOnlyThePromisedPrograms) {
  ModelBackend backend;
  for (const Case& one : built_in_cases()) {
    if (one.tier != Tier::Quick || one.kind != CaseKind::Programs) continue;
    backend.programs_run.clear();
    EXPECT_EQ(backend.result_of(one).status, Status::Pass) << one.id;
    std::set<std::string> promised;
    for (const Program& program : one.programs_under(0)) promised.insert(to_text(program));
    EXPECT_THAT(backend.programs_run, IsSubsetOf(promised)) << one.id;
  }
}

TEST(Cases, AskNothingOfABackendWhoseDialectIsOlderThanTheirFunction) {
  ModelBackend backend;
  backend.dialect = parse_dialect("schema = 1\nname = 'Mine'", "f");
  for (const char* id : {"float/tan/f16/edges", "float/hypot/bf16/exhaustive"}) {
    const CaseResult result = backend.result_of(id);
    EXPECT_EQ(result.status, Status::Unsupported) << id;
    EXPECT_THAT(result.message, testing::HasSubstr("catalogue = 2")) << id;
  }
  EXPECT_THAT(backend.programs_run, testing::IsEmpty());
  EXPECT_EQ(backend.result_of("float/select/f32/edges").status, Status::Pass);
}

TEST(Cases, NoticeWhatLibrariesGetWrongBeyondCuda) {
  for (const auto& [id, mistake] :
       {std::pair{"integer/div_ceil/i32/edges", "div_trunc(add_wrap(a, add_wrap(b, not(xor(b, b)))), b)"},
        {"integer/floor/i64/edges", "cast_sat_i64(f64(a))"},
        {"integer/add/bool/exhaustive", "xor(a, b)"},
        {"float/clip/f32/edges", "fmin(fmax(a, b), c)"},
        {"float/clip/f16/edges", "max(min(a, c), b)"},
        {"float/select/f32/edges", "add(mul(f32(a), b), mul(f32(not(a)), c))"},
        {"reduce/any/i64/whole", "any(i32(a))"},
        {"reduce/all/f32/whole", "all(trunc(a))"},
        {"reduce/warp_max/i64/full", "warp_max(i64(i32(a)), mask)"}}) {
    ModelBackend backend;
    backend.change_values = [text = mistake](Ran& run) {
      const Program other = parse_program(text, run.program.inputs);
      run.outputs = answer(dense_trial(other, run.shape(), run.inputs), {}).right_values();
    };
    EXPECT_EQ(backend.result_of(id).status, Status::Fail) << id;
  }
}

TEST(Cases, AWrongTotalOfNoElementsIsAFailure) {
  ModelBackend backend;
  backend.change_values = [](Ran& run) {
    if (run.inputs[0].empty() && !run.outputs[0].empty()) run.outputs[0][0] = 1;
  };
  EXPECT_EQ(backend.result_of("reduce/sum/i32/whole").status, Status::Fail);
}

TEST(Integer, EveryOperationIsAskedAtEveryTypeThatItServes) {
  for (const Operation& operation : operations()) {
    for (const Type type : kIntegerTypes) {
      const std::string filter = "integer/" + std::string(operation.name) + "/" + name_of(type) + "*/edges";
      const auto matches = [&](const Case& one) { return glob_matches(filter, one.id); };
      EXPECT_EQ(std::ranges::any_of(built_in_cases(), matches),
                operation.converts != nullptr ? operation.converts(type, type) : operation.serves(type))
          << filter;
    }
  }
}

TEST(Integer, AnExhaustiveCaseFindsAnySinglePair) {
  ModelBackend backend;
  backend.change_values = [](Ran& run) {
    for (std::size_t i = 0; i < run.outputs[0].size(); ++i) {
      if (run.inputs[0][i] == 0x9d && run.inputs[1][i] == 0x3b) run.outputs[0][i] ^= 4U;
    }
  };
  const CaseResult result = backend.result_of("integer/mul_hi/u8/exhaustive");
  EXPECT_EQ(result.judged, 65536);
  EXPECT_EQ(result.mismatched, 1);
}

TEST(Integer, EachVariantSendsItsForm) {
  for (const Form form : {Form::Scalar, Form::Literal, Form::Index}) {
    ModelBackend backend;
    std::set<std::size_t> places;
    backend.change_values = [&](const Ran& run) {
      const auto found = std::ranges::find(run.program.inputs, form, &Input::form);
      places.insert(static_cast<std::size_t>(found - run.program.inputs.begin()));
    };
    backend.result_of("integer/div_floor/i32/" + name_of(form));
    EXPECT_THAT(places, ElementsAre(0, 1)) << name_of(form);
  }
}

TEST(Laws, AQuotientThatIsRightOnlyModuloTheWidthFails) {
  ModelBackend backend;
  backend.change_values = [](Ran& run) {
    for (std::size_t i = 0; i < run.outputs[0].size(); ++i) {
      if (computes(run, "div_floor") && run.inputs[1][i] == 2) run.outputs[0][i] ^= Bits{1} << 63U;
    }
  };
  EXPECT_EQ(backend.result_of("integer/div_floor/i64/law").witness.value().actual.type, "i128");
  EXPECT_EQ(backend.result_of("integer/div_floor/u64/law").witness.value().actual.decimal,
            "18446744073709551616");
}

TEST(Laws, TruncationInPlaceOfFlooringFailsOnlyTheSignOfTheRemainder) {
  ModelBackend backend;
  backend.change_values = [](Ran& run) {
    Program other = run.program;
    other.outputs[0].components[0].operation =
        &operation_named(computes(run, "div_floor") ? "div_trunc" : "rem_trunc");
    run.outputs = evaluate(other, run.inputs, run.shape()[0], {}).right_values();
  };
  EXPECT_EQ(backend.result_of("integer/div_floor/i32/law").status, Status::Pass);
  EXPECT_EQ(backend.result_of("integer/mod_floor/i32/law").status, Status::Fail);
}

TEST(Channels, TwoFaultsThatCancelStillFailAndArePictured) {
  ModelBackend backend;
  backend.change_values = [](Ran& run) {
    if (run.outputs.size() == 3) std::swap(run.outputs[0], run.outputs[2]);
    for (std::size_t i = 0; run.outputs.size() == 1 && i < run.outputs[0].size(); i += 3)
      std::swap(run.outputs[0][i], run.outputs[0][i + 2]);
  };
  const CaseResult result = backend.result_of("channels/lanes/rgb888/global-primaries");
  ASSERT_EQ(result.status, Status::Fail);
  ASSERT_EQ(result.pictures.size(), 3);
  Picture picture = primaries_picture();
  EXPECT_EQ(read_picture(backend.folder.path() / result.pictures[0]), picture);
  for (Pixel& pixel : picture.pixels) std::swap(pixel[0], pixel[2]);
  EXPECT_EQ(read_picture(backend.folder.path() / result.pictures[1]), picture);
}

TEST(Channels, AFloatThatIsOffByItsLastBitShowsInThePictures) {
  ModelBackend backend;
  backend.change_values = [](Ran& run) { run.outputs[0][0] -= run.outputs.size() == 4 ? 1 : 0; };
  const CaseResult result = backend.result_of("channels/floats/rgba8888/global-primaries");
  EXPECT_EQ(result.mismatched, 1);
  EXPECT_NE(read_picture(backend.folder.path() / result.pictures.at(0)),
            read_picture(backend.folder.path() / result.pictures.at(1)));
}

TEST(Channels, ARandomPictureIsReducedToTheNarrowestThatFails) {
  ModelBackend backend;
  Shape smallest;
  backend.change_values = [&](Ran& run) {
    if (run.shape().back() < 3) return;
    run.outputs[0][0] ^= 1;
    if (smallest.empty() || run.count() < element_count(smallest)) smallest = run.shape();
  };
  const CaseResult result = backend.result_of("channels/masks/rgb565/global-property");
  EXPECT_EQ(smallest, (Shape{1, 3}));
  EXPECT_GE(read_picture(backend.folder.path() / result.pictures.at(0)).width, 3);
}

TEST(Channels, FormatsLieInMemoryAsTheirNamesSay) {
  // The first of the primaries is opaque yellow.
  const std::map<std::string, Bits> words{{"rgba8888", 0xff00ffff},    {"bgra8888", 0xffffff00},
                                          {"argb8888", 0x00ffffff},    {"rgb565", 0xffe0},
                                          {"rgba1010102", 0xc00fffff}, {"rgba16", 0xffff0000ffffffff}};
  for (const auto& [format, word] : words) {
    ModelBackend backend;
    Column firsts;
    backend.change_values = [&](const Ran& run) { firsts.push_back(run.inputs[0][0]); };
    backend.result_of("channels/masks/" + format + "/global-primaries");
    EXPECT_EQ(firsts.at(0), word) << format;
  }
}

TEST(Channels, EveryBandOfALargePictureIsJudged) {
  const CaseSources sources{.pictures = {{"mine", noise_picture(701, 400, 1)}}};
  const std::vector<Case> cases = all_cases(sources);
  const auto mine = std::ranges::find(cases, "channels/masks/rgb565/vector-picture-mine", &Case::id);
  ASSERT_NE(mine, cases.end());
  // Three planes, the joined pixel, and the round trip.
  EXPECT_EQ(ModelBackend().result_of(*mine).judged, 701 * 400 * 5);
}

TEST(Texture, EveryChannelTakesEveryCode) {
  for (const char* id : {"texture/fetch/i16x4/pitched", "texture/fetch/f16x2/array1d",
                         "texture/fetch_normalized/u8x4/linear"}) {
    ModelBackend backend;
    backend.change_values = [&](const Ran& run) {
      const Input& texture = run.program.inputs[0];
      std::vector<std::set<Bits>> codes(texture.components);
      for (std::size_t i = 0; i < run.inputs[0].size(); ++i) codes[i % codes.size()].insert(run.inputs[0][i]);
      for (const std::set<Bits>& channel : codes) EXPECT_EQ(channel.size(), mask_of(texture.type) + 1) << id;
    };
    EXPECT_EQ(backend.result_of(id).status, Status::Pass);
  }
}

TEST(Regression, SaysWhenItSeesTheReportedValuesAndOnlyThen) {
  const std::string file = LOCKSTEP_SOURCE_DIR "/fixtures/regressions/floor-div-overflow.toml";
  const CaseSources sources{.regressions = {{"old", parse_case_file(read_file(file), file)}}};
  const Case regression = all_cases(sources).back();
  EXPECT_EQ(regression.id, "regression/old/i32/file");

  ModelBackend backend;
  Column answers{1073741824, 1073741823};
  backend.change_values = [&](Ran& run) {
    std::copy_n(answers.begin(), run.outputs[0].size(), run.outputs[0].begin());
  };
  EXPECT_THAT(backend.result_of(regression).message, HasSubstr("were reported: 1073741824, 1073741823"));
  answers[1] = 5;
  EXPECT_THAT(split(backend.result_of(regression).message, '\n'),
              testing::Not(Contains(HasSubstr("were reported"))));
}

}  // namespace
}  // namespace lockstep

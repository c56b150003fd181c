// Each failure here needs only a small part of its trial, and the reducer must find that part.

#include "engine/reduce/reducer.hpp"

#include <numeric>

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "engine/inputs/layout.hpp"
#include "formats/cases/case_source.hpp"
#include "program/text.hpp"
#include "suites/tests/model_backend.hpp"

namespace lockstep {
namespace {

using testing::ElementsAre;
using Ran = ModelBackend::Run;

Trial counting(const std::string& text, const std::vector<Shape>& shapes, Type type = Type::I32) {
  Trial trial;
  std::vector<Input> inputs;
  for (const Shape& shape : shapes) {
    trial.input_views.push_back(dense_view(shape, inputs.size()));
    inputs.push_back({.name = name_of_input(inputs.size()),
                      .type = type,
                      .strided = true,
                      .rank = static_cast<unsigned>(shape.size())});
    Column& column = trial.inputs.emplace_back(element_count(shape));
    std::iota(column.begin(), column.end(), 10 * inputs.size());
  }
  trial.program = parse_program(text, std::move(inputs));
  trial.place_outputs();
  return trial;
}

class Reduced : public testing::Test {
 protected:
  // The backend does one operation in the place of another.
  void confuse(const std::string& asked, const std::string& done) {
    backend.change_values = [=](Ran& run) {
      Trial other = run;
      other.program = parse_program(replace_all(to_text(run.program), asked + "(", done + "("));
      run.outputs = answer(other, {}).right_values();
    };
  }

  Trial smallest(const Trial& trial, unsigned compiles = 100) {
    const Attempt attempt = [&](const Trial& one) { return run_trial(one, backend, backend.dialect, 1); };
    Failure failure{trial, attempt(trial)};
    EXPECT_TRUE(failure.outcome.failed());
    reduction = reduce(failure, all_passes(), has_a_mismatch(attempt), compiles);
    const Trial back = case_files({.trial = failure.trial}, "case").read_back().trial;
    EXPECT_EQ(back.program, failure.trial.program);
    EXPECT_TRUE(attempt(back).failed());
    return failure.trial;
  }

  ModelBackend backend;
  Reduction reduction;
};

constexpr const char* kLong =
    "c = add(a, b); a[1:] = c[:-1]; s = cumsum(neg(a), axis=1); m = amax(s, axis=0); output x = sub(s, m); "
    "output y = sum(b)";

TEST_F(Reduced, ALongProgramComesDownToItsGuiltyStatement) {
  confuse("amax", "amin");
  const Trial trial = smallest(counting(kLong, {{9, 40}, {40}}));
  EXPECT_THAT(body_text(trial.program), testing::MatchesRegex("amax\\([a-z], axis=0\\)"));
  EXPECT_THAT(trial.input_views, ElementsAre(testing::Field(&TensorView::shape, ElementsAre(2, 1))));
  EXPECT_THAT(trial.inputs[0], testing::UnorderedElementsAre(0, 1));
  EXPECT_THAT(reduction.steps,
              testing::IsSupersetOf({"keep-one-output", "freeze-statements", "simplify-values"}));
  EXPECT_FALSE(reduction.ran_out);
}

TEST_F(Reduced, OrToItsGuiltyOperation) {
  confuse("neg", "abs");
  const Trial trial = smallest(counting(kLong, {{9, 40}, {40}}));
  EXPECT_EQ(body_text(trial.program), "neg(a)");
  EXPECT_THAT(trial.inputs, ElementsAre(ElementsAre(1)));
}

TEST_F(Reduced, ItSaysWhenItRanOutOfSteps) {
  confuse("amax", "amin");
  EXPECT_GT(smallest(counting(kLong, {{9, 40}, {40}}), 1).program.statements.size(), 1U);
  EXPECT_TRUE(reduction.ran_out);
}

TEST_F(Reduced, ACastThereAndBackGoesInOneStep) {
  backend.change_values = [](Ran& run) {
    const std::string text = body_text(run.program);
    run.outputs[0][0] ^= text.starts_with("neg(") && text.find("not(") != std::string::npos ? 1 : 0;
  };
  EXPECT_EQ(body_text(smallest(counting("neg(i16(u8(not(a))))", {{3}}, Type::I16)).program), "neg(not(a))");
}

TEST_F(Reduced, AliasingStaysIfTheFailureNeedsIt) {
  backend.change_values = [](Ran& run) {
    Trial apart = run;
    for (std::size_t n = 0; n < apart.inputs.size(); ++n) apart.input_views[n].buffer = apart.buffer_count();
    apart.place_outputs();
    run.outputs = answer(apart, {}).right_values();
  };
  Trial trial = counting("a[...] = not(a); sum(abs(b))", {{50}, {30}});
  trial.input_views[1] = {.buffer = 0, .offset = 10, .shape = {30}, .strides = {1}};
  trial = smallest(trial);
  EXPECT_TRUE(trial.is_shared(trial.input_views.at(0)));
  EXPECT_THAT(trial.inputs, testing::Each(testing::SizeIs(1)));
}

TEST_F(Reduced, OnlyTheLayoutThatMattersStays) {
  backend.change_values = [](Ran& run) {
    const auto runs_back = [](const TensorView& view) {
      return view.strides.back() < 0 && view.shape.back() > 1;
    };
    run.outputs[0][0] ^= std::ranges::any_of(run.input_views, runs_back) ? 1 : 0;
  };
  const std::array<Layout, 2> layouts{{{.padding = {3, 2}, .is_transposed = true}, {.step = -2}}};
  const Trial trial = smallest(with_layouts(counting("add(a, b)", {{7, 9}, {7, 9}}), layouts));
  EXPECT_THAT(trial.shape(), ElementsAre(1, 2));
  EXPECT_TRUE(trial.input_views[0].is_dense() && trial.input_views[0].offset == 0);
  EXPECT_EQ(trial.input_views[1].strides.back(), -2);
}

}  // namespace
}  // namespace lockstep

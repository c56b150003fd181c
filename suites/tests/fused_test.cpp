// What trees are drawn, how a failing one shrinks, and when a known failure excuses it.

#include <algorithm>

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "suites/fused/draw.hpp"
#include "suites/support/programs.hpp"
#include "suites/tests/model_backend.hpp"

namespace lockstep {
namespace {

using testing::HasSubstr;
using Ran = ModelBackend::Run;

Expr& tree_of(Program& program) { return program.outputs[0].components[0]; }

bool is_named(const Expr& node, std::string_view name) {
  return node.operation != nullptr && node.operation->name == name;
}

// Makes the backend a compiler that applies `rewrite` to every node, operands first.
void miscompile(ModelBackend& backend, const std::function<void(Expr&)>& rewrite) {
  backend.change_values = [rewrite](Ran& run) {
    const std::function<void(Expr&)> visit = [&](Expr& node) {
      for (Expr& operand : node.operands) visit(operand);
      rewrite(node);
    };
    Program other = run.program;
    visit(tree_of(other));
    run.outputs = evaluate(other, run.inputs, run.launch.shape[0], {}).outputs;
  };
}

void drop_cast_pair(Expr& node) {
  if (is_named(node, "cast") && is_named(node.operands[0], "cast") &&
      node.operands[0].operands[0].type == node.type)
    node = Expr(node.operands[0].operands[0]);
}

void max_for_min(Expr& node) {
  if (is_named(node, "min") && is_integer(node.type)) node.operation = &operation_named("max");
}

TEST(Fused, TreesHaveTheirSizeAndTypeAndEveryFormAndAreMostlyDefined) {
  const ModelBackend backend;
  std::set<unsigned> sizes;
  std::set<Form> forms;
  std::uint64_t elements = 0;
  std::uint64_t undefined = 0;
  for (const Type type : number_types()) {
    for (std::uint64_t stream = 0; stream < 40; ++stream) {
      Trial trial = draw_tree(choices_from(stream + (static_cast<unsigned>(type) << 8U)), Theme::Any, type);
      EXPECT_EQ(tree_of(trial.program).type, type);
      sizes.insert(size_of(tree_of(trial.program)));
      for (const Input& input : trial.program.inputs) forms.insert(input.form);
      for (const std::uint8_t marks : answer(trial.question(), backend.dialect).marks) {
        ++elements;
        undefined += (marks & mark::kUndefined) != 0 ? 1 : 0;
      }
    }
  }
  EXPECT_THAT(sizes, testing::ElementsAre(2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
  EXPECT_THAT(forms, testing::ElementsAre(Form::Array, Form::Scalar, Form::Literal, Form::Index));
  EXPECT_LT(undefined, elements / 5);
}

TEST(Fused, ADroppedCastPairShrinksToItsTwoCastsUnderEverySeed) {
  ModelBackend backend;
  miscompile(backend, drop_cast_pair);
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const CaseResult result = backend.result_of("fused/round_trips/f32/trees", seed);
    ASSERT_EQ(result.status, Status::Fail);
    EXPECT_THAT(result.trial, testing::ContainsRegex(R"re(expr = "f32\(b?f16\(a\)\)")re"));
  }
}

TEST(Fused, ATreeThatEndsInAnErrorShrinksToo) {
  ModelBackend backend;
  miscompile(backend, [](const Expr& node) {
    if (is_named(node, "xor")) throw NoResult(NoResult::Kind::Failed, "no xor today");
  });
  const CaseResult result = backend.result_of("fused/any/u32/trees");
  EXPECT_EQ(result.status, Status::Fail);
  EXPECT_THAT(result.message, HasSubstr("ends in an error: { expr = \"xor(a, b)\""));
}

class FusedWithAKnownFailure : public testing::Test {
 protected:
  Status status(const std::string& key = "cases") { return result(key).status; }

  CaseResult result(const std::string& key) {
    Known known(parse_expectations("schema = 1\n[[known]]\n" + key + R"toml( = ["integer/min/*"]
reason = "min is max"
classes = ["finite", "overflow"]
witness = { expr = "min(a, b)", inputs = { a = { type = "u32", values = [1] }, b = { type = "u32", values = [2] } } }
)toml",
                                   "f"));
    const auto subject = std::ranges::find(built_in_cases(), "fused/any/u32/trees", &Case::id);
    return run_case(*subject, {.backend = backend, .dialect = backend.dialect, .known = &known}).result;
  }

  ModelBackend backend;
};

TEST_F(FusedWithAKnownFailure, ATreeThatHasItsOperationIsExcused) {
  EXPECT_EQ(status(), Status::Pass);
  miscompile(backend, max_for_min);
  EXPECT_EQ(status(), Status::Known);
  EXPECT_EQ(status("trees"), Status::Known);
}

TEST_F(FusedWithAKnownFailure, ATreeThatLacksItIsNot) {
  miscompile(backend, [](Expr& node) {
    max_for_min(node);
    if (is_named(node, "add")) node.operation = &operation_named("sub");
  });
  const CaseResult failure = result("cases");
  EXPECT_EQ(failure.status, Status::Fail);
  EXPECT_THAT(failure.trial, HasSubstr("expr = \"add(a, b)\""));
}

TEST_F(FusedWithAKnownFailure, NothingIsExcusedOnceItsWitnessPasses) {
  miscompile(backend, [](Expr& node) {
    if (size_of(node) > 1) max_for_min(node);
  });
  EXPECT_EQ(status(), Status::Fail);
}

}  // namespace
}  // namespace lockstep

// What trees are drawn, how a failing one is reduced, and when a known failure excuses it.

#include <algorithm>

#include <gmock/gmock.h>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "engine/cases/programs.hpp"
#include "engine/trial/trees.hpp"
#include "program/text.hpp"
#include "suites/fused/draw.hpp"
#include "suites/tests/model_backend.hpp"

namespace lockstep {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using Ran = ModelBackend::Run;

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
    visit(other.outputs[0].components[0]);
    run.outputs = evaluate(other, run.inputs, run.shape()[0], {}).right_values();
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
      const Trial trial =
          draw_tree(choices_from(stream + (static_cast<unsigned>(type) << 8U)), Theme::Any, type);
      EXPECT_EQ(tree_of(trial.program).type, type);
      sizes.insert(size_of(tree_of(trial.program)));
      for (const Input& input : trial.program.inputs) forms.insert(input.form);
      const Expected expected = answer(trial, backend.dialect);
      for (const Marks marks : expected.outputs[0].marks) {
        ++elements;
        undefined += (marks & mark::kUndefined) != 0 ? 1 : 0;
      }
    }
  }
  EXPECT_THAT(sizes, testing::ElementsAre(2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
  EXPECT_THAT(forms, testing::ElementsAre(Form::Array, Form::Scalar, Form::Literal, Form::Index));
  EXPECT_LT(undefined, elements / 5);
}

TEST(Fused, ASeedDrawsTheSameTreesInEveryBuild) {
  const Case& subject = *std::ranges::find(built_in_cases(), "fused/any/i32/trees", &Case::id);
  std::string keys;
  for (const Program& program : subject.programs_under(0)) keys += to_text(program);
  EXPECT_EQ(digest(keys), "9edea475dfae10864e0c9f4a55e2be81") << "users have pinned these";
}

TEST(Fused, ADroppedCastPairIsReducedToItsTwoCastsUnderEverySeed) {
  ModelBackend backend;
  miscompile(backend, drop_cast_pair);
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const CaseResult result = backend.result_of("fused/round_trips/f32/trees", seed);
    ASSERT_EQ(result.status, Status::Fail);
    EXPECT_THAT(result.trial, testing::ContainsRegex(R"re(expr = "f32\(b?f16\(a\)\)")re"));
  }
}

TEST(Fused, ATreeThatEndsInAnErrorIsReducedToo) {
  ModelBackend backend;
  miscompile(backend, [](const Expr& node) {
    if (is_named(node, "xor")) throw NoResult(NoResult::Kind::Failed, "no xor today");
  });
  const CaseResult result = backend.result_of("fused/any/u32/trees");
  EXPECT_EQ(result.status, Status::Fail);
  EXPECT_THAT(result.message, HasSubstr("ends in an error: { expr = \"xor(a, b)\""));
}

constexpr const char* kMinIsMax = R"toml(
cases = ["integer/min/*"]
model = "wrong-operation"
witness = { expr = "min(a, b)", inputs = { a = { type = "u32", values = [1] }, b = { type = "u32", values = [2] } } }
)toml";

constexpr const char* kNotIsOffByOne = R"toml(
regions = [{ of = "not(u32)", error = 1 }]
witness = { expr = "not(a)", inputs = { a = { type = "u32", values = [1] } } }
)toml";

constexpr const char* kInnerSumIsLost = R"toml(
regions = [{ of = "add|sub(add|sub(u32, u32), u32)" }]
witness = { expr = "add(add(a, b), b)", inputs = { a = { type = "u32", values = [1] }, b = { type = "u32", values = [2] } } }
)toml";

void neg_for_not(Expr& node) {
  if (is_named(node, "not") && node.type == Type::U32) node.operation = &operation_named("neg");
}

void lose_inner_sum(Expr& node) {
  const auto is_sum = [](const Expr& one) { return is_named(one, "add") || is_named(one, "sub"); };
  if (node.type == Type::U32 && is_sum(node) && is_sum(node.operands[0]))
    node.operands[0] = Expr(node.operands[0].operands[0]);
}

class FusedWithAKnownFailure : public testing::Test {
 protected:
  CaseResult result(const std::string& entry, std::uint64_t seed, Origin origin = Origin::User) {
    Known known(parse_expectations("schema = 1\n[[known]]\nreason = 'the known one'" + entry, "f"), origin);
    backend.known = &known;
    return backend.result_of("fused/any/u32/trees", seed);
  }

  // Under three seeds.
  std::set<Status> statuses(const std::string& entry) {
    std::set<Status> all;
    for (std::uint64_t seed = 0; seed < 3; ++seed) all.insert(result(entry, seed).status);
    all.erase(Status::Pass);
    return all;
  }

  // Besides that, each tree of more than three operations that has this one gives 77 throughout.
  void spoil_trees_with(std::string_view name) {
    backend.change_values = [name, before = backend.change_values](Ran& run) {
      before(run);
      const Expr& tree = tree_of(run.program);
      for_each_node(tree, [&](const Expr& node) {
        if (is_named(node, name) && size_of(tree) > 3)
          std::ranges::fill(run.outputs[0], 77 & mask_of(tree.type));
      });
    };
  }

  ModelBackend backend;
};

TEST_F(FusedWithAKnownFailure, ItsModelExcusesOnlyTheValuesThatItPredicts) {
  EXPECT_THAT(statuses(kMinIsMax), testing::IsEmpty());
  miscompile(backend, max_for_min);
  EXPECT_THAT(statuses(kMinIsMax), ElementsAre(Status::Known));
  spoil_trees_with("min");
  EXPECT_THAT(statuses(kMinIsMax), Contains(Status::Fail));
}

TEST_F(FusedWithAKnownFailure, WhatTheGuiltyOperationGivesAloneIsFedIn) {
  miscompile(backend, neg_for_not);
  EXPECT_THAT(statuses(kNotIsOffByOne), ElementsAre(Status::Known));
  EXPECT_THAT(statuses(replace_all(kNotIsOffByOne, "error = 1", "a = [0, 9], error = 1")),
              Contains(Status::Fail));
  spoil_trees_with("not");
  EXPECT_THAT(statuses(kNotIsOffByOne), Contains(Status::Fail));
}

TEST_F(FusedWithAKnownFailure, ATriggerIsCutOutAndTheRestMustPass) {
  miscompile(backend, lose_inner_sum);
  EXPECT_THAT(statuses(kInnerSumIsLost), ElementsAre(Status::Known));
  EXPECT_THAT(statuses(replace_all(kInnerSumIsLost, "u32)\" }", "u32)\", a = [0, 9] }")),
              Contains(Status::Fail));
  EXPECT_THAT(statuses(replace_all(kInnerSumIsLost, "u32)\" }", "u32)\", error = 5 }")),
              Contains(Status::Fail));
  spoil_trees_with("xor");
  EXPECT_THAT(statuses(kInnerSumIsLost), Contains(Status::Fail));
}

TEST_F(FusedWithAKnownFailure, ANewFailureIsNotShrunkIntoIt) {
  miscompile(backend, [](Expr& node) {
    max_for_min(node);
    if (is_named(node, "add")) node.operation = &operation_named("sub");
  });
  const CaseResult failure = result(kMinIsMax, 0);
  EXPECT_EQ(failure.status, Status::Fail);
  EXPECT_THAT(failure.trial, HasSubstr("expr = \"add(a, b)\""));
}

TEST_F(FusedWithAKnownFailure, NothingIsExcusedOnceItsWitnessPasses) {
  miscompile(backend, [](Expr& node) {
    if (size_of(node) > 1) max_for_min(node);
  });
  EXPECT_EQ(result(kMinIsMax, 0).status, Status::Fail);
}

TEST_F(FusedWithAKnownFailure, AShippedEntryWhoseWitnessPassesIsSetAsideThoughNoTreeMeetsIt) {
  const CaseResult mended = result(kInnerSumIsLost, 0, Origin::ShippedForAnother);
  EXPECT_EQ(mended.status, Status::Pass);
  EXPECT_THAT(mended.message, HasSubstr("set aside, since its witness passes here: the known one"));
}

TEST(Fused, OneFaultIsShrunkOnceHoweverManyTreesHaveIt) {
  ModelBackend backend;
  miscompile(backend, neg_for_not);
  const CaseResult result = backend.result_of("fused/any/u32/trees", 1);
  EXPECT_THAT(result.wrong.value().faults, ElementsAre(testing::Field(&SeenFault::operations, "not(_)")));
  EXPECT_THAT(result.message, HasSubstr("more trees failed for the same reasons"));
}

}  // namespace
}  // namespace lockstep

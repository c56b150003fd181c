// Each kind's shape rule, and what the verifier refuses.
#include "program/verify.hpp"

#include <functional>
#include <map>
#include <set>

#include <gmock/gmock.h>

#include "base/tests/refusal.hpp"
#include "program/statement.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

using enum Type;
using testing::HasSubstr;

Program program_of(const std::string& body) {
  return parse_program(
      "input x: i32 rank=3; input row: i32; input column: i32 rank=2 strided; input mask: u32 form=scalar\n"
      "input picture: u8 rank=2 components=2 route=texture memory=array normalized\n"
      "input canvas: i32 rank=2 route=surface memory=array\n" +
      body);
}

Shape result_of(const std::string& body) {
  const std::array inputs{dense_view({2, 3, 4}), dense_view({4}),    dense_view({3, 1}),
                          dense_view({}),        dense_view({5, 6}), dense_view({7, 8})};
  const Program program = program_of(body);
  const Shape shape = views_of_values(program, inputs, 1).back().shape;
  EXPECT_EQ(shape.size(), program.statements.back().result.rank) << body;
  return shape;
}

TEST(ShapeRule, OfEachKindGivesItsResult) {
  std::set<const StatementKind*> seen;
  for (const auto& [body, shape] :
       std::map<std::string, Shape>{{"copy(add(row, column))", {3, 4}},
                                    {"x[1:, ::2]", {1, 2, 4}},
                                    {"transpose(x, axes=[2, 0, 1])", {4, 2, 3}},
                                    {"x[...] = column", {2, 3, 4}},
                                    {"sum(x)", {}},
                                    {"sum(x, keepdims=true)", {1, 1, 1}},
                                    {"argmax(x, axis=1)", {2, 4}},
                                    {"amin(x, axis=-1, keepdims=1)", {2, 3, 1}},
                                    {"cumsum(x, axis=0)", {2, 3, 4}},
                                    {"gather(x, column)", {3, 1}},
                                    {"atomic_add(row, column, x)", {4}},
                                    {"fetch_add(row, column, x)", {2, 3, 4}},
                                    {"warp_sum(x, mask)", {2, 3, 4}},
                                    {"sample(picture, f32(row), f32(column))", {3, 4}},
                                    {"surface_write(canvas, row, row, row)", {7, 8}}}) {
    EXPECT_EQ(result_of(body), shape) << body;
    seen.insert(&program_of(body).statements.back().kind());
  }
  EXPECT_EQ(seen.size(), statement_kinds().size()) << "each kind needs a row here";
}

TEST(ShapeRule, OfEachKindRefusesWhatDoesNotFit) {
  for (const auto& one : std::map<std::string, std::string>{
           {"copy(add(row, x[:, :, 1:]))", "do not broadcast together"},
           {"row[::0]", "step must not be 0"},
           {"row[:, :]", "one number for each of its operand's 1 dimension"},
           {"transpose(column, axes=[1, 1])", "each once"},
           {"row[...] = x", "x has more dimensions than the target"},
           {"row[:1] = row", "does not broadcast to (1,)"},
           {"row[...] = mask", "a value of its type, i32"},
           {"mask[...] = mask", "must be an array in memory"},
           {"sum(x, axis=3)", "its operand has 3 dimensions"},
           {"cumsum(x, axis=-4)", "its operand has 3 dimensions"},
           {"cumsum(x, keepdims=1)", "has no option 'keepdims'"},
           {"sum(x, axis=[0, 1])", "axis is one number"},
           {"gather(x, f32(row))", "a table and an integer"},
           {"atomic_add(x, row, row)", "a table of one dimension"},
           {"fetch_cas(row, x, x)", "two of the table's type"},
           {"shfl(x, mask)", "an i32 lane"},
           {"sample(picture, row, row)", "coordinates of (f32, f32)"},
           {"surface_write(canvas, row, row)", "a value for each of its components"},
           {"gather(canvas, row)", "cannot take a texture or a surface"},
           {"neg(canvas)", "cannot be read element by element"}})
    EXPECT_THAT(refusal_of([&] { result_of(one.first); }), HasSubstr(one.second)) << one.first;
}

using Damages = std::vector<std::pair<std::function<void(Trial&)>, std::string>>;

void expect_refusals(const Trial& good, const Damages& damages) {
  EXPECT_NO_THROW(verify(good));
  for (const auto& [damage, cause] : damages) {
    Trial trial = good;
    damage(trial);
    EXPECT_THAT(refusal_of([&] { verify(trial); }), HasSubstr(cause));
  }
}

Trial trial_of(const std::string& text) {
  return dense_trial(parse_program(text, {{"a"}, {"b"}}), {2}, {{1, 2}, {3, 4}});
}

TEST(Verifier, RefusesAnIllFormedProgram) {
  expect_refusals(
      trial_of("s = cumsum(a); add(s, b)"),
      {{[](Trial& t) { t.program.outputs.clear(); }, "has no output"},
       {[](Trial& t) { t.program.outputs.push_back(t.program.outputs[0]); }, "two outputs are named out"},
       {[](Trial& t) { t.program.inputs[1].name = "s"; }, "two values are named s"},
       {[](Trial& t) { t.program.inputs[1].name = "b[0]"; }, "is no identifier"},
       {[](Trial& t) { t.program.inputs[1].type = U32; }, "b is read as i32"},
       {[](Trial& t) { t.program.inputs[1].rank = 9; }, "from 1 to 8 dimensions"},
       {[](Trial& t) { t.program.inputs[1].texture.normalized = true; }, "only integers of 8 and 16 bits"},
       {[](Trial& t) { t.program.packed = true; }, "only an element-wise program"},
       {[](Trial& t) { t.program.statements[0].operands[0].source = 2; }, "read before it is made"},
       {[](Trial& t) { t.program.statements[0].result.rank = 2; }, "not declared as what cumsum gives"},
       {[](Trial& t) { t.program.outputs[0].components[0].type = U8; }, "add does not give u8"},
       {[](Trial& t) { t.program.outputs[0].route = Route::Shared; }, "cannot have the route shared"},
       {[](Trial& t) { t.program.apply(operation_named("assign"), {t.program.read(0), t.program.read(1)}); },
        "a is written, so it must be an output"}});
}

TEST(Verifier, RefusesViewsAndValuesThatDoNotFit) {
  expect_refusals(
      trial_of("add(a, b)"),
      {{[](Trial& t) { t.input_views.pop_back(); }, "each input needs its values and a view"},
       {[](Trial& t) { t.inputs[0].push_back(0); }, "a has 3 values, but needs 2"},
       {[](Trial& t) { t.input_views[0] = dense_view({1, 2}); }, "a shape and strides of 1 dimension"},
       {[](Trial& t) { t.input_views[0].strides = {-1}; }, "starts before its buffer"},
       {[](Trial& t) { t.input_views[0].strides = {2}; }, "not declared strided"},
       {[](Trial& t) { t.input_views[0].shape = {1}; }, "innermost stride of 0"},
       {[](Trial& t) { t.input_views[1] = {0, 1, {2}, {1}}; },
        "shares its place with another, but not its value"},
       {[](Trial& t) { t.output_views[0] = {0, 1, {2}, {1}}; }, "only as the same view"},
       {[](Trial& t) {
          t.program.outputs[0].strided = true;
          t.output_views[0].strides = {0};
        },
        "elements of out share a place"}});
}

TEST(Verifier, RefusesWritesWhoseResultDependsOnTheOrderOfThreads) {
  expect_refusals(
      trial_of("atomic_add(a, b, b)"),
      {{[](Trial& t) { t.input_views[1].buffer = 0; }, "whose memory it also writes"},
       {[](Trial& t) {
          t.program.inputs[0].strided = true;
          t.input_views[0].strides = {0};
        },
        "elements share a place"},
       {[](Trial& t) { t.output_views[0].offset = 1; }, "must have the view of the input that it is"}});
}

TEST(Verifier, RefusesATextureThatCannotBeMade) {
  const Program program = parse_program("input t: u8 route=texture memory=array; input x: f32; sample(t, x)");
  expect_refusals(dense_trial(program, {1}, {{1, 2}, {0}}),
                  {{[](Trial& t) { t.texture.levels = 2; }, "cannot have 2 levels"},
                   {[](Trial& t) { t.texture.sampler.filters = true; }, "cannot be filtered"},
                   {[](Trial& t) { t.input_views[0].shape = {0}; }, "one at least"}});
}

}  // namespace
}  // namespace lockstep

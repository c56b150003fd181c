// What an adapter is sent for a launch, and what is taken from its memory file afterwards.
#include "backends/adapters/placement.hpp"

#include <gmock/gmock.h>

#include "backends/tests/launches.hpp"
#include "backends/tests/thrown.hpp"
#include "base/text.hpp"
#include "program/text.hpp"

namespace lockstep::adapters {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const Ready kModern{.name = "modern", .features = {"statements", "views", "output_views"}};
const Ready kReleased{.name = "released", .features = {"views", "output_views"}};

// With its quotes turned, so that a test can spell it.
std::string readable(const std::string& json) { return replace_all(json, "\"", "'"); }

TEST(Placement, AScatterHasItsTableApartFromItsOutput) {
  const Program program = parse_program("input t: u32\ninput i: u32\natomic_add(t, i, i)");
  const Launch launch = launch_of(program, {{7, 8}, {0, 1, 1}}, {dense_view({2}), dense_view({3}, 1)});
  EXPECT_EQ(readable(encode(place(program, launch, kReleased))),
            "{'kind':'run','id':0,'program':0,'count':3,'size':2304,'inputs':["
            "{'form':'table','type':'u32','offset':256,'length':2},"
            "{'form':'array','type':'u32','offset':1024,'length':3}],"
            "'steps':[{'operation':'atomic_add','kind':'scatter','type':'u32','operands':[0,1,1]}],"
            "'outputs':[{'type':'u32','from':2,'offset':1792,'length':2}],'guard':256,'shape':[3]}");
}

TEST(Placement, RunsThatShareMemoryDifferentlyAreDifferentPrograms) {
  const Program program = parse_program("input a: u32\ninput b: u32\nadd(a, b)");
  const Launch apart = launch_of(program, {{1}, {2}}, {dense_view({1}), dense_view({1}, 1)});
  const Launch aliased = launch_of(program, {{1}}, {dense_view({1}), dense_view({1})});
  Launch in_place = apart;
  in_place.outputs[0] = in_place.inputs[0];
  const auto key = [&](const Launch& launch) { return program_key(place(program, launch, kModern)); };
  EXPECT_NE(key(apart), key(aliased));
  EXPECT_NE(key(apart), key(in_place));
  EXPECT_THAT(encode(place(program, in_place, kReleased)),
              AllOf(HasSubstr("in_place"), Not(HasSubstr("statements"))));
  EXPECT_EQ(no_result_of([&] { place(program, aliased, kReleased); }), NoResult::Kind::Unsupported);
}

TEST(Placement, OnlyAnAdapterThatDeclaresStatementsGetsThem) {
  for (const char* text :
       {"sum(cumsum(a))", "sum(a, axis=0, keepdims=1)", "a[::2]", "copy(a)", "gather(a, a)"}) {
    EXPECT_THAT(kReleased.lack_for(parse_program(text, {{"a", Type::U32}})),
                HasSubstr("the feature 'statements'"))
        << text;
  }
}

class WithStatements : public testing::Test {
 protected:
  Program program = parse_program(
      "input a: u32 rank=2\ninput b: u32\nt = copy(add(b, b))\na[1:, :] = t\noutput a rank=2 = a\noutput s = "
      "sum(a, axis=-1)");
  Launch launch = launch_of(program, {{1, 2, 3, 4, 5}}, {{0, 1, {2, 2}, {2, 1}}, dense_view({2})});
  adapters::Run run = place(program, launch, kModern);
};

TEST_F(WithStatements, EachInputHasItsViewOfAWholeBuffer) {
  EXPECT_EQ(readable(encode(run)),
            "{'kind':'run','id':0,'program':0,'count':2,'size':1536,'inputs':["
            "{'form':'array','type':'u32','offset':256,'length':5,'first':1,'strides':[2,1],'shape':[2,2],'"
            "written':true},"
            "{'form':'array','type':'u32','offset':256,'length':5,'first':0,'strides':[1],'shape':[2],'"
            "written':true}],"
            "'steps':[{'operation':'add','kind':'map','type':'u32','operands':[1,1]},"
            "{'operation':'slice','kind':'view','type':'u32','operands':[0],"
            "'start':[1,null],'stop':[null,null],'step':[null,null],'shape':[1,2]},"
            "{'operation':'assign','kind':'assign','type':'u32','operands':[3,2],'shape':[1,2]},"
            "{'operation':'sum','kind':'reduce','type':'u32','operands':[0],'axis':1,'shape':[2]}],"
            "'outputs':[{'type':'u32','from':5,'offset':1024,'length':2,'shape':[2]}],'guard':256,'"
            "statements':true}");
  EXPECT_THAT(readable(encode_reproduce(run, {{{0, 4, 3}, {1, 1, 1}}})),
              AllOf(HasSubstr("{'input':0,'place':4,"), HasSubstr("{'output':0,'place':1,")));
}

TEST_F(WithStatements, AWrittenInputIsReadAsItWasLeftAndItsGuardsAreWatched) {
  Bytes memory(run.size);
  fill(memory, run, launch);
  const Bytes sent = memory;
  memory[run.inputs[0].offset] = std::byte{9};
  EXPECT_EQ(collect(memory, run, launch, 0), buffer_of({9, 2, 3, 4, 5}).bytes);
  EXPECT_EQ(changed_input(memory, sent, run), std::nullopt);
  memory[run.inputs[0].offset + 20] = std::byte{0};
  EXPECT_EQ(changed_input(memory, sent, run), (InputChange{0, 16, kInputPadding, true}));
}

}  // namespace
}  // namespace lockstep::adapters

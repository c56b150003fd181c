// Kernel text, planted faults, and programs run from end to end on the host.
#include <algorithm>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "backends/cuda/cuda_backend.hpp"
#include "backends/cuda/faults/faults.hpp"
#include "backends/cuda/source/lowering.hpp"
#include "backends/cuda/source/spelling.hpp"
#include "backends/tests/launches.hpp"
#include "backends/tests/thrown.hpp"
#include "program/edition.hpp"
#include "program/text.hpp"

namespace lockstep::cuda {
namespace {

using enum Type;
using enum NoResult::Kind;
using testing::HasSubstr;
using testing::Not;

Program program_of(std::vector<Input> inputs, const std::string& text, unsigned rank = 1) {
  Program program = parse_program(text, std::move(inputs));
  program.set_rank(rank);
  return program;
}

// One program for each operation, at the first of `types` for which CUDA C++ has it.
std::vector<Program> every_operation(const std::vector<Type>& types) {
  std::vector<Program> programs;
  for (const Operation& operation : operations()) {
    const auto type = std::ranges::find_if(types, [&](Type one) {
      return operation.serves(one) &&
             (edition_of(operation, one) == kFirstEdition || operation.name == "div_ceil");
    });
    if (type == types.end() || (operation.converts != nullptr && !operation.converts(*type, I16))) continue;
    Program& program = programs.emplace_back();
    std::vector<Expr> operands;
    for (const Type operand : operand_types(operation, *type)) {
      operands.push_back(program.add({fmt::format("x{}", operands.size()), operand}));
    }
    program.outputs.push_back(
        {"out",
         {operation.signature == Signature::Conversion ? convert(I16, operands[0], operation.name)
                                                       : call(operation.name, operands)}});
  }
  return programs;
}

Program through_texture(int reference_arch) {
  return program_of(
      {{.name = "a", .type = U8, .route = Route::Texture, .texture = {.reference_arch = reference_arch}}},
      "a", 2);
}

TEST(KernelText, EveryOperationHasASpelling) {
  for (const Program& program : every_operation({I32, F32})) {
    EXPECT_NO_THROW(spelling_of(program.outputs[0].components[0])) << to_text(program);
  }
  const Operation unheard_of{.name = "unheard_of"};
  EXPECT_EQ(no_result_of([&] { spelling_of({.operation = &unheard_of, .operands = {{}}}); }), Unsupported);
}

TEST(KernelText, WhatOnlyLibrariesHaveIsNotImitated) {
  for (const auto& [text, type] : {std::pair{"tan(a)", F16},
                                   {"sqrt(a)", F8E4M3},
                                   {"floor(a)", I64},
                                   {"abs(a)", Bool},
                                   {"amax(a)", Bool},
                                   {"any(a)", F32}}) {
    const Program program = program_of({{"a", type}}, text);
    EXPECT_EQ(no_result_of([&] { lower(program); }), Unsupported) << text;
  }
}

TEST(KernelText, NeverHoldsAProgramsOwnNames) {
  std::vector<Program> programs{through_texture(0), through_texture(50)};
  for (const Route route : {Route::Global, Route::Vector, Route::Shared}) {
    programs.push_back(program_of({{.name = "a", .route = route}}, "neg(a)", 2));
  }
  for (const Form form : {Form::Scalar, Form::Literal, Form::Index}) {
    programs.push_back(program_of({{.name = "a", .form = form}}, "neg(a)"));
  }
  for (Program& program : programs) {
    const LoweredProgram plain = lower(program);
    program.inputs[0].name = program.outputs[0].name = "chosen by a user */ {}";
    const LoweredProgram renamed = lower(program);
    EXPECT_THAT(renamed.text, Not(HasSubstr("chosen")));
    EXPECT_EQ(renamed.text, plain.text);
    EXPECT_EQ(renamed.host_entries, plain.host_entries);
  }
}

TEST(KernelText, WhatCannotBeExpressedIsUnsupported) {
  for (const Program& program :
       {program_of({{.name = "a", .route = Route::Vector}}, "a", 3),
        program_of({{.name = "a", .strided = true, .route = Route::Vector}}, "a"),
        program_of({{.name = "a", .components = 3, .route = Route::Texture}}, "a[0]"), through_texture(99)}) {
    EXPECT_EQ(no_result_of([&] { lower(program); }), Unsupported) << to_text(program);
  }
}

TEST(Faults, AreFoundByName) {
  for (const Fault& fault : faults()) EXPECT_EQ(&fault_named(fault.name), &fault);
  EXPECT_THAT(refusal_of([] { fault_named("lanes-reverse"); }), HasSubstr("the nearest is 'lanes-reversed'"));
}

TEST(Faults, ThoseInThePreludeFindTheirText) {
  const std::string whole = prelude(false, true, Helpers::Both);
  for (const Fault& fault : faults()) {
    if (fault.is_in_prelude) {
      EXPECT_NE(whole.find(fault.correct), std::string::npos) << fault.name;
    }
  }
}

TEST(Faults, ReachOnlyProgramsWhoseKernelsTheyChange) {
  const Fault& fault = fault_named("shift-right-logical");
  EXPECT_TRUE(fault.reaches(program_of({{"a"}}, "sum(shr(neg(a), a))")));
  EXPECT_FALSE(fault.reaches(program_of({{"a"}}, "shl(a, a)")));
}

// The whole of the first output's buffer.
Words output_of(Backend& backend, const Program& program, const Launch& launch) {
  return words_in(*backend.run(program, launch), 0, launch.buffer_of(launch.outputs[0]).size);
}

Words run_dense(Backend& backend, const Program& program, const Words& input) {
  return output_of(backend, program, launch_of(program, {input}, {dense_view({input.size()})}));
}

struct Layout {
  std::uint64_t offset;
  std::vector<std::int64_t> strides;
};

// Runs 3 * a + b on u32 and checks the whole output buffer, the gaps of its view included.
void expect_sums(Backend& backend, const Program& program, const Shape& shape, const Layout& from,
                 const Layout& to) {
  const TensorView in{0, from.offset, shape, from.strides};
  const TensorView out{1, to.offset, shape, to.strides};
  constexpr std::uint32_t kRoom = 8192;
  constexpr std::uint32_t kScalar = 0xfffffff0;
  Words a(kRoom);
  for (std::uint32_t i = 0; i < kRoom; ++i) a[i] = i * 2654435761U;
  Words expected(kRoom, kPoisonWord);
  for (std::uint64_t i = 0; i < element_count(shape); ++i) {
    expected.at(out.place(i)) = (3 * a.at(in.place(i))) + kScalar;
  }
  const Launch launch{{buffer_of(a), {4 * kRoom, {}, kPoison}}, {in, {}, {}}, {0, kScalar, 0}, {out}};
  EXPECT_EQ(output_of(backend, program, launch), expected)
      << to_text(program) << ", width " << shape.back() << ", offset " << in.offset;
}

Program sums(Route route, unsigned rank, bool strided = false) {
  Program program = program_of({{.name = "a", .type = U32, .strided = strided, .route = route},
                                {"b", U32, Form::Scalar},
                                {"three", U32, Form::Literal, 3}},
                               "add(mul(three, a), b)", rank);
  program.outputs[0].strided = strided;
  if (route == Route::Vector) program.outputs[0].route = route;
  return program;
}

class Host : public testing::Test {
 protected:
  [[nodiscard]] std::unique_ptr<Backend> prepared(const std::vector<Program>& programs,
                                                  const std::string& fault = "") const {
    auto backend =
        make_backend({.backend = "host", .fault = fault, .host = find_host_compiler()}, compile_context, 2);
    backend->prepare(programs, [](auto, auto) {});
    return backend;
  }

  TemporaryFolder folder;
  CompileContext compile_context{DiskCache(folder.path() / "cache"), folder.path(), Seconds(120)};
};

TEST_F(Host, RunsEachRouteAtEachRank) {
  std::vector<Program> programs;
  for (const Route route : {Route::Global, Route::Vector, Route::Shared}) {
    programs.insert(programs.end(), {sums(route, 1), sums(route, 2)});
  }
  const auto backend = prepared(programs);
  for (const Program& program : programs) {
    // Around the ends of a vector and of a block, with rows both aligned and not.
    for (const std::uint64_t width : {0, 1, 3, 4, 256, 257, 1024, 1027}) {
      for (const std::uint64_t offset : {0, 1}) {
        if (program.outputs[0].rank == 1) {
          expect_sums(*backend, program, {width}, {offset, {1}}, {8 - offset, {1}});
        } else {
          expect_sums(*backend, program, {3, width}, {offset, {1030, 1}}, {8 - offset, {1033, 1}});
        }
      }
    }
  }
}

TEST_F(Host, FollowsStridesThatSkipRepeatOrRunBackwards) {
  const std::vector<Program> programs{sums(Route::Global, 1, true), sums(Route::Global, 2, true)};
  const auto backend = prepared(programs);
  expect_sums(*backend, programs[0], {300}, {900, {-3}}, {1, {2}});
  expect_sums(*backend, programs[1], {5, 300}, {7, {0, 2}}, {4, {-1, 5}});
}

TEST_F(Host, NumbersElementsRowByRow) {
  const Program program = program_of({{"i", U32, Form::Index, 10, 0xffffffff}}, "i", 2);
  const Launch launch = launch_of(program, {}, {dense_view({2, 3})});
  EXPECT_EQ(output_of(*prepared({}), program, launch), (Words{10, 9, 8, 7, 6, 5}));
}

TEST_F(Host, CompilesEverySpelling) {
  std::vector<Program> programs = every_operation({I8, I32, F32});
  std::ranges::move(every_operation({U64}), std::back_inserter(programs));
  std::erase_if(programs,
                [](const Program& program) { return !lower(program).requirements.device_only.empty(); });
  const auto backend = prepared(programs);
  for (const Program& program : programs) EXPECT_NO_THROW(backend->require(program)) << to_text(program);
}

TEST_F(Host, RefusesTextures) {
  const auto backend = prepared({through_texture(0)});
  EXPECT_EQ(no_result_of([&] { backend->require(through_texture(0)); }), Unsupported);
  EXPECT_EQ(no_result_of([&] { backend->run(through_texture(50), {}); }), Unsupported);
}

TEST_F(Host, APlantedFaultChangesTheResultDespiteAWarmCache) {
  const Program program = program_of({{"a", U32}}, "sign(a)");
  const Words input{0, 5, 0x80000000};
  EXPECT_EQ(run_dense(*prepared({}), program, input), (Words{0, 1, 1}));
  EXPECT_EQ(run_dense(*prepared({}, "sign-ignores-signedness"), program, input), (Words{0, 1, 0xffffffff}));
  EXPECT_EQ(run_dense(*prepared({}, "last-element-unwritten"), program, input), (Words{0, 1, kPoisonWord}));
}

TEST_F(Host, AKernelThatDoesNotCompileLeavesItsNeighbourRunning) {
  const std::vector<Program> programs{program_of({{"a", U32}}, "byteswap(a)"),
                                      program_of({{"a", U32}}, "not(a)")};
  const auto backend = prepared(programs, "kernel-does-not-compile");
  EXPECT_EQ(no_result_of([&] { backend->require(programs[0]); }), Failed);
  EXPECT_EQ(run_dense(*backend, programs[1], {1}), Words{0xfffffffe});
}

TEST(Nvrtc, CompilesEverySpellingAndRouteWithNoCard) {
  std::vector<Program> programs = every_operation({I32, F32});
  programs.insert(programs.end(), {sums(Route::Vector, 2), sums(Route::Shared, 2), through_texture(0)});
  const TemporaryFolder folder;
  const Target target{.backend = "nvrtc", .choice = choose("NVRTC", find_nvrtc({}, ""), {}, 75, {})};
  const auto backend = make_backend(target, {DiskCache(folder.path()), folder.path(), Seconds(120)}, 2);
  EXPECT_FALSE(backend->runs());
  backend->prepare(programs, [](auto, auto) {});
  for (const Program& program : programs) EXPECT_NO_THROW(backend->require(program)) << to_text(program);
  EXPECT_EQ(no_result_of([&] { backend->require(through_texture(50)); }), Skipped);
}

}  // namespace
}  // namespace lockstep::cuda

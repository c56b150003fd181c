// Programs with statements, and modules that the backend is handed: run on the host and on a card.
#include <numeric>
#include <string>

#include <gmock/gmock.h>

#include "backends/cuda/cuda_backend.hpp"
#include "backends/cuda/source/lowering.hpp"
#include "backends/tests/launches.hpp"
#include "backends/tests/thrown.hpp"
#include "program/text.hpp"

namespace lockstep::cuda {
namespace {

using enum NoResult::Kind;
using testing::ElementsAre;
using testing::HasSubstr;

Words counting(std::size_t count, std::uint32_t first = 0) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

struct Example {
  std::string text;
  std::vector<Words> buffers;
  std::vector<TensorView> views;
  std::vector<Words> outputs;  // their whole buffers
};

const std::vector<Example>& examples() {
  const std::string cube = "input a: u32 rank=3\n";
  const std::string rows = "input a: u32 rank=2\n";
  const std::string two = "input a: u32\ninput b: u32\n";
  const TensorView of_232 = dense_view({2, 3, 2});
  const TensorView of_23 = dense_view({2, 3});
  static const std::vector<Example> all{
      // Many dimensions, and broadcasting.
      {cube + "input b: u32 rank=2 strided\noutput out rank=3 = add(a, b)",
       {counting(12), {100, 200, 300}},
       {of_232, dense_view({3, 1}, 1)},
       {{100, 101, 202, 203, 304, 305, 106, 107, 208, 209, 310, 311}}},
      {"input a: u32 rank=8 strided\noutput out rank=8 = a",
       {counting(8)},
       {{0, 0, {2, 1, 1, 2, 1, 1, 1, 2}, {1, 9, 9, 2, 9, 9, 9, 4}}},
       {{0, 4, 2, 6, 1, 5, 3, 7}}},
      {cube + "input i: u32 rank=3 form=index step=10\noutput out rank=3 = add(a, i)",
       {counting(4)},
       {dense_view({2, 1, 2}), dense_view({2, 1, 2}, 1)},
       {{0, 11, 22, 33}}},
      // Each axis, and outputs of different shapes.
      {cube + "output p rank=2 = sum(a, axis=0)\noutput q rank=3 = sum(a, axis=1, keepdims=1)\n"
              "output r rank=2 = sum(a, axis=-1)\noutput s = sum(a)",
       {counting(12)},
       {of_232},
       {{6, 8, 10, 12, 14, 16}, {6, 9, 24, 27}, {1, 5, 9, 13, 17, 21}, {66}}},
      {cube + "output out rank=3 = cumsum(a, axis=1)",
       {counting(12)},
       {of_232},
       {{0, 1, 2, 4, 6, 9, 6, 7, 14, 16, 24, 27}}},
      // Temporaries, one of them with no dimensions and one an output too.
      {rows + "s = sum(a, axis=1, keepdims=1)\nm = amax(a)\noutput p rank=2 = add(mul(a, s), m)\noutput q "
              "rank=2 = s",
       {counting(6)},
       {of_23},
       {{5, 8, 11, 41, 53, 65}, {3, 12}}},
      {rows + "t = copy(add(a, a))\noutput out rank=2 = transpose(t[:, ::-2], axes=[1, 0])",
       {counting(6)},
       {of_23},
       {{4, 10, 0, 6}}},
      // Assignments whose value reads their target, by name and by an alias.
      {"input a: u32\na[1:] = a[:-1]", {counting(4, 1)}, {dense_view({4})}, {{1, 1, 2, 3}}},
      {two + "a[:] = add(b, b)", {counting(5, 1)}, {{0, 1, {4}, {1}}, dense_view({4})}, {{1, 2, 4, 6, 8}}},
      {rows + "t = copy(a)\nt[:, 0:1] = sum(a)\noutput out rank=2 = t",
       {counting(6)},
       {of_23},
       {{15, 1, 2, 15, 4, 5}}},
      // Tables with strides, and one that is also read by element.
      {rows + "input b: u32 rank=2\noutput out rank=2 = gather(transpose(a, axes=[1, 0]), b)",
       {counting(6, 10), {1, 2, 5, 0}},
       {of_23, dense_view({2, 2}, 1)},
       {{13, 11, 15, 10}}},
      {rows + "output out rank=2 = gather(a, a)", {{5, 0, 1, 2, 3, 4}}, {of_23}, {{4, 5, 0, 1, 2, 3}}},
      {two + "t = copy(a)\nu = atomic_add(t[::-2], b, b)\noutput out = cumsum(t)",
       {{1, 1, 1, 1}, {1, 1, 0}},
       {dense_view({4}), dense_view({3}, 1)},
       {{1, 4, 5, 6}}},
      // Empty arrays.
      {rows + "output p = sum(a, axis=1)\noutput q = sum(a, axis=0)\noutput r rank=2 = cumsum(a)",
       {{}},
       {dense_view({2, 0})},
       {{0, 0}, {}, {}}},
  };
  return all;
}

std::vector<Program> programs_of_examples() {
  std::vector<Program> programs;
  for (const Example& example : examples()) programs.push_back(parse_program(example.text));
  return programs;
}

// Each block reverses its own part through dynamic shared memory, and then a second kernel adds to the
// result.
Module reversing() {
  const auto address = [](std::size_t buffer) {
    return ModuleArgument{.kind = ModuleArgument::Kind::Address, .number = buffer};
  };
  return {
      .text = R"(
typedef char u32;  // which the prelude would not allow
extern "C" __global__ void reverse(const unsigned* in, unsigned* out) {
  extern __shared__ unsigned tile[];
  const unsigned own = threadIdx.x + 2 * threadIdx.y + 4 * threadIdx.z, first = 8 * blockIdx.y;
  tile[own] = in[first + own];
  __syncthreads();
  out[first + own] = tile[7 - own];
}
extern "C" __global__ void shift(const unsigned* in, unsigned by, unsigned* out) { out[blockIdx.x] = in[blockIdx.x] + by; }
)",
      .launches =
          {{"reverse", {1, 2, 1}, {2, 2, 2}, 32, {address(0), address(2)}},
           {"shift", {16, 1, 1}, {1, 1, 1}, 0, {address(2), {.type = Type::U32, .bits = 100}, address(1)}}},
      .temporaries = {64}};
}

class Statements : public testing::Test {
 protected:
  [[nodiscard]] std::unique_ptr<Backend> host(const std::string& fault = "") const {
    return make_backend({.backend = "host", .fault = fault, .host = find_host_compiler()}, compile_context,
                        2);
  }
  [[nodiscard]] std::unique_ptr<Backend> nvrtc(const std::optional<Card>& card = {}) const {
    return make_backend({.backend = "nvrtc",
                         .headers = find_headers({}),
                         .choice = choose("NVRTC", find_nvrtc({}, ""), card, 75, {}),
                         .card = card,
                         .binding = card ? "driver" : ""},
                        compile_context, 2);
  }

  TemporaryFolder folder;
  CompileContext compile_context{DiskCache(folder.path() / "cache"), folder.path(), Seconds(240)};
};

void expect_the_examples_right(const std::unique_ptr<Backend>& backend) {
  const std::vector<Program> programs = programs_of_examples();
  backend->prepare(programs, [](auto, auto) {});
  for (std::size_t n = 0; n < programs.size(); ++n) {
    const Example& example = examples()[n];
    const Launch launch = launch_of(programs[n], example.buffers, example.views);
    const std::unique_ptr<Results> results = backend->run(programs[n], launch);
    std::vector<Words> outputs;
    for (const TensorView& view : launch.outputs)
      outputs.push_back(words_in(*results, outputs.size(), launch.buffer_of(view).size));
    EXPECT_EQ(outputs, example.outputs) << example.text;
    EXPECT_EQ(results->changed_input(), std::nullopt) << example.text;
  }
}

void expect_reversed(const std::unique_ptr<Backend>& backend) {
  const std::vector<Buffer> buffers{buffer_of(counting(16)), {68, {}, kPoison}};
  const std::unique_ptr<Results> results = backend->run_module(reversing(), buffers);
  EXPECT_EQ(words_in(*results, 0, 64), counting(16));
  EXPECT_EQ(words_in(*results, 1, 68), (Words{107, 106, 105, 104, 103, 102, 101, 100, 115, 114, 113, 112, 111,
                                              110, 109, 108, kPoisonWord}));
}

TEST_F(Statements, GiveTheRightValuesOnTheHost) { expect_the_examples_right(host()); }

// The CTest entry statements.gpu enables this.
TEST_F(Statements, DISABLED_OnTheCard) {
  const Survey found = survey("");
  if (found.cards.empty()) GTEST_SKIP() << "there is no card: " << found.why_none;
  const auto backend = nvrtc(found.cards[0]);
  expect_the_examples_right(backend);
  expect_reversed(backend);

  const Module storing{.language = Module::Language::Ptx,
                       .text = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry store(.param .u64 out, .param .u32 value) {
  .reg .u64 %address;
  .reg .u32 %value;
  ld.param.u64 %address, [out];
  ld.param.u32 %value, [value];
  st.u32 [%address], %value;
  ret;
}
)",
                       .launches = {{.kernel = "store",
                                     .arguments = {{.kind = ModuleArgument::Kind::Address, .bits = 4},
                                                   {.type = Type::U32, .bits = 7}}}}};
  const std::vector<Buffer> buffers{buffer_of(counting(3))};
  EXPECT_THAT(words_in(*backend->run_module(storing, buffers), 0, 12), ElementsAre(0, 7, 2));
}

TEST_F(Statements, FoldLinesOfSeveralChunksAlongAMiddleAxis) {
  constexpr std::uint32_t kLength = 5000;
  const Program program = parse_program(
      "input a: u32 rank=3 strided\noutput out rank=2 strided = sum(cumsum(a, axis=1), axis=1)");
  Launch launch = launch_of(program, {{1, 2, 3, 4}}, {{0, 0, {2, kLength, 2}, {2, 0, 1}}});
  launch.outputs[0].strides = {1, 2};
  constexpr std::uint32_t kSum = kLength * (kLength + 1) / 2;
  EXPECT_THAT(words_in(*host()->run(program, launch), 0, 16),
              ElementsAre(kSum, 3 * kSum, 2 * kSum, 4 * kSum));
}

TEST_F(Statements, AChangeToABufferThatInputsShareIsSeen) {
  const Program program = parse_program("input a: i32\ninput b: i32\nadd(a, b)");
  const Launch launch = launch_of(program, {counting(3)}, {{0, 1, {2}, {1}}, dense_view({2})});
  EXPECT_EQ(host("input-overwritten")->run(program, launch)->changed_input(),
            (InputChange{0, 0, std::byte{1}}));
}

TEST_F(Statements, AResultThatIsAnOutputNeedsNoTemporary) {
  const Program program =
      parse_program("input a: u32\ns = cumsum(a[::2])\noutput p = s\noutput q = add(s, s)");
  const Module module =
      module_for(lower(program), program, launch_of(program, {counting(4)}, {dense_view({4})}), "k", "");
  EXPECT_THAT(module.launches, ElementsAre(testing::Field(&KernelLaunch::kernel, "k"),
                                           testing::Field(&KernelLaunch::kernel, "k_1")));
  EXPECT_THAT(module.temporaries, ElementsAre());
}

TEST_F(Statements, CompileWithNoCard) {
  std::vector<Program> programs = programs_of_examples();
  programs.push_back(
      parse_program("input a: u32 rank=3\noutput out rank=3 = shfl_xor(a, a, i32(a), i32(a))"));
  const auto backend = nvrtc();
  backend->prepare(programs, [](auto, auto) {});
  for (const Program& program : programs) EXPECT_NO_THROW(backend->require(program)) << to_text(program);
}

TEST_F(Statements, AGivenModuleRunsOnTheHost) {
  const auto backend = host();
  expect_reversed(backend);
  EXPECT_THAT(refusal_of([&] { backend->run_module(reversing(), {}); }), HasSubstr("in no buffer"));
  EXPECT_EQ(no_result_of([&] { backend->require_module({Module::Language::Ptx}); }), Unsupported);
  EXPECT_EQ(no_result_of([&] { backend->require_module({.text = "int lanes = __activemask();"}); }),
            Unsupported);
}

TEST_F(Statements, AGivenModuleCompilesWithNoCard) {
  const auto backend = nvrtc();
  EXPECT_NO_THROW(backend->require_module(reversing()));
  EXPECT_EQ(no_result_of([&] { backend->require_module({.text = "no C++"}); }), Failed);
  EXPECT_EQ(no_result_of([&] { backend->require_module({Module::Language::Ptx}); }), Skipped);
}

}  // namespace
}  // namespace lockstep::cuda

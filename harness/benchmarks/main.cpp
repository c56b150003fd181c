// Throughput of the oracles, of the texture model, of whole sweeps, and of each operation on the card. Takes
// Google Benchmark's flags, and those of `lockstep run` that choose one target.

#include <cstring>

#include <benchmark/benchmark.h>

#include "base/error.hpp"
#include "engine/check/run_case.hpp"
#include "engine/inputs/subject.hpp"
#include "engine/sweep/sweep.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/plan/plan.hpp"
#include "harness/run/run.hpp"
#include "harness/run/supervisor/card_access.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/judge/block_judge.hpp"
#include "program/generated.hpp"
#include "suites/texture/texels.hpp"

namespace lockstep {
namespace {

Plan plan_for(const Options& options) {
  if (!std::ranges::all_of(options.backends, is_built_in))
    throw Error("only the built-in backends have benchmarks");
  const cuda::Survey machine =
      needs_survey(options) ? survey_apart(options.libcuda, options.timeout) : cuda::Survey{};
  Plan plan = plan_run(options, machine).front();
  if (std::optional<cuda::Card>& card = plan.built_in.card) {
    require_free(*card, options.libcuda);
    card->ordinal = cuda::select_card(card->uuid, options.libcuda);
  }
  return plan;
}

// Kernels run in this process, with no supervisor.
class Rig {
 public:
  explicit Rig(const Options& options)
      : options_(options),
        plan_(plan_for(options)),
        target_(plan_.built_in),
        dialect_(load_dialect(plan_.dialect)),
        cache_(scratch_.path() / "cache"),
        backend_(cuda::make_backend(target_, {cache_, scratch_.path(), options.timeout}, options.jobs)) {
    if (!backend_->runs()) throw Error("a target that only compiles has nothing to time");
    benchmark::AddCustomContext("target", plan_.facts.name);
    benchmark::AddCustomContext("device", plan_.facts.device);
    benchmark::AddCustomContext("jobs", std::to_string(options.jobs));
  }

  // One thread judges right answers. They come from stretches all over a sweep, since the cost varies along
  // it.
  void time_oracle(benchmark::State& state, const Program& program, Isa isa, unsigned bits) const {
    constexpr std::uint64_t kStretches = 64;
    const Type type = program.outputs[0].type();
    const std::uint64_t step = (Bits{1} << std::min(bits, 32U)) / (kStretches + 1) / kTile * kTile;
    const Expr& node = program.outputs[0].components[0];
    const std::uint64_t length = (has_fast_path(*node.operation, operand_type(node), type) ? 16 : 1) * kTile;
    std::vector<Bytes> answers;
    for (std::uint64_t n = 0; n < kStretches; ++n) {
      const Expected expected = evaluate(program, std::vector(program.inputs.size(), Column{n * step}),
                                         length, {}, {options_.jobs});
      Bytes& bytes = answers.emplace_back(length * size_of(type));
      for (std::uint64_t i = 0; i < length; ++i)
        std::memcpy(&bytes[i * size_of(type)], &expected.outputs[0].right[i], size_of(type));
    }
    const Isa usual = current_isa();
    use_isa(isa);
    const BlockJudge judge(program, dialect_);
    while (state.KeepRunning()) {
      for (std::uint64_t n = 0; n < kStretches; ++n)
        benchmark::DoNotOptimize(judge.judge(n * step, answers[n], ~Bits{0}));
    }
    use_isa(usual);
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(kStretches * length));
  }

  // The whole case, but for compiling.
  void time_sweep(benchmark::State& state, const Case& sweep, bool warm) {
    const RunContext bench{.backend = *backend_,
                           .dialect = dialect_,
                           .threads = options_.jobs,
                           .verdicts = warm ? &cache_ : nullptr};
    backend_->prepare(sweep.programs(), [](std::size_t, std::size_t) {});
    CaseResult result;
    if (warm) result = run_case(sweep, bench).result;
    while (state.KeepRunning()) result = run_case(sweep, bench).result;
    failed_ = failed_ || is_failure(result.status);
    if (result.status != Status::Pass) state.SkipWithError(name_of(result.status).c_str());
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(result.judged + result.allowed));
  }

  // A launch that makes its own inputs and writes its results, with the poisoning of the output before it.
  void time_kernel(benchmark::State& state, const Program& program) {
    const std::uint64_t count = std::uint64_t{1} << (target_.card ? 26U : 20U);
    const Launch launch = generated_launch(program, 0, count, 0, {});
    try {
      backend_->run(program, launch);
      while (state.KeepRunning()) backend_->run(program, launch);
      state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(count));
    } catch (const NoResult& refusal) {
      failed_ =
          failed_ || (refusal.kind != NoResult::Kind::Unsupported && refusal.kind != NoResult::Kind::Skipped);
      state.SkipWithError(refusal.what());
    }
  }

  [[nodiscard]] bool failed() const { return failed_; }

 private:
  bool failed_ = false;
  Options options_;
  Plan plan_;
  const cuda::Target& target_;
  Dialect dialect_;
  TemporaryFolder scratch_;
  DiskCache cache_;
  std::unique_ptr<Backend> backend_;
};

// One thread works out a filtered picture and judges it. If it is wrong, that is in every value.
void time_picture(benchmark::State& state, bool is_wrong) {
  constexpr std::uint64_t kSide = 256;
  const Input table{.name = "t", .type = Type::F32, .components = 4, .route = Route::Texture};
  const Geometry square{"", TextureMemory::Array, {kSide, kSide}};
  Trial trial = dense_trial(program_on("sample", table, square, {{"x", Type::F32}, {"y", Type::F32}}),
                            {kSide * kSide}, {random_texels(table, kSide * kSide, 0), {}, {}}, square.shape);
  trial.texture.sampler.filters = true;
  for (std::uint64_t i = 0; i < kSide * kSide; ++i) {
    const std::uint64_t row = i / kSide;
    trial.inputs[1].push_back(round_to(Type::F32, static_cast<double>(i % kSide) * 0.97));
    trial.inputs[2].push_back(round_to(Type::F32, static_cast<double>(row) * 0.97));
  }
  const Dialect exact;
  std::vector<Column> actual = answer(trial, exact).right_values();
  if (is_wrong) std::ranges::fill(actual[0], round_to(Type::F32, 99.0));
  Tally tally;
  while (state.KeepRunning()) tally = judge(answer(trial, exact), actual).tally;
  state.counters["mismatched"] = static_cast<double>(tally.mismatched);
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(tally.judged));
}

void add(const std::string& name, const std::function<void(benchmark::State&)>& body) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns it
  benchmark::RegisterBenchmark(name.c_str(), body)->UseRealTime()->Unit(benchmark::kMillisecond);
}

void add_operation(Rig& rig, const Subject& subject) {
  const unsigned bits = subject.input_bits();
  for (const Isa isa : available_isas()) {
    add("oracle/" + subject.id(name_of(isa)), [&rig, subject, isa, bits](benchmark::State& state) {
      rig.time_oracle(state, with_generated(subject.program(), bits <= 32 ? Map::Slice : Map::Spread), isa,
                      bits);
    });
  }
  add("kernel/" + subject.id("spread"), [&rig, subject](benchmark::State& state) {
    rig.time_kernel(state, with_generated(subject.program(), Map::Spread));
  });
}

int run_benchmarks(std::vector<std::string> words) {
  words.insert(words.begin(), "run");
  const Options options = parse_command_line(words).options;
  if (!options.filters.empty()) throw Error("choose benchmarks with --benchmark_filter=REGEX");
  Rig rig(options);
  for (const char* suite : {"integer", "float", "convert"}) {
    for (const Subject& subject : subjects_of(suite)) add_operation(rig, subject);
  }
  for (const bool is_wrong : {false, true})
    add(is_wrong ? "picture/wrong" : "picture/right",
        [=](benchmark::State& state) { time_picture(state, is_wrong); });
  const Catalogue catalogue({});
  for (const Case& sweep : catalogue.cases()) {
    if (!sweep.alone || sweep.fills_card) continue;
    for (const bool warm : {false, true}) {
      add("sweep/" + sweep.id + (warm ? "/warm" : "/afresh"),
          [&, warm](benchmark::State& state) { rig.time_sweep(state, sweep, warm); });
    }
  }
  if (benchmark::RunSpecifiedBenchmarks() == 0) return 2;
  return rig.failed() ? 1 : 0;
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::guarded([&] {
    benchmark::Initialize(&argc, argv);
    return lockstep::run_benchmarks({argv + 1, argv + argc});
  });
}

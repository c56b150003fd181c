#include "harness/run/worker/repro_files.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "backends/cuda/standalone/standalone.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/check/run_case.hpp"
#include "engine/reduce/reducer.hpp"
#include "engine/repro/failure_file.hpp"
#include "engine/repro/probes.hpp"
#include "engine/trial/buffers.hpp"
#include "engine/trial/counterexample.hpp"
#include "formats/cases/case_file.hpp"
#include "formats/cases/case_source.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "oracles/programs/pieces.hpp"
#include "oracles/values/value_text.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

constexpr unsigned kMostCompiles = 40;

// The files of a case's folder, besides those of `texts_in`. The last two hold a trial's number.
constexpr std::string_view kCase = "case.toml";
constexpr std::string_view kSeen = "seen";
constexpr std::string_view kRunning = "running";
constexpr std::string_view kFatal = "fatal";

auto texts_in(ReproFiles& files) {
  return std::to_array<std::pair<std::string_view, std::string*>>({{"why-no-file", &files.why_no_file},
                                                                   {"why-no-program", &files.why_no_program},
                                                                   {"suffix", &files.program.suffix},
                                                                   {"comment", &files.program.comment},
                                                                   {"program", &files.program.text},
                                                                   {"example", &files.example}});
}

fs::path folder_of(const Job& job, const std::string& id) { return job.evidence / fs::path(id); }

std::string contents_if_any(const fs::path& file) { return fs::exists(file) ? read_file(file) : ""; }

NoResult left_out() { return {NoResult::Kind::Skipped, "it was not run"}; }

// The values of a launch that a case file's reporter saw otherwise.
Column observed_in(Results& results, const CaseFile& file, const Launch& launch) {
  const TensorView& view = launch.outputs[file.output];
  const std::uint64_t components = file.trial.program.outputs[file.output].components.size();
  const unsigned size = size_of(file.observed_type());
  if (file.observed.empty() || file.at + file.observed.size() > view.count() * components) return {};
  Bytes bytes(file.observed.size() * size);
  for (std::uint64_t i = 0, run = view.is_dense() ? file.observed.size() : 1; i < file.observed.size();
       i += run) {
    const std::uint64_t at = file.at + i;
    results.read(file.output, ((view.place(at / components) * components) + (at % components)) * size,
                 std::span(bytes).subspan(i * size, run * size));
  }
  return column_of(bytes, file.observed_type());
}

// Sees the launches that are no trial's, and keeps the values that a case file's reporter saw otherwise.
class RecordingBackend final : public Backend {
 public:
  RecordingBackend(Backend& inner, std::optional<CaseFile> reported)
      : inner_(inner), reported_(std::move(reported)) {}

  [[nodiscard]] bool runs() const override { return is_dry || inner_.runs(); }
  void prepare(std::span<const Program> programs, const Progress& progress) override {
    inner_.prepare(programs, progress);
  }
  void prepare_briefly(std::span<const Program> programs, const Progress& progress) override {
    inner_.prepare_briefly(programs, progress);
  }
  void require(const Program& program) override { inner_.require(program); }
  void require_module(const Module& module) override { inner_.require_module(module); }
  std::unique_ptr<Results> run_module(const Module& module, std::span<const Buffer> buffers) override {
    return inner_.run_module(module, buffers);
  }
  std::span<std::byte> staging(std::size_t size) override { return inner_.staging(size); }

  std::unique_ptr<Results> run(const Program& program, const Launch& launch) override {
    if (is_dry) throw left_out();
    if (element_count(shape_of_work(program, launch.inputs, launch.outputs[0])) > kMostHeldElements &&
        std::ranges::count(program.inputs, Form::Generated, &Input::form) == 0)
      huge.emplace(program, launch);
    std::unique_ptr<Results> results = inner_.run(program, launch);
    if (const std::optional<CaseFile> file = std::exchange(reported_, std::nullopt); file) {
      if (program == file->trial.program) seen = observed_in(*results, *file, launch);
    }
    return results;
  }

  bool is_dry = false;  // then it pretends to run, so that a case shows its trials
  std::optional<std::pair<Program, Launch>> huge;
  Column seen;

 private:
  Backend& inner_;
  std::optional<CaseFile> reported_;
};

std::optional<CaseFile> file_behind(const Job& job, const std::string& id) {
  for (const std::string& file : job.case_files) {
    if (id.starts_with("regression/" + name_in_ids(file) + "/")) return load_case_file(file);
  }
  return std::nullopt;
}

class Collector {
 public:
  Collector(const Job& job, const Case& subject, Backend& backend, const Dialect& dialect)
      : job_(job),
        subject_(subject),
        backend_(backend),
        dialect_(dialect),
        folder_(folder_of(job, subject.id)),
        fatal_(contents_if_any(folder_ / kFatal)),
        recorder_(backend, file_behind(job, subject.id)) {}

  CaseRun collect(const WatchedRun& run) {
    const Watch watching = [&](const Trial& trial, const Attempt& attempt) { return watch(trial, attempt); };
    CaseRun ran = run(recorder_, watching);
    is_spoiled_ = ran.spoiled;
    if (!backend_.runs() && !subject_.fills_card) {
      recorder_.is_dry = true;
      run(recorder_, watching);
    }
    if (ran.failure) wrong_ = std::move(ran.failure);
    if (is_failure(ran.result.status) || refused_ || unrun_) exhibit(ran.result);
    for (const auto& [name, text] : texts_in(files_)) write_file(folder_ / name, *text);
    if (files_.file) write_case_file(folder_ / kCase, *files_.file);
    if (!recorder_.seen.empty())
      write_file(folder_ / kSeen, {reinterpret_cast<const char*>(recorder_.seen.data()),
                                   recorder_.seen.size() * sizeof(Bits)});
    ran.spoiled = is_spoiled_;
    return ran;
  }

 private:
  Outcome watch(const Trial& trial, const Attempt& attempt) {
    const std::string number = std::to_string(trials_++);
    if (number == fatal_) {
      refused_ = trial;
      recorder_.is_dry = true;
    }
    if (recorder_.is_dry && !fatal_.empty()) throw left_out();
    write_file(folder_ / kRunning, number);
    try {
      if (recorder_.is_dry) {
        backend_.require(trial.program);
        if (!unrun_ && answer(trial, dialect_).is_safe) unrun_ = trial;
        throw left_out();
      }
      Outcome outcome = attempt(trial);
      fs::remove(folder_ / kRunning);
      if (outcome.failed() && !wrong_) wrong_ = {trial, outcome};
      return outcome;
    } catch (const NoResult& refusal) {
      fs::remove(folder_ / kRunning);
      if (refusal.kind >= NoResult::Kind::Failed && (!refused_ || trial.count() < refused_->count())) {
        refused_ = trial;
        error_ = refusal.what();
      }
      throw;
    }
  }

  std::optional<Outcome> attempt(const Trial& trial) {
    try {
      return is_spoiled_ ? std::nullopt : std::optional(run_trial(trial, backend_, dialect_, 1));
    } catch (const NoResult& refusal) {
      is_spoiled_ = refusal.kind == NoResult::Kind::Spoiled;
      return std::nullopt;
    }
  }

  void exhibit(const CaseResult& result) {
    if (wrong_ && fatal_.empty() && !is_spoiled_) {
      exhibit_wrong(*wrong_);
    } else if (refused_ || unrun_) {
      exhibit_without_values(refused_ ? *refused_ : *unrun_);
    } else if (recorder_.huge && result.witness) {
      exhibit_huge(recorder_.huge->first, recorder_.huge->second, *result.witness);
    } else {
      files_.why_no_file = files_.why_no_program =
          "it did not fail on inputs that can be written down, but in a sweep or a huge launch";
    }
  }

  void exhibit_wrong(Failure& failure) {
    const std::vector<Mismatch>& mismatches = failure.outcome.verdict.mismatches;
    const bool is_stray = mismatches.empty();
    const FailureTest test = [&](const Trial& trial) {
      std::optional<Outcome> outcome = attempt(trial);
      return outcome && (is_stray ? outcome->failed() : !outcome->verdict.mismatches.empty()) ? outcome
                                                                                              : std::nullopt;
    };
    const bool ran_out = reduce(failure, all_passes(), test, kMostCompiles).ran_out;
    const Trial& trial = failure.trial;
    files_.example = mismatches.empty() ? "it " + failure.outcome.stray
                                        : fmt::format("{}, with {}", counterexample_of(failure).expression,
                                                      example_of(trial, mismatches[0]));
    if (ran_out) files_.example += fmt::format(" ({})", kReducerRanOut);
    keep_program(
        [&] { return write(trial.program, replay_of(trial, &failure.outcome, dialect_, backend_), false); });
    keep_file([&] { return case_file_for(failure); });
  }

  void exhibit_without_values(const Trial& trial) {
    files_.example = replace_all(body_text(trial.program), "\n", "; ");
    keep_program([&] {
      Replay replay = replay_of(trial, nullptr, dialect_, backend_);
      if (!refused_ && replay.probes.empty()) throw Error("none of its first values can be judged");
      return write(trial.program, std::move(replay), true);
    });
    keep_file([&] { return CaseFile{.trial = trial}; });
  }

  void exhibit_huge(const Program& program, const Launch& launch, const Counterexample& witness) {
    Trial trial{program, {}, launch.inputs};
    for (std::size_t n = 0; n < program.inputs.size(); ++n) {
      const Input& input = program.inputs[n];
      trial.inputs.push_back(input.form == Form::Scalar
                                 ? Column{launch.scalars[n]}
                                 : column_of(launch.buffer_of(launch.inputs[n]).bytes, input.type));
    }
    trial.place_outputs();
    files_.example = fmt::format("{}, at element {}: {}, not {}", witness.expression, witness.element,
                                 witness.actual.decimal, witness.expected.decimal);
    keep_program([&] {
      const Expected right = PieceOracle(trial, dialect_).piece(witness.element, 1);
      return write(program, {launch, {probe_for(program, launch, 0, witness.element, right, 0)}}, false);
    });
    keep_file([&] {
      CaseFile file{.trial = trial};
      file.observed = {parse_value(program.outputs[0].type(), witness.actual.hex)};
      file.at = witness.element;
      return file;
    });
  }

  [[nodiscard]] Standalone write(const Program& program, Replay replay, bool shows_errors) const {
    ReproducerSpec spec{std::move(replay.probes), shows_errors, "",
                        static_cast<unsigned>(std::ceil(job_.timeout)), replay.changed_input};
    // An exception's message starts with its type.
    if (const std::string word = error_.substr(0, error_.find(": "));
        shows_errors && word == plain_name(word))
      spec.error = word;
    return job_.adapter ? adapters::write_standalone(*job_.adapter, Seconds(job_.timeout), program,
                                                     replay.launch, spec)
                        : cuda::write_standalone(job_.target, program, replay.launch, spec);
  }

  // The finding matters more than either of these.
  void keep_program(const std::function<Standalone()>& make) {
    try {
      files_.program = make();
    } catch (const std::runtime_error& refusal) {
      files_.why_no_program = first_line(refusal.what());
    }
  }

  void keep_file(const std::function<CaseFile()>& make) {
    try {
      // Only a file that reads back is of any use.
      files_.file = case_files(make(), "case").read_back();
    } catch (const Error& refusal) {
      files_.why_no_file = first_line(refusal.what());
    }
  }

  const Job& job_;
  const Case& subject_;
  Backend& backend_;
  const Dialect& dialect_;
  fs::path folder_;
  std::string fatal_;
  RecordingBackend recorder_;

  std::uint64_t trials_ = 0;
  std::optional<Failure> wrong_;
  std::optional<Trial> refused_;  // the smallest that gave no values, with its error
  std::string error_;
  std::optional<Trial> unrun_;  // the first of a target that only compiles
  bool is_spoiled_ = false;
  ReproFiles files_;
};

}  // namespace

CaseRun run_for_evidence(const Job& job, const Case& subject, Backend& backend, const Dialect& dialect,
                         const WatchedRun& run) {
  return Collector(job, subject, backend, dialect).collect(run);
}

bool stop_before_death(const Job& job, const std::string& id) {
  std::error_code missing;
  fs::rename(folder_of(job, id) / kRunning, folder_of(job, id) / kFatal, missing);
  return !missing;
}

ReproFiles read_evidence(const Job& job, const std::string& id) {
  const fs::path folder = folder_of(job, id);
  ReproFiles files;
  for (const auto& [name, text] : texts_in(files)) *text = contents_if_any(folder / name);
  if (fs::exists(folder / kCase)) files.file = load_case_file(folder / kCase);
  const std::string seen = contents_if_any(folder / kSeen);
  files.seen = column_of(std::as_bytes(std::span(seen)), Type::U64);
  if (!fs::exists(folder / "program"))
    files.why_no_file = files.why_no_program = "the worker did not live to say which inputs are to blame";
  return files;
}

}  // namespace lockstep

#include "harness/run/worker/evidence.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "backends/cuda/standalone/standalone.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/repro/probes.hpp"
#include "engine/repro/restate.hpp"
#include "engine/trial/buffers.hpp"
#include "engine/trial/witness.hpp"
#include "formats/cases/case_file.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "oracles/statements/pieces.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep {
namespace {

// The files of a case's folder, besides those of `texts_in`. The last two hold a trial's number.
constexpr std::string_view kCase = "case.toml";
constexpr std::string_view kSeen = "seen";
constexpr std::string_view kRunning = "running";
constexpr std::string_view kFatal = "fatal";

auto texts_in(Exhibits& exhibits) {
  return std::to_array<std::pair<std::string_view, std::string*>>(
      {{"why-no-file", &exhibits.why_no_file},
       {"why-no-program", &exhibits.why_no_program},
       {"suffix", &exhibits.program.suffix},
       {"comment", &exhibits.program.comment},
       {"program", &exhibits.program.text},
       {"example", &exhibits.example}});
}

fs::path folder_of(const Job& job, const std::string& id) { return job.evidence / fs::path(id); }

std::string contents_if_any(const fs::path& file) { return fs::exists(file) ? read_file(file) : ""; }

NoResult left_out() { return {NoResult::Kind::Skipped, "it was not run"}; }

// Sees the launches that are no trial's, and keeps the values that a case file's reporter saw otherwise.
class Spy final : public Backend {
 public:
  Spy(Backend& inner, std::optional<CaseFile> reported) : inner_(inner), reported_(std::move(reported)) {}

  [[nodiscard]] bool runs() const override { return is_dry || inner_.runs(); }
  void prepare(std::span<const Program> programs, const Progress& progress) override {
    inner_.prepare(programs, progress);
  }
  void prepare_briefly(std::span<const Program> programs, const Progress& progress) override {
    inner_.prepare_briefly(programs, progress);
  }
  void require(const Program& program) override { inner_.require(program); }
  std::span<std::byte> staging(std::size_t size) override { return inner_.staging(size); }

  std::unique_ptr<Results> run(const Program& program, const Launch& launch) override {
    if (is_dry) throw left_out();
    if (element_count(launch.shape) > kMostHeldElements &&
        std::ranges::count(program.inputs, Form::Generated, &Input::form) == 0)
      huge.emplace(program, launch);
    std::unique_ptr<Results> results = inner_.run(program, launch);
    if (const std::optional<CaseFile> file = std::exchange(reported_, std::nullopt); file) {
      const Type type = program.outputs[0].type();
      Bytes bytes(file->observed.size() * size_of(type));
      if (bytes.empty() ||
          file->at + file->observed.size() > element_count(result_shape(program, launch.shape, launch.table)))
        return results;
      results->read(0, (launch.destinations[0].view.offset + file->at) * size_of(type), bytes);
      seen = column_of(bytes, type);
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

// For a trial that is not run again, since that could end this process or show no wrong value. Only a file
// that leaves nothing out is sure to fail as it does. Throws an Error.
CaseFile exact_file_for(const Trial& trial) {
  CaseFile file = restatements(trial)[0];
  if (!trial.is_dense() || key_of(file.program) != key_of(trial.program))
    throw Error("a case file cannot describe how its arrays lie in memory");
  return file;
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
        spy_(backend, file_behind(job, subject.id)) {}

  CaseRun collect(const WatchedRun& run) {
    const Watch watching = [&](const Trial& trial, const Attempt& attempt) { return watch(trial, attempt); };
    CaseRun ran = run(spy_, watching);
    is_spoiled_ = ran.spoiled;
    if (!backend_.runs() && !subject_.fills_card) {
      spy_.is_dry = true;
      run(spy_, watching);
    }
    is_shrunk_ = ran.failure.has_value();
    if (ran.failure) wrong_ = std::move(ran.failure);
    if (is_failure(ran.result.status) || barren_ || unrun_) exhibit(ran.result);
    for (const auto& [name, text] : texts_in(exhibits_)) write_file(folder_ / name, *text);
    if (exhibits_.file) write_case_file(folder_ / kCase, *exhibits_.file);
    if (!spy_.seen.empty())
      write_file(folder_ / kSeen,
                 {reinterpret_cast<const char*>(spy_.seen.data()), spy_.seen.size() * sizeof(Bits)});
    ran.spoiled = is_spoiled_;
    return ran;
  }

 private:
  Outcome watch(const Trial& trial, const Attempt& attempt) {
    const std::string number = std::to_string(trials_++);
    if (number == fatal_) {
      barren_ = trial;
      spy_.is_dry = true;
    }
    if (spy_.is_dry && !fatal_.empty()) throw left_out();
    write_file(folder_ / kRunning, number);
    try {
      if (spy_.is_dry) {
        backend_.require(trial.program);
        if (!unrun_ && answer(trial.question(), dialect_).is_safe) unrun_ = trial;
        throw left_out();
      }
      Outcome outcome = attempt(trial);
      fs::remove(folder_ / kRunning);
      if (outcome.failed() && !wrong_) wrong_ = {trial, outcome};
      return outcome;
    } catch (const NoResult& refusal) {
      fs::remove(folder_ / kRunning);
      if (refusal.kind >= NoResult::Kind::Failed &&
          (!barren_ || element_count(trial.shape) < element_count(barren_->shape))) {
        barren_ = trial;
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
    } else if (barren_ || unrun_) {
      exhibit_without_values(barren_ ? *barren_ : *unrun_);
    } else if (spy_.huge && result.witness) {
      exhibit_huge(spy_.huge->first, spy_.huge->second, *result.witness);
    } else {
      exhibits_.why_no_file = exhibits_.why_no_program =
          "it did not fail on inputs that can be written down, but in a sweep or a huge launch";
    }
  }

  void exhibit_wrong(Failure& failure) {
    const Try again = [&](const Trial& trial) { return attempt(trial); };
    const std::vector<Mismatch>& mismatches = failure.outcome.verdict.mismatches;
    if (!mismatches.empty()) {
      // A law's trials have not been shrunk yet.
      if (!is_shrunk_)
        shrink(failure, [&](const Trial& trial) { return attempt(trial).value_or(Outcome{}); });
      prune(failure, again);
    }
    const Trial& trial = failure.trial;
    exhibits_.example = mismatches.empty() ? "it " + failure.outcome.stray
                                           : fmt::format("{}, with {}", witness_of(failure).expression,
                                                         example_of(trial, mismatches[0]));
    keep_program(
        [&] { return write(trial.program, replay_of(trial, &failure.outcome, dialect_, backend_), false); });
    keep_file([&] { return mismatches.empty() ? exact_file_for(trial) : case_file_for(failure, again); });
  }

  void exhibit_without_values(const Trial& trial) {
    exhibits_.example = to_text(trial.program.outputs[0].components[0], trial.program);
    keep_program([&] {
      Replay replay = replay_of(trial, nullptr, dialect_, backend_);
      if (!barren_ && replay.probes.empty()) throw Error("none of its first values can be judged");
      return write(trial.program, std::move(replay), true);
    });
    keep_file([&] { return exact_file_for(trial); });
  }

  void exhibit_huge(const Program& program, const Launch& launch, const Witness& witness) {
    Trial trial{program, launch.shape};
    for (std::size_t n = 0; n < program.inputs.size(); ++n)
      trial.inputs.push_back(column_of(launch.arguments[n].bytes, program.inputs[n].type));
    exhibits_.example = fmt::format("{}, at element {}: {}, not {}", witness.expression, witness.element,
                                    witness.actual.decimal, witness.expected.decimal);
    keep_program([&] {
      const Expected right = PieceOracle(trial.question(), dialect_).piece(witness.element, 1);
      return write(program, {launch, {probe_for(program, launch, 0, witness.element, right, 0)}}, false);
    });
    keep_file([&] {
      if (program.rank != 1 || std::ranges::any_of(program.inputs, &Input::is_in_memory))
        throw Error("a case file cannot describe an array of billions of elements, nor a second dimension");
      CaseFile file = restatements(trial)[0];
      file.observed = {parse_value(program.outputs[0].type(), witness.actual.hex)};
      file.at = witness.element;
      return file;
    });
  }

  [[nodiscard]] Standalone write(const Program& program, Replay replay, bool minds_errors) const {
    Demand demand{std::move(replay.probes), minds_errors, "", static_cast<unsigned>(std::ceil(job_.timeout)),
                  replay.changed_input};
    // An exception's message starts with its type.
    if (const std::string word = error_.substr(0, error_.find(": "));
        minds_errors && word == plain_name(word))
      demand.error = word;
    return job_.adapter ? adapters::write_standalone(*job_.adapter, Seconds(job_.timeout), program,
                                                     replay.launch, demand)
                        : cuda::write_standalone(job_.target, program, replay.launch, demand);
  }

  // The finding matters more than either of these.
  void keep_program(const std::function<Standalone()>& make) {
    try {
      exhibits_.program = make();
    } catch (const std::runtime_error& refusal) {
      exhibits_.why_no_program = first_line(refusal.what());
    }
  }

  void keep_file(const std::function<CaseFile()>& make) {
    try {
      exhibits_.file = make();
    } catch (const Error& refusal) {
      exhibits_.why_no_file = first_line(refusal.what());
    }
  }

  const Job& job_;
  const Case& subject_;
  Backend& backend_;
  const Dialect& dialect_;
  fs::path folder_;
  std::string fatal_;
  Spy spy_;

  std::uint64_t trials_ = 0;
  std::optional<Failure> wrong_;
  bool is_shrunk_ = false;
  std::optional<Trial> barren_;  // the smallest that gave no values, with its error
  std::string error_;
  std::optional<Trial> unrun_;  // the first of a target that only compiles
  bool is_spoiled_ = false;
  Exhibits exhibits_;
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

Exhibits read_evidence(const Job& job, const std::string& id) {
  const fs::path folder = folder_of(job, id);
  Exhibits exhibits;
  for (const auto& [name, text] : texts_in(exhibits)) *text = contents_if_any(folder / name);
  if (fs::exists(folder / kCase)) exhibits.file = load_case_file(folder / kCase);
  const std::string seen = contents_if_any(folder / kSeen);
  exhibits.seen = column_of(std::as_bytes(std::span(seen)), Type::U64);
  if (!fs::exists(folder / "program"))
    exhibits.why_no_file = exhibits.why_no_program =
        "the worker did not live to say which inputs are to blame";
  return exhibits;
}

}  // namespace lockstep

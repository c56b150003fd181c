// One case from start to end: its steps, then known or new, then shrinking, diagnosis and its record.

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/check/check.hpp"
#include "engine/known/settle.hpp"
#include "engine/known/survey.hpp"
#include "formats/cases/case_text.hpp"
#include "images/difference.hpp"
#include "images/picture_file.hpp"

namespace lockstep {
namespace {

// A program that the backend lacks must not hide a later one that it fails to compile.
void require_all(const std::vector<Program>& programs, Backend& backend) {
  std::optional<NoResult> lack;
  for (const Program& program : programs) {
    try {
      backend.require(program);
    } catch (const NoResult& refusal) {
      if (is_failure(status_for(refusal.kind))) throw;
      lack = refusal;
    }
  }
  if (lack) throw NoResult(*lack);
}

}  // namespace

class CaseRunner {
 public:
  CaseRunner(const Case& subject, const Bench& bench)
      : subject_(subject), bench_(bench), check_(subject.id, bench) {}

  CaseRun run() {
    if (check_.survive([&] { take_steps(); })) check_.survive([&] { follow_up(); });
    CaseResult result = settled();
    if (bench_.known != nullptr) bench_.known->check_support(subject_, result);
    if (is_failure(result.status)) {
      if (check_.pictures_) write_pictures(result);
      result.diagnosis = diagnosis();
      result.plot = check_.dossier_.plot();
    }
    return {result, check_.spoiled_, std::move(check_.failure_)};
  }

 private:
  void take_steps() {
    if (!bench_.backend.runs() && subject_.matter == Matter::Programs) {
      require_all(subject_.programs_under(bench_.seed), bench_.backend);
      check_.result_.status = Status::Compiled;
      return;
    }
    listed_ = check_.standing(
        [&](const KnownFailure& entry) { return any_glob_matches(entry.cases, subject_.id); });
    // What excuses a drawn program depends on the program.
    if (!subject_.drawn) check_.log_.entries = listed_;
    subject_.run(check_);
  }

  [[nodiscard]] bool needs_a_survey() const {
    // Whoever watches the trials wants only those that the case asked for, and makes no record.
    if (subject_.drawn || subject_.matter != Matter::Programs || bench_.watch) return false;
    const FailureLog& log = check_.log_;
    return log.has_unbounded_values() || log.random.unexcused_errors != 0 ||
           std::ranges::any_of(listed_, [&](const KnownFailure* entry) {
             const Origin origin = bench_.known->origin();
             return (origin != Origin::ShippedForAnother &&
                     !entry->pins_for(subject_.id, kSurveyInputs).empty()) ||
                    (origin == Origin::User && entry->pins_too_little() &&
                     log.random.by_entry.contains(entry));
           });
  }

  void survey() {
    if (const std::optional<Program>& program = check_.surveyed_program_)
      check_.survey({.program = *program, .inputs = std::vector<Column>(program->inputs.size())});
    if (check_.drawn_ == 0 || subject_.alone) return;
    for (const std::uint64_t seed : kSurveySeeds) check_.log_.add_to_survey(check_.run_under(seed, subject_));
  }

  // An error has no region and no rate. So where no survey pins it, a seed that is pinned must.
  void run_under_a_pinned_seed() {
    for (const KnownFailure* entry : listed_) {
      if (entry->errors.empty() || !check_.log_.random.by_entry.contains(entry)) continue;
      const std::vector<std::uint64_t> seeds = entry->seeds_pinned_for(subject_.id);
      if (seeds.empty() || std::ranges::count(seeds, bench_.seed) != 0) continue;
      under_other_seeds_[seeds[0]] = check_.run_under(seeds[0], subject_).fingerprint.text();
      return;
    }
  }

  void follow_up() {
    if (needs_a_survey()) {
      survey();
    } else if (!subject_.drawn && subject_.matter == Matter::Programs) {
      run_under_a_pinned_seed();
    }
    const CaseResult so_far = settled();
    const bool is_incomplete =
        std::ranges::count(so_far.known, KnownOutcome::State::Incomplete, &KnownOutcome::state) != 0;
    if (so_far.status == Status::Known && !is_incomplete) return;
    if (check_.failure_) {
      shrink_and_gather_evidence(*check_.failure_);
    } else if (check_.refused_) {
      keep_if_it_fails(*check_.refused_);
    }
    if (check_.log_.has_unbounded_values() && !bench_.watch) describe_fault();
  }

  void shrink_and_gather_evidence(Failure& failure) {
    const Attempt attempt = [&](const Trial& trial) {
      const Outcome outcome = check_.attempt(trial);
      return without_excused(trial, outcome, check_.log_.examine(trial, outcome));
    };
    // A drawn program has been shrunk already, around what excuses it.
    if (!subject_.drawn) shrink(failure, attempt);
    check_.dossier_.complete(failure, subject_.drawn != nullptr, attempt);
  }

  // An error has no element to blame, but most are the program's and show on any one.
  void keep_if_it_fails(const Trial& whole) {
    if (element_count(whole.shape) == 0) return;
    const Expected expected = answer(whole.question(), bench_.dialect);
    Trial trial = part_of(
        root_of(whole.program) != nullptr ? whole : without_undefined(whole, expected, bench_.dialect, 1), 0,
        Shape(whole.shape.size(), 1));
    trial.layouts.clear();
    try {
      static_cast<void>(check_.attempt(trial));
    } catch (const NoResult& refusal) {
      if (refusal.kind != NoResult::Kind::Failed) throw;
      check_.result_.trial = case_text(trial.program, 0, trial.inputs, 1);
      for (SeenError& error : check_.errors_) {
        if (glob_matches(error.glob, first_line(refusal.what()))) error.witness = check_.result_.trial;
      }
    }
  }

  void describe_fault() {
    SeenFault fault = check_.log_.fault(diagnosis());
    if (check_.failure_) fault.witness = check_.result().trial;
    check_.pin_witness(fault, false);
    check_.add_fault(std::move(fault));
  }

  const std::optional<Diagnosis>& diagnosis() {
    if (!diagnosis_) diagnosis_ = check_.dossier_.diagnosis();
    return diagnosis_;
  }

  [[nodiscard]] CaseResult settled() const {
    CaseResult result = check_.result();
    // How many programs are drawn in a given time is chance.
    if (result.wrong && subject_.drawn && bench_.budget.duration.count() > 0) result.wrong->random.clear();
    if (bench_.known == nullptr) return result;
    settle(result, {check_.log_, check_.excuses_, *bench_.known, subject_, bench_.seed, under_other_seeds_});
    return result;
  }

  void write_pictures(CaseResult& result) const {
    const auto& [expected, actual] = *check_.pictures_;
    const auto save = [&](std::string_view name, const Picture& picture) {
      const std::string path =
          fmt::format("{}/{}/{}.png", kPicturesFolder, replace_all(result.id, "/", "."), name);
      write_png(bench_.folder / path, picture);
      result.pictures.push_back(path);
    };
    try {
      save("expected", expected);
      save("actual", actual);
      save("difference", difference(expected, actual));
    } catch (const Error& error) {
      // The finding matters more than its pictures.
      result.message += (result.message.empty() ? "" : "\n") + std::string(error.what());
    }
  }

  const Case& subject_;
  const Bench& bench_;
  Check check_;
  Entries listed_;
  std::map<std::uint64_t, std::string> under_other_seeds_;
  std::optional<Diagnosis> diagnosis_;
};

CaseRun run_case(const Case& subject, const Bench& bench) {
  const auto start = std::chrono::steady_clock::now();
  CaseRun run = CaseRunner(subject, bench).run();
  run.result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return run;
}

}  // namespace lockstep

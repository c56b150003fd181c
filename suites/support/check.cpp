#include "suites/support/check.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "images/difference.hpp"
#include "images/picture_file.hpp"
#include "oracles/case_text.hpp"
#include "suites/support/witness.hpp"

namespace lockstep {
namespace {

Status status_for(NoResult::Kind kind) {
  using enum NoResult::Kind;
  switch (kind) {
    case Unsupported: return Status::Unsupported;
    case Skipped: return Status::Skipped;
    case Failed: return Status::Fail;
    case TimedOut: return Status::Timeout;
    case Crashed:
    case Spoiled: break;
  }
  return Status::Crash;
}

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

std::uint64_t random_of(const std::string& id, std::uint64_t seed, std::uint64_t n) {
  return random_bits(hash64(id, seed), n);
}

Check::Check(const std::string& id, const Bench& bench) : bench_(bench), result_{.id = id} {}

Outcome Check::attempt(const Trial& trial) const {
  const auto run = [&](const Trial& one) {
    return run_trial(one, bench_.backend, bench_.dialect, bench_.threads, news_);
  };
  return bench_.watch ? bench_.watch(trial, run) : run(trial);
}

Outcome Check::expect(const Trial& trial) {
  Outcome outcome;
  try {
    outcome = attempt(trial);
  } catch (const NoResult& refusal) {
    if (refusal.kind == NoResult::Kind::Failed && !refused_) refused_ = trial;
    throw;
  }
  take(trial, outcome);
  return outcome;
}

void Check::take(const Trial& trial, const Outcome& outcome) {
  for (std::size_t kind = 0; kind < kClasses; ++kind) {
    if (outcome.verdict.tally.by_class.at(kind) != 0 && examples_.at(kind).empty())
      examples_.at(kind) = example_of(trial, simplest_mismatch(trial, outcome, ClassSet().set(kind)));
  }
  if (!failure_ && !outcome.verdict.mismatches.empty()) failure_ = {trial, outcome};
  if (!is_aside_) dossier_.add(trial, outcome);
  // The texture unit's bounds are distances, near zero too, so an error in ULP would say nothing.
  if (const WorstError& worst = outcome.verdict.worst; worst.ulp >= 0 && root_of(trial.program) == nullptr)
    measure(worst.ulp, show_operands(trial, worst.element));
  count(outcome.verdict.tally);
  mind(outcome.stray);
}

CaseResult Check::run_witness(const CaseFile& file) const {
  Check witness(result_.id, bench_);
  witness.announced_ = witness.is_aside_ = true;
  witness.survive([&] { witness.expect(trial_of(file)); });
  if (witness.spoiled_) throw NoResult(NoResult::Kind::Spoiled, witness.result_.message);
  return witness.result();
}

std::vector<const KnownFailure*> Check::standing(
    const std::function<bool(const KnownFailure&)>& wanted) const {
  std::vector<const KnownFailure*> entries;
  if (bench_.known == nullptr) return entries;
  for (const Excuse* one :
       bench_.known->excuses(wanted, [&](const CaseFile& file) { return run_witness(file); })) {
    if (one->state == Excuse::State::Stands) entries.push_back(one->entry);
  }
  return entries;
}

void Check::excuse(const KnownFailure& cause) { excused_.insert(cause.reason); }

bool Check::survive(const std::function<void()>& steps) {
  inputs_are_fixed_ = true;
  try {
    steps();
  } catch (const NoResult& refusal) {
    record(refusal);
  }
  return result_.status != Status::Crash && result_.status != Status::Timeout;
}

void Check::record(const NoResult& refusal) {
  const Status status = status_for(refusal.kind);
  if (status == Status::Crash || status == Status::Timeout || !is_failure(result_.status))
    result_.status = status;
  const std::string headline = first_line(refusal.what());
  if (result_.message.find(headline) == std::string::npos) note(refusal.what());
  if (refusal.kind == NoResult::Kind::Spoiled) {
    spoiled_ = true;
    note("the error is sticky, so later cases run in a new process");
  }
  result_.lacks |= status == Status::Unsupported;
  if (!is_failure(status)) return;
  auto same = std::ranges::find(result_.errors, headline, &Trouble::name);
  if (same == result_.errors.end()) same = result_.errors.insert(same, {headline});
  ++same->count;
  same->on_fixed_inputs += inputs_are_fixed_ ? 1 : 0;
}

// An error has no element to blame, but most are the program's and show on any one.
void Check::keep_if_it_fails(const Trial& whole) {
  const std::uint64_t count = element_count(whole.shape);
  if (count == 0) return;
  const Expected expected = answer(whole.question(), bench_.dialect);
  Trial trial = part_of(
      root_of(whole.program) != nullptr ? whole : without_undefined(whole, expected, bench_.dialect, 1), 0,
      Shape(whole.shape.size(), 1));
  trial.layouts.clear();
  try {
    static_cast<void>(attempt(trial));
  } catch (const NoResult& refusal) {
    if (refusal.kind != NoResult::Kind::Failed) throw;
    result_.trial = case_text(trial.program, 0, trial.inputs, 1);
  }
}

void Check::count(const Tally& tally) {
  tally_ += tally;
  if (inputs_are_fixed_) on_fixed_inputs_ += tally;
  announce();
}

bool Check::holds(bool is_right, const std::string& otherwise) {
  ++tally_.judged;
  if (is_right) return true;
  ++tally_.mismatched;
  record(NoResult(NoResult::Kind::Failed, otherwise));
  return false;
}

void Check::count_sweep(const Tally& tally, std::uint64_t by_digest) {
  result_.by_digest = result_.by_digest.value_or(0) + by_digest;
  count(tally);
}

void Check::measure(double error_in_ulp, std::vector<ShownValue> operands) {
  if (!result_.worst || error_in_ulp > result_.worst->ulp)
    result_.worst = {error_in_ulp, std::move(operands)};
}

void Check::mind(const std::string& stray_write) {
  if (!stray_write.empty() && !std::exchange(result_.strayed, true)) note("the kernel " + stray_write);
  announce();
}

void Check::announce() {
  if (failed() && !std::exchange(announced_, true)) bench_.failing(result());
}

void Check::offer(Witness witness) {
  if (!result_.witness) result_.witness = std::move(witness);
}

void Check::note(const std::string& line) { result_.message += result_.message.empty() ? line : '\n' + line; }

void Check::illustrate(Picture expected, Picture actual) {
  if (!pictures_) pictures_.emplace(std::move(expected), std::move(actual));
}

bool Check::narrow(const std::function<void(Check&)>& steps) {
  Check simpler(result_.id, bench_);
  simpler.announced_ = simpler.is_aside_ = true;
  simpler.news_ = news_;
  steps(simpler);
  if (!simpler.failed() || (failure_ && !simpler.failure_)) return false;
  failure_ = std::move(simpler.failure_);
  pictures_ = std::move(simpler.pictures_);
  result_.witness = std::move(simpler.result_.witness);
  return true;
}

void Check::write_pictures() {
  const auto& [expected, actual] = *pictures_;
  const auto save = [&](std::string_view name, const Picture& picture) {
    const std::string path =
        fmt::format("{}/{}/{}.png", kPicturesFolder, replace_all(result_.id, "/", "."), name);
    write_png(bench_.folder / path, picture);
    result_.pictures.push_back(path);
  };
  try {
    save("expected", expected);
    save("actual", actual);
    save("difference", difference(expected, actual));
  } catch (const Error& error) {
    note(error.what());  // The finding matters more than its pictures.
  }
}

std::uint64_t Check::random() {
  inputs_are_fixed_ = false;
  return random_of(result_.id, bench_.seed, drawn_++);
}

CaseResult Check::result() const {
  CaseResult now = result_;
  now.judged = tally_.judged;
  now.allowed = tally_.allowed;
  now.unjudged = tally_.unjudged;
  now.mismatched = tally_.mismatched;
  now.seeded = drawn_ != 0;
  if (failure_) {
    now.witness = witness_of(*failure_);
    const Trial& trial = failure_->trial;
    if (trial.is_dense() && (trial.layouts.empty() || trial.shape.size() == 1)) {
      now.trial = case_text(trial.program, failure_->outcome.verdict.mismatches.front().output, trial.inputs,
                            element_count(trial.shape));
    }
  }
  for (std::size_t kind = 0; kind < kClasses; ++kind) {
    if (const std::uint64_t count = tally_.by_class.at(kind); count != 0)
      now.by_class.push_back(
          {class_names()[kind], count, on_fixed_inputs_.by_class.at(kind), examples_.at(kind)});
  }
  if (tally_.mismatched != 0 || now.strayed) {
    if (!is_failure(now.status)) now.status = Status::Fail;
  } else if (now.status == Status::Pass && tally_.judged == 0) {
    now.status = Status::Unsupported;
    const std::string why =
        tally_.unjudged == 0 ? "the dialect leaves every input undefined" : "no value could be judged";
    now.message.insert(0, now.message.empty() ? why : why + '\n');
  }
  return now;
}

CaseRun run_case(const Case& subject, const Bench& bench) {
  const auto start = std::chrono::steady_clock::now();
  Check check(subject.id, bench);
  std::vector<const Excuse*> excuses;
  const bool can_go_on = check.survive([&] {
    if (!bench.backend.runs() && subject.matter == Matter::Programs) {
      require_all(subject.programs_under(bench.seed), bench.backend);
      check.result_.status = Status::Compiled;
      return;
    }
    if (bench.known != nullptr) {
      excuses = bench.known->excuses(
          [&](const KnownFailure& entry) { return any_glob_matches(entry.cases, subject.id); },
          [&](const CaseFile& file) { return check.run_witness(file); });
    }
    for (const Excuse* excuse : excuses) {
      if (excuse->state == Excuse::State::Stands) check.news_ &= ~excuse->entry->classes;
    }
    subject.run(check);
  });
  if (can_go_on) {
    check.survive([&] {
      if (check.failure_) {
        const Attempt attempt = [&](const Trial& trial) { return check.attempt(trial); };
        shrink(*check.failure_, attempt);
        check.dossier_.complete(*check.failure_, subject.drawn != nullptr, attempt);
      } else if (check.refused_) {
        check.keep_if_it_fails(*check.refused_);
      }
    });
  }
  if (check.pictures_ && check.failed()) check.write_pictures();

  CaseResult result = check.result();
  settle(result, excuses);
  if (!check.excused_.empty() && (result.status == Status::Pass || result.status == Status::Unsupported))
    conclude(result, Status::Known, {check.excused_.begin(), check.excused_.end()});
  if (result.lacks && bench.known != nullptr && bench.known->counts_on(subject)) {
    if (!is_failure(result.status)) result.status = Status::Fail;
    result.message.insert(0, "support was lost: the expectations do not list this case as unsupported\n");
  }
  if (is_failure(result.status)) {
    result.diagnosis = check.dossier_.diagnosis();
    result.plot = check.dossier_.plot();
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return {result, check.spoiled_, std::move(check.failure_)};
}

}  // namespace lockstep

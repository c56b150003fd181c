#include "suites/support/check.hpp"

#include <chrono>
#include <utility>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "images/difference.hpp"
#include "images/picture_file.hpp"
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

Check::Check(const std::string& id, const Bench& bench)
    : bench_(bench), stream_(hash64(id, bench.seed)), result_{.id = id} {}

Outcome Check::attempt(const Trial& trial) const {
  return run_trial(trial, bench_.backend, bench_.dialect, bench_.threads);
}

Outcome Check::expect(const Trial& trial) {
  Outcome outcome = attempt(trial);
  if (!failure_ && !outcome.verdict.mismatches.empty()) failure_ = {trial, outcome};
  if (const WorstError& worst = outcome.verdict.worst; worst.ulp >= 0)
    measure(worst.ulp, show_operands(trial, worst.element));
  count(outcome.verdict.tally);
  mind(outcome.stray);
  return outcome;
}

void Check::count(const Tally& tally) {
  tally_ += tally;
  announce();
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
  if (!stray_write.empty() && !std::exchange(strayed_, true)) note("the kernel " + stray_write);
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
  simpler.announced_ = true;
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

std::uint64_t Check::random() { return random_bits(stream_, drawn_++); }

CaseResult Check::result() const {
  CaseResult now = result_;
  now.judged = tally_.judged;
  now.allowed = tally_.allowed;
  now.mismatched = tally_.mismatched;
  if (failure_) now.witness = witness_of(*failure_);
  for (unsigned kind = 0; tally_.classes >> kind != 0; ++kind) {
    if ((tally_.classes >> kind & 1U) != 0) now.classes.push_back(name_of(static_cast<MismatchClass>(kind)));
  }
  if (failed()) {
    if (strayed_ || now.status != Status::Pass) now.classes.emplace_back("other");
    if (!is_failure(now.status)) now.status = Status::Fail;
  } else if (now.status == Status::Pass && tally_.judged == 0) {
    now.status = Status::Unsupported;
    now.message.insert(0, now.message.empty() ? "the dialect leaves every input undefined"
                                              : "the dialect leaves every input undefined\n");
  }
  return now;
}

CaseRun run_case(const Case& subject, const Bench& bench) {
  const auto start = std::chrono::steady_clock::now();
  Check check(subject.id, bench);
  bool spoiled = false;
  try {
    if (bench.backend.runs()) {
      subject.run(check);
      if (check.failure_) shrink(*check.failure_, [&](const Trial& trial) { return check.attempt(trial); });
    } else {
      require_all(subject.programs(), bench.backend);
      check.result_.status = Status::Compiled;
    }
  } catch (const NoResult& refusal) {
    check.result_.status = status_for(refusal.kind);
    check.note(refusal.what());
    spoiled = refusal.kind == NoResult::Kind::Spoiled;
    if (spoiled) check.note("the error is sticky, so later cases run in a new process");
  }
  if (check.pictures_) check.write_pictures();
  check.result_.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return {check.result(), spoiled};
}

}  // namespace lockstep

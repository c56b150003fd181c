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
  tally_ += outcome.verdict.tally;
  if (!outcome.stray.empty() && !std::exchange(strayed_, true)) note("the kernel " + outcome.stray);
  if (!failure_ && !outcome.verdict.mismatches.empty()) failure_ = {trial, outcome};
  return outcome;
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

void Check::conclude() {
  result_.judged = tally_.judged;
  result_.allowed = tally_.allowed;
  result_.mismatched = tally_.mismatched;
  if (failure_) result_.witness = witness_of(*failure_);
  if (pictures_) write_pictures();
  if (failed()) {
    if (!is_failure(result_.status)) result_.status = Status::Fail;
  } else if (result_.status == Status::Pass && tally_.judged == 0) {
    result_.status = Status::Unsupported;
    note("the dialect leaves every input undefined");
  }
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
  check.conclude();
  check.result_.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return {std::move(check.result_), spoiled};
}

}  // namespace lockstep

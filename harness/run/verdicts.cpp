#include "harness/run/verdicts.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "backends/bindings/binding.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/expectations/error_globs.hpp"
#include "formats/expectations/fingerprint.hpp"

namespace lockstep {
namespace {

// A compiler that runs out of room need not say so, and has cleaned up by the time that we look.
constexpr std::uintmax_t kLeastScratch = std::uintmax_t{16} << 20U;

bool mentions(const CaseResult& result, const std::string& words) {
  return result.message.find(words) != std::string::npos;
}

// As by a scheduler, which signals every process of a job in some order, or for want of memory.
bool was_killed_from_outside(const CaseResult& result) {
  const auto by = [&](int signal) {
    return mentions(result, Exit{.signal = signal}.describe()) ||
           mentions(result, Exit{.code = 128 + signal}.describe());
  };
  return is_failure(result.status) && std::ranges::any_of(std::array{SIGKILL, SIGTERM, SIGINT, SIGHUP}, by);
}

// No disk makes a value wrong, but it may cause any other failure.
void refuse_if_the_disk_is_full(const CaseResult& result, const fs::path& scratch) {
  if (result.mismatched != 0 || result.message.empty()) return;
  for (const int cause : {ENOSPC, EDQUOT}) {
    if (const std::string words = std::generic_category().message(cause); mentions(result, words))
      throw Error("{} met a full disk ({}): {}", result.id, words, first_lines(result.message, 3));
  }
  std::error_code unknown;
  if (is_failure(result.status) && fs::space(scratch, unknown).available < kLeastScratch)
    throw Error("the disk of {} is full, and may be why {} failed", scratch.string(), result.id);
}

// A case too large for the card is skipped. With no room even for a small one, nothing is being tested.
void refuse_if_the_card_is_full(const CaseResult& result) {
  if (result.status != Status::Skipped || result.id.starts_with("runtime/")) return;
  for (const char* doing : {"allocating 0.0 GiB", "loading the module"}) {
    if (mentions(result, fmt::format("{} failed with error {} (", doing, cuda::kOutOfMemory)))
      throw Error("the card's memory is full, as if another job held it: {}", first_line(result.message));
  }
}

void remark(CaseResult& result, const std::string& line) {
  if (!mentions(result, line)) result.message += result.message.empty() ? line : '\n' + line;
}

// What differs between two runs on the same inputs cannot be pinned.
void keep_what_recurs(WrongValues& first, const WrongValues& again) {
  bool is_erratic = false;
  for (const auto member : {&WrongValues::fixed, &WrongValues::random, &WrongValues::survey}) {
    if ((first.*member).empty() || first.*member == again.*member) continue;
    first.*member = varying_fingerprint(std::max(count_in(first.*member), count_in(again.*member)));
    is_erratic = true;
  }
  for (SeenFault& fault : first.faults) {
    for (std::string* pin : {&fault.witness_values, &fault.witness_survey}) {
      if (is_erratic && !pin->empty()) *pin = varying_fingerprint(count_in(*pin));
    }
  }
  for (SeenError& error : first.errors) {
    if (std::ranges::count(again.errors, error.glob, &SeenError::glob) != 0) continue;
    for (const SeenError& other : again.errors)
      error.glob = error_glob(error.glob, differing_numbers(error.glob, other.glob));
  }
}

// What failed keeps its witness, its counts and its pictures.
void weigh_against(CaseResult& failure, const CaseResult& again) {
  const std::string nothing(Fingerprint::kNothingWrong);
  // A run that ended in another way says nothing of the values.
  const bool is_comparable =
      again.status == failure.status || (!is_failure(again.status) && again.judged != 0);
  if (failure.wrong && is_comparable)
    keep_what_recurs(*failure.wrong, again.wrong.value_or(WrongValues{nothing, nothing}));
  if (again.status == Status::Pass || again.status == Status::Known || again.status == Status::Compiled) {
    remark(failure,
           fmt::format("this did not recur: the case ended in `{}`, and in `{}` when it was run again",
                       name_of(failure.status), name_of(again.status)));
    failure.status = Status::Flaky;
  } else if (again.status != failure.status) {
    remark(failure, fmt::format("when it was run again, it ended in `{}`", name_of(again.status)));
  } else if (again.judged == failure.judged && again.mismatched != failure.mismatched) {
    remark(failure, fmt::format("when it was run again, {} values were wrong", again.mismatched));
  }
}

}  // namespace

Verdicts::Verdicts(const Job& job, std::vector<CaseResult>& results)
    : job_(job), results_(results), phases_(job.ids.size(), Phase::Waiting) {
  results.clear();
  for (const std::string& id : job.ids)
    results.push_back({.id = id, .status = Status::Skipped, .message = "the run stopped before this case"});
}

void Verdicts::recall(std::size_t number, Phase phase, CaseResult result) {
  phases_[number] = phase;
  results_[number] = std::move(result);
}

std::size_t Verdicts::count(Phase phase) const {
  return static_cast<std::size_t>(std::ranges::count(phases_, phase));
}

void Verdicts::reach(unsigned reruns, const Observer& observer,
                     const std::function<void(std::size_t)>& changed) {
  observer_ = observer;
  changed_ = changed;
  // A case that is killed twice has most likely brought it on itself.
  for (const bool forgives : {true, false}) {
    run(job_, false, [&](std::size_t number, CaseResult result) {
      if (forgives && was_killed_from_outside(result)) {
        observer_.warn(fmt::format("{} will start anew: {}", result.id, first_line(result.message)));
      } else {
        take_first(number, std::move(result), reruns != 0);
      }
    });
  }
  Job again = job_;
  again.folder = fs::path(job_.scratch) / "again";  // The pictures of the first failure stay.
  again.duration *= 2;                              // The tree that failed must be reached on a slower day.
  std::vector<unsigned> done(phases_.size());
  for (unsigned round = 0; round <= reruns; ++round) {
    run(again, true, [&](std::size_t number, const CaseResult& result) {
      // The last round is only for those that were forgiven a kill.
      if (round == reruns || !was_killed_from_outside(result))
        take_rerun(number, result, ++done[number] == reruns || round == reruns);
    });
  }
}

void Verdicts::run(Job job, bool are_reruns, const Take& take) {
  std::vector<std::size_t> numbers;
  job.ids.clear();
  for (std::size_t number = 0; number < phases_.size(); ++number) {
    if (are_reruns ? phases_[number] != Phase::First : has_ended(number)) continue;
    numbers.push_back(number);
    job.ids.push_back(job_.ids[number]);
  }
  job.has_answered =
      are_reruns || std::ranges::any_of(results_, [](const CaseResult& one) { return one.judged != 0; });
  Observer observer = observer_;
  observer.finished = [&](std::size_t place, CaseResult result) {
    refuse_if_the_disk_is_full(result, job.scratch);
    refuse_if_the_card_is_full(result);
    take(numbers[place], std::move(result));
  };
  observer.failing = [&](std::size_t place, CaseResult so_far) {
    if (phases_[numbers[place]] != Phase::Waiting) return;
    results_[numbers[place]] = std::move(so_far);
    set(numbers[place], Phase::Seen);
  };
  supervise(job, observer);
}

void Verdicts::take_first(std::size_t number, CaseResult result, bool will_rerun) {
  if (phases_[number] == Phase::Seen && !is_failure(result.status)) {
    weigh_against(results_[number], result);
    set(number, Phase::Final);
    return;
  }
  results_[number] = std::move(result);
  set(number, will_rerun && is_failure(results_[number].status) ? Phase::First : Phase::Final);
}

void Verdicts::take_rerun(std::size_t number, const CaseResult& again, bool is_last) {
  weigh_against(results_[number], again);
  if (is_last || results_[number].status == Status::Flaky) set(number, Phase::Final);
}

void Verdicts::set(std::size_t number, Phase phase) {
  phases_[number] = phase;
  changed_(number);
}

}  // namespace lockstep

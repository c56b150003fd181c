#include "harness/farm/watch.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/system/process.hpp"
#include "base/text.hpp"
#include "harness/farm/holds.hpp"
#include "reports/merge/gather.hpp"

namespace lockstep::farm {
namespace {

using Clock = std::chrono::steady_clock;

// Polling starts fast, so that a short night's end is seen soon, and slows down to spare Slurm's controller.
constexpr Seconds kShortestPause{0.5};
constexpr Seconds kLongestPause{30};
constexpr double kPausesSoFar = 30;

constexpr Seconds kCancelling{45};  // more than Slurm's usual KillWait
constexpr std::time_t kLongestSilence = 600;
constexpr int kFirstSignalStatus = 129;

// A signal handler writes these.
std::atomic<int> last_signal;
std::atomic<int> signals;

std::time_t now() { return std::time(nullptr); }

// False if more than `allowed` signals have come, which cuts it short.
bool pause_for(Seconds span, int allowed) {
  for (const auto end = Clock::now() + span; signals <= allowed && Clock::now() < end;)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  return signals <= allowed;
}

std::string local_time(std::time_t time, const char* format) {
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, localtime_r(&time, &parts))};
}

// For a job that left no ending. Slurm forgets a job some minutes after it ends.
std::string loss_in(const std::string& state) {
  const std::map<std::string, std::string> losses{{"", "vanished from the queue"},
                                                  {"BOOT_FAIL", "was lost with its node"},
                                                  {"CANCELLED", "was cancelled by someone else"},
                                                  {"COMPLETED", "ended before its runs did"},
                                                  {"NODE_FAIL", "was lost with its node"},
                                                  {"OUT_OF_MEMORY", "ran out of memory"},
                                                  {"PREEMPTED", "was pre-empted"},
                                                  {"TIMEOUT", "reached its time limit"}};
  return losses.contains(state) ? losses.at(state) : "ended as " + state;
}

bool was_killed(const RunStatuses& ending) {
  return std::ranges::any_of(ending.statuses, [](int status) { return status >= kFirstSignalStatus; });
}

bool is_sound(const RunStatuses& ending) {
  return !ending.statuses.empty() && std::ranges::max(ending.statuses) <= 1;
}

// A run with a finding exits with 1 even if it stopped, so only its reports say whether it finished.
bool has_all_reports(const Job& job, const Night& night) {
  return std::ranges::all_of(job.runs, [&](const Run& run) {
    const fs::path folder = night.runs() / job.name / run.name;
    if (std::error_code ignored; !fs::exists(folder, ignored)) return false;
    const merge::Found found = merge::find_files({folder}, {});
    merge::Names names;
    std::set<std::string> cards;
    for (const merge::Run& one : merge::read_runs(found, names, {}).runs) {
      if ((!one.counts_tonight() && !one.is_replay) || !one.head.stopped.empty()) return false;
      if (!one.head.target.card.empty()) cards.insert(one.head.target.card);
    }
    return found.gaps.empty() && cards.size() >= run.cards;
  });
}

struct Watched {
  Job job;
  slurm::Queued queued;  // as last seen; with no id while it is not submitted
  std::uint64_t losses = 0;
  std::string last_loss;
  std::string refusal;              // sbatch's last, if that may pass
  std::set<std::string> withdrawn;  // the ids of its jobs that the farm has cancelled
  std::optional<std::time_t> stuck_since;
  std::optional<JobOutcome> outcome;

  [[nodiscard]] bool is_pending() const { return !outcome && queued.state == "PENDING"; }
};

class Watch {
 public:
  Watch(const std::vector<Job>& jobs, const Farm& farm, const Night& night, Console& console)
      : farm_(farm), night_(night), console_(console) {
    for (const Job& job : jobs) {
      Watched& one = all_.emplace_back(Watched{job});
      if (!job.obstacle.empty()) give_up(one, job.obstacle);
      const std::optional<RunStatuses> ending = read_run_statuses(job, night);
      if (!one.outcome && ending && is_sound(*ending) && has_all_reports(job, night))
        one.outcome = JobOutcome{ending};
    }
  }

  void wait() {
    say(fmt::format("{} job{}, named {}, until {}", all_.size(), all_.size() == 1 ? "" : "s", night_.name,
                    local_time(farm_.deadline, "%F %T")));
    for (const auto start = Clock::now(); signals == 0 && now() < farm_.deadline;) {
      look();
      show_progress();
      if (std::ranges::all_of(all_, [](const Watched& one) { return one.outcome.has_value(); })) return;
      const Seconds span =
          std::clamp<Seconds>((Clock::now() - start) / kPausesSoFar, kShortestPause, kLongestPause);
      pause_for(std::min(span, Seconds(farm_.deadline - now())), 0);
    }
    say(why_stopped() + "; cancelling its jobs");
  }

  // By their name, which also reaches one whose id sbatch never gave. Then waits for them to write what they
  // have found, unless one more signal comes.
  void cancel() {
    const int allowed = signals;
    if (std::ranges::all_of(all_, [](const Watched& one) { return one.outcome.has_value(); })) return;
    try {
      slurm::cancel(night_.name);
      const auto end = Clock::now() + kCancelling;
      while (!std::ranges::all_of(slurm::queue(night_.name), &slurm::Queued::has_ended)) {
        if (Clock::now() > end || !pause_for(kShortestPause, allowed)) return;
      }
    } catch (const Error& error) {
      console_.warn(
          fmt::format("jobs may be left; end them with `scancel --name={}`: {}", night_.name, error.what()));
    }
  }

  std::vector<JobOutcome> outcomes() {
    const std::set<fs::path> files = files_now();
    std::vector<JobOutcome> outcomes;
    for (Watched& one : all_) {
      if (!one.outcome && !take_ending(one, files)) give_up(one, why_stopped() + " " + standing_of(one));
      outcomes.push_back(*one.outcome);
    }
    show_progress();
    return outcomes;
  }

 private:
  void say(const std::string& line) { console_.say(fmt::format("{} {}\n", local_time(now(), "%T"), line)); }

  static std::string why_stopped() { return signals == 0 ? "the deadline came" : "the farm was interrupted"; }

  static std::string standing_of(const Watched& one) {
    const slurm::Queued& queued = one.queued;
    std::string text = fmt::format("while job {} ran", queued.id);
    if (one.is_pending()) text = fmt::format("while job {} waited ({})", queued.id, queued.reason);
    if (queued.id.empty()) text = "before it was submitted" + (one.refusal.empty() ? "" : ": " + one.refusal);
    return one.last_loss.empty() ? text : fmt::format("{}; {}", text, one.last_loss);
  }

  void give_up(Watched& one, const std::string& why) {
    one.outcome = JobOutcome{.loss = why};
    say(fmt::format("{}: missing: {}", one.job.name, why));
  }

  // NFS goes on denying a file that was once asked for in vain, but lists it at once.
  [[nodiscard]] std::set<fs::path> files_now() const {
    std::set<fs::path> files;
    std::error_code error;
    for (fs::directory_iterator at(night_.jobs(), error); !error && at != fs::directory_iterator();
         at.increment(error))
      files.insert(at->path());
    return files;
  }

  // Whatever the queue says: a job can stay there for long after its script has ended.
  bool take_ending(Watched& one, const std::set<fs::path>& files) {
    const Job& job = one.job;
    if (one.queued.id.empty() || !files.contains(file_of(job, night_, "ended"))) return false;
    const std::optional<RunStatuses> ending = read_run_statuses(job, night_);
    if (!ending || was_killed(*ending)) return false;
    if (ending->statuses.empty()) {
      const std::string words = last_words(job, night_);
      give_up(one, "a set-up line failed" + (words.empty() ? "" : ": " + words));
    } else {
      one.outcome = JobOutcome{ending};
    }
    return true;
  }

  void take_loss(Watched& one, const std::string& state, const std::set<fs::path>& files) {
    const Job& job = one.job;
    const bool run_killed = files.contains(file_of(job, night_, "ended")) && state == "COMPLETED";
    std::string loss =
        fmt::format("job {} {}", one.queued.id, run_killed ? "had a run killed" : loss_in(state));
    if (!run_killed && (state == "FAILED" || state == "COMPLETED")) {
      const std::string words = last_words(job, night_);
      loss += words.empty() ? ", and its log is empty; can the node write to --out?" : ": " + words;
    }
    one.queued = {};
    const bool is_final =
        state == "CANCELLED" || state == "DEADLINE" || (state == "COMPLETED" && !run_killed);
    // The site's limit may be far shorter than the night, and the runs go on from their journals.
    if (state == "TIMEOUT" && job.node.minutes && minutes_for(job, farm_, now())) {
      say(fmt::format("{}: {}; submitting it again", job.name, loss));
      one.last_loss = loss;
    } else if (is_final || ++one.losses > farm_.retries) {
      give_up(one,
              one.losses > 1 ? fmt::format("{} (attempt {})", loss, one.losses + (is_final ? 1 : 0)) : loss);
    } else {
      say(fmt::format("{}: {}; submitting it again ({} of {})", job.name, loss, one.losses, farm_.retries));
      one.last_loss = loss;
    }
  }

  // A job is known by its script, so that one is adopted if its id never came, or came to an earlier watch.
  void follow(const std::vector<slurm::Queued>& queue) {
    std::map<std::string, const slurm::Queued*> by_id;
    std::map<fs::path, const slurm::Queued*> live;
    for (const slurm::Queued& queued : queue) {
      by_id[queued.id] = &queued;
      if (!queued.has_ended()) live[queued.script] = &queued;
    }
    // After the queue was read, so that a job which has ended there has its ending here.
    const std::set<fs::path> files = files_now();
    for (Watched& one : all_) {
      if (one.outcome) continue;
      const fs::path script = file_of(one.job, night_, "sh");
      if (one.queued.id.empty() && live.contains(script) && !one.withdrawn.contains(live.at(script)->id))
        one.queued = *live.at(script);
      if (one.queued.id.empty() || take_ending(one, files)) continue;
      const auto found = by_id.find(one.queued.id);
      if (found != by_id.end() && !found->second->has_ended()) {
        one.queued = *found->second;
      } else {
        take_loss(one, found == by_id.end() ? "" : found->second->state, files);
      }
    }
  }

  // Whether the job has been changed so as to get round a hold, and is to be submitted anew.
  bool try_another_way(Watched& one, Hold hold, const std::string& reason) {
    Job& job = one.job;
    const std::optional<std::uint64_t> minutes = shorter_than(minutes_for(job, farm_, now()).value_or(0));
    if (hold == Hold::TooLong && minutes) {
      job.node.minutes = minutes;
      say(fmt::format("{}: {}; asking for {} minutes", job.name, reason, *minutes));
    } else if ((hold == Hold::Closed || hold == Hold::PartitionDown) && !job.elsewhere.empty()) {
      job.node = job.elsewhere.front();
      job.elsewhere.erase(job.elsewhere.begin());
      say(fmt::format("{}: {}; trying the partition {}", job.name, reason, job.node.partition));
    } else {
      return false;
    }
    one.queued = {};
    one.stuck_since.reset();
    return true;
  }

  // Slurm is asked each thing once in a look.
  bool has_jobs(const std::string& option, const std::string& states = "RUNNING,COMPLETING,CONFIGURING") {
    const std::string question = option + states;
    if (!answers_.contains(question)) answers_.emplace(question, slurm::has_jobs(option, states));
    return answers_.at(question);
  }

  // Whether no job's end would lift it.
  bool is_standing(Hold hold, const slurm::Queued& queued) {
    switch (hold) {
      case Hold::None: return false;
      case Hold::UsersLimit: return !has_jobs(slurm::this_user());
      case Hold::AccountsLimit: return !has_jobs("--account=" + queued.account);
      case Hold::QosLimit: return !has_jobs("--qos=" + queued.qos);
      case Hold::TooManySubmitted:
        return !has_jobs(slurm::this_user(), "PENDING,RUNNING,COMPLETING,CONFIGURING");
      default: return true;
    }
  }

  [[nodiscard]] bool is_out_of_patience(Watched& one, bool is_stuck) const {
    if (!is_stuck) {
      one.stuck_since.reset();
      return false;
    }
    if (!one.stuck_since) one.stuck_since = now();
    return now() - *one.stuck_since >= farm_.patience;
  }

  // A node that is down may be back soon, and a hold be lifted, but neither must keep the page until the
  // deadline.
  void check_pending(Watched& one, const std::string& trouble) {
    const slurm::Queued queued = one.queued;
    const Hold hold = hold_in(queued.reason);
    // Slurm shows no reason for a while as it considers a job again.
    if (trouble.empty() && queued.reason == "None") return;
    const bool is_final = hold == Hold::TooLong || hold == Hold::TooLarge || hold == Hold::Closed ||
                          (hold == Hold::PartitionDown && !one.job.elsewhere.empty());
    if (!is_final && !is_out_of_patience(one, !trouble.empty() || is_standing(hold, queued))) return;
    slurm::cancel(night_.name, queued.id);
    one.withdrawn.insert(queued.id);
    if (try_another_way(one, hold, queued.reason)) return;
    const char* advice = hold == Hold::TooLarge || hold == Hold::UsersLimit
                             ? "; the keys 'cards' and 'sbatch' can ask for less"
                             : "";
    const std::string why = is_final || trouble.empty()
                                ? fmt::format("Slurm does not start its job ({}){}", queued.reason, advice)
                                : "its node is " + trouble;
    give_up(one, one.last_loss.empty() ? why : fmt::format("{}; {}", why, one.last_loss));
  }

  void check_pending() {
    if (std::ranges::none_of(all_, &Watched::is_pending)) return;
    std::map<std::string, std::string> troubles = slurm::troubles();
    for (Watched& one : all_) {
      if (one.is_pending()) check_pending(one, troubles[one.job.node.name]);
    }
  }

  void submit(Watched& one) {
    fs::remove(file_of(one.job, night_, "ended"));
    try {
      one.queued = {slurm::submit(sbatch_command(one.job, farm_, night_, now())), "PENDING",
                    "just submitted"};
      one.refusal.clear();
      one.stuck_since.reset();
    } catch (const Error& error) {
      const Hold hold = hold_in(error.what());
      if (slurm::is_passing(error.what())) {
        one.refusal = error.what();
        throw;
      }
      if (hold == Hold::TooManySubmitted && !is_out_of_patience(one, is_standing(hold, {}))) {
        one.refusal = error.what();
        if (std::exchange(last_refusal_, one.refusal) != one.refusal)
          console_.warn(one.refusal + "; trying again");
      } else if (!try_another_way(one, hold, error.what())) {
        give_up(one, error.what());
      }
      return;
    }
    // Slurm says at once that a partition is closed, and on a busy cluster soon puts another reason in its
    // place.
    for (const slurm::Queued& queued : slurm::queue(night_.name, one.queued.id)) {
      if (queued.id != one.queued.id || queued.state != "PENDING") continue;
      one.queued = queued;
      if (hold_in(queued.reason) == Hold::Closed) check_pending(one, "");
    }
  }

  // A controller that does not answer has lost no job.
  void look() {
    try {
      follow(slurm::queue(night_.name));
      answers_.clear();
      check_pending();
      std::set<const Group*> full;  // Other groups may have other limits.
      for (Watched& one : all_) {
        if (one.outcome || !one.queued.id.empty() || signals != 0 || now() >= farm_.deadline) continue;
        if (full.contains(one.job.group) && !is_out_of_patience(one, is_standing(Hold::TooManySubmitted, {})))
          continue;
        submit(one);
        if (!one.refusal.empty()) full.insert(one.job.group);
      }
      complaint_.clear();
    } catch (const Error& error) {
      if (complaint_ != error.what()) console_.warn(fmt::format("{}; trying again", error.what()));
      complaint_ = error.what();
    }
  }

  void show_progress() {
    std::size_t ended = 0;
    std::size_t missing = 0;
    std::size_t running = 0;
    for (const Watched& one : all_) {
      if (one.outcome) {
        ++(one.outcome->ending ? ended : missing);
      } else if (!one.queued.id.empty() && !one.is_pending()) {
        ++running;
      }
    }
    const std::string line = fmt::format("{} ended, {} running, {} waiting, {} missing", ended, running,
                                         all_.size() - ended - missing - running, missing);
    if (line == progress_ && now() - shown_ < kLongestSilence) return;
    say(progress_ = line);
    shown_ = now();
  }

  const Farm& farm_;
  const Night& night_;
  Console& console_;
  std::vector<Watched> all_;
  std::map<std::string, bool> answers_;
  std::string complaint_;
  std::string last_refusal_;
  std::string progress_;
  std::time_t shown_ = 0;
};

}  // namespace

// Not unwind_on_interrupt, after which no command could be waited for, and scancel must be.
void catch_interruptions() {
  static_cast<void>(std::signal(SIGPIPE, [](int) {}));
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const auto note = [](int number) {
      last_signal = number;
      ++signals;
    };
    // Under nohup a hang-up is meant to be ignored.
    if (std::signal(signal, note) == SIG_IGN) static_cast<void>(std::signal(signal, SIG_IGN));
  }
}

int interruption() { return last_signal; }

std::vector<JobOutcome> watch(const std::vector<Job>& jobs, const Farm& farm, const Night& night,
                              Console& console) {
  Watch watch(jobs, farm, night, console);
  try {
    watch.wait();
  } catch (const std::exception&) {
    watch.cancel();
    throw;
  }
  watch.cancel();
  return watch.outcomes();
}

}  // namespace lockstep::farm

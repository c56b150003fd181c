#include "harness/run/supervisor/supervisor.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "harness/run/supervisor/card_access.hpp"
#include "harness/run/supervisor/child.hpp"
#include "harness/run/supervisor/turns.hpp"
#include "reports/json.hpp"

namespace lockstep {
namespace {

using enum Message::Kind;
using Numbers = std::vector<std::size_t>;  // of cases in the whole job

class Supervisor {
 public:
  Supervisor(const Job& job, const Observer& observer) : job_(job), observer_(observer) {}

  void run(const Numbers& all) {
    for (waiting_ = {all}; !waiting_.empty();) {
      const Numbers numbers = std::move(waiting_.back());
      waiting_.pop_back();
      if (!numbers.empty()) run_worker(numbers);
    }
    if (!unexplained_.empty()) observer_.warn("this did not happen again with fewer cases: " + unexplained_);
  }

 private:
  void run_worker(const Numbers& numbers) {
    Job part = job_;
    part.ids.clear();
    for (const std::size_t number : numbers) part.ids.push_back(job_.ids[number]);
    const fs::path file = fs::path(job_.scratch) / "job";
    write_file(file, encode(part));
    if (const std::optional<cuda::Card> card = job_.card()) require_free(*card, job_.target.libcuda);
    // What a killed compiler leaves behind then goes with the scratch folder.
    Child worker({kWorkerWord, file}, {"TMPDIR=" + job_.scratch});
    if (!worker.next(std::max(timeout(), kLeastTimeToStart))) throw Error("{}", worker.death("starting").how);

    if (prepare(worker)) {
      run_cases(worker, numbers);
    } else if (numbers.size() == 1) {
      blame(numbers[0], worker.death("it compiled or loaded this case's kernels"));
      unexplained_.clear();
    } else {
      // Any of them may be the cause.
      unexplained_ = worker.death("it compiled or loaded kernels").how;
      const auto middle = numbers.begin() + (std::ssize(numbers) / 2);
      waiting_.emplace_back(middle, numbers.end());
      waiting_.emplace_back(numbers.begin(), middle);
    }
  }

  bool prepare(Child& worker) {
    // The worker times its compilers itself. This is for a driver that hangs on what they made.
    const Seconds limit = (2 * timeout()) + Seconds(2);
    while (const std::optional<Message> message = worker.next(limit)) {
      if (message->kind == Prepared) return true;
      observer_.compiling(message->done, message->total);
    }
    return false;
  }

  void run_cases(Child& worker, const Numbers& numbers) {
    std::set<std::size_t> open(numbers.begin(), numbers.end());
    for (bool alive = true; alive;) {
      if (open.empty()) {
        if (!worker.finish(timeout() + job_.grace()))
          observer_.warn(worker.death("it shut down, after its last case").how);
        return;
      }
      const std::optional<Message> message = worker.next(timeout(), job_.grace());
      if (message && message->kind == Alive) {
        if (message->total != 0) observer_.long_cases(message->done, message->total);
        continue;
      }
      if (message && message->kind == Failing) {
        note(numbers.at(message->done), parse_case_result(message->text));
        continue;
      }
      alive = message && message->kind == Result;
      if (message) finish(numbers.at(message->done), parse_case_result(message->text));
      open.erase(message ? numbers.at(message->done) : find_the_guilty(worker, numbers, open));
    }
    waiting_.emplace_back(open.begin(), open.end());
  }

  void note(std::size_t number, const CaseResult& so_far) {
    found_[number] = so_far;
    if (observer_.failing) observer_.failing(number, so_far);
  }

  // Blames one case for a worker's death, and returns its number.
  [[nodiscard]] std::size_t find_the_guilty(const Child& worker, const Numbers& numbers,
                                            const std::set<std::size_t>& open) const {
    const std::optional<std::uint64_t> turn =
        job_.adapter || job_.is_staged ? std::nullopt : turn_holder(job_.turn_record());
    const bool caught = turn && *turn < numbers.size() && open.contains(numbers[*turn]);
    const std::size_t number = caught ? numbers[*turn] : *open.begin();
    blame(number,
          worker.death(caught ? "the backend ran this case"
                              : "this case was the oldest unfinished, but outside any call to the backend; "
                                "the cause may lie in Lockstep"));
    return number;
  }

  // What the case had found by then is kept.
  void blame(std::size_t number, const WorkerFailure& death) const {
    CaseResult result = found_.contains(number) ? found_.at(number) : CaseResult{.id = job_.ids[number]};
    result.status = death.status;
    result.seconds = death.seconds;
    result.message = result.message.empty() ? death.how : death.how + '\n' + result.message;
    observer_.finished(number, std::move(result));
  }

  // A case is run again if another's fault ended its worker. A failure that it met the first time still
  // counts.
  void finish(std::size_t number, const CaseResult& result) const {
    observer_.finished(number,
                       !is_failure(result.status) && found_.contains(number) ? found_.at(number) : result);
  }

  [[nodiscard]] Seconds timeout() const { return Seconds(job_.timeout); }

  const Job& job_;
  const Observer& observer_;
  std::vector<Numbers> waiting_;             // the next is last
  std::map<std::size_t, CaseResult> found_;  // by failing cases, before they ended
  std::string unexplained_;
};

}  // namespace

// The runtime suite comes first, since it says why a binding does not start, which ends the others.
void supervise(const Job& job, const Observer& observer) {
  Job part = job;
  for (const bool is_staged : {true, false}) {
    Numbers numbers;
    for (std::size_t number = 0; number < job.ids.size(); ++number) {
      if (job.ids[number].starts_with("runtime/") == is_staged) numbers.push_back(number);
    }
    part.is_staged = is_staged;
    if (!numbers.empty())
      in_turn_at(job.card(), job.target.libcuda, [&] { Supervisor(part, observer).run(numbers); });
  }
}

}  // namespace lockstep

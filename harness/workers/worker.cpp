#include "harness/workers/worker.hpp"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <iterator>
#include <mutex>
#include <unordered_map>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "harness/plan/catalogue.hpp"
#include "harness/workers/messages.hpp"
#include "harness/workers/turns.hpp"
#include "reports/json.hpp"
#include "suites/support/check.hpp"

namespace lockstep {
namespace {

using enum Message::Kind;

// More would only queue for the backend.
constexpr unsigned kMostCasesAtOnce = 5;

void tell(const Message& message) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (!send_line(kChannel, encode(message))) _exit(2);
}

// Tells the supervisor that cases are getting on, however many share the backend and however long each is.
class Pulse {
 public:
  explicit Pulse(Seconds period) : period_(period) {}

  void beat() {
    const Clock::time_point now = Clock::now();
    Clock::time_point last = last_;
    if (now - last >= period_ && last_.compare_exchange_strong(last, now)) tell({Alive});
  }

 private:
  using Clock = std::chrono::steady_clock;

  Seconds period_;
  std::atomic<Clock::time_point> last_ = Clock::now();
};

std::vector<const Case*> cases_named(const std::vector<std::string>& ids, const Catalogue& catalogue) {
  std::unordered_map<std::string_view, const Case*> by_id;
  for (const Case& one : catalogue.cases()) by_id.emplace(one.id, &one);
  std::vector<const Case*> cases;
  for (const std::string& id : ids) {
    if (!by_id.contains(id)) throw Error("the file behind {} went away during the run", id);
    cases.push_back(by_id.at(id));
  }
  return cases;
}

void prepare(Backend& backend, const std::vector<const Case*>& cases) {
  std::vector<Program> programs;
  for (const Case* one : cases) std::ranges::move(one->programs(), std::back_inserter(programs));
  try {
    backend.prepare(programs,
                    [](std::size_t done, std::size_t total) { tell({Compiling, "", done, total}); });
  } catch (const NoResult& sticky) {
    // To the supervisor this is a death like any other, and it narrows down the case to blame.
    static_cast<void>(std::fputs(sticky.what(), stderr));
    _exit(1);
  }
}

void work(const Job& job) {
  const Catalogue catalogue(job.pictures);
  const std::vector<const Case*> cases = cases_named(job.ids, catalogue);
  const Dialect dialect = load_dialect(job.dialect, job.target.math);
  const std::unique_ptr<Backend> backend =
      cuda::make_backend(job.target, {DiskCache(job.cache), job.scratch, Seconds(job.timeout)}, job.jobs);
  tell({Started});
  prepare(*backend, cases);
  Pulse pulse(job.pulse());
  Turnstile turnstile(*backend, job.turn_record(), [&] { pulse.beat(); });
  tell({Prepared});

  const DiskCache verdicts(job.cache);
  const auto run = [&](std::size_t number) {
    Turns turns(turnstile, number);
    const Case& one = *cases[number];
    CaseRun ran = run_case(
        one, {.backend = turns,
              .dialect = dialect,
              .seed = job.seed,
              .threads = one.alone ? job.jobs : 1,
              .folder = job.folder,
              .verdicts = job.remembers ? &verdicts : nullptr,
              .alive = [&] { pulse.beat(); },
              .failing = [&](const CaseResult& so_far) { tell({Failing, to_json(so_far), number}); }});
    ran.result.seconds -= turns.seconds_waited();
    tell({ran.spoiled ? LastResult : Result, to_json(ran.result), number});
    if (ran.spoiled) _exit(0);
  };
  parallel_for(cases.size(), std::min(job.jobs, kMostCasesAtOnce), [&](std::size_t number) {
    if (!cases[number]->alone) run(number);
  });
  const auto long_ones = static_cast<std::size_t>(std::ranges::count(cases, true, &Case::alone));
  for (std::size_t number = 0, done = 0; number < cases.size(); ++number) {
    if (!cases[number]->alone) continue;
    tell({Alive, "", done++, long_ones});
    run(number);
  }
}

}  // namespace

std::optional<int> serve_supervisor(const std::vector<std::string>& words) {
  if (words.size() != 2 || (words[0] != kWorkerWord && words[0] != kSurveyWord)) return std::nullopt;
  end_with_parent();
  // A fault may crash hundreds of workers, each with a core file of gigabytes.
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
  // Cases free and allocate the same few megabytes over and over. Giving them back costs a page fault each
  // time.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  try {
    if (words[0] == kWorkerWord) {
      work(decode_job(read_file(words[1])));
    } else {
      tell({Cards, encode(cuda::survey(words[1]))});
    }
    return 0;
  } catch (const std::exception& error) {
    // Whatever is no NoResult is this machine's trouble or our own, and must not be laid on the backend.
    tell({Refusal, error.what()});
    return 2;
  }
}

}  // namespace lockstep

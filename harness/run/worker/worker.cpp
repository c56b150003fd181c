#include "harness/run/worker/worker.hpp"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <iterator>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "backends/bindings/native.hpp"
#include "backends/bindings/remote.hpp"
#include "backends/cuda/process_launcher.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/system/scratch.hpp"
#include "base/system/shared_library.hpp"
#include "engine/check/check.hpp"
#include "engine/check/run_case.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/supervisor/card_access.hpp"
#include "harness/run/supervisor/messages.hpp"
#include "harness/run/supervisor/turns.hpp"
#include "harness/run/worker/repro_files.hpp"
#include "program/text.hpp"
#include "reports/json.hpp"

namespace lockstep {
namespace {

using enum Message::Kind;

// More would only queue for the backend.
constexpr unsigned kMostCasesAtOnce = 5;

// Each is a process with a context, and they start no faster for being more.
constexpr unsigned kMostRuntimeCasesAtOnce = 4;

// Of a case that finds its card taken, though that is free again by the time that it ends.
constexpr unsigned kTriesAtACard = 3;

constexpr unsigned kAdapterSweepBits = 24;

// An adapter that fails this many cases before it answers one run is broken, and each may cost a timeout.
constexpr unsigned kMostUnanswered = 8;

void tell(const Message& message) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (!send_line(kChannel, encode(message))) _exit(2);
}

// Tells the supervisor that cases are getting on, however many share the backend and however long each is.
class Heartbeat {
 public:
  explicit Heartbeat(Seconds period) : period_(period) {}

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

void prepare(Backend& backend, const std::vector<const Case*>& cases, std::uint64_t seed) {
  std::vector<Program> programs;
  for (const Case* one : cases) std::ranges::move(one->programs_under(seed), std::back_inserter(programs));
  try {
    backend.prepare(programs,
                    [](std::size_t done, std::size_t total) { tell({Compiling, "", done, total}); });
  } catch (const NoResult& sticky) {
    // To the supervisor this is a death like any other, and it narrows down the case to blame.
    static_cast<void>(std::fputs(sticky.what(), stderr));
    _exit(1);
  }
}

// The numbers of the cases that go to one process, since they share programs: those that differ only in their
// variant or, under a root, have the same one. Those compile slowest, and come first so that no process is
// left working alone.
std::vector<std::vector<std::size_t>> subjects_of(const std::vector<const Case*>& cases) {
  std::vector<std::vector<std::size_t>> with_statements;
  std::vector<std::vector<std::size_t>> others;
  std::string last;
  for (std::size_t n = 0; n < cases.size(); ++n) {
    const Case& one = *cases[n];
    const std::vector<Program> programs = one.drawn ? std::vector<Program>() : one.programs();
    const bool has_statements = !programs.empty() && !programs[0].is_elementwise();
    const std::string subject = has_statements ? to_text(programs[0]) : one.id.substr(0, one.id.rfind('/'));
    auto& into = has_statements ? with_statements : others;
    if (std::exchange(last, subject) != subject) into.emplace_back();
    into.back().push_back(n);
  }
  std::ranges::move(others, std::back_inserter(with_statements));
  return with_statements;
}

cuda::Target with_its_card_found(cuda::Target target) {
  if (target.card) target.card->ordinal = cuda::select_card(target.card->uuid, target.libcuda);
  return target;
}

// For cases that run no program.
class NoBackend final : public Backend {
 public:
  [[nodiscard]] bool runs() const override { return false; }
  void prepare(std::span<const Program> /*programs*/, const Progress& /*progress*/) override {}
  void require(const Program& /*program*/) override {}
  std::unique_ptr<Results> run(const Program& /*program*/, const Launch& /*launch*/) override {
    throw NoResult(NoResult::Kind::Unsupported, "the runtime suite runs no programs");
  }
};

class Worker {
 public:
  explicit Worker(const Job& job)
      : job_(job),
        catalogue_(job.pictures, job.case_files),
        cases_(cases_named(job.ids, catalogue_)),
        dialect_(load_dialect(job.dialect).with_limited(job.limited_rules)),
        known_(parse_expectations(job.expectations, "the expectations"), job.origin),
        verdicts_(job.cache),
        heartbeat_(job.heartbeat()),
        is_alone_(!job.card().value_or(cuda::Card{}).is_shareable()),
        has_answered_(job.has_answered) {}

  void run() {
    if (job_.is_staged) {
      run_staged();
    } else if (job_.adapter) {
      run_adapter(*job_.adapter);
    } else {
      run_built_in();
    }
  }

 private:
  [[nodiscard]] cuda::CompileContext compile_context() const {
    return {DiskCache(job_.cache), job_.scratch, Seconds(job_.timeout)};
  }

  // The driver is among them.
  void trace_libraries() const {
    append_to_trace(trace_in(job_.scratch).c_str(), encode(on_loaded_libraries()));
  }

  // The supervisor's patience ends before this one's, so that a hang is told as it is for a built-in binding.
  [[nodiscard]] std::unique_ptr<cuda::Binding> foreign_binding() const {
    if (!job_.binding) return nullptr;
    const auto caller = std::make_shared<bindings::Caller>(*job_.binding, Seconds((3 * job_.timeout) + 15));
    return bindings::remote_binding(caller, bindings::OnLoss::Raise);
  }

  // Each case starts processes of its own.
  void run_staged() {
    launcher_.emplace(ProcessLauncher::Setting{job_.target, job_.adapter ? job_.adapter : job_.binding,
                                               compile_context(), [&] { heartbeat_.beat(); }});
    // Only the cases' processes start the driver, and those of a built-in binding are not traced.
    if (job_.target.card && !job_.adapter && !job_.binding)
      static_cast<void>(
          SharedLibrary(job_.target.libcuda.empty() ? cuda::kDefaultDriver : job_.target.libcuda));
    trace_libraries();
    tell({Started});
    tell({Prepared});
    NoBackend none;
    for (const bool alone : {false, true}) {
      const unsigned at_once = alone || is_alone_ ? 1 : std::min(job_.jobs, kMostRuntimeCasesAtOnce);
      parallel_for(cases_.size(), at_once, [&](std::size_t number) {
        if (cases_[number]->alone != alone) return;
        tell({Result, to_json(undisturbed([&] { return run_one(number, none, 1, {}).result; })), number});
      });
    }
  }

  // Cases take turns at one backend.
  void run_built_in() {
    const std::unique_ptr<Backend> backend =
        cuda::make_backend(job_.binding ? job_.target : with_its_card_found(job_.target), compile_context(),
                           job_.jobs, foreign_binding());
    tell({Started});
    prepare(*backend, cases_, job_.seed);
    trace_libraries();
    BackendLock lock(*backend, job_.turn_record(), [&] { heartbeat_.beat(); });
    tell({Prepared});

    // A case that goes on drawing compiles on every core.
    const auto is_long = [&](const Case* one) { return one->alone || (one->drawn && job_.duration > 0); };
    const Budget budget{.duration = time_to_draw(1)};
    const auto run = [&](std::size_t number) {
      Turns turns(lock, number);
      CaseRun ran = run_one(number, turns, is_long(cases_[number]) ? job_.jobs : 1, budget);
      ran.result.seconds -= turns.seconds_waited();
      if (ran.result.id.starts_with("abi/")) trace_libraries();  // for libclang
      tell({ran.spoiled ? LastResult : Result, to_json(ran.result), number});
      if (ran.spoiled) _exit(0);
    };
    parallel_for(cases_.size(), std::min(job_.jobs, kMostCasesAtOnce), [&](std::size_t number) {
      if (!is_long(cases_[number])) run(number);
    });
    const auto long_ones = static_cast<std::size_t>(std::ranges::count_if(cases_, is_long));
    for (std::size_t number = 0, done = 0; number < cases_.size(); ++number) {
      if (!is_long(cases_[number])) continue;
      tell({Alive, "", done++, long_ones});
      run(number);
    }
  }

  // Each thread has a process of its own, since a library spends most of its time compiling.
  void run_adapter(const adapters::Target& target) {
    trace_libraries();
    tell({Started});
    tell({Prepared});
    const std::vector<std::vector<std::size_t>> subjects = subjects_of(cases_);
    const std::uint64_t processes = is_alone_ ? 1 : target.ready.processes;
    const auto lanes =
        static_cast<unsigned>(std::min({std::uint64_t{job_.jobs}, processes, subjects.size()}));
    Budget budget{.programs = target.ready.programs,
                  .generates = false,
                  .compiles_each_shape = target.ready.compiles_each_count,
                  .compiles_each_fold = target.ready.compiles_each_count || target.ready.compiles_each_fold,
                  .duration = time_to_draw(lanes)};
    if (!job_.full_sweeps) budget.sweep_bits = kAdapterSweepBits;
    std::atomic<std::size_t> next = 0;
    parallel_for(lanes, lanes, [&](std::size_t /*lane*/) {
      adapters::AdapterBackend backend(target, Seconds(job_.timeout), [&] { heartbeat_.beat(); });
      try {
        for (std::size_t subject = next++; subject < subjects.size(); subject = next++) {
          for (const std::size_t number : subjects[subject]) {
            if (!cases_[number]->fills_card) run_on_adapter(number, backend, job_.jobs / lanes, budget);
          }
        }
      } catch (const Error&) {
        next = subjects.size();
        throw;
      }
    });
    // Each gets a new process, since a library keeps the memory that it has had.
    for (std::size_t number = 0; number < cases_.size(); ++number) {
      if (!cases_[number]->fills_card) continue;
      adapters::AdapterBackend backend(target, Seconds(job_.timeout), [&] { heartbeat_.beat(); });
      run_on_adapter(number, backend, job_.jobs, budget);
    }
  }

  // Between two of our processes, a stranger's may take a card in exclusive-process mode. What then goes
  // wrong is no finding. `leave` ends the process of ours that has the card.
  CaseResult undisturbed(const std::function<CaseResult()>& run, const std::function<void()>& leave = [] {}) {
    for (unsigned tries = 1;; ++tries) {
      CaseResult result = run();
      const bool was_refused = says_card_is_taken(result.message);
      const bool may_have_been = is_failure(result.status) && (job_.is_staged || result.mismatched == 0);
      if (!is_alone_ || (!was_refused && !may_have_been)) return result;
      leave();
      require_free(*job_.target.card, job_.target.libcuda);
      heartbeat_.beat();
      if (!was_refused) return result;
      if (tries == kTriesAtACard) throw Error("{}", result.message);
    }
  }

  // The share of --duration for each case that draws, when that many run at once.
  [[nodiscard]] Seconds time_to_draw(unsigned at_once) const {
    return Seconds(job_.duration / std::max(std::ceil(static_cast<double>(job_.drawing) / at_once), 1.0));
  }

  void run_on_adapter(std::size_t number, adapters::AdapterBackend& backend, unsigned threads,
                      const Budget& budget) {
    const CaseResult result = undisturbed([&] { return run_one(number, backend, threads, budget).result; },
                                          [&] { backend.hang_up(); });
    append_to_trace(trace_in(job_.scratch).c_str(), encode(Dependency{Dependency::Kind::Ended, result.id}));
    tell({Result, to_json(result), number});
    if (backend.has_answered()) has_answered_ = true;
    if (!has_answered_ && is_failure(result.status) && !result.errors.empty() &&
        ++unanswered_ >= kMostUnanswered)
      throw Error("the adapter failed {} cases and answered no run; `lockstep doctor` may say more",
                  kMostUnanswered);
  }

  CaseRun run_one(std::size_t number, Backend& backend, unsigned threads, const Budget& budget) {
    const auto failing = [&](const CaseResult& so_far) {
      const bool may_be_disturbed = is_alone_ && (job_.is_staged || (job_.adapter && so_far.mismatched == 0));
      if (!may_be_disturbed) tell({Failing, to_json(so_far), number});
    };
    const auto run = [&](Backend& on, const Watch& watch) {
      return run_case(*cases_[number],
                      {.backend = on,
                       .dialect = dialect_,
                       .seed = job_.seed,
                       .threads = threads,
                       .folder = job_.folder,
                       .verdicts = job_.remembers ? &verdicts_ : nullptr,
                       .known = &known_,
                       .budget = budget,
                       .alive = [&] { heartbeat_.beat(); },
                       .failing = failing,
                       .watch = watch,
                       .setup = {job_.target.headers, job_.target.fault, !job_.adapter && !job_.binding,
                                 launcher_ ? &*launcher_ : nullptr}});
    };
    return job_.evidence.empty() ? run(backend, {})
                                 : run_for_evidence(job_, *cases_[number], backend, dialect_, run);
  }

  const Job& job_;
  Catalogue catalogue_;
  std::vector<const Case*> cases_;
  Dialect dialect_;
  Known known_;
  DiskCache verdicts_;
  Heartbeat heartbeat_;
  std::optional<ProcessLauncher> launcher_;
  bool is_alone_;  // whether its card takes only one process
  std::atomic<bool> has_answered_;
  std::atomic<unsigned> unanswered_ = 0;
};

}  // namespace

std::optional<int> serve_supervisor(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[0] == kJanitorWord) {
    remove_scratch_once_unused(words[1]);
    return 0;
  }
  if ((words.size() != 2 || words[0] != kWorkerWord) && !is_card_helper(words)) return std::nullopt;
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
      const Job job = decode_job(read_file(words[1]));
      Worker(job).run();
    } else {
      run_card_helper(words);
    }
    return 0;
  } catch (const std::exception& error) {
    // Whatever is no NoResult is this machine's trouble or our own, and must not be laid on the backend.
    tell({Refusal, error.what()});
    return 2;
  }
}

}  // namespace lockstep

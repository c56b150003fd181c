#include "harness/run/side_by_side.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "harness/run/plan/cards.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kLeastMemoryOfACard = std::uint64_t{2} << 30U;

// Empty if it cannot be read.
std::string text_in(const fs::path& file) {
  try {
    return read_file(file);
  } catch (const Error&) {
    return "";
  }
}

// The number after `key` on the first line that starts with it.
std::uint64_t number_in(const fs::path& file, const std::string& key, std::uint64_t otherwise) {
  for (const std::string& line : split(text_in(file), '\n')) {
    if (!line.starts_with(key)) continue;
    const char* start = line.c_str() + key.size();
    char* end = nullptr;
    const std::uint64_t number = std::strtoull(start, &end, 10);
    return end == start ? otherwise : number;
  }
  return otherwise;
}

// A scheduler sets the limit on some group above the process's own. Cached files do not count against it.
std::uint64_t room_in_groups(const fs::path& mount, fs::path group, const char* limit, const char* held) {
  std::uint64_t room = UINT64_MAX;
  for (;; group = group.parent_path()) {
    const std::uint64_t most = number_in(mount / group / limit, "", UINT64_MAX);
    room = std::min(room, most - std::min(most, number_in(mount / group / "memory.stat", held, 0)));
    if (group.empty()) return room;
  }
}

// Targets with the same text here compile the same modules. It is empty for an adapter.
std::string modules_of(const Plan& plan) {
  const cuda::Choice& choice = plan.built_in.choice;
  return plan.adapter ? "" : fmt::format("{} {} {}", choice.compiler.path, choice.arch, plan.facts.code);
}

using Lane = std::vector<TargetRun*>;  // the targets of one card, or of slices that share their memory

std::string memory_of(const TargetRun* run) {
  const Plan& plan = run->plan();
  return plan.facts.card.empty() ? "" : plan.built_in.card->memory();
}

class Lanes {
 public:
  Lanes(std::vector<Lane> lanes, const ResourceBudget& whole, Console& console)
      : lanes_(std::move(lanes)),
        whole_(whole),
        console_(console),
        at_once_(cards_at_once(lanes_.size(), whole)),
        things_(fmt::format("cases on {} cards", lanes_.size())) {
    for (std::size_t number = 0; number < lanes_.size(); ++number) {
      unfinished_.insert(number);
      for (TargetRun* run : lanes_[number]) {
        modules_[modules_of(run->plan())].lanes.insert(number);
        total_ += run->report().cases.size() - run->ended();
      }
    }
  }

  void run() {
    console_.say(fmt::format("{} cards, {} at a time, share {} jobs and {:.1f} GiB\n", lanes_.size(),
                             at_once_, whole_.jobs, static_cast<double>(whole_.memory) / (1U << 30U)));
    parallel_for(lanes_.size(), static_cast<unsigned>(at_once_), [&](std::size_t number) {
      for (TargetRun* run : lanes_[number]) run_one(number, *run);
      const std::scoped_lock lock(mutex_);
      unfinished_.erase(number);
    });
  }

 private:
  struct Modules {
    std::set<std::size_t> lanes;  // that need them
    std::once_flag compiled;
  };

  // Shares only grow as cards finish, so they never add up to more than the whole.
  ResourceBudget share_of(std::size_t lane) {
    const std::scoped_lock lock(mutex_);
    const auto place = static_cast<std::size_t>(std::distance(unfinished_.begin(), unfinished_.find(lane)));
    return portion_of(whole_, place, std::min(at_once_, unfinished_.size()));
  }

  // Cards of one kind would each compile the same modules at the same moment. The first does it for all, with
  // the processors of those that wait for it.
  void compile_once(const TargetRun& run) {
    Modules& modules = modules_.at(modules_of(run.plan()));
    if (run.plan().adapter || modules.lanes.size() < 2) return;
    std::call_once(modules.compiled, [&] {
      const std::size_t waiting = std::min(modules.lanes.size(), at_once_);
      run.compile(
          {static_cast<unsigned>(whole_.jobs * waiting / at_once_), whole_.memory / at_once_ * waiting},
          [&](std::size_t done, std::size_t total) {
            if (ended_ == 0) console_.progress(done, total, "kernels compiled");
          });
    });
  }

  void run_one(std::size_t lane, TargetRun& run) {
    compile_once(run);
    Console own(console_, run.plan().facts.name);
    own.begin(run.report(), 1, 1);
    run.on_case_ended = [&] { console_.progress(++ended_, total_, things_); };
    run.run(share_of(lane), own);
  }

  std::vector<Lane> lanes_;
  ResourceBudget whole_;
  Console& console_;
  std::size_t at_once_;
  std::string things_;
  std::map<std::string, Modules> modules_;
  std::size_t total_ = 0;
  std::atomic<std::size_t> ended_ = 0;
  std::mutex mutex_;
  std::set<std::size_t> unfinished_;
};

}  // namespace

std::uint64_t available_memory(const fs::path& root) {
  std::uint64_t room = number_in(root / "proc/meminfo", "MemAvailable:", UINT64_MAX >> 10U) << 10U;
  const fs::path mount = root / "sys/fs/cgroup";
  for (const std::string& line : split(text_in(root / "proc/self/cgroup"), '\n')) {
    const std::size_t slash = line.find(":/");
    if (slash == std::string::npos) continue;
    const fs::path group = fs::path(line.substr(slash + 1)).relative_path();
    if (line.starts_with("0::")) room = std::min(room, room_in_groups(mount, group, "memory.max", "anon "));
    if (line.substr(0, slash).ends_with(":memory"))
      room = std::min(room, room_in_groups(mount / "memory", group, "memory.limit_in_bytes", "total_rss "));
  }
  return room;
}

std::size_t cards_at_once(std::size_t cards, const ResourceBudget& whole) {
  const std::size_t fit = whole.memory / kLeastMemoryOfACard;
  return std::clamp<std::size_t>(fit, 1, std::min<std::size_t>(cards, whole.jobs));
}

ResourceBudget portion_of(const ResourceBudget& whole, std::size_t place, std::size_t count) {
  const std::size_t jobs = (whole.jobs / count) + (place < whole.jobs % count ? 1 : 0);
  return {std::max(static_cast<unsigned>(jobs), 1U), whole.memory / count};
}

ResourceBudget share_of_the_machine(const Options& options, const cuda::Survey& machine) {
  const std::size_t cards = machine.cards.size();
  const bool is_chosen = !options.device.empty() || options.jobs != available_processors();
  if (cards < 2 || is_chosen || !card_from_ctest(machine.cards)) return {options.jobs};
  return portion_of({options.jobs, available_memory()}, cards - 1, cards);
}

std::vector<TargetRun*> run_cards_side_by_side(std::deque<TargetRun>& runs, ResourceBudget whole,
                                               Console& console) {
  std::vector<Lane> lanes;
  std::vector<TargetRun*> all;
  std::vector<TargetRun*> others;
  for (TargetRun& run : runs) {
    all.push_back(&run);
    const std::string memory = memory_of(&run);
    const auto lane = std::ranges::find(lanes, memory, [](const Lane& one) { return memory_of(one[0]); });
    if (memory.empty()) {
      others.push_back(&run);
    } else if (lane == lanes.end()) {
      lanes.push_back({&run});
    } else {
      lane->push_back(&run);
    }
  }
  if (lanes.size() < 2) return all;
  whole.memory = available_memory();
  Lanes(std::move(lanes), whole, console).run();
  return others;
}

}  // namespace lockstep

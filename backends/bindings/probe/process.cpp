#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "backends/bindings/probe/requests.hpp"

namespace lockstep::probe {
namespace {

void* pointer_to(std::uint64_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr): it is all that we have
}

// Takes whatever is still free of a range, as the runtime of a language might.
Result reserve(const Numbers& given) {
  std::FILE* map = std::fopen("/proc/self/maps", "re");
  if (map == nullptr) return system_error();
  std::uint64_t next = given[0];
  const std::uint64_t end = given[0] + given[1];
  Result answer = 0;
  char* line = nullptr;
  std::size_t capacity = 0;
  while (next < end && answer == 0 && getline(&line, &capacity, map) > 0) {
    char* dash = nullptr;
    const std::uint64_t gap_end = std::min<std::uint64_t>(std::strtoull(line, &dash, 16), end);
    constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    if (gap_end > next &&
        mmap(pointer_to(next), gap_end - next, PROT_NONE, kFlags, -1, 0) != pointer_to(next))
      answer = -(kSystemError + ENOMEM);
    next = std::max<std::uint64_t>(next, std::strtoull(dash + 1, nullptr, 16));
  }
  std::free(line);
  static_cast<void>(std::fclose(map));
  return answer;
}

// In bytes: 0 is the address space in use, and 1 what is resident.
Result size_of_process(unsigned column) {
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (file < 0) return system_error();
  std::array<char, 128> text{};
  const bool was_read = read(file, text.data(), text.size() - 1) > 0;
  close(file);
  if (!was_read) return -(kSystemError + EIO);
  char* rest = text.data();
  Result pages = 0;
  for (unsigned n = 0; n <= column; ++n) pages = std::strtoll(rest, &rest, 10);
  return pages * getpagesize();
}

// Counted from what is in use, so that it means the same in every language.
Result limit(const Numbers& headroom) {
  const Result used = size_of_process(0);
  rlimit limits{};
  if (used < 0 || getrlimit(RLIMIT_AS, &limits) != 0) return system_error();
  limits.rlim_cur = static_cast<rlim_t>(used) + headroom[0];
  return setrlimit(RLIMIT_AS, &limits) == 0 ? 0 : system_error();
}

std::atomic<Result> ticks = 0;

// Without SA_RESTART, so that system calls are interrupted.
Result start_timer(const Numbers& microseconds) {
  struct sigaction action{};
  action.sa_handler = [](int) { ++ticks; };
  const timeval period{0, static_cast<suseconds_t>(microseconds[0])};
  const itimerval timer{period, period};
  return sigaction(SIGALRM, &action, nullptr) == 0 && setitimer(ITIMER_REAL, &timer, nullptr) == 0
             ? 0
             : system_error();
}

Result count_descriptors(const Numbers& /*none*/) {
  DIR* folder = opendir("/proc/self/fd");
  if (folder == nullptr) return system_error();
  Result count = 0;
  while (readdir(folder) != nullptr) ++count;
  closedir(folder);
  return count;
}

Result with_memory_file(std::uint64_t size, const auto& move) {
  const char* path = std::getenv("LOCKSTEP_MEMORY");
  const int file = open(path == nullptr ? "" : path, O_RDWR | O_CLOEXEC);
  if (file < 0) return system_error();
  const Result answer = move(file) == static_cast<ssize_t>(size) ? 0 : system_error();
  close(file);
  return answer;
}

constexpr auto kRequests = std::to_array<Request>({
    {"reserve", reserve},
    {"limit", limit},
    {"timer", start_timer},
    {"ticks", [](const Numbers&) { return ticks.load(); }},
    {"hide",
     [](const Numbers&) { return setenv("CUDA_VISIBLE_DEVICES", "-1", 1) == 0 ? 0 : system_error(); }},
    {"resident", [](const Numbers&) { return size_of_process(1); }},
    {"descriptors", count_descriptors},
    {"read_host", [](const Numbers& given) { return to_memory_file(pointer_to(given[0]), given[1]); }},
    {"write_host", [](const Numbers& given) { return from_memory_file(pointer_to(given[0]), given[1]); }},
});

}  // namespace

Result to_memory_file(const void* bytes, std::uint64_t size) {
  return with_memory_file(size, [&](int file) { return pwrite(file, bytes, size, 0); });
}

Result from_memory_file(void* bytes, std::uint64_t size) {
  return with_memory_file(size, [&](int file) { return pread(file, bytes, size, 0); });
}

std::span<const Request> process_requests() { return kRequests; }

}  // namespace lockstep::probe

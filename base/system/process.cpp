#include "base/system/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/system/trace.hpp"

namespace lockstep {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kOutputKept = std::size_t{1} << 16U;
constexpr std::size_t kLongestLine = std::size_t{1} << 23U;
constexpr Seconds kGrace{1};

// Signal handlers read these, so they are global and free of locks.
std::array<std::atomic<pid_t>, 1024> live_groups;
std::atomic<int> interruption;

bool has_a_tether_above = false;

void exchange_group(pid_t from, pid_t to) {
  for (std::atomic<pid_t>& slot : live_groups) {
    pid_t expected = from;
    if (slot.compare_exchange_strong(expected, to)) return;
  }
}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

std::vector<char*> c_strings(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(std::vector<std::string> variables) {
  const std::vector<std::string> added = variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    if (std::ranges::none_of(added,
                             [&](const std::string& variable) { return variable.starts_with(name); })) {
      variables.emplace_back(*entry);
    }
  }
  return variables;
}

fs::path tether_program() { return installation_root() / "libexec/lockstep/lockstep-tether"; }

std::vector<std::string> under(const Tether& tether, std::vector<std::string> command) {
  command.insert(command.begin(), {tether_program(), std::to_string(getpid()),
                                   has_a_tether_above ? "leave" : "adopt", tether.trace});
  return command;
}

int spawn(pid_t& pid, const std::vector<std::string>& command, const std::vector<std::string>& variables,
          int channel, int output, int inherited_fd) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  // If it is descriptor 3 here, the channel would replace it, so it is first moved higher.
  const int lifted = inherited_fd < 0 ? -1 : fcntl(inherited_fd, F_DUPFD_CLOEXEC, kInheritedFd + 1);
  posix_spawn_file_actions_adddup2(&actions, channel, kChannel);
  if (lifted >= 0) posix_spawn_file_actions_adddup2(&actions, lifted, kInheritedFd);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const std::vector<std::string> all_variables = environment_with(variables);
  const int error = posix_spawnp(&pid, command.at(0).c_str(), &actions, &attributes,
                                 c_strings(command).data(), c_strings(all_variables).data());
  if (lifted >= 0) close(lifted);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

std::string Exit::describe() const {
  if (signal == 0) return fmt::format("exited with status {}", code);
  return fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
}

Process::Process(const std::vector<std::string>& command, const std::vector<std::string>& variables,
                 int inherited_fd,
                 const std::optional<Tether>& tether)
    : is_tethered_(tether && fs::exists(tether_program())) {  // A copy of the program alone can run `host`.
  if (tether && !is_tethered_) append_to_trace(tether->trace.c_str(), encode({Dependency::Kind::Unknown}));
  const std::vector<std::string> words = is_tethered_ ? under(*tether, command) : command;
  std::array<int, 2> channel{-1, -1};
  std::array<int, 2> output{-1, -1};
  const bool connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel.data()) == 0 &&
                         pipe2(output.data(), O_CLOEXEC) == 0;
  const int error = connected ? spawn(pid_, words, variables, channel[1], output[1], inherited_fd) : errno;
  close(channel[1]);
  close(output[1]);
  sources_ = {channel[0], output[0]};
  if (error != 0) {
    for (const int source : sources_) close(source);
    throw Error("cannot start {}: {}", words.at(0), std::generic_category().message(error));
  }
  exchange_group(0, pid_);
}

Process::~Process() {
  stop();
  for (const int source : sources_) close(source);
}

void Process::send(std::string_view line) {
  unsent_.append(line).push_back('\n');
  send_what_fits();
}

void Process::close_channel() { shutdown(sources_[0], SHUT_WR); }

// Never blocks: the child may be hung, or waiting for its own output to be read.
void Process::send_what_fits() {
  const ssize_t sent = ::send(sources_[0], unsent_.data(), unsent_.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (sent >= 0) {
    unsent_.erase(0, static_cast<std::size_t>(sent));
  } else if (errno != EAGAIN && errno != EINTR) {
    unsent_.clear();
  }
}

Process::Event Process::next(std::string& line, Seconds limit) { return watch(&line, limit); }

bool Process::wait(Seconds limit) { return watch(nullptr, limit) == Event::Ended; }

Process::Event Process::watch(std::string* line, Seconds limit) {
  // Time is counted in short steps, so that a run that was suspended does not wake up timed out.
  constexpr Seconds kLongestStep{1};
  Seconds waited{0};
  for (auto before = Clock::now();;) {
    if (interruption != 0) throw Interrupted(interruption);
    if (line == nullptr) {
      lines_.clear();
    } else if (const std::size_t end = lines_.find('\n'); end != std::string::npos) {
      line->assign(lines_, 0, end);
      lines_.erase(0, end + 1);
      return Event::Line;
    }
    if (waited > limit) return Event::TimedOut;
    // A grandchild may hold the pipes open, so their closing is not what marks the end.
    const bool ended = has_ended();
    const bool closed = sources_[0] < 0 && sources_[1] < 0;
    if (!receive(ended || closed ? 1 : 50) && ended) return Event::Ended;
    const auto now = Clock::now();
    waited += std::min<Seconds>(now - before, kLongestStep);
    before = now;
  }
}

bool Process::receive(int milliseconds) {
  std::array<pollfd, 2> watched{{{sources_[0], POLLIN, 0}, {sources_[1], POLLIN, 0}}};
  if (!unsent_.empty()) watched[0].events |= POLLOUT;
  if (poll(watched.data(), watched.size(), milliseconds) <= 0) return false;
  if (!unsent_.empty()) send_what_fits();
  std::array<char, 16384> block{};
  for (std::size_t i = 0; i < watched.size(); ++i) {
    if ((watched.at(i).revents & ~POLLOUT) == 0) continue;
    const ssize_t size = read(sources_.at(i), block.data(), block.size());
    if (size > 0) {
      (i == 0 ? lines_ : output_).append(block.data(), static_cast<std::size_t>(size));
    } else {
      close(std::exchange(sources_.at(i), -1));
    }
  }
  if (lines_.size() > kLongestLine) lines_ += '\n';  // or else a line with no end would take all memory
  if (output_.size() > kOutputKept) output_.erase(kOutputKept / 2, output_.size() - kOutputKept);
  return true;
}

// Leaves the child unreaped, which keeps its group's id from being given to a stranger.
bool Process::has_ended() const {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

void Process::await_end(Seconds limit) const {
  for (const auto deadline = Clock::now() + limit; !has_ended() && Clock::now() < deadline;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

Exit Process::stop() {
  if (exit_) return *exit_;
  // Asked first, so that it can end the groups of its own children.
  if (!has_ended()) kill(-pid_, SIGTERM);
  await_end(kGrace);
  kill(is_tethered_ ? pid_ : -pid_, is_tethered_ ? kEndTether : SIGKILL);
  // A process stuck inside a driver outlives even SIGKILL, and must not take the run with it.
  await_end(10 * kGrace);
  kill(-pid_, SIGKILL);
  exchange_group(pid_, 0);
  int status = 0;
  if (waitpid(pid_, &status, WNOHANG) != pid_) return exit_.emplace(Exit{.signal = SIGKILL});
  return exit_.emplace(WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)}
                                           : Exit{.code = WEXITSTATUS(status)});
}

CommandResult run_command(const std::vector<std::string>& command, Seconds limit, const Tether& tether) {
  Process process(command, {}, -1, tether);
  const bool timed_out = !process.wait(limit);
  return {timed_out, process.stop(), process.output()};
}

bool send_line(int socket, std::string_view line) {
  const std::string whole = std::string(line) + '\n';
  for (std::string_view rest = whole; !rest.empty();) {
    const ssize_t sent = ::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(sent, 0)));
  }
  return true;
}

void unwind_on_interrupt() {
  // An inherited SIG_IGN would have children reaped before their status is read.
  handle(SIGCHLD, SIG_DFL);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) handle(signal, [](int number) { interruption = number; });
  }
}

void end_with_parent() {
  has_a_tether_above = true;
  handle(SIGTERM, [](int number) {
    for (const std::atomic<pid_t>& group : live_groups) {
      if (const pid_t id = group; id != 0) kill(-id, SIGKILL);
    }
    _exit(128 + number);
  });
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  fcntl(kChannel, F_SETFD, FD_CLOEXEC);
}

}  // namespace lockstep

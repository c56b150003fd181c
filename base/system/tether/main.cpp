// lockstep-tether PARENT adopt|leave TRACE PROGRAM [ARGUMENT...] runs the program and ends as it does. It
// kills the program if its own parent ends first, or sends kEndTether.
//
// With `adopt` it also kills every process that descends from the program, even one that has detached itself.
// With `leave` those go to a tether further up. TRACE is a file for what they all depend on, or empty.

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "base/system/process.hpp"
#include "base/system/tether/tracer.hpp"

namespace lockstep {
namespace {

// The status file of a process has a line for its parent.
bool is_our_child(const std::filesystem::path& process) {
  const std::string wanted = "PPid:\t" + std::to_string(getpid());
  std::ifstream status(process / "status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("PPid:")) return line == wanted;
  }
  return false;
}

// Only children are killed, since their ids cannot pass to strangers until we reap them. Their own children
// then become ours.
void end_descendants() {
  // A process that is stuck inside a driver outlives even SIGKILL.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(8);
  while (std::chrono::steady_clock::now() < deadline) {
    const pid_t reaped = waitpid(-1, nullptr, WNOHANG);
    if (reaped < 0) return;
    if (reaped > 0) continue;
    std::error_code error;
    for (std::filesystem::directory_iterator one("/proc", error), end; one != end; one.increment(error)) {
      const auto id = static_cast<pid_t>(std::strtol(one->path().filename().c_str(), nullptr, 10));
      if (id > 0 && is_our_child(one->path())) kill(id, SIGKILL);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

[[noreturn]] void become(char** program, const char* trace, const sigset_t& blocked) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // in case the tether is killed too
  if (*trace != '\0') start_tracing(trace);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  execvp(program[0], program);
  static_cast<void>(std::fprintf(stderr, "cannot start %s: %s\n", program[0], std::strerror(errno)));
  _exit(127);
}

// As waitpid gives it.
int status_of(pid_t child, const sigset_t& awaited) {
  // The others were sent to the whole group, and the program may need time to answer them.
  while (sigwaitinfo(&awaited, nullptr) != kEndTether) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == child) return status;
    }
  }
  kill(child, SIGKILL);
  return W_EXITCODE(0, SIGKILL);
}

[[noreturn]] void end_like(int status) {
  if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  static_cast<void>(std::signal(WTERMSIG(status), SIG_DFL));
  static_cast<void>(std::raise(WTERMSIG(status)));
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, WTERMSIG(status));
  sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
  _exit(128 + WTERMSIG(status));
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  using namespace lockstep;
  if (argc < 5) return 2;
  sigset_t awaited;
  sigset_t blocked_before;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP, kEndTether}) sigaddset(&awaited, signal);
  sigprocmask(SIG_BLOCK, &awaited, &blocked_before);
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  prctl(PR_SET_PDEATHSIG, kEndTether);
  if (std::to_string(getppid()) != argv[1]) return 2;  // It has ended already.
  if (std::strcmp(argv[2], "adopt") == 0) prctl(PR_SET_CHILD_SUBREAPER, 1);

  const pid_t child = fork();
  if (child == 0) become(argv + 4, argv[3], blocked_before);
  if (child < 0) {
    std::perror(argv[4]);
    return 127;
  }
  close(kChannel);
  const int status = status_of(child, awaited);
  end_descendants();
  end_like(status);
}

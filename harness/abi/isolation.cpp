#include "harness/abi/isolation.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "base/error.hpp"

namespace lockstep {

std::optional<int> continue_in_child(unsigned seconds) {
  // If that was ignored by whoever started us, there would be no status to wait for.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start a process: {}", std::generic_category().message(errno));
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(seconds);
    return std::nullopt;
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw Error("lost a process: {}", std::generic_category().message(errno));
  }
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  if (WTERMSIG(status) == SIGPIPE) return 2;
  if (WTERMSIG(status) == SIGALRM) throw Error("the audit took over {} s; --timeout allows more", seconds);
  throw Error("the audit died of signal {}; a source may be too deep or too large for libclang",
              WTERMSIG(status));
}

void lift_time_limit() { alarm(0); }

}  // namespace lockstep

// A seccomp filter stops the traced processes at the few system calls that take a path, and ptrace reads it.
// That sees through wrapper scripts and static programs alike, and sees the files that were sought in vain.

#include "base/system/tether/tracer.hpp"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>
#include <vector>

#include "base/system/process.hpp"
#include "base/system/trace.hpp"

namespace lockstep {
namespace {

using enum Dependency::Kind;

constexpr int kNone = -1;

// Newer than the oldest C library that Lockstep is built with.
constexpr long kOpenat2 = 437;
constexpr long kFaccessat2 = 439;

// The last three are numbers of arguments.
struct Call {
  long number;
  Dependency::Kind kind;
  int path;
  int folder = kNone;  // the descriptor at which a relative path starts
  int flags = kNone;   // open's, or for a look-up those that may hold AT_EMPTY_PATH
};

constexpr std::array kCalls{
    Call{SYS_open, Read, 0, kNone, 1},   Call{SYS_openat, Read, 1, 0, 2},
    Call{kOpenat2, Read, 1, 0},          Call{SYS_stat, LookedUp, 0},
    Call{SYS_lstat, LookedUp, 0},        Call{SYS_newfstatat, LookedUp, 1, 0, 3},
    Call{SYS_statx, LookedUp, 1, 0, 2},  Call{SYS_access, LookedUp, 0},
    Call{SYS_faccessat, LookedUp, 1, 0}, Call{kFaccessat2, LookedUp, 1, 0},
    Call{SYS_readlink, LookedUp, 0},     Call{SYS_readlinkat, LookedUp, 1, 0},
    Call{SYS_chdir, LookedUp, 0},        Call{SYS_execve, Executed, 0},
    Call{SYS_execveat, Executed, 1, 0},  Call{SYS_creat, Written, 0},
    Call{SYS_utimensat, Written, 1, 0},  Call{SYS_mkdir, Written, 0},
    Call{SYS_mkdirat, Written, 1, 0},    Call{SYS_unlink, Written, 0},
    Call{SYS_unlinkat, Written, 1, 0},   Call{SYS_rename, Written, 1},
    Call{SYS_renameat, Written, 3, 2},   Call{SYS_renameat2, Written, 3, 2},
    Call{SYS_link, Written, 1},          Call{SYS_linkat, Written, 3, 2},
    Call{SYS_ptrace, Privileged, kNone},
};

std::vector<sock_filter> filter() {
  const auto load = [](std::size_t offset) {
    return sock_filter{BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(offset)};
  };
  const auto unless = [](std::uint16_t test, long value, std::size_t skipped) {
    return sock_filter{static_cast<std::uint16_t>(BPF_JMP | test | BPF_K), 0,
                       static_cast<std::uint8_t>(skipped), static_cast<std::uint32_t>(value)};
  };
  const sock_filter allow{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW};
  const sock_filter stop{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_TRACE};
  std::vector<sock_filter> steps{load(offsetof(seccomp_data, nr))};
  for (const Call& call : kCalls) {
    std::vector<sock_filter> then{stop};
    // The C library spells fstat so, and that has no path.
    if (call.kind == LookedUp && call.flags != kNone) {
      then = {load(offsetof(seccomp_data, args) + (call.flags * sizeof(std::uint64_t))),
              unless(BPF_JSET, AT_EMPTY_PATH, 1), allow, stop};
    }
    steps.push_back(unless(BPF_JEQ, call.number, then.size()));
    steps.insert(steps.end(), then.begin(), then.end());
  }
  // Programs of 32 bits number their calls otherwise, and are stopped at each.
  steps.insert(steps.begin(),
               {load(offsetof(seccomp_data, arch)), unless(BPF_JEQ, AUDIT_ARCH_X86_64, steps.size() + 1)});
  steps.insert(steps.end(), {allow, sock_filter{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_TRACE | 1U}});
  return steps;
}

bool install_filter() {
  std::vector<sock_filter> steps = filter();
  const sock_fprog program{static_cast<std::uint16_t>(steps.size()), steps.data()};
  const auto install = [&](unsigned long flags) {
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) == 0;
  };
  // Without that flag, which not all have, older kernels take a filter for a sandbox and slow its process
  // down.
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         (install(SECCOMP_FILTER_FLAG_SPEC_ALLOW) || install(0));
}

// `what` is a link in the process's folder under /proc. Empty if it cannot be read.
std::string link_of(pid_t process, const std::string& what) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/" + std::to_string(process) + '/' + what, ignored);
}

class Tracer {
 public:
  explicit Tracer(const char* trace) : trace_(trace), start_(link_of(getpid(), "cwd")) {}

  // Until the last traced process has ended, which may be long after the first.
  void serve() {
    int status = 0;
    for (pid_t process = 0; (process = waitpid(-1, &status, __WALL)) > 0;) {
      if (!WIFSTOPPED(status)) continue;
      const int event = status >> 16;
      if (event == PTRACE_EVENT_SECCOMP) note_call(process);
      if (event == PTRACE_EVENT_EXEC) note(Read, link_of(process, "exe"));  // which may be an interpreter
      const bool is_suspended = event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
      ptrace(is_suspended ? PTRACE_LISTEN : PTRACE_CONT, process, 0L,
             event == 0 ? long{WSTOPSIG(status)} : 0L);
    }
  }

 private:
  void note_call(pid_t process) {
    user_regs_struct its{};
    unsigned long is_foreign = 0;
    if (ptrace(PTRACE_GETREGS, process, 0L, &its) != 0) return;  // It was killed.
    ptrace(PTRACE_GETEVENTMSG, process, 0L, &is_foreign);
    const auto* call = std::ranges::find(kCalls, static_cast<long>(its.orig_rax), &Call::number);
    if (is_foreign != 0 || call == kCalls.end()) {
      note(Unknown, "");
    } else if (call->path == kNone) {
      note(call->kind, "");
    } else {
      note_path(process, *call, {its.rdi, its.rsi, its.rdx, its.r10});
    }
  }

  void note_path(pid_t process, const Call& call, const std::array<std::uint64_t, 4>& arguments) {
    std::string path = text_at(process, arguments.at(call.path));
    if (path.empty()) return;
    if (path[0] != '/') {
      const int folder = call.folder == kNone ? AT_FDCWD : static_cast<int>(arguments.at(call.folder));
      const std::string base = link_of(process, folder == AT_FDCWD ? "cwd" : "fd/" + std::to_string(folder));
      // It stays relative if it is so to whoever started us, since it means another file in another folder.
      if (base != start_) path = base + '/' + path;
    }
    const bool writes = call.kind == Read && call.flags != kNone &&
                        (arguments.at(call.flags) & (O_WRONLY | O_RDWR | O_CREAT)) != 0;
    note(writes ? Written : call.kind, path);
    if (struct stat status{}; call.kind == Executed && stat(path.c_str(), &status) == 0) {
      if ((status.st_mode & (S_ISUID | S_ISGID)) != 0) note(Privileged, "");
    }
  }

  std::string text_at(pid_t process, std::uint64_t address) {
    std::string text;
    // By aligned words, so that none runs over the end of a page.
    for (std::uint64_t at = address & ~std::uint64_t{7}; address != 0 && text.size() < PATH_MAX; at += 8) {
      errno = 0;
      const long word = ptrace(PTRACE_PEEKDATA, process, at, 0L);
      if (errno != 0 && errno != ESRCH) note(Unknown, "");
      if (errno != 0) break;
      const std::string_view piece = std::string_view(reinterpret_cast<const char*>(&word), sizeof word)
                                         .substr(std::max(at, address) - at);
      text += piece.substr(0, piece.find('\0'));
      if (piece.find('\0') != std::string_view::npos) return text;
    }
    return "";
  }

  void note(Dependency::Kind kind, const std::string& path) {
    const bool is_the_kernels = path.starts_with("/proc/") || path.starts_with("/sys/") ||
                                (path.starts_with("/dev/") && !path.starts_with("/dev/shm/"));
    if (is_the_kernels || !noted_.emplace(kind, path).second) return;
    append_to_trace(trace_, encode({kind, path, kind == Written ? "" : stamp_of(path)}));
  }

  const char* trace_;
  std::string start_;
  std::set<std::pair<Dependency::Kind, std::string>> noted_;
};

// 0 if the other end has gone.
pid_t receive(int socket) {
  pid_t number = 0;
  return read(socket, &number, sizeof number) == sizeof number ? number : 0;
}

void tell(int socket, pid_t number) { send(socket, &number, sizeof number, MSG_NOSIGNAL); }

[[noreturn]] void be_the_tracer(const char* trace, int socket) {
  // What the program leaves behind cannot go on without us, so we stay out of its group and hold no pipe.
  setsid();
  for (int descriptor = 0; descriptor <= kInheritedFd; ++descriptor) {
    if (descriptor != socket) close(descriptor);
  }
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  tell(socket, getpid());
  const pid_t traced = receive(socket);
  // By now a tether has adopted us. If that is killed, we are, and with us all that we trace.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  constexpr long kOptions = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK |
                            PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL;
  if (ptrace(PTRACE_SEIZE, traced, 0L, kOptions) == 0) tell(socket, traced);
  close(socket);
  Tracer(trace).serve();
  _exit(0);
}

// The tracer is a grandchild, or else a program that waits for all of its children would wait for ever.
bool attach_a_tracer(const char* trace) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return false;
  const pid_t middle = fork();
  if (middle == 0) {
    close(ends[0]);
    if (fork() == 0) be_the_tracer(trace, ends[1]);
    _exit(0);
  }
  close(ends[1]);
  waitpid(middle, nullptr, 0);
  prctl(PR_SET_PTRACER, receive(ends[0]), 0, 0, 0);  // Many systems let only an ancestor trace unasked.
  tell(ends[0], getpid());
  const bool is_attached = receive(ends[0]) != 0;
  close(ends[0]);
  return is_attached;
}

}  // namespace

void start_tracing(const char* trace) {
  if (!attach_a_tracer(trace) || !install_filter()) {
    append_to_trace(trace, encode({Unknown}));
    return;
  }
  // LeakSanitizer would trace its own process as that exits, and fail it for being unable to.
  const char* options = std::getenv("LSAN_OPTIONS");
  setenv("LSAN_OPTIONS", (std::string(options == nullptr ? "" : options) + " detect_leaks=0").c_str(), 1);
}

}  // namespace lockstep

#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

using Seconds = std::chrono::duration<double>;

// The descriptor on which a child exchanges lines with its parent. Libraries print to stdout, so it is
// another.
inline constexpr int kChannel = 3;

// The descriptor under which a child finds `inherited_fd`, an open file of its parent's.
inline constexpr int kInheritedFd = 4;

// Tells a tether to kill its program at once.
inline constexpr int kEndTether = SIGUSR1;

// Puts a child under lockstep-tether, so that neither it nor any descendant outlives its parent, even one
// that is killed outright. To Linux the parent is the thread that started it, which must outlive the Process.
struct Tether {
  std::string trace;  // an existing file for what they all depend on, or empty
};

struct Exit {
  int code = 0;
  int signal = 0;

  [[nodiscard]] bool ok() const { return code == 0 && signal == 0; }
  [[nodiscard]] std::string describe() const;  // "exited with status 1", "was killed by signal 11 (…)"
};

// A child in a process group of its own. The group is ended when this object goes.
class Process {
 public:
  enum class Event : std::uint8_t { Line, Ended, TimedOut };

  // `variables` are NAME=VALUE, added to this process's environment. Throws an Error if it cannot start;
  // under a tether it exits with 127 instead, and says why.
  explicit Process(const std::vector<std::string>& command, const std::vector<std::string>& variables = {},
                   int inherited_fd = -1, const std::optional<Tether>& tether = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // What the channel has no room for is sent during `next`. A child that has gone is no error here: `next`
  // reports it.
  void send(std::string_view line);

  // The child then reads the end of its input.
  void close_channel();

  // Waits for the next line on the channel, or for the child's end.
  Event next(std::string& line, Seconds limit);

  // Waits for the child's end, and drops any lines. False if time ran out first.
  bool wait(Seconds limit);

  Exit stop();

  // The start and the end of what it wrote to stdout and stderr.
  [[nodiscard]] const std::string& output() const { return output_; }

 private:
  Event watch(std::string* line, Seconds limit);
  void send_what_fits();
  bool receive(int milliseconds);
  [[nodiscard]] bool has_ended() const;
  void await_end(Seconds limit) const;

  pid_t pid_ = 0;
  bool is_tethered_;
  std::array<int, 2> sources_{-1, -1};  // the channel, then the output
  std::string unsent_;
  std::string lines_;
  std::string output_;
  std::optional<Exit> exit_;
};

struct CommandResult {
  bool timed_out = false;
  Exit exit;
  std::string output;

  [[nodiscard]] bool ok() const { return !timed_out && exit.ok(); }
};

CommandResult run_command(const std::vector<std::string>& command, Seconds limit, const Tether& tether = {});

// Sends all of `line` and a line feed; false if the other end has gone.
bool send_line(int socket, std::string_view line);

struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

// For a supervisor: after Ctrl-C or a polite kill, waiting for a child throws Interrupted.
void unwind_on_interrupt();

// For a child: when its parent ends or asks, it ends at once, and so do its own children. To Linux the
// parent is the thread that started it, which must therefore outlive the Process. What its children leave
// behind is left to its own tether, since others of them may be using it: a compiler's server, say.
void end_with_parent();

}  // namespace lockstep

#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "reports/result.hpp"

namespace lockstep {

// What a run prints: findings on stdout; warnings, and progress if that is a terminal, on stderr.
class Console {
 public:
  // A runner that shows failures in its own way has them left out.
  explicit Console(bool shows_failures = true);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { clear_progress(); }

  void say(const std::string& text);
  void warn(const std::string& line);

  // Target number `number` of `count`, counted from 1.
  void begin(const Report& report, std::size_t number, std::size_t count);
  void progress(std::size_t done, std::size_t total, std::string_view things);
  void show(const CaseResult& result, const fs::path& folder);
  void end(const Report& report, const fs::path& file);

 private:
  using Clock = std::chrono::steady_clock;

  void clear_progress();

  bool shows_failures_;
  bool on_terminal_;
  std::size_t failures_ = 0;

  std::string target_;  // "target 2/12: ", if there are several
  std::string phase_;
  Clock::time_point phase_began_;
  Clock::time_point drawn_;
  bool progress_shown_ = false;
};

// Prints a command's whole output, and returns the exit status for success. Throws an Error.
int print(const std::string& text);

// Prints "lockstep: " and the message on stderr, and returns the exit status for bad usage or environment.
int complain(const std::string& message);

}  // namespace lockstep

#pragma once

#include <chrono>
#include <mutex>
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
  // For a target that runs beside others. What it says is held until its end, so that it comes in one piece;
  // its warnings bear its name; and it shows no progress.
  Console(Console& shared, std::string target);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { clear_progress(); }

  void say(const std::string& text);
  void warn(const std::string& line);

  // Target number `number` of `count`, counted from 1.
  void begin(const Report& report, std::size_t number, std::size_t count);
  void progress(std::size_t done, std::size_t total, std::string_view things);
  void show(const CaseResult& result, const fs::path& folder);
  void show_as_flaky(const CaseResult& result);          // one that was shown before it was run again
  void end(const Report& report, const fs::path& file);  // which is empty if it could not be written

 private:
  using Clock = std::chrono::steady_clock;

  void clear_progress();

  bool shows_failures_;
  bool on_terminal_;
  std::size_t failures_ = 0;
  std::size_t flaky_ = 0;

  std::mutex mutex_;  // for say, warn and progress
  Console* shared_ = nullptr;
  std::string held_;

  std::string target_;  // what its progress starts with, or its warnings if it runs beside others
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

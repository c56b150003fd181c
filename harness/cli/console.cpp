#include "harness/cli/console.hpp"

#include <unistd.h>

#include <cstdio>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "reports/terminal.hpp"

namespace lockstep {
namespace {

// One fault can fail thousands of cases. The report has them all.
constexpr std::size_t kFailuresInFull = 10;
constexpr std::size_t kFailuresNamed = 40;

constexpr std::chrono::milliseconds kRedraw{100};

// A reader that has gone must not cost the run its report.
void put(std::FILE* stream, const std::string& text) {
  static_cast<void>(std::fputs(text.c_str(), stream));
  static_cast<void>(std::fflush(stream));
}

}  // namespace

Console::Console(bool shows_failures)
    : shows_failures_(shows_failures),
      on_terminal_(isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb") {}

Console::Console(Console& shared, std::string target)
    : shows_failures_(shared.shows_failures_),
      on_terminal_(false),
      shared_(&shared),
      target_(std::move(target) + ": ") {}

void Console::say(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  clear_progress();
  if (shared_ == nullptr) {
    put(stdout, printable(text));
  } else {
    held_ += text;
  }
}

void Console::warn(const std::string& line) {
  Console& shown = shared_ == nullptr ? *this : *shared_;
  const std::scoped_lock lock(shown.mutex_);
  shown.clear_progress();
  complain(fmt::format("warning: {}{}", shared_ == nullptr ? "" : target_, line));
}

void Console::begin(const Report& report, std::size_t number, std::size_t count) {
  failures_ = flaky_ = 0;
  phase_.clear();
  if (shared_ == nullptr) target_ = count == 1 ? "" : fmt::format("target {}/{}: ", number, count);
  say((number == 1 && shared_ == nullptr ? "" : "\n") + heading(report));
}

void Console::progress(std::size_t done, std::size_t total, std::string_view things) {
  if (!on_terminal_) return;
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (phase_ != things) {
    phase_ = things;
    phase_began_ = now;
  } else if (now - drawn_ < kRedraw) {
    return;
  }
  drawn_ = now;
  progress_shown_ = true;
  const double elapsed = std::chrono::duration<double>(now - phase_began_).count();
  put(stderr, fmt::format("\r{}{}\x1b[K", target_, progress_text(done, total, things, elapsed)));
}

void Console::show(const CaseResult& result, const fs::path& folder) {
  if (!shows_failures_ || !is_failure(result.status) || ++failures_ > kFailuresNamed) return;
  const std::string title = fmt::format("{} {}\n", name_of(result.status), result.id);
  if (failures_ <= kFailuresInFull) {
    say('\n' + title + failure_details(result, folder));
  } else {
    say(failures_ == kFailuresInFull + 1 ? '\n' + title : title);
  }
}

void Console::show_as_flaky(const CaseResult& result) {
  if (!shows_failures_ || ++flaky_ > kFailuresNamed) return;
  say(fmt::format("{}flaky {}: it did not fail when it was run again\n", flaky_ == 1 ? "\n" : "", result.id));
}

void Console::end(const Report& report, const fs::path& file) {
  if (failures_ > kFailuresNamed)
    say(fmt::format("and {} more, all in the report\n", failures_ - kFailuresNamed));
  say((failures_ == 0 ? "" : "\n") + summary(report));
  if (!file.empty()) say(fmt::format("report: {}\n", file.string()));
  if (shared_ != nullptr) shared_->say(std::exchange(held_, ""));
}

void Console::clear_progress() {
  if (progress_shown_) put(stderr, "\r\x1b[K");
  progress_shown_ = false;
}

int print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
    throw Error("cannot write the output");
  return 0;
}

int complain(const std::string& message) {
  put(stderr, fmt::format("lockstep: {}\n", printable(message)));
  return 2;
}

}  // namespace lockstep

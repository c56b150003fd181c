#include "harness/run/supervisor/child.hpp"

#include <chrono>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kOutputLines = 12;

std::vector<std::string> after_this_program(std::vector<std::string> words) {
  words.insert(words.begin(), installation_root() / "bin/lockstep");
  return words;
}

}  // namespace

Child::Child(std::vector<std::string> words, const std::vector<std::string>& variables)
    : process_(after_this_program(std::move(words)), variables, -1, Tether{}) {}

std::optional<Message> Child::next(Seconds limit, Seconds grace) {
  const auto start = std::chrono::steady_clock::now();
  std::string line;
  const Process::Event event = process_.next(line, limit + grace);
  if (event == Process::Event::Line) {
    Message message = decode_message(line);
    if (message.kind == Message::Kind::Refusal) throw Error("{}", message.text);
    return message;
  }
  death_.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  const Exit exit = process_.stop();
  const bool late = event == Process::Event::TimedOut;
  death_.status = late ? Status::Timeout : Status::Crash;
  death_.how = late ? fmt::format("was stopped after {} s", limit.count()) : exit.describe();
  return std::nullopt;
}

WorkerFailure Child::death(std::string_view doing) const {
  WorkerFailure told = death_;
  told.how = fmt::format("the worker {} while {}", death_.how, doing);
  if (!process_.output().empty()) told.how += '\n' + first_lines(process_.output(), kOutputLines);
  return told;
}

bool Child::finish(Seconds limit) {
  return !next(limit) && death_.status == Status::Crash && process_.stop().ok();
}

}  // namespace lockstep

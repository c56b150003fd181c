#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/run/supervisor/messages.hpp"

namespace lockstep {

// A driver that must first wake its cards takes far longer than any case.
inline constexpr Seconds kLeastTimeToStart{120};

// How a worker crashed or timed out.
struct WorkerFailure {
  Status status;
  std::string how;
  double seconds = 0;
};

// This program, in one of the roles of messages.hpp.
class Child {
 public:
  explicit Child(std::vector<std::string> words, const std::vector<std::string>& variables = {});

  // Nothing if it died or took too long; `death` then says which. If it reports an error, that is thrown as
  // an Error.
  std::optional<Message> next(Seconds limit, Seconds grace = {});

  // "the worker was killed by signal 11 (…) while …", and the last that it printed.
  [[nodiscard]] WorkerFailure death(std::string_view doing) const;

  // Whether it exited by itself with status 0.
  bool finish(Seconds limit);

 private:
  Process process_;
  WorkerFailure death_{};
};

}  // namespace lockstep

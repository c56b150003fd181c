#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/system/process.hpp"
#include "harness/doctor/diagnosis.hpp"

// What `doctor -- COMMAND` makes of one run of a program.
namespace lockstep::doctor {

// One process's try at starting the driver.
struct Attempt {
  std::uint64_t pid = 0;
  std::string program;
  std::string library;
  std::string function;  // empty if it did not get as far as a call
  std::optional<int> code;
  std::vector<Finding> findings;
};

// Each is the command's exit status.
enum class Ending : std::uint8_t { Started = 0, Failed = 1, NotSeen = 2, ProgramFailed = 3 };

struct Verdict {
  std::vector<std::string> command;
  Exit exit;
  std::size_t processes = 0;
  std::vector<Attempt> attempts;
  std::vector<std::string> gaps;  // what could not be seen, as sentences
  Ending ending = Ending::NotSeen;
};

Verdict judge_run(const std::vector<std::string>& command, Exit exit, const Evidence& evidence);

}  // namespace lockstep::doctor

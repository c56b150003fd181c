#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "backends/adapters/command.hpp"
#include "backends/standalone.hpp"
#include "program/program.hpp"

// What an adapter says, as in docs/protocol.md and docs/binding-protocol.md.
namespace lockstep::adapters {

inline constexpr int kProtocol = 1;
inline constexpr std::uint64_t kAlignment = 256;
inline constexpr std::uint64_t kMostElements = 1U << 24U;

// How the message of a case starts, if that was skipped for an error with the key "glue".
inline constexpr std::string_view kGlueFailed =
    "the adapter itself failed, which says nothing of the library";

// The adapter broke the protocol. The text follows the words "the adapter".
struct ProtocolError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What an adapter says of itself.
struct Ready {
  std::string name;
  std::string version;
  bool gpu = false;
  std::string dialect;
  std::string expectations;
  std::vector<Type> types;
  std::vector<Form> forms;
  bool takes_tables = false;  // which the protocol counts as a form
  std::vector<std::string> features;
  std::map<std::string, std::vector<Type>> operations;
  std::map<std::string, std::string> versions;
  std::uint64_t processes = UINT64_MAX;
  std::uint64_t programs = UINT64_MAX;
  bool compiles_each_count = false;
  bool compiles_each_fold = false;
  std::vector<std::string> verbs;

  // Names that a later release may know, or else slips.
  std::vector<std::string> unknown;

  // Why the program cannot be sent, or nothing.
  [[nodiscard]] std::string lack_for(const Program& program) const;
  // The same, for what a run with statements needs besides.
  [[nodiscard]] std::string lack_for_statements(const Program& program) const;
  [[nodiscard]] std::string lack_of(const std::string& feature) const;
};

// Throws a ProtocolError.
Ready parse_ready(std::string_view line, Role role = Role::Backend);

struct Response {
  enum class Kind : std::uint8_t { Done, Unsupported, Skipped, Error };

  struct Output {
    std::string type;
    std::uint64_t count = 0;
  };

  Kind kind = Kind::Done;
  std::string message;
  bool fatal = false;
  std::vector<Output> outputs;
  Standalone standalone;  // in their place, for a `reproduce`
};

enum class Asked : std::uint8_t { Outputs, Standalone };

// Throws a ProtocolError.
Response parse_response(std::string_view line, std::uint64_t id, Asked asked = Asked::Outputs);

// The answer to a verb. Its value is in whichever members suit it.
struct Reply {
  enum class Kind : std::uint8_t { Done, Refused, Unsupported, Error, GlueError };

  Kind kind = Kind::Done;
  int code = 0;
  std::string name;     // of the code
  std::string message;  // or a refusal's log

  std::optional<std::int64_t> whole;
  std::optional<double> number;
  std::optional<std::string> text;
  std::optional<std::map<std::string, std::int64_t>> members;
  std::vector<std::vector<Reply>> lists;
};

// Throws a ProtocolError.
Reply parse_reply(std::string_view line, std::uint64_t id);

}  // namespace lockstep::adapters

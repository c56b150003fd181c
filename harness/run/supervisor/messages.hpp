#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backends/adapters/adapter_backend.hpp"
#include "backends/cuda/cuda_backend.hpp"
#include "formats/expectations/expectations.hpp"
#include "reports/result.hpp"

// Between a supervisor and its workers. Both are one build, so this format may change freely.
namespace lockstep {

// The first argument of a process that is to be a worker.
inline constexpr const char* kWorkerWord = "--worker";

// Cases to run on one target.
struct Job {
  cuda::Target target;
  std::optional<adapters::Target> adapter;  // in its place
  std::optional<adapters::Target> binding;  // in place of its binding
  bool is_staged = false;                   // each of its cases starts processes of its own
  std::vector<std::string> ids;
  std::vector<std::string> pictures;
  std::string dialect;           // a file
  std::string expectations;      // the text of those that hold for this target
  Origin origin = Origin::User;  // of those
  std::uint64_t seed = 0;
  bool full_sweeps = false;
  double duration = 0;        // seconds
  std::size_t drawing = 0;    // the cases of the whole run that share those
  bool has_answered = false;  // whether its adapter is known to work
  unsigned jobs = 1;
  double timeout = 0;
  std::string cache;
  bool remembers = false;  // whether the cache takes verdicts too
  std::string scratch;
  std::string folder;                      // for the pictures of failures
  std::vector<std::string> case_files;     // in place of the shipped regressions, if there are any
  std::vector<std::size_t> limited_rules;  // of the dialect, that hold for this target
  std::string evidence;                    // a folder for what shows each failure, or empty

  // The one that its cases use. An adapter may be given one, and stay on the CPU.
  [[nodiscard]] std::optional<cuda::Card> card() const {
    return adapter && !adapter->ready.gpu ? std::nullopt : target.card;
  }
  // A worker says that it is alive at most this often.
  [[nodiscard]] Seconds heartbeat() const { return std::min(Seconds(timeout / 16), Seconds(1)); }
  // How much longer than the timeout it may be silent. It times its adapters itself, and ending one takes a
  // while.
  [[nodiscard]] Seconds grace() const { return adapter || is_staged ? Seconds(timeout + 15) : heartbeat(); }
  [[nodiscard]] fs::path turn_record() const { return fs::path(scratch) / "turn"; }
};

// Binary, since a path need not be UTF-8.
std::string encode(const Job& job);
Job decode_job(std::string_view bytes);

// One line from a worker.
struct Message {
  enum class Kind : std::uint8_t {
    Started,    // the device is ready
    Compiling,  // `done` of `total` kernels
    Prepared,
    Alive,       // cases are getting on; `done` of `total` long ones, once those have begun
    Failing,     // `text` is what case number `done` has found so far
    Result,      // `text` is the result of case number `done` of the job
    LastResult,  // the same, from a worker that can run no more
    Cards,       // `text` is a survey
    Refusal,     // `text` is an Error's
  };

  Kind kind = Kind::Started;
  std::string text;
  std::size_t done = 0;
  std::size_t total = 0;
};

std::string encode(const Message& message);
Message decode_message(std::string_view line);

std::string encode(const cuda::Survey& survey);
cuda::Survey decode_survey(std::string_view text);

}  // namespace lockstep

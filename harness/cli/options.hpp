#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backends/cuda/compile/choice.hpp"
#include "base/files.hpp"
#include "base/parallel.hpp"
#include "base/system/process.hpp"
#include "engine/case.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's, whose header is slow to compile
class App;
}  // namespace CLI

namespace lockstep {

// Part `number` of `count`, counted from 1.
struct Shard {
  std::uint64_t number = 1;
  std::uint64_t count = 1;
};

inline constexpr Seconds kDefaultTimeout{60};

// docs/options.md describes each. An empty one was not given.
struct Options {
  std::vector<std::string> filters;
  Tier tier = Tier::Quick;
  Shard shard;
  std::vector<std::string> pictures;

  std::vector<std::string> backends;
  std::vector<std::string> bindings;
  std::vector<std::string> archs;  // "all", "oldest", "newest", or digits
  std::string device;              // "all", "cpu", digits, or the start of a UUID
  std::optional<cuda::CodeKind> code;
  std::string math;  // "ftz" or "fast_math"
  std::string libcuda;
  std::vector<std::string> nvrtc;
  std::string clang;
  std::string toolkit;
  std::string python;
  std::string fault;
  bool require_gpu = false;
  bool skip_without_gpu = false;

  std::uint64_t seed = 0;
  bool full_sweeps = false;
  Seconds duration{0};
  std::string dialect;
  std::string expect;  // a file, or "none"
  fs::path out = "lockstep-results";
  unsigned jobs = available_processors();
  Seconds timeout = kDefaultTimeout;
  fs::path cache_dir;
  bool no_cache = false;
  bool resume = false;
  bool clean = false;
  bool skip_unsupported = false;
  unsigned reruns = 1;
};

// What a command declares its arguments with. The variables that it is given must live until the command has
// run.
class Declarer {
 public:
  explicit Declarer(CLI::App& command) : command_(command) {}

  // `take` gets each value that the option is given, and throws an Error for a bad one.
  void value(const std::string& name, const std::string& placeholder, const std::string& help,
             const std::function<void(const std::string&)>& take);
  void flag(const std::string& name, const std::string& help, bool& into);
  // The arguments that are no options.
  void words(const std::string& name, const std::string& help, std::vector<std::string>& into);
  // Text for the end of --help.
  void examples(const std::string& text);

  // The groups of `run`'s options.
  void selection(Options& to);
  void targets(Options& to, bool checks_toolkit = true);
  void running(Options& to);  // includes the next
  void timeout(Options& to);

 private:
  CLI::App& command_;
};

// Does a command's work, and returns its exit status.
using Action = std::function<int()>;

// A command other than `list` and `run`, which keeps its arguments to itself.
struct Tool {
  std::string name;
  std::string summary;
  Action (*declare)(Declarer& add);
};

enum class Command : std::uint8_t { List, Run, Tool, Print };

struct Invocation {
  Command command = Command::Print;
  Options options;
  Action action;     // a tool's
  std::string text;  // to print: help, or the version
};

// `words` follow the program's name. Throws an Error of one line.
Invocation parse_command_line(const std::vector<std::string>& words, const std::vector<Tool>& tools = {});

// Throws an Error if --toolkit names no folder.
void require_toolkit(const std::string& toolkit);

// An option's value. Throws an Error.
std::uint64_t whole_number(std::string_view option, const std::string& text, std::uint64_t least,
                           std::uint64_t most);

std::string name_of(Tier tier);

std::vector<std::string> built_in_backends();

// The built-in backends and the shipped adapters.
std::vector<std::string> backend_names();

}  // namespace lockstep

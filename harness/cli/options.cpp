#include "harness/cli/options.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include <CLI/CLI.hpp>

#include "backends/adapters/command.hpp"
#include "backends/bindings/uuid.hpp"
#include "backends/cuda/faults/faults.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kMostJobs = 1024;
constexpr std::uint64_t kMostReruns = 100;
constexpr double kMostSeconds = 1e6;

constexpr const char* kFirstExamples = R"(Examples:
  lockstep doctor       what this machine has
  lockstep run          every quick case, on the GPU; with none, on the CPU
  lockstep run --help   a command's options and examples)";

constexpr const char* kRunExamples = R"(Examples:
  lockstep run 'integer/div_floor/*' --arch all           one operation, for every compute capability
  lockstep run '*/i32/edges' --fault floor-div-overflow   plant a fault, to see a failure
  lockstep run --backend triton                           a library, through its adapter
  lockstep run --tier nightly --device all --require-gpu --out tonight)";

template <class Number>
std::optional<Number> number_in(const std::string& text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::string one_of(std::string_view kind, const std::string& word, const std::vector<std::string>& names) {
  if (std::ranges::find(names, word) == names.end())
    throw Error("{}{}", unknown_name(kind, word, names), names.size() <= 4 ? " of " + join(names, ", ") : "");
  return word;
}

Seconds read_seconds(std::string_view option, const std::string& text) {
  const auto seconds = number_in<double>(text);
  if (seconds && *seconds > 0 && *seconds <= kMostSeconds) return Seconds(*seconds);
  throw Error("{} takes seconds, above 0 and at most {}, not '{}'", option, kMostSeconds, text);
}

// Schedulers count from 0 or from 1. With 0 standing for N, both ways cover every case once.
Shard read_shard(const std::string& text) {
  const std::vector<std::string> parts = split(text, '/');
  const auto number = number_in<std::uint64_t>(parts.front());
  const auto count = number_in<std::uint64_t>(parts.back());
  if (parts.size() != 2 || !number || !count || *count == 0 || *number > *count) {
    throw Error("--shard takes I/N with I at most N, such as 2/8, not '{}'", text);
  }
  return {*number == 0 ? *count : *number, *count};
}

std::string read_arch(const std::string& text) {
  std::string digits = text;
  for (const std::string_view prefix : {"compute_", "sm_"}) {
    if (digits.starts_with(prefix)) digits.erase(0, prefix.size());
  }
  if (digits.size() > 2 && digits[digits.size() - 2] == '.') digits.erase(digits.size() - 2, 1);
  if (const auto number = number_in<std::uint16_t>(digits)) return std::to_string(*number);
  const std::vector<std::string> words{"all", "oldest", "newest"};
  if (std::ranges::find(words, text) != words.end()) return text;
  std::vector<std::string> names = words;
  std::string number;
  std::ranges::copy_if(text, std::back_inserter(number), [](char c) { return c >= '0' && c <= '9'; });
  if (!number.empty()) names = {"compute_" + number};
  throw Error("{}", unknown_name("architecture", text, names));
}

std::string read_device(const std::string& text) {
  if (text == "all" || text == "cpu" || number_in<std::uint16_t>(text)) return text;
  if (std::string uuid = cuda::uuid_in(text); !uuid.empty()) return uuid;
  throw Error("--device takes a card's number or UUID, 'all' or 'cpu', not '{}'", text);
}

// One plain word that is no program is more likely a slip than a command.
std::string name_or_command(std::string_view kind, const std::string& text,
                            const std::vector<std::string>& names) {
  std::error_code ignored;
  if (text == plain_name(text) && find_program(text).empty() && !fs::exists(text, ignored))
    return one_of(kind, text, names);
  return text;
}

// A library's bare name is for the loader to find. Anything else must mean the same in a replay command.
std::string library_path(const std::string& text) {
  return text.find('/') == std::string::npos && !fs::exists(text) ? text : fs::absolute(text).string();
}

using Text = const std::string&;

// CLI11 would split "[a,b]" and drop "{}", even after `--`. No argument can hold this mark, which stops that.
constexpr char kVerbatim = '\0';

// In the order that CLI11 takes them.
std::vector<std::string> marked_and_reversed(std::vector<std::string> words) {
  bool is_verbatim = false;
  for (std::string& word : words) {
    if (is_verbatim) word.insert(word.begin(), kVerbatim);
    is_verbatim |= word == "--";
  }
  return {words.rbegin(), words.rend()};
}

// Before CLI11 sees the words, since it would take the value of a mistyped option for a filter.
void refuse_unknown_words(CLI::App& program, const std::vector<std::string>& words) {
  const CLI::App* scope = &program;
  for (const std::string& word : words) {
    if (word == "--") return;
    std::vector<std::string> names;
    if (word.size() > 1 && word[0] == '-' && std::isdigit(static_cast<unsigned char>(word[1])) == 0) {
      for (const CLI::Option* option : scope->get_options()) {
        for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
      }
      // A short one may have its value attached, as in -j4.
      const bool is_short = word[1] != '-' && scope->get_option_no_throw(word.substr(0, 2)) != nullptr;
      if (!is_short) one_of("option", word.substr(0, word.find('=')), names);
    } else if (scope == &program) {
      for (const CLI::App* command : program.get_subcommands({})) names.push_back(command->get_name());
      scope = program.get_subcommand(one_of("command", word, names));
    }
  }
}

}  // namespace

void require_toolkit(const std::string& toolkit) {
  if (!toolkit.empty() && !fs::is_directory(toolkit))
    throw Error("--toolkit takes a folder, and there is none at {}", toolkit);
}

std::uint64_t whole_number(std::string_view option, const std::string& text, std::uint64_t least,
                           std::uint64_t most) {
  const auto number = number_in<std::uint64_t>(text);
  if (number && *number >= least && *number <= most) return *number;
  throw Error("{} takes a whole number from {} to {}, not '{}'", option, least, most, text);
}

// Every value is read by a function of ours, since CLI11 wraps negative numbers and offers no nearest name.
void Declarer::value(const std::string& name, const std::string& placeholder, const std::string& help,
                     const std::function<void(const std::string&)>& take) {
  const auto take_each = [name, take](const CLI::results_t& values) {
    for (const std::string& text : values) {
      if (text.empty() || text.starts_with("--")) throw Error("{} needs a value", name);
      take(text);
    }
    return true;
  };
  command_.add_option(name, take_each, help)->type_name(placeholder)->take_all();
}

void Declarer::flag(const std::string& name, const std::string& help, bool& into) {
  command_.add_flag(name, into, help);
}

void Declarer::words(const std::string& name, const std::string& help, std::vector<std::string>& into) {
  const auto take = [&into](const std::vector<std::string>& words) {
    into = words;
    for (std::string& word : into) word.erase(0, word.starts_with(kVerbatim) ? 1 : 0);
  };
  command_.add_option_function<std::vector<std::string>>(name, take, help)->type_name("");
}

void Declarer::examples(const std::string& text) { command_.footer(text); }

void Declarer::selection(Options& to) {
  words("FILTER", "Globs over case ids; * crosses slashes", to.filters);
  value("--tier", "quick|nightly", "The nightly tier includes the quick one", [&](Text text) {
    to.tier = one_of("tier", text, {"quick", "nightly"}) == "quick" ? Tier::Quick : Tier::Nightly;
  });
  value("--shard", "I/N", "Take part I of N", [&](Text text) { to.shard = read_shard(text); });
  value("--picture", "FILE", "Add channels cases for a BMP, PNG or JPEG file; repeatable",
        [&](Text text) { to.pictures.push_back(text); });
}

void Declarer::targets(Options& to, bool checks_toolkit) {
  value("--backend", "NAME|COMMAND",
        join(backend_names(), ", ") +
            ", or an adapter's command line; repeatable. Default: nvrtc, or host with no GPU",
        [&](Text text) { to.backends.push_back(name_or_command("backend", text, backend_names())); });
  value("--python", "PATH", "The interpreter for adapters. Default: python3",
        [&](Text text) { to.python = text; });
  std::vector<std::string> bindings{"driver", "runtime"};
  std::ranges::copy(adapters::shipped_names(adapters::Role::Binding), std::back_inserter(bindings));
  value("--binding", "NAME|COMMAND",
        join(bindings, ", ") + ", or a binding adapter's command line; repeatable. Default: driver",
        [&to, bindings](Text text) { to.bindings.push_back(name_or_command("binding", text, bindings)); });
  value("--device", "N|UUID|all|cpu", "The card, all side by side, or an adapter's CPU mode. Default: 0",
        [&](Text text) { to.device = read_device(text); });
  value("--arch", "ARCH", "Such as compute_75, or all, oldest or newest; repeatable. Default: the card's",
        [&](Text text) {
          for (const std::string& one : split(text, ',')) to.archs.push_back(read_arch(one));
        });
  value("--code", "ptx|cubin", "Default: PTX for an architecture older than the card", [&](Text text) {
    to.code =
        one_of("kind of code", text, {"ptx", "cubin"}) == "ptx" ? cuda::CodeKind::Ptx : cuda::CodeKind::Cubin;
  });
  value("--libcuda", "PATH", "The driver library to test",
        [&](Text text) { to.libcuda = library_path(text); });
  value("--nvrtc", "PATH", "An NVRTC library, or a folder with some; repeatable",
        [&](Text text) { to.nvrtc.push_back(fs::absolute(text)); });
  value("--clang", "PATH", "Default: the newest clang++ on the PATH",
        [&](Text text) { to.clang = library_path(text); });
  value("--toolkit", "DIR", "The CUDA toolkit to use", [&to, checks_toolkit](Text text) {
    if (checks_toolkit) require_toolkit(text);
    to.toolkit = fs::absolute(text);
  });
  value("--fault", "NAME", "Plant one of `lockstep faults`",
        [&](Text text) { to.fault = cuda::fault_named(text).name; });
  command_.add_flag_callback(
      "--ftz", [&] { to.math = "ftz"; }, "Compile with -ftz=true, and judge by its dialect");
  command_.add_flag_callback(
      "--use-fast-math,--use_fast_math", [&] { to.math = "fast_math"; },
      "The same with --use_fast_math, which includes it");
  flag("--require-gpu", "Exit with 2 unless each card and backend is judged on a GPU", to.require_gpu);
  flag("--skip-without-gpu", "Exit with 77, and run nothing, if there is no GPU", to.skip_without_gpu);
}

void Declarer::timeout(Options& to) {
  value("--timeout", "S",
        fmt::format("For one launch, one compiler run, or an adapter's start. Default: {}",
                    kDefaultTimeout.count()),
        [&](Text text) { to.timeout = read_seconds("--timeout", text); });
}

void Declarer::running(Options& to) {
  value("--seed", "N", "For random inputs. Default: 0",
        [&](Text text) { to.seed = whole_number("--seed", text, 0, UINT64_MAX); });
  value("--dialect", "FILE", "What the backend leaves undefined. Default: its own",
        [&](Text text) { to.dialect = text; });
  value("--expect", "FILE|none", "Known failures. Default: the backend's own",
        [&](Text text) { to.expect = text; });
  value("--out", "DIR", "Where reports go. Default: lockstep-results", [&](Text text) { to.out = text; });
  value("-j,--jobs", "N", "Default: the processors that this process may use",
        [&](Text text) { to.jobs = static_cast<unsigned>(whole_number("--jobs", text, 1, kMostJobs)); });
  timeout(to);
  value("--duration", "S", "How long the fused cases go on drawing, together, on each target",
        [&](Text text) { to.duration = read_seconds("--duration", text); });
  flag("--full-sweeps", "Give adapters the nightly sweeps whole, not samples of 2^24", to.full_sweeps);
  value("--cache-dir", "DIR", "For compiled kernels and verdicts. Default: ~/.cache/lockstep",
        [&](Text text) { to.cache_dir = text; });
  flag("--no-cache", "Neither read nor write that cache", to.no_cache);
}

std::string name_of(Tier tier) { return tier == Tier::Quick ? "quick" : "nightly"; }

std::vector<std::string> built_in_backends() { return {"host", "nvrtc", "nvcc", "clang"}; }

std::vector<std::string> backend_names() {
  std::vector<std::string> names = built_in_backends();
  std::ranges::copy(adapters::shipped_names(), std::back_inserter(names));
  return names;
}

Invocation parse_command_line(const std::vector<std::string>& words, const std::vector<Tool>& tools) {
  Options options;
  CLI::App program("Runs operations on a CUDA backend and on a CPU oracle, and says where they part.",
                   "lockstep");
  program.set_version_flag("--version", "lockstep " LOCKSTEP_VERSION);
  program.require_subcommand(0, 1);
  program.footer(kFirstExamples);
  CLI::App& list = *program.add_subcommand("list", "Print the ids of cases, one a line");
  Declarer(list).selection(options);
  list.footer("Examples:\n  lockstep list 'integer/div_floor/*'\n  lockstep list --tier nightly --shard 2/8");
  CLI::App& run = *program.add_subcommand("run", "Run cases, and write a report for each target");
  Declarer for_run(run);
  for_run.selection(options);
  for_run.targets(options, false);  // A toolkit that has gone is no slip, and the run must tell its --out.
  for_run.running(options);
  for_run.examples(kRunExamples);
  for_run.flag("--resume", "Finish the same run in --out, or start it if there is none", options.resume);
  for_run.flag("--clean", "First remove every target's earlier results from --out", options.clean);
  for_run.flag("--skip-unsupported",
               "Accept a target that supports none of the cases; exit with 77 if all are so",
               options.skip_unsupported);
  for_run.value("--reruns", "N", "How often a failure is run again, to tell flaky from fail. Default: 1",
                [&](Text text) {
                  options.reruns = static_cast<unsigned>(whole_number("--reruns", text, 0, kMostReruns));
                });
  std::vector<std::string> names{"list", "run"};
  std::map<std::string, Action> actions;
  for (const Tool& tool : tools) {
    Declarer add(*program.add_subcommand(tool.name, tool.summary));
    actions[tool.name] = tool.declare(add);
    names.push_back(tool.name);
  }

  if (words == std::vector<std::string>{"help"}) return {.text = program.help()};
  refuse_unknown_words(program, words);
  try {
    program.parse(marked_and_reversed(words));
  } catch (const CLI::CallForHelp&) {
    return {.text = program.help()};
  } catch (const CLI::CallForVersion& version) {
    return {.text = fmt::format("{}\n", version.what())};
  } catch (const CLI::ParseError& error) {
    throw Error("{}", error.what());
  }
  if (list.parsed()) return {Command::List, options};
  if (run.parsed()) return {Command::Run, options};
  for (const auto& [name, action] : actions) {
    if (program.got_subcommand(name)) return {.command = Command::Tool, .action = action};
  }
  throw Error("name a command: {}; --help says more", join(names, ", "));
}

}  // namespace lockstep

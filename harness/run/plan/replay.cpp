#include "harness/run/plan/replay.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backends/bindings/uuid.hpp"
#include "base/text.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/plan/variables.hpp"

namespace lockstep {
namespace {

// Bare, if that is what the shell would find.
std::string program_name() {
  const fs::path program = installation_root() / "bin/lockstep";
  const fs::path found = find_program("lockstep");
  std::error_code ignored;
  return found.is_absolute() && fs::equivalent(found, program, ignored) ? "lockstep" : program;
}

// Nothing, for an empty value.
std::string option_text(std::string_view option, const std::string& value) {
  return value.empty() ? "" : fmt::format(" {} {}", option, shell_word(value));
}

// One of several cards is named by its UUID, since their numbers depend on who starts the program.
std::string device_word(const cuda::Card& card, const Options& options) {
  return options.device == "all" || cuda::is_uuid(options.device) ? card.uuid : std::to_string(card.ordinal);
}

// Another shell may have another Python on its PATH.
std::string options_for_command(std::string_view option, const adapters::Command& command) {
  const fs::path python = find_program(python_of(command));
  return option_text(option, with_absolute_paths(command)) +
         option_text("--python", python.empty() ? python : fs::absolute(python));
}

// Such as CPATH=include, or an empty entry in a list of folders.
bool may_be_relative(const std::string& variable) {
  const std::string value = variable.substr(variable.find('=') + 1);
  return std::ranges::any_of(split(replace_all(value, " ", ":"), ':'), [&](const std::string& word) {
    std::error_code ignored;
    if (word.empty()) return value.find(':') != std::string::npos;
    return word[0] != '/' &&
           (word.find('/') != std::string::npos || word.starts_with("-I") || fs::exists(word, ignored));
  });
}

// Reports are shared, so no secret may be in one. The others are often set, and seldom matter.
bool is_better_left_out(const std::string& variable) {
  const std::string name = variable.substr(0, variable.find('='));
  return any_glob_matches({"*TOKEN*", "*KEY*", "*SECRET*", "*PASSW*", "*AUTH*", "*CRED*"}, name) ||
         variable.find("://") != std::string::npos ||
         any_glob_matches({"*_VERSION", "CCACHE_*", "LIBRARY_PATH"}, name);
}

// Empty if the target's is where any shell would find it.
std::string unusual_toolkit(const cuda::Target& target) {
  const cuda::InstalledCompiler& compiler = target.choice.compiler;
  std::string folder = fs::path(compiler.path).parent_path().parent_path();
  if (target.backend == "clang") folder = compiler.clang.toolkit;
  if (target.backend == "host") folder = fs::path(target.headers).parent_path();
  const bool is_usual = any_glob_matches({"/usr", "/usr/lib", "/usr/local/cuda*", "/opt/cuda*"}, folder) ||
                        folder.starts_with((installation_root() / "").string());
  return is_usual ? "" : folder;
}

// What gives the command this run's environment, and its folder where that may matter. Users' adapters may
// read any file from there.
std::string surroundings_of(const Plan& plan, const Options& options) {
  std::vector<std::string> words = variables_like(variables_of(plan));
  std::erase_if(words, is_better_left_out);
  if (const std::string toolkit =
          plan.adapter || !options.toolkit.empty() ? "" : unusual_toolkit(plan.built_in);
      !toolkit.empty())
    words.push_back("CUDA_HOME=" + toolkit);
  const std::optional<adapters::Target>& foreign = plan.adapter ? plan.adapter : plan.binding;
  if ((foreign && !is_shipped(foreign->command)) || std::ranges::any_of(words, may_be_relative))
    words.insert(words.begin(), {"-C", fs::current_path()});
  std::ranges::transform(words, words.begin(), shell_word);
  return words.empty() ? "" : fmt::format("env {} ", join(words, " "));
}

std::string options_for(const Plan& plan, const Options& options) {
  const cuda::Target& target = plan.built_in;
  std::string text = option_text("--backend", target.backend);
  if (target.backend == "host") return text;
  text += (plan.binding ? options_for_command("--binding", plan.binding->command)
                        : option_text("--binding", target.binding)) +
          option_text("--arch", fmt::format("compute_{}", target.choice.arch)) +
          option_text("--code", cuda::name_of(target.choice.code));
  if (target.card) text += option_text("--device", device_word(*target.card, options));
  if (target.backend == "nvrtc" && !options.nvrtc.empty())
    text += option_text("--nvrtc", target.choice.compiler.path);
  if (target.backend == "clang") text += option_text("--clang", options.clang);
  text += option_text("--libcuda", options.libcuda);
  if (!target.math.empty()) text += target.math == "ftz" ? " --ftz" : " --use-fast-math";
  return text;
}

std::string options_for_adapter(const Plan& plan, const Options& options) {
  return options_for_command("--backend", plan.adapter->command) +
         option_text("--device", plan.facts.gpu ? device_word(*plan.built_in.card, options) : "cpu") +
         (options.full_sweeps ? " --full-sweeps" : "");
}

}  // namespace

std::string replay_options(const Plan& plan, const Options& options) {
  return (plan.adapter ? options_for_adapter(plan, options) : options_for(plan, options)) +
         option_text("--toolkit", options.toolkit) + option_text("--seed", std::to_string(options.seed)) +
         option_text("--fault", options.fault) +
         option_text("--dialect", options.dialect.empty() ? "" : fs::absolute(plan.dialect).string()) +
         option_text("--timeout",
                     options.timeout == kDefaultTimeout ? "" : fmt::format("{}", options.timeout.count()));
}

std::string replay_command(const std::string& id, const Plan& plan, const Options& options) {
  Options exact = options;
  if (plan.facts.gpu && !environment("CUDA_VISIBLE_DEVICES").empty()) exact.device = plan.facts.card;
  std::string command = fmt::format("{}{} run {}{}", surroundings_of(plan, options),
                                    shell_word(program_name()), shell_word(id), replay_options(plan, exact));
  const auto add = [&](std::string_view option, const std::string& value) {
    command += option_text(option, value);
  };
  if (!options.expect.empty())
    add("--expect", plan.expectations.empty() ? "none" : fs::absolute(plan.expectations).string());
  for (const std::string& picture : options.pictures) {
    if (id.ends_with("-picture-" + name_in_ids(picture))) add("--picture", fs::absolute(picture));
  }
  if (options.duration.count() > 0 && id.starts_with("fused/"))
    add("--duration", fmt::format("{}", options.duration.count()));
  const fs::path out = fs::absolute(options.out);
  add("--out", out.filename() == "replay" ? out : out / "replay");
  return command;
}

}  // namespace lockstep

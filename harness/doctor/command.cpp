#include "harness/doctor/command.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/cli/console.hpp"
#include "harness/doctor/foreground.hpp"
#include "harness/doctor/json.hpp"
#include "harness/doctor/text.hpp"
#include "harness/run/plan/targets.hpp"
#include "harness/run/run.hpp"

namespace lockstep::doctor {
namespace {

struct Request {
  Options options;
  std::vector<std::string> command;
  bool json = false;
  std::string out;
};

// Text is shown as it comes, and JSON once all is known.
class Output {
 public:
  // The file is opened at once, so that a slip in its name does not cost a long run.
  Output(const Request& request, std::FILE* usual) : is_json_(request.json), stream_(usual) {
    if (request.out.empty()) return;
    file_.reset(stream_ = std::fopen(request.out.c_str(), "we"));
    if (!file_) throw Error("cannot write {}: {}", request.out, std::generic_category().message(errno));
  }

  void say(const std::string& text) const {
    if (!is_json_) put(printable(text));
  }

  void finish(const std::string& json) const {
    if (is_json_) put(json);
  }

  [[nodiscard]] Listener listener(const std::string& indent) const {
    return {[this, indent](const BackendState& state) { say(indent + state.heading + state.trouble + '\n'); },
            [this](const Claim& claim) { say(claim_text(claim)); }};
  }

 private:
  void put(const std::string& text) const {
    if (std::fputs(text.c_str(), stream_) < 0 || std::fflush(stream_) != 0)
      throw Error("cannot write the report: {}", std::generic_category().message(errno));
  }

  bool is_json_;
  std::FILE* stream_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

// The cards as a run finds them, and the same way out for --skip-without-gpu.
cuda::Survey survey_quietly(Options options) {
  Console console;
  options.require_gpu |= !options.skip_without_gpu;
  return survey_machine(options, console);
}

int describe_machine(const Request& request) {
  const Options& options = request.options;
  const Output output(request, stdout);
  Machine machine = examine_machine(options);
  const bool fails = machine.driver.state == Driver::State::Fails;
  if (options.skip_without_gpu && !fails) survey_quietly(options);
  const bool is_shut_out = fails || machine.driver.is_closed();
  cuda::Survey survey = machine.driver.survey();
  if (machine.driver.is_closed()) survey = {.why_none = "no card can be used now"};
  output.say(inventory_text(machine) +
             (is_shut_out ? "\nBackends, as they would be with no GPU\n" : "\nBackends\n"));
  machine.backends = list_backends(options, survey, output.listener("  "));
  output.say("\nBindings, besides driver and runtime\n");
  machine.bindings = list_bindings(options, survey, output.listener("  "));
  output.say('\n' + conclusion_text(machine));
  output.finish(machine_json(machine));
  return (is_shut_out && needs_survey(options)) || (options.require_gpu && machine.driver.devices.empty())
             ? 2
             : 0;
}

int examine_backends(const Request& request) {
  const Options& options = request.options;
  const Output output(request, stdout);
  const cuda::Survey machine = survey_quietly(options);
  if (machine.cards.empty() && needs_survey(options) && !options.require_gpu)
    output.say(fmt::format("No GPU: {}.\n", machine.why_none));
  const std::vector<BackendState> backends = check_backends(options, machine, output.listener(""));
  const std::vector<BackendState> bindings = check_bindings(options, machine, output.listener(""));
  const bool backends_are_well = std::ranges::all_of(backends, &BackendState::is_well);
  const bool bindings_are_well = std::ranges::all_of(bindings, &BackendState::is_well);
  if (!backends_are_well) output.say("docs/protocol.md says what an adapter must do.\n");
  if (!bindings_are_well) output.say("docs/binding-protocol.md says what a binding's adapter must do.\n");
  if (backends_are_well && bindings_are_well) output.say("No problem was found.\n");
  output.finish(backends_json(backends, bindings));
  return backends_are_well && bindings_are_well ? 0 : 1;
}

bool chooses_a_target(const Options& options) {
  const std::string texts =
      options.libcuda + options.toolkit + options.python + options.device + options.fault;
  return !texts.empty() || !options.backends.empty() || !compiler_option_in(options).empty() ||
         options.require_gpu || options.skip_without_gpu || options.timeout != kDefaultTimeout;
}

int watch_command(const Request& request) {
  if (chooses_a_target(request.options))
    throw Error("a COMMAND runs just as it would alone, so only --json and --out go with it");
  const Output output(request, stderr);
  const Watch watch;
  const Exit exit = run_in_foreground(request.command, watch.variables());
  const Verdict verdict = judge_run(request.command, exit, watch.evidence());
  output.say(verdict_text(verdict));
  output.finish(verdict_json(verdict));
  return static_cast<int>(verdict.ending);
}

int perform(const Request& request) {
  if (!request.command.empty()) return watch_command(request);
  unwind_on_interrupt();
  const bool names_none = request.options.backends.empty() && !names_a_binding_adapter(request.options);
  return names_none ? describe_machine(request) : examine_backends(request);
}

}  // namespace
}  // namespace lockstep::doctor

lockstep::Action lockstep::declare_doctor(Declarer& add) {
  const auto request = std::make_shared<doctor::Request>();
  add.words("COMMAND", "After --, a program of yours to run, whose cuInit is watched", request->command);
  add.flag("--json", "Give the report as JSON", request->json);
  add.value("--out", "FILE", "Write the report there. Default: stdout, or stderr with a COMMAND",
            [request](const std::string& text) { request->out = text; });
  add.targets(request->options);
  add.timeout(request->options);
  add.examples(
      "Examples:\n"
      "  lockstep doctor                       the driver, devices, toolkits, compilers and adapters\n"
      "  lockstep doctor -- python3 train.py   why CUDA does not start in that program\n"
      "  lockstep doctor --backend ./adapter   does that adapter keep to the protocol?\n"
      "  lockstep doctor --binding ./adapter   the same for a binding's adapter");
  return [request] { return doctor::perform(*request); };
}

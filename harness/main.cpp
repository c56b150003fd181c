#include "base/text.hpp"
#include "harness/abi/command.hpp"
#include "harness/doctor/command.hpp"
#include "harness/expect/expect.hpp"
#include "harness/explain/command.hpp"
#include "harness/farm/command.hpp"
#include "harness/mutation/command.hpp"
#include "harness/report/command.hpp"
#include "harness/repro/command.hpp"
#include "harness/run/plan/cards.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/plan/selection.hpp"
#include "harness/run/run.hpp"
#include "harness/run/worker/worker.hpp"

namespace lockstep {
namespace {

std::vector<Tool> tools() {
  return {
      {"explain", "Give the right values for a report, and the likely cause of the wrong ones",
       declare_explain},
      {"repro", "Run a report on each backend, and write a folder that shows the fault", declare_repro},
      {"report", "Merge runs, compare them with a baseline, and write a site", declare_report},
      {"accept", "Accept coverage that a report shows as lost, so that later nights can be green",
       declare_accept},
      {"farm", "Run on every card of a Slurm cluster, and gather one report", declare_farm},
      {"doctor", "Say what this machine has and why CUDA does not start, or check an adapter",
       declare_doctor},
      {"cards", "Print the cards that --device can name, or CTest's resource specification", declare_cards},
      {"abi", "Check a binding's declarations against the CUDA headers", declare_abi},
      {"expect", "Write an expectation file from a run", declare_expect},
      {"faults", "Print the faults that --fault can plant, or see which cases catch them", declare_faults},
  };
}

int perform(const Invocation& invocation) {
  if (invocation.command == Command::Tool) return invocation.action();
  if (invocation.command == Command::Print) return print(invocation.text);
  const Options& options = invocation.options;
  std::optional<Catalogue> catalogue(std::in_place, options.pictures);
  const std::vector<std::string> ids = select_cases(catalogue->cases(), options);
  if (invocation.command == Command::List) return print(ids.empty() ? "" : join(ids, "\n") + '\n');
  Console console;
  for (const std::string& remark : catalogue->remarks()) console.warn(remark);
  catalogue.reset();
  return exit_status(run_targets(options, ids, console), options);
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::guarded([&] {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (const std::optional<int> status = lockstep::serve_supervisor(words)) return *status;
    return lockstep::perform(lockstep::parse_command_line(words, lockstep::tools()));
  });
}

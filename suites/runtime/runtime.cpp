#include "suites/runtime/session.hpp"
#include "suites/suites.hpp"

namespace lockstep {

void add_runtime_cases(std::vector<Case>& cases) {
  using namespace runtime;
  for (const auto kind :
       {start_scenarios, query_scenarios, argument_scenarios, copy_scenarios, model_scenarios,
        memory_scenarios, context_scenarios, stream_scenarios, error_scenarios}) {
    for (const Scenario& one : kind()) {
      cases.push_back({.id = fmt::format("runtime/{}", one.id),
                       .tier = one.tier,
                       .programs = [] { return std::vector<Program>(); },
                       .run = one.run,
                       .alone = one.alone,
                       .kind = CaseKind::Runtime});
    }
  }
}

}  // namespace lockstep

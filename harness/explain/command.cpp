#include "harness/explain/command.hpp"

#include "base/error.hpp"

namespace lockstep {

Action declare_explain(Declarer& /*add*/) {
  return []() -> int { throw Error("this build has no explain"); };
}

}  // namespace lockstep

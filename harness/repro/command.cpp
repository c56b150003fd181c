#include "harness/repro/command.hpp"

#include "base/error.hpp"

namespace lockstep {

Action declare_repro(Declarer& /*add*/) {
  return []() -> int { throw Error("this build has no repro"); };
}

}  // namespace lockstep

#include "harness/mutation/command.hpp"

#include <fmt/core.h>

#include "backends/cuda/faults/faults.hpp"
#include "harness/console.hpp"

namespace lockstep {

Action declare_faults(Declarer& /*add*/) {
  return [] {
    std::string text;
    for (const cuda::Fault& fault : cuda::faults())
      text += fmt::format("{:<28}{}\n", fault.name, fault.summary);
    return print(text);
  };
}

}  // namespace lockstep

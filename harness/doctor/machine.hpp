#pragma once

#include <string>
#include <vector>

#include "backends/cuda/compile/places.hpp"
#include "harness/cli/options.hpp"
#include "harness/doctor/backends.hpp"
#include "harness/doctor/driver.hpp"

// What plain `lockstep doctor` lists.
namespace lockstep::doctor {

struct Compiler {
  std::string kind;  // the backend that uses it
  std::string path;
  std::string version;
  std::string toolkit;  // clang's
  std::vector<int> architectures;
  std::string trouble;  // why there is none of this kind
};

struct Machine {
  Driver driver;
  std::vector<cuda::FoundToolkit> toolkits;
  std::vector<Compiler> compilers;
  std::vector<BackendState> backends;
  std::vector<BackendState> bindings;
  std::vector<Finding> findings;
};

// All but the backends and bindings, which take far longer.
Machine examine_machine(const Options& options);

}  // namespace lockstep::doctor

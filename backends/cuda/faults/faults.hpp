#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "backends/cuda/bind/binding.hpp"

namespace lockstep::cuda {

// A real mistake, planted in the kernels or in the binding to show that the suites catch it.
struct Fault {
  std::string_view name;
  std::string_view summary;

  // In each kernel's text, `correct` becomes `faulty`, which may use `helpers`.
  std::string_view correct;
  std::string_view faulty;
  std::string_view helpers;

  std::unique_ptr<Binding> (*wrap)(std::unique_ptr<Binding>) = nullptr;
};

std::span<const Fault> faults();

// An empty name gives a fault that changes nothing. Throws an Error for an unknown one.
const Fault& fault_named(std::string_view name);

}  // namespace lockstep::cuda

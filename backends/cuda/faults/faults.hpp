#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "backends/cuda/source/hooks.hpp"

namespace lockstep::cuda {

class Binding;

// A real mistake, planted in the kernels or in the binding to show that the suites catch it.
struct Fault {
  std::string_view name;
  std::string_view summary;

  // What it changes in kernels as they are written. That may call `helpers`, which follow the prelude.
  Hooks hooks;
  std::string_view helpers;

  // In text that is written by hand, `correct` becomes `faulty`.
  std::string_view correct;
  std::string_view faulty;
  bool is_in_prelude = false;       // which goes before the kernels
  bool is_in_declarations = false;  // which the abi suite audits

  std::unique_ptr<Binding> (*wrap)(std::unique_ptr<Binding>) = nullptr;

  [[nodiscard]] bool is_in_kernels() const { return is_in_prelude || hooks != Hooks{}; }
  [[nodiscard]] std::unique_ptr<Binding> wrapped(std::unique_ptr<Binding> binding) const;
  [[nodiscard]] std::string planted_in_prelude(std::string text) const;

  // Whether it changes a card's module for the program. A fault that is not in kernels always counts.
  [[nodiscard]] bool reaches(const Program& program) const;
};

std::span<const Fault> faults();

// An empty name gives a fault that changes nothing. Throws an Error for an unknown one.
const Fault& fault_named(std::string_view name);

}  // namespace lockstep::cuda

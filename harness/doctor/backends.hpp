#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/cli/options.hpp"
#include "harness/doctor/adapter_check.hpp"

namespace lockstep::doctor {

// One target of a backend, or a binding's adapter.
struct BackendState {
  std::string backend;  // or binding
  std::string heading;  // as a run would print it
  std::string trouble;  // why it cannot be used
  std::vector<Claim> claims;

  [[nodiscard]] bool is_well() const;
};

// Gets each backend and claim as soon as it is known, since a library takes seconds to start.
struct Listener {
  std::function<void(const BackendState&)> on_backend;
  std::function<void(const Claim&)> on_claim;
};

// Every backend that Lockstep ships, and whether it can be used here.
std::vector<BackendState> list_backends(const Options& options, const cuda::Survey& machine,
                                        const Listener& listener);

// Those that the options name, with each adapter checked against the protocol. Throws an Error.
std::vector<BackendState> check_backends(const Options& options, const cuda::Survey& machine,
                                         const Listener& listener);

bool names_a_binding_adapter(const Options& options);

// The same two for bindings' adapters. The built-in bindings have none.
std::vector<BackendState> list_bindings(const Options& options, const cuda::Survey& machine,
                                        const Listener& listener);
std::vector<BackendState> check_bindings(const Options& options, const cuda::Survey& machine,
                                         const Listener& listener);

}  // namespace lockstep::doctor

#pragma once

#include <memory>

#include "backends/bindings/binding.hpp"
#include "backends/bindings/caller.hpp"

namespace lockstep::bindings {

// The code that a reply stands for.
cuda::Code code_of(const Reply& reply);

// What a verb does once the adapter has died, hung or broken the protocol.
enum class OnLoss : std::uint8_t {
  Throw,  // NoResult
  Raise,  // gives kRaised, so that it may be called from destructors
};

// The binding that an adapter plays. Bytes that lie in the caller's memory file already are not copied.
std::unique_ptr<cuda::Binding> remote_binding(std::shared_ptr<Caller> caller, OnLoss on_loss);

}  // namespace lockstep::bindings

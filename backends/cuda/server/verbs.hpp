#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>

#include <nlohmann/json.hpp>

#include "backends/bindings/binding.hpp"

namespace lockstep::bindings {

// One call of docs/binding-protocol.md, while it is being answered.
struct Exchange {
  cuda::Binding& binding;
  std::byte* memory;  // the memory file
  const nlohmann::json& call;
  nlohmann::json value;
  std::string log;

  std::uint64_t operator[](const char* key) const { return call.at(key); }
};

// Those that the runtime suite sends to a built-in binding.
const std::map<std::string, std::function<cuda::Code(Exchange&)>>& verbs();

}  // namespace lockstep::bindings

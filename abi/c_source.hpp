#pragma once

#include "abi/c_unit.hpp"
#include "abi/declarations.hpp"

namespace lockstep::abi {

// A binding's declarations are those outside the toolkit's and the system's headers.
enum class Owner : std::uint8_t { Binding, Toolkit };

// Throws an Error if the source does not compile, or there is no libclang.
Declarations read_c(const CSource& source, const Target& target, Owner owner);

}  // namespace lockstep::abi

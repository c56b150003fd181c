#pragma once

#include <optional>
#include <string_view>

#include "program/type.hpp"

// Types as people name them: our names, and those of NumPy, PyTorch, C, CUDA and Haskell, in any letter case.
namespace lockstep {

// None for an unknown name, and for one such as `long`, whose readings differ.
std::optional<Type> find_spelled_type(std::string_view name);

// Throws an Error that offers the choices, if `name` is such a one.
void refuse_ambiguous_type(std::string_view name);

// Throws an Error for either kind.
Type spelled_type(std::string_view name);

// NumPy's codes count bytes, so `i8` is our i64. A byte order may come first.
std::optional<Type> find_numpy_code(std::string_view code);

// Without a byte order. For a type that NumPy lacks, it is the code of as many raw bytes.
std::string numpy_code(Type type);

// The type of values that may name their own. Nothing is converted, so the two must agree.
Type agreed_type(std::optional<Type> own, std::optional<Type> wanted);

}  // namespace lockstep

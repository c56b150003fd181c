#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "formats/arrays/typed_column.hpp"

// NumPy's file for one array.
namespace lockstep {

inline constexpr std::uint64_t kMostNpyValues = 1U << 24U;
inline constexpr std::uint64_t kLargestNpy = (8 * kMostNpyValues) + (1U << 16U);  // bytes

// The values with the last index running fastest, whatever the file's order. Throws an Error.
TypedColumn parse_npy(std::string_view bytes, std::optional<Type> wanted);

std::string npy_bytes(Type type, std::span<const Bits> values);

}  // namespace lockstep

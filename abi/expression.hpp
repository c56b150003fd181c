#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include "oracles/floats/format.hpp"

namespace lockstep::abi {

enum class Language : std::uint8_t { C, Rust };

using ValueOfName = std::function<std::optional<std::int64_t>(const std::string& path)>;

// An integer expression of literals, names, casts and | ^ & << >> + - * ~, in 64 bits. Nothing for any other.
std::optional<std::int64_t> evaluate(std::string_view text, Language language, const ValueOfName& value_of);

// Whether they are equal, or are one 32-bit pattern that is signed on one side: MSVC's enums are.
bool is_same_value(std::int64_t a, std::int64_t b);

}  // namespace lockstep::abi

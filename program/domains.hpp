#pragma once

#include "program/type.hpp"

// The sets of types that operations serve.
namespace lockstep::domains {

constexpr bool all(Type /*type*/) { return true; }
constexpr bool truths(Type type) { return type == Type::Bool; }
constexpr bool numbers(Type type) { return type != Type::Bool; }
constexpr bool integers(Type type) { return is_integer(type); }
constexpr bool integers_and_bool(Type type) { return !is_float(type); }
constexpr bool words(Type type) { return type == Type::I32 || type == Type::U32; }
constexpr bool unsigned_words(Type type) { return type == Type::U32 || type == Type::U64; }
constexpr bool floats(Type type) { return is_float(type); }
constexpr bool single(Type type) { return type == Type::F32; }
constexpr bool wide(Type type) { return is_float(type) && size_of(type) >= 4; }
constexpr bool halves(Type type) { return is_float(type) && size_of(type) == 2; }
constexpr bool single_and_halves(Type type) { return single(type) || halves(type); }
constexpr bool most_floats(Type type) { return wide(type) || halves(type); }
constexpr bool most_numbers(Type type) { return integers(type) || most_floats(type); }
constexpr bool wide_numbers(Type type) { return most_numbers(type) && size_of(type) >= 4; }
constexpr bool integers_and_wide(Type type) { return integers(type) || wide(type); }
constexpr bool texels(Type type) { return single(type) || (integers(type) && size_of(type) <= 4); }

}  // namespace lockstep::domains

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "oracles/expressions/evaluate.hpp"

// Columns of values to feed a program.
namespace lockstep {

// The dozen or so values that break most code, simplest first.
Column core_values(Type type);

// Fewer still, for where each costs a launch.
Column scalar_values(Type type);

// The core values, and the neighbours of every width, precision and bit pattern that an implementation may
// stumble on.
Column edge_values(Type type);

// For a type of at most 16 bits.
Column every_value(Type type);

// Spread over bit lengths or exponents, since uniform values are nearly all huge.
Column random_values(Type type, std::uint64_t count, std::uint64_t stream);

// Columns that together hold every combination of a value from each.
std::vector<Column> crossed(std::span<const Column> columns);

// Edge values crossed with each other, for one operand of each type. Three operands get the core values.
std::vector<Column> crossed_edges(std::span<const Type> types);

// Drops repeats and keeps the order.
Column distinct(const Column& values);

// The types that libraries compute in: all but bool and the floats of 8 bits.
std::vector<Type> number_types();

// Those, bool and the floats of 8 bits.
std::vector<Type> every_type();

}  // namespace lockstep

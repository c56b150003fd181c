#pragma once

#include <vector>

#include "oracles/expressions/evaluate.hpp"

// Columns of floats that are hard to get right. values.hpp serves every type through some of these.
namespace lockstep {

Column core_floats(Type type);
Column edge_floats(Type type);

// Each value, and the one on either side of it.
Column with_neighbours(Type type, const Column& values);

// Operands of one type whose results lie on a tie, at the end of a range, or next to either.
std::vector<Column> ties_for(Type type, unsigned arity);

// The same, for a conversion.
Column ties_for_conversion(Type from, Type to);

// Dividends and divisors: whole and half multiples, small and huge, and their neighbours.
std::vector<Column> near_multiples(Type type);

}  // namespace lockstep

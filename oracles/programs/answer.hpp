#pragma once

#include <cstdint>
#include <vector>

#include "oracles/expressions/evaluate.hpp"
#include "oracles/statements/meaning.hpp"
#include "program/trial.hpp"

// What whole programs mean.
namespace lockstep {

// What a trial's outputs may be. If it is not safe to launch, none of them is judged.
Expected answer(const Trial& trial, const Dialect& dialect, OracleOptions options = {},
                const Uncertain& uncertain = {});

// Whether its results are right or wrong only taken together, as are the values that atomics find.
bool is_judged_as_a_whole(const Program& program);

// For such a program: if some order of the atomics gives `actual`, that becomes the expected result.
void follow_order(const Trial& trial, const std::vector<Column>& actual, Expected& expected);

// For each input, those of its elements on which one element of an output depends, in order.
std::vector<Elements> elements_behind(const Trial& trial, std::size_t output, std::uint64_t element);

}  // namespace lockstep

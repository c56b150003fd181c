#pragma once

#include <functional>

#include "engine/reduce/shrink.hpp"

// From a failing trial to a case file.
namespace lockstep {

// Gives a trial's outcome, or nothing if the backend refuses it.
using Try = std::function<std::optional<Outcome>(const Trial&)>;

// Prunes its expression while it still gives a wrong value, and then shrinks its values again.
void prune(Failure& failure, const Try& attempt);

// The nearest case files to one output value of a trial, each as it would be read back. What they cannot say,
// such as a view, is left out, so they may not fail as it does. Throws an Error if there is none.
std::vector<CaseFile> restatements(const Trial& trial, std::size_t output = 0, unsigned component = 0);

// The first of those that fails too, with the values that it gives as observed. Throws an Error.
CaseFile case_file_for(const Failure& failure, const Try& attempt);

}  // namespace lockstep

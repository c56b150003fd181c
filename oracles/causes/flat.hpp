#pragma once

#include "program/trial.hpp"

// A *flat* trial is one statement whose operands have been worked out: operand n is input n. Fault models
// change it, and ask the oracle what it then gives.
namespace lockstep::causes {

// The trial's only statement, if its operands are not broadcast and it computes something. Otherwise null.
const Statement* modelled_statement(const Trial& trial);

Trial with_operands_worked_out(const Trial& trial);

// After a model has changed the types, lengths or number of a flat trial's inputs, this makes the rest
// follow.
void declare_anew(Trial& flat);

inline const Statement& statement_of(const Trial& flat) { return flat.program.statements[0]; }

}  // namespace lockstep::causes

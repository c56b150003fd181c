#pragma once

#include "oracles/expressions/evaluate.hpp"

namespace lockstep {

// The first half of `evaluate`. It follows each value that an inner operation may give, where those are few,
// and gives the outermost operation its tolerance. Any other element gets mark::kInexactInside, and is yet to
// be enclosed.
Expected enumerate(const Program& program, const std::vector<Column>& inputs, std::uint64_t count,
                   const Dialect& dialect, OracleOptions options = {}, Use use = Use::Stored);

}  // namespace lockstep

// The shape rule says all there is to say of a view.

#include "oracles/statements/meaning.hpp"

namespace lockstep {

constinit const StatementMeaning meanings::view{};

}  // namespace lockstep

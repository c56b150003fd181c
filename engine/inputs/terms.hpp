#pragma once

#include <cstdint>
#include <string_view>

#include "oracles/expressions/evaluate.hpp"

// Values to combine, whose result is the same in any order. `combines` is an operation's.
namespace lockstep {

// No sum or product of them overflows or is rounded, so every dialect has them judged. Where the type has no
// room for all, most are the identity, but never the first or the last.
Column tame_terms(std::string_view combines, Type type, std::uint64_t count, std::uint64_t stream);

// For integers: every bit is random, so that sums wrap and no product is zero.
Column wild_terms(std::string_view combines, Type type, std::uint64_t count, std::uint64_t stream);

// For a minimum, a maximum, `any` and `all`, where a term that is dropped seldom shows by chance.
bool one_term_decides(std::string_view combines);
Column decided_by_the_first(std::string_view combines, Type type, std::uint64_t count, std::uint64_t stream);
Column decided_by_the_last(std::string_view combines, Type type, std::uint64_t count, std::uint64_t stream);

// For a minimum or a maximum that might start from 0: all are on the other side of it, where the type has
// one.
Column beaten_by_zero(std::string_view combines, Type type, std::uint64_t count, std::uint64_t stream);

// A small whole number, in any type.
Bits whole_number(Type type, std::int64_t value);

}  // namespace lockstep

#pragma once

#include <algorithm>
#include <string_view>

#include "oracles/causes/model_fitter.hpp"

// A row of a table of mistakes, and the tests for the types that it is for.
namespace lockstep::causes {

// A node's type and its result's, and each type that P could stand for.
struct Types {
  Type t, r, p;
};

struct Row {
  std::string_view id;
  std::string_view operations;  // empty for all
  bool (*holds)(Types);
  std::string_view formulas;  // with "; " between them, the likeliest first
  double cost = 0;            // as in a Proposal
};

void propose_row(ModelFitter& fitter, const Nodes& all, const Row& row, bool excuses = true);

inline unsigned digits_of(Type type) { return is_float(type) ? fraction_bits_of(type) + 1 : width_of(type); }
inline bool is_usual_float(Type type) { return is_float(type) && size_of(type) > 1; }

inline bool any(Types /*x*/) { return true; }
inline bool ints(Types x) { return is_integer(x.t); }
inline bool int_to_int(Types x) { return is_integer(x.t) && is_integer(x.r); }
inline bool signed_ints(Types x) { return is_signed_integer(x.t); }
inline bool longs(Types x) { return is_integer(x.t) && size_of(x.t) == 8; }
inline bool floats(Types x) { return is_float(x.t); }
inline bool any_float(Types x) { return is_float(x.t) || is_float(x.r); }
inline bool to_float(Types x) { return is_float(x.r); }
inline bool to_int(Types x) { return is_integer(x.r); }
inline bool to_bool(Types x) { return x.r == Type::Bool; }
inline bool float_to_int(Types x) { return is_float(x.t) && is_integer(x.r); }
inline bool float_to_float(Types x) { return is_float(x.t) && is_float(x.r); }
inline bool same_size(Types x) { return size_of(x.t) == size_of(x.r) && is_float(x.t) != is_float(x.r); }
inline bool from_e5m2(Types x) { return x.t == Type::F8E5M2 && is_float(x.r); }
inline bool from_half(Types x) { return x.t == Type::F16 && is_float(x.r); }

inline bool narrower_int(Types x) { return ints(x) && is_integer(x.p) && size_of(x.p) < size_of(x.t); }
inline bool narrower_result(Types x) { return to_int(x) && is_integer(x.p) && size_of(x.p) < size_of(x.r); }
inline bool wider_int(Types x) {
  return ints(x) && is_integer(x.p) && size_of(x.p) > std::max(size_of(x.t), 2U);
}
inline bool wider_result(Types x) {
  return to_int(x) && is_integer(x.p) && size_of(x.p) > std::max(size_of(x.r), 2U);
}
inline bool narrower_float(Types x) {
  return floats(x) && is_usual_float(x.p) && x.p != x.t && size_of(x.p) <= size_of(x.t);
}
inline bool wider_float(Types x) {
  return floats(x) && is_float(x.p) && size_of(x.p) > std::max(size_of(x.t), 2U);
}
inline bool int_as_float(Types x) { return ints(x) && is_float(x.p) && size_of(x.p) >= 4; }
inline bool int_too_long(Types x) { return int_as_float(x) && digits_of(x.p) < digits_of(x.t); }
inline bool float_as_int(Types x) { return floats(x) && is_signed_integer(x.p) && size_of(x.p) >= 4; }
inline bool between(Types x) {
  return to_float(x) && is_usual_float(x.p) && digits_of(x.p) > digits_of(x.r) &&
         digits_of(x.p) < digits_of(x.t);
}
inline bool bools(Types x) { return x.t == Type::Bool; }
inline bool from_bool(Types x) { return x.t == Type::Bool && x.r != Type::Bool; }
inline bool int_to_bool(Types x) { return ints(x) && to_bool(x); }
inline bool float_to_bool(Types x) { return floats(x) && to_bool(x); }
inline bool other_kind(Types x) {
  return size_of(x.p) == size_of(x.t) && x.p != x.t && (is_float(x.t) || is_float(x.p)) &&
         (is_float(x.p) || is_signed_integer(x.p));
}

}  // namespace lockstep::causes

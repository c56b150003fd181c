#pragma once

#include <optional>
#include <vector>

#include "base/error.hpp"
#include "oracles/values/printed_digits.hpp"
#include "program/tensor_view.hpp"
#include "program/type_spelling.hpp"

namespace lockstep {

struct TypedColumn {
  Type type;
  std::vector<Bits> values;      // with the last index running fastest
  Shape shape;                   // empty for a value that stands alone
  bool is_column_major = false;  // whether its language counts down columns, as Julia and R do
  Digits digits;
};

}  // namespace lockstep

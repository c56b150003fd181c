#pragma once

#include <span>

#include "program/launch.hpp"
#include "program/program.hpp"

// Operations that take more than one element at a time. One can only be the root of a program's one output.
// docs/roots.md gives their meanings.
namespace lockstep {

inline constexpr unsigned kWarpSize = 32;

std::span<const Operation> roots();

// The type of a root's result. Throws an Error if its operands do not fit.
Type root_type(const Operation& root, std::span<const Type> operands);

// Null for an element-wise program.
const Expr* root_of(const Program& program);

bool has_root(const Program& program, std::initializer_list<Signature> among);

inline bool is_fold(const Program& program) {
  return has_root(program, {Signature::Reduction, Signature::Scan, Signature::ExclusiveScan});
}

// Whether an input is the first contents of the first output's buffer.
bool lies_in_output(const Program& program, std::size_t input);

// Whether a program is meant to change an input's values.
bool is_updated(const Program& program, std::size_t input);

// The shape of a program's outputs.
Shape result_shape(const Program& program, const Shape& shape, const Table& table);

// How a reduction or a scan divides a shape. Element k of line n has the number n * apart + k * step.
struct Lines {
  std::uint64_t count = 1;
  std::uint64_t length = 0;
  std::uint64_t apart = 0;
  std::uint64_t step = 1;
};

Lines lines_of(const Program& program, const Shape& shape);

}  // namespace lockstep

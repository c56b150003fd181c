#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "program/program.hpp"

// The text form of programs. docs/case-files.md has the notation:
//
//   input x: f32 rank=2 strided
//   s = sum(exp(x), axis=1, keepdims=1)
//   output out rank=2 = div(exp(x), s)
namespace lockstep {

inline constexpr unsigned kDeepestExpression = 32;
inline constexpr std::size_t kMostStatements = 1024;

// The name of an output that is given as a bare expression.
inline constexpr std::string_view kOutputName = "out";

// All of a program. Two programs have the same text exactly when they are equal, so it is their key in
// caches.
std::string to_text(const Program& program);

// The same without the lines that declare inputs. A program of one expression, or of one statement, is one
// line.
std::string body_text(const Program& program);

// Such as `i8(div_floor(a, b))`. A component is written `a[2]`. A program's only statement is written out.
std::string to_text(const Expr& expr, const Program& program);

// Reads either text. `inputs` are those that it does not declare itself. An input that is assigned to becomes
// an output, if it is none yet. Throws an Error that names the cause; the program is then verified.
Program parse_program(std::string_view text, std::vector<Input> inputs = {});

// One element-wise expression over the program's values. Throws an Error.
Expr parse_expression(std::string_view text, const Program& program);

}  // namespace lockstep

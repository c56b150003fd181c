#pragma once

#include <vector>

#include "formats/arrays/shapes.hpp"
#include "formats/cases/case_inputs.hpp"

// The two ways in which a case's program and inputs make a trial. Both verify it.
namespace lockstep {

struct TrialRead {
  Trial trial;
  std::vector<Digits> digits;      // for each entry
  std::vector<Broadcast> results;  // for each output, the shape in which its values may be pasted
};

// For one expression or one statement. Arrays are stretched to one shape, which is then flattened.
TrialRead flat_trial(const TomlFile& file, const toml::node& expr, Program program,
                     std::vector<InputEntry> entries);

// For any program. Each array keeps its own shape.
TrialRead shaped_trial(const TomlFile& file, const toml::table& root, Program program,
                       std::vector<InputEntry> entries);

// Whether the result depends on how the elements of the operands are numbered, a table's aside.
bool depends_on_order(const Statement& statement);

}  // namespace lockstep

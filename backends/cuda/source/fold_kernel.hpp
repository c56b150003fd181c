#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backends/cuda/source/writer.hpp"

// What reductions and scans have in common. A kernel defines the functions `read` and `write`, and gives them
// to ls_fold, in folds.cuh.
namespace lockstep::cuda {

// As in libraries, halves are accumulated in f32.
std::string accumulator_for(Type type);

// Throws NoResult if CUDA has no such fold.
void write_read_function(Writer& out, const Statement& statement);

// Opens a function whose last parameter is the number that ls_fold has for an element. Statements in it see
// that element's x and y. `head` is all that comes between `const auto` and that parameter.
void open_element_function(Writer& out, const Statement& statement, std::string_view head);
void close_element_function(Writer& out);

// `mode` is an LsFoldMode.
void write_fold_call(Writer& out, const Statement& statement, std::string_view mode);

// A long line takes two: one for the totals of its chunks, and one for the results. Those come from a block
// for each chunk, or else from one for the line.
std::vector<Pass> fold_passes(const Work& work, bool has_results_for_each_chunk);

}  // namespace lockstep::cuda

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "program/program.hpp"
#include "program/tensor_view.hpp"
#include "program/texture_setup.hpp"

namespace lockstep {

// A program with all that it gets at run time. The oracle, the backends, the reducer, the fault models and
// case files all take this one type.
struct Trial {
  Program program;

  // One for each input. A scalar has one value, and a generated input its first index; a literal and an index
  // have none. Elements that share a place, in one view or in two, must have the same value.
  std::vector<Column> inputs;

  // Views with the same buffer alias. An output in an input's buffer is computed in place. The view of a
  // scalar or a literal has no dimensions.
  std::vector<TensorView> input_views;
  std::vector<TensorView> output_views;

  TextureSetup texture;

  // Whether the lengths and views of an element-wise program are under test. If not, an adapter gets its
  // elements as one dense row. Those of any other program are always kept.
  bool keeps_layout = false;

  // Of the elements that the outputs run over or, if there are statements, the first statement does.
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] std::uint64_t count() const { return element_count(shape()); }

  // Whether each element of the outputs comes from the same element of each input, with no broadcasting.
  [[nodiscard]] bool is_by_element() const;

  // Whether every array is dense and at the start of a buffer, which only an input that is written shares
  // with its output.
  [[nodiscard]] bool is_dense() const;
  // Whether an input lies in an output's buffer.
  [[nodiscard]] bool lies_in_output(std::size_t input) const;
  // Whether another input lies in the same buffer as that view of one.
  [[nodiscard]] bool is_shared(const TensorView& input) const;
  // One past the highest number of a buffer.
  [[nodiscard]] std::size_t buffer_count() const;

  // Gives each output the shape that follows from the inputs' views, and a dense buffer of its own unless it
  // is an input that is written. Throws an Error if shapes do not fit.
  void place_outputs();

  bool operator==(const Trial&) const = default;
};

// A dense trial in which all inputs have one shape, as do the outputs of an element-wise program. But a table
// has `table`, or else is one row.
Trial dense_trial(Program program, const Shape& shape, std::vector<Column> inputs, const Shape& table = {});

// An input's stored value at one of its own elements, whatever its form.
Bits input_value(const Input& input, const Column& column, std::uint64_t element, unsigned component);

}  // namespace lockstep

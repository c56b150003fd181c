#pragma once

#include <iterator>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "backends/cuda/source/lowering.hpp"

namespace lockstep::cuda {

inline bool is_texel(const Input& input) {
  return input.route == Route::Texture || input.route == Route::Surface;
}

// One kernel's text, and the plan for its launches.
//
// A kernel sees its elements as `height` rows of `width`, and the thread's own as number x of row y. With one
// dimension there is no `height` or y. With more than two, the outer ones are `extent0` and so on, and y
// counts through them all.
//
// Names are made from numbers, never from a program's own names, which may come from a user.
class Writer {
 public:
  // A kernel over a statement's elements. It takes the statement's operands, and none that has a route.
  Writer(Lowering& lowering, const Statement& statement);
  // One over the elements of `shaped_as`. It takes those of the program's values.
  Writer(Lowering& lowering, const Array& shaped_as, const std::vector<std::size_t>& values);

  // Each of these adds parameters, and returns the array with its name.
  Array add_input(Array array);            // read with `element`
  Array add_output(Array array);           // written with `element`
  Array add_numbered_output(Array array);  // of any shape, and written with `place_in`
  // Only its address.
  void add_pointer(const Array& array);
  // One whose argument comes with each Pass. These go last.
  void add_parameter(std::string_view type, std::string_view name);

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    body_ += "  ";
    fmt::format_to(std::back_inserter(body_), format, std::forward<Args>(args)...);
    body_ += '\n';
  }

  // Defines y, and `block` and `first`, the numbers of the block's and the thread's first element in that
  // row.
  void locate_row();
  // Defines x and y, with neighbouring threads at neighbouring elements across the ends of rows too.
  void locate_element();

  // Moves each array's pointer to row y.
  void move_inputs_to_row();
  void move_outputs_to_row();

  void barrier();

  // Writes the statements that compute an expression, and returns the name of its value.
  std::string value(const Expr& expr) { return value(expr, nullptr); }
  std::vector<std::string> values(std::span<const Expr> exprs);

  // A component of an array's element in the current row.
  [[nodiscard]] std::string element(const Array& array, unsigned component = 0,
                                    const std::string& x = "x") const;

  // How far from a table's or a numbered output's pointer the element with that number is.
  [[nodiscard]] static std::string place_in(const Array& array, const std::string& number);

  // A place in the statement's table, which `variable` holds and `text` spells.
  [[nodiscard]] std::string place(const std::string& variable, std::string text) const;

  // The call that does the statement's work.
  [[nodiscard]] std::string call(Call call) const;

  // Adds the kernel to the program.
  void finish(Passes passes);
  // The same, with a whole module of PTX in place of what was written.
  void finish_as_ptx(std::string text, Passes passes);

  [[nodiscard]] unsigned rank() const { return rank_; }
  [[nodiscard]] std::string extent(std::size_t axis) const;
  [[nodiscard]] unsigned elements_per_thread() const { return plan_.elements_per_thread; }
  // The arrays that it reads by element.
  [[nodiscard]] const std::vector<Array>& inputs() const { return inputs_; }
  // The statement's first operand, if that is taken whole.
  [[nodiscard]] const Array& table() const { return table_; }
  [[nodiscard]] Requirements& requirements() const { return lowering_.lowered.requirements; }

 private:
  // In writer.cpp.
  void declare(std::string_view type, std::string_view name, const Parameter& parameter);
  void declare_extents();
  void declare_value(std::size_t number);
  void declare_table(std::size_t number, bool is_also_read);
  void declare_address(const Array& array, bool is_const);
  void declare_rows(const Array& array);
  void declare_numbering(const Array& array);
  void locate_first();
  void move_to_row(const Array& array);
  [[nodiscard]] std::string pitch(const Array& array, std::size_t axis) const;

  // In expressions.cpp.
  std::string value(const Expr& expr, const Expr* parent);
  std::string define(const Expr& expr, Type type, const std::string& text,
                     const std::string& afterwards = "");
  std::string compute(const Expr& node, const Expr* parent);
  [[nodiscard]] std::string leaf(const Expr& expr, const std::string& x = "x") const;
  [[nodiscard]] std::string array_leaf(const Expr& expr, const std::string& x) const;
  [[nodiscard]] std::string pair(const Expr& operand) const;

  Lowering& lowering_;
  const Program& program_;
  const Statement* statement_ = nullptr;
  unsigned rank_ = 1;
  KernelPlan plan_;
  std::vector<std::pair<std::string, std::string>> declared_;  // the parameters' types and names
  std::vector<Array> inputs_;
  std::vector<Array> outputs_;
  Array table_;
  std::string body_;
  std::map<const Expr*, std::string> variables_;
  unsigned variable_count_ = 0;
  unsigned operation_count_ = 0;
};

}  // namespace lockstep::cuda

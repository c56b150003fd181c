#pragma once

#include <span>
#include <string>
#include <utility>

#include "formats/arrays/typed_column.hpp"

// The shapes of pasted arrays. Each function throws an Error that says why shapes do not go together.
namespace lockstep {

// Without its extents of 1, which change no order.
Shape squeezed(Shape shape);

// Replaces the values, and what is known of their digits, with those that have these numbers.
void pick_values(TypedColumn& array, std::span<const std::uint64_t> numbers);

// Repeats the values to fill a shape, as NumPy does.
void stretch(TypedColumn& array, const Shape& shape);

// The shape that some arrays have together, by NumPy's rules.
class Broadcast {
 public:
  Broadcast() = default;
  // Of one array.
  Broadcast(const std::string& name, Shape shape, bool is_column_major)
      : shape_(std::move(shape)), names_('\'' + name + '\''), is_column_major_(is_column_major) {}

  void add(const std::string& name, const TypedColumn& array);
  // An index numbers the elements of all the arrays.
  void add_index(const std::string& name, std::uint64_t count);

  [[nodiscard]] const Shape& shape() const { return shape_; }

  // Repeats an array's values to fill the shape.
  void stretch(TypedColumn& array) const;

  // For what depends on the order of the elements, such as a scan.
  void require_one_order(const std::string& what) const;

  // For results that have this shape. `at` is the first of them, if that was said.
  void require_place_for(const TypedColumn& observed, std::optional<std::uint64_t> at) const;

 private:
  Shape shape_;
  std::string names_;             // of the arrays with several values
  bool is_column_major_ = false;  // any of those
  bool is_stretched_ = false;     // likewise
};

}  // namespace lockstep

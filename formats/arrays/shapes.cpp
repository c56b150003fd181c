#include "formats/arrays/shapes.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "oracles/judge/reported_case.hpp"

namespace lockstep {
namespace {

Shape with_rank(Shape shape, std::size_t rank) {
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

}  // namespace

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

void pick_values(TypedColumn& array, std::span<const std::uint64_t> numbers) {
  const auto pick = [&]<class Value>(std::vector<Value>& values) {
    if (values.empty()) return;
    std::vector<Value> picked(numbers.size());
    std::ranges::transform(numbers, picked.begin(), [&](std::uint64_t number) { return values[number]; });
    values = std::move(picked);
  };
  pick(array.values);
  pick(array.digits.places);
}

void stretch(TypedColumn& array, const Shape& shape) {
  pick_values(array,
              dense_view(array.values.size() == 1 ? Shape() : array.shape).broadcast_to(shape).places());
}

void Broadcast::add(const std::string& name, const TypedColumn& array) {
  if (array.values.size() == 1) return;
  const auto refusal = [&](std::string_view why) {
    return Error("'{}' has the shape {}, which does not go with the {} of {}: {}", name,
                 shape_text(array.shape), shape_text(shape_), names_, why);
  };
  is_column_major_ |= array.is_column_major;
  const std::size_t rank = std::max(shape_.size(), array.shape.size());
  if (is_column_major_ && !shape_.empty() && shape_.size() != array.shape.size())
    throw refusal("Julia and R would pair them otherwise than NumPy; give them as many dimensions");
  Shape both = with_rank(shape_, rank);
  const Shape own = with_rank(array.shape, rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (own[axis] != 1 && both[axis] != 1 && own[axis] != both[axis])
      throw refusal("from the last on, lengths must be equal or 1");
    both[axis] = std::max(both[axis], own[axis]);
  }
  if (element_count(both) > kMostHeldElements)
    throw refusal(fmt::format("together they have more than {} elements", kMostHeldElements));
  is_stretched_ |=
      !shape_.empty() && squeezed(both).size() > std::min(squeezed(own).size(), squeezed(shape_).size());
  shape_ = std::move(both);
  names_ += fmt::format("{}'{}'", names_.empty() ? "" : " and ", name);
}

void Broadcast::add_index(const std::string& name, std::uint64_t count) {
  if (names_.empty()) {
    shape_ = {count};
    names_ = fmt::format("'{}'", name);
  }
  if (count != element_count(shape_))
    throw Error("'{}' has length {}, which does not go with the {} of {}", name, count, shape_text(shape_),
                names_);
  require_one_order(fmt::format("the index '{}'", name));
}

void Broadcast::stretch(TypedColumn& array) const {
  const std::uint64_t count = element_count(shape_);
  if (array.values.size() == count) return;
  if (count > kMostHeldElements)
    throw Error("an array has at most {} elements; make it a scalar", kMostHeldElements);
  lockstep::stretch(array, shape_);
}

void Broadcast::require_one_order(const std::string& what) const {
  if (is_column_major_ && squeezed(shape_).size() > 1) {
    throw Error(
        "{} needs the elements of {} in order, but Julia and R count down columns, and Lockstep along rows; "
        "give vec(a) or c(a) instead",
        what, names_);
  }
}

void Broadcast::require_place_for(const TypedColumn& observed, std::optional<std::uint64_t> at) const {
  const Shape& shape = observed.shape;
  if (squeezed(shape) == squeezed(shape_)) return;
  if (shape.size() <= 1 || observed.values.size() == 1) {
    if (observed.values.empty()) return;
    require_one_order("a flat list of results");
    if (observed.is_column_major && squeezed(shape_).size() > 1)
      throw Error("a vector of Julia's or R's may run down the columns of {}; give a matrix",
                  shape_text(shape_));
    if (!is_stretched_ || at || observed.values.size() == element_count(shape_)) return;
  } else if (shape.size() == shape_.size() &&
             std::equal(shape.begin() + 1, shape.end(), shape_.begin() + 1)) {
    if (at ? *at % (element_count(shape_) / shape_[0]) == 0 : !is_stretched_) return;
  } else if (squeezed(shape).size() == 1 && squeezed(shape_).size() == 1) {
    return;
  }
  throw Error(
      "the observed values have the shape {}, but the result has {}; give that shape, or a flat list and "
      "'at'",
      shape_text(shape), shape_text(shape_.empty() ? Shape{1} : shape_));
}

}  // namespace lockstep

#include "formats/cases/case_arrays.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/arrays/shapes.hpp"

namespace lockstep {
namespace {

// The levels of a mipmap are one flat list.
Shape wanted_shape(const Trial& trial, std::size_t n) {
  const Input& input = trial.program.inputs[n];
  const Shape& shape = trial.input_views[n].shape;
  const bool has_levels =
      trial.texture.levels > 1 && input.route >= Route::Texture && trial.program.is_table(n);
  return shape_of_values(has_levels ? Shape{start_of_level(shape, trial.texture.levels)} : shape,
                         input.components);
}

void repeat_to(TypedColumn& column, std::uint64_t count) {
  const std::uint64_t period = column.values.size();
  if (period == 0 || period > count)
    throw Error("{} cannot repeat to make {}", counted(period, "value"), count);
  std::vector<std::uint64_t> numbers(count);
  for (std::uint64_t i = 0; i < count; ++i) numbers[i] = i % period;
  pick_values(column, numbers);
}

void fit(TypedColumn& column, const Shape& shape) {
  const bool is_whole = column.values.size() == element_count(shape);
  if (is_whole &&
      (column.shape.size() <= 1 || column.values.empty() || squeezed(column.shape) == squeezed(shape)))
    return;
  try {
    stretch(column, shape);
  } catch (const Error&) {
    throw Error(
        "values of the shape {} do not fill {}; give all {}, or a shape that broadcasts to it, or say repeat "
        "= true",
        shape_text(column.shape), shape_text(shape), element_count(shape));
  }
}

// One period, and then the last value.
void keep_period(TypedColumn& column, bool repeats, std::uint64_t count) {
  const std::uint64_t period = column.values.size();
  if (period == 0 || (period > 1 && !repeats))
    throw Error("an array of more than {} elements takes one value, or several with repeat = true",
                kMostHeldElements);
  column.values.push_back(column.values[(count - 1) % period]);
}

// The values that earlier inputs have at this one's places.
void copy_from_buffer(const Trial& trial, std::span<InputEntry> entries, std::size_t n) {
  const unsigned components = entries[n].input.components;
  std::unordered_map<std::uint64_t, std::pair<const TypedColumn*, std::uint64_t>> first_values;
  for (std::size_t other = 0; other < n; ++other) {
    if (trial.input_views[other].buffer != trial.input_views[n].buffer) continue;
    const std::vector<std::uint64_t> places = trial.input_views[other].places();
    for (std::uint64_t i = 0; i < places.size(); ++i)
      first_values.try_emplace(places[i], &entries[other].column, i * components);
  }
  TypedColumn& column = entries[n].column;
  for (const std::uint64_t place : trial.input_views[n].places()) {
    const auto found = first_values.find(place);
    if (found == first_values.end())
      throw Error("no earlier input has a value at place {} of the buffer, so give 'values'", place);
    const auto [from, first] = found->second;
    for (unsigned c = 0; c < components; ++c) {
      column.values.push_back(from->values[first + c]);
      column.digits.places.push_back(place_at(from->digits.places, first + c));
    }
    column.digits.rounded = std::max(column.digits.rounded, from->digits.rounded);
    column.digits.decimals = from->digits.decimals;
  }
}

void apply_exceptions(const TomlFile& file, const toml::node& node, std::uint64_t count, InputEntry& entry) {
  TypedColumn& column = entry.column;
  const bool is_held = count == column.values.size();
  for (const auto& [key, value] : file.table(node, "except")) {
    const std::string text(key.str());
    std::uint64_t number = UINT64_MAX;  // which stays if it overflows
    if (is_made_of(text, kDigits)) std::from_chars(text.data(), text.data() + text.size(), number);
    if (number >= count)
      throw file.error(
          value, fmt::format("a key of except must be a number below {}, not '{}'", count, shortened(text)));
    if (!is_held && number != count - 1)
      throw file.error(
          value,
          fmt::format("in so long an array, only the last value, number {}, can be an exception", count - 1));
    column.values[is_held ? number : column.values.size() - 1] =
        read_one_value(file, value, entry.input.type);
    if (is_held && !column.digits.places.empty()) column.digits.places[number] = kExact;
  }
}

void fill_array(const TomlFile& file, const Trial& trial, std::span<InputEntry> entries, std::size_t n) {
  InputEntry& entry = entries[n];
  const Shape shape = wanted_shape(trial, n);
  const std::uint64_t count = element_count(shape);
  const bool repeats = file.optional_truth(*entry.table, "repeat").value_or(false);
  const toml::node* values = entry.find("values");
  file.at(values == nullptr ? *entry.table : *values, [&] {
    if (values == nullptr) {
      copy_from_buffer(trial, entries, n);
    } else if (trial.count() > kMostHeldElements) {
      keep_period(entry.column, repeats, count);
    } else if (repeats) {
      repeat_to(entry.column, count);
    } else {
      fit(entry.column, shape);
    }
  });
  if (const toml::node* exceptions = entry.find("except")) apply_exceptions(file, *exceptions, count, entry);
  Places& places = entry.column.digits.places;
  if (std::ranges::count(places, kExact) == std::ssize(places)) places.clear();
}

}  // namespace

Shape shape_of_values(Shape elements, std::size_t components) {
  if (components > 1) elements.push_back(components);
  return elements;
}

void fill_arrays(const TomlFile& file, const Trial& trial, std::span<InputEntry> entries) {
  for (std::size_t n = 0; n < entries.size(); ++n) {
    if (entries[n].input.is_in_memory()) fill_array(file, trial, entries, n);
  }
}

}  // namespace lockstep

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/cases/case_values.hpp"

// The entries of a case's [inputs], each by itself.
namespace lockstep {

struct InputEntry {
  Input input;
  const toml::table* table = nullptr;
  TypedColumn column;                // the values as they were written, if any were
  Shape shape;                       // of its elements; empty for a scalar or a literal
  std::optional<std::size_t> owner;  // the earlier input whose buffer it shares
  unsigned lanes = 1;
  bool is_table = false;

  [[nodiscard]] const toml::node* find(std::string_view key) const { return TomlFile::find(*table, key); }
  // Whether it has any of the keys that say how its elements are arranged.
  [[nodiscard]] bool has_layout() const;
};

// What `form` and `route` may be, in the order of their enumerations. "table" stands for an array.
std::vector<std::string> form_names();
std::vector<std::string> route_names();

// Those of the inputs that `expr` does not declare, in file order.
std::vector<InputEntry> read_undeclared_inputs(ValueReader& reader, const toml::table& root,
                                               const std::vector<std::string>& declared);

// Adds those of the program's other inputs.
void read_declared_inputs(const ValueReader& reader, const toml::table& root, const Program& program,
                          std::vector<InputEntry>& entries);

// The number of the array that a `buffer` key names.
std::size_t read_owner(const TomlFile& file, const toml::node& node, std::span<const InputEntry> among);

// A list of extents, or one alone.
Shape read_shape(const TomlFile& file, const toml::node& node);

}  // namespace lockstep

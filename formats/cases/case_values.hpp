#pragma once

#include "formats/arrays/typed_column.hpp"
#include "formats/cases/case_source.hpp"
#include "formats/toml/toml_file.hpp"

namespace lockstep {

// Reads the values that a key of a case holds, or those of the file that it names.
struct ValueReader {
  const TomlFile& file;
  NpyReader read_npy;              // if it may name one
  std::optional<bool> is_rounded;  // if the case says
  std::vector<std::string> input_names;

  // Values that TOML has parsed are printed again, so that one reader has all the rules.
  [[nodiscard]] std::string text_of(const toml::node& node) const;

  // `input` is empty for the observed values.
  [[nodiscard]] TypedColumn read(const toml::node& node, std::optional<Type> type,
                                 const std::string& input) const;
};

Bits read_one_value(const TomlFile& file, const toml::node& node, Type type);

// As plain TOML that reads back to the same bits.
std::string toml_value(Type type, Bits bits);
std::vector<std::string> toml_values(Type type, const Column& column);

}  // namespace lockstep

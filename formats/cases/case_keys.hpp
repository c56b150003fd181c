#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/cases/case_file.hpp"

// The keys that describe a trial, as TOML text.
namespace lockstep {

// From the shortest, which says the fewest trials, to the one that says any.
enum class CaseStyle : std::uint8_t {
  Flat,      // no shapes; components only as lanes
  Shaped,    // each array has a shape
  Declared,  // and `expr` declares the inputs
};

struct TrialKeys {
  std::string expr;                 // not yet in quotes
  std::optional<bool> keep_layout;  // if it is not the default
  // Each table that has any entry, with its entries as `key = value`.
  std::vector<std::pair<std::string, std::vector<std::string>>> tables;
};

// Gives the TOML value for a list of an input's values.
using ListWriter = std::function<std::string(const Input& input, const Column& values, const Places& places)>;

// Only reading them back tells whether a short style says the trial exactly. Throws an Error if it plainly
// cannot.
TrialKeys keys_of(const CaseFile& file, CaseStyle style, const ListWriter& list);

}  // namespace lockstep

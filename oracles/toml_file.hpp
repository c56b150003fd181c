#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The parser is compiled once, in toml_file.cpp.
#define TOML_HEADER_ONLY 0
// It asserts things that malformed text breaks, just before it would report them as errors.
#define TOML_ASSERT(condition) static_cast<void>(0)
#undef NDEBUG  // which would turn those assertions into assumptions
#include <toml++/toml.h>

#include "base/error.hpp"

namespace lockstep {

// A TOML file that a user wrote. Every complaint about it is an Error of one line: `file:line: cause`.
// `what` names a value in such complaints.
class TomlFile {
 public:
  TomlFile(std::string_view text, std::string file);

  [[nodiscard]] const toml::table& root() const { return root_; }

  [[nodiscard]] Error error(const toml::node& where, std::string_view cause) const;

  // Runs `work`, and gives any Error that it throws the place of `where`.
  [[nodiscard]] auto at(const toml::node& where, const auto& work) const {
    try {
      return work();
    } catch (const Error& cause) {
      throw error(where, cause.what());
    }
  }

  void allow_keys(const toml::table& table, const std::vector<std::string>& keys) const;
  [[nodiscard]] const toml::node& required(const toml::table& table, std::string_view key) const;

  [[nodiscard]] const toml::table& table(const toml::node& node, std::string_view what) const;
  [[nodiscard]] const toml::array& array(const toml::node& node, std::string_view what) const;
  [[nodiscard]] const std::string& string(const toml::node& node, std::string_view what) const;
  [[nodiscard]] std::uint64_t natural(const toml::node& node, std::string_view what) const;

  // A string that must be there and say something.
  [[nodiscard]] const std::string& required_text(const toml::table& table, std::string_view key) const;
  [[nodiscard]] std::string optional_text(const toml::table& table, std::string_view key) const;

  // The position in `names` of a string that must be one of them.
  [[nodiscard]] std::size_t choice(const toml::node& node, std::string_view what,
                                   const std::vector<std::string>& names) const;

  // A number as the file spells it, less underscores: the parser's own double is already rounded.
  [[nodiscard]] std::string spelling(const toml::node& number) const;

 private:
  [[nodiscard]] Error error(std::size_t line, std::string_view cause) const;
  void refuse_excess(std::string_view text) const;

  std::string file_;
  std::vector<std::string> lines_;  // one byte for each character, as the parser counts columns
  toml::table root_;
};

}  // namespace lockstep

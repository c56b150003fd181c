#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "base/files.hpp"

// For the files that a merge reads whole. The Errors from here do not name the file.
namespace lockstep::merge {

// A view of a value in a JsonFile. Asking it for what it lacks throws an Error, whereas nlohmann-json by
// itself would take -1 or 2.5 for a count, and a string for a list of one.
class JsonValue {
 public:
  explicit JsonValue(const nlohmann::json& value) : value_(&value) {}

  [[nodiscard]] bool has(std::string_view key) const;
  JsonValue operator[](std::string_view key) const;
  [[nodiscard]] std::vector<std::pair<std::string, JsonValue>> fields() const;

  [[nodiscard]] std::size_t size() const;  // of an array
  JsonValue operator[](std::size_t index) const;
  [[nodiscard]] std::vector<JsonValue> elements() const;

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] std::uint32_t u32() const;
  [[nodiscard]] std::uint64_t u64() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] const std::string& text() const;

  // Empty if the object has no such field.
  [[nodiscard]] std::string text_at(std::string_view key) const;

 private:
  const nlohmann::json* value_;
};

class JsonFile {
 public:
  // The NaN and Infinity that Google Benchmark writes, which are not JSON, are read as null.
  explicit JsonFile(const fs::path& file);

  [[nodiscard]] JsonValue root() const { return JsonValue(*document_); }

 private:
  std::shared_ptr<const nlohmann::json> document_;
};

}  // namespace lockstep::merge

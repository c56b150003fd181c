#include "reports/merge/json_file.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "reports/merge/escape.hpp"
#include "reports/merge/scan.hpp"

namespace lockstep::merge {
namespace {

using Json = nlohmann::json;

void require(bool holds) {
  if (!holds) throw Error("a field is absent, or has the wrong type");
}

// The length of the NaN or Infinity at the start of `text`, or 0.
std::size_t non_finite_at(std::string_view text) {
  for (const std::string_view word : {"NaN", "-NaN", "Infinity", "-Infinity"}) {
    if (text.starts_with(word)) return word.size();
  }
  return 0;
}

std::string with_null_for_non_finite(std::string text) {
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') is_in_string = !is_in_string;
    if (c == '\\') ++at;
    if (is_in_string || (c != 'N' && c != 'I' && c != '-')) continue;
    if (const std::size_t size = non_finite_at(std::string_view(text).substr(at)); size != 0)
      text.replace(at, size, "null");
  }
  return text;
}

// Without the library's own prefix, which ends in " - " or "] ".
std::string reason_in(const Json::exception& error) {
  const std::string_view message = error.what();
  const std::size_t dash = message.find(" - ");
  return shortened(message.substr(dash != std::string_view::npos ? dash + 3 : message.find("] ") + 2), 100);
}

}  // namespace

JsonFile::JsonFile(const fs::path& file) {
  const std::string text = with_null_for_non_finite(valid_utf8(read_json_text(file)));
  try {
    document_ = std::make_shared<const Json>(Json::parse(text));
  } catch (const Json::parse_error& error) {
    refuse_syntax(text, error.byte - 1, reason_in(error));
  } catch (const Json::exception& error) {
    throw Error("{}", reason_in(error));
  }
}

bool JsonValue::has(std::string_view key) const {
  require(value_->is_object());
  return value_->contains(key);
}

JsonValue JsonValue::operator[](std::string_view key) const {
  require(has(key));
  return JsonValue(*value_->find(key));
}

std::vector<std::pair<std::string, JsonValue>> JsonValue::fields() const {
  require(value_->is_object());
  std::vector<std::pair<std::string, JsonValue>> all;
  for (const auto& [key, value] : value_->get_ref<const Json::object_t&>()) all.emplace_back(key, value);
  return all;
}

std::size_t JsonValue::size() const {
  require(value_->is_array());
  return value_->size();
}

JsonValue JsonValue::operator[](std::size_t index) const {
  require(index < size());
  return JsonValue((*value_)[index]);
}

std::vector<JsonValue> JsonValue::elements() const {
  require(value_->is_array());
  std::vector<JsonValue> all;
  for (const Json& element : *value_) all.emplace_back(element);
  return all;
}

bool JsonValue::is_null() const { return value_->is_null(); }

bool JsonValue::flag() const {
  require(value_->is_boolean());
  return value_->get<bool>();
}

std::uint32_t JsonValue::u32() const {
  require(u64() <= UINT32_MAX);
  return value_->get<std::uint32_t>();
}

std::uint64_t JsonValue::u64() const {
  require(value_->is_number_unsigned());
  return value_->get<std::uint64_t>();
}

double JsonValue::number() const {
  require(value_->is_number());
  return value_->get<double>();
}

const std::string& JsonValue::text() const {
  require(value_->is_string());
  return value_->get_ref<const std::string&>();
}

std::string JsonValue::text_at(std::string_view key) const { return has(key) ? (*this)[key].text() : ""; }

}  // namespace lockstep::merge

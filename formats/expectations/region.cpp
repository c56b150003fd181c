#include "formats/expectations/region.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/text.hpp"
#include "formats/expectations/region_table.hpp"
#include "oracles/expressions/tolerance.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

std::vector<std::string> kind_names() { return {"finite", "infinity", "nan"}; }

// Whole numbers are written as such while a double holds them all.
std::string number_text(double number) {
  if (number == std::trunc(number) && std::fabs(number) <= 0x1p53)
    return std::to_string(static_cast<std::int64_t>(number));
  const std::string text = fmt::format("{}", number);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

double read_number(const TomlFile& file, const toml::node& node, std::string_view what) {
  const double number = node.is_integer() ? static_cast<double>(node.as_integer()->get())
                                          : node.value_exact<double>().value_or(kNan);
  if (std::isnan(number)) throw file.error(node, fmt::format("{} must be a number", what));
  return number;
}

Range read_range(const TomlFile& file, const toml::node& node, const std::string& name) {
  const toml::array& ends = file.array(node, name);
  if (ends.size() == 2) {
    const Range range{read_number(file, ends[0], name), read_number(file, ends[1], name)};
    if (range.least <= range.most) return range;
  }
  throw file.error(node, fmt::format("{} must be [least, most]", name));
}

}  // namespace

double Deviation::severity() const {
  return kind.any() ? 0x1p65 * static_cast<double>(kind.to_ulong()) : steps;
}

Deviation deviation_of(Type type, Bits expected, Bits actual) {
  if (!is_float(type)) {
    const Bits mask = low_bits(8 * size_of(type));
    return {.steps = static_cast<double>(std::min((expected - actual) & mask, (actual - expected) & mask))};
  }
  const auto showing = [](ValueKind one) {
    return Deviation{ValueKinds().set(static_cast<std::size_t>(one))};
  };
  if (is_nan(type, actual)) return showing(ValueKind::Nan);
  if (is_infinite(type, actual)) return showing(ValueKind::Infinity);
  if (!std::isfinite(decode(type, expected))) return showing(ValueKind::Finite);
  return {.steps = steps_between(type, expected, actual)};
}

double number_of(Type type, Bits bits) {
  if (is_float(type)) return decode(type, bits);
  return is_signed_integer(type) ? static_cast<double>(to_signed(type, bits)) : static_cast<double>(bits);
}

std::vector<std::string> quantity_names(std::size_t leaves) {
  std::vector<std::string> names;
  for (std::size_t n = 0; n <= leaves; ++n) {
    const std::string name = n < leaves ? name_of_input(n) : "result";
    names.insert(names.end(), {name, '|' + name + '|'});
  }
  names.emplace_back("length");
  return names;
}

double quantity_at(const Point& point, const std::string& name) {
  if (name.starts_with('|')) return std::fabs(quantity_at(point, name.substr(1, name.size() - 2)));
  if (name == "result") return point.result;
  if (name == "length") return point.length;
  for (std::size_t n = 0; n < point.operands.size(); ++n) {
    if (name == name_of_input(n)) return point.operands[n];
  }
  return kNan;
}

bool Region::has(const Point& point) const {
  return std::ranges::all_of(ranges, [&](const auto& one) {
    const double value = quantity_at(point, one.first);
    return value >= one.second.least && value <= one.second.most;
  });
}

bool Region::allows(const Deviation& deviation) const {
  return deviation.kind.any() ? (gives & deviation.kind).any() : deviation.steps <= error;
}

// What is usual is itself an estimate, perhaps from a few values, and a farm asks thousands of times a night.
bool is_within_chance(double wrong, double usual) {
  return wrong <= (2 * usual) + (6 * std::sqrt(usual)) + 8;
}

void Region::set_rate(double seen) { rate = std::min(std::stod(fmt::format("{:.2g}", seen * 1.05)), 1.0); }

bool Region::contains(const Region& other) const {
  return to_text(of) == to_text(other.of) && other.error <= error && (other.gives & ~gives).none() &&
         std::ranges::all_of(ranges, [&](const auto& one) {
           const auto inner = other.ranges.find(one.first);
           return inner != other.ranges.end() && inner->second.least >= one.second.least &&
                  inner->second.most <= one.second.most;
         });
}

void Region::widen_to(const Region& other) {
  std::erase_if(ranges, [&](const auto& one) { return !other.ranges.contains(one.first); });
  for (auto& [name, range] : ranges) {
    const Range& more = other.ranges.at(name);
    range = {std::min(range.least, more.least), std::max(range.most, more.most)};
  }
  error = std::max(error, other.error);
  gives |= other.gives;
  rate = std::max(rate, other.rate);
}

std::string to_text(const Region& region) {
  std::vector<std::string> parts{fmt::format("of = \"{}\"", to_text(region.of))};
  for (const std::string& name : quantity_names(region.of.leaves())) {
    const auto range = region.ranges.find(name);
    if (range == region.ranges.end()) continue;
    parts.push_back(fmt::format("{} = [{}, {}]", name.starts_with('|') ? '"' + name + '"' : name,
                                number_text(range->second.least), number_text(range->second.most)));
  }
  if (region.error >= 0) parts.push_back("error = " + number_text(region.error));
  std::vector<std::string> gives;
  for (std::size_t n = 0; n < region.gives.size(); ++n) {
    if (region.gives[n]) gives.push_back('"' + kind_names()[n] + '"');
  }
  if (!gives.empty()) parts.push_back(fmt::format("gives = [{}]", join(gives, ", ")));
  if (region.rate < 1) parts.push_back("rate = " + number_text(region.rate));
  return fmt::format("{{ {} }}", join(parts, ", "));
}

Region read_region(const TomlFile& file, const toml::table& table) {
  const std::string& text = file.required_text(table, "of");
  Region region{.of = file.at(*table.get("of"), [&] { return parse_pattern(text); })};
  std::vector<std::string> keys = quantity_names(region.of.leaves());
  for (const std::string& name : keys) {
    if (const toml::node* range = table.get(name)) region.ranges[name] = read_range(file, *range, name);
  }
  keys.insert(keys.end(), {"of", "error", "gives", "rate"});
  file.allow_keys(table, keys);
  if (const toml::node* error = table.get("error")) {
    region.error = read_number(file, *error, "error");
    if (region.error < 0) throw file.error(*error, "error must not be below 0");
  }
  if (const toml::node* gives = table.get("gives")) {
    for (const toml::node& name : file.array(*gives, "gives"))
      region.gives.set(file.choice(name, "kind of value", kind_names()));
  }
  if (const toml::node* rate = table.get("rate")) {
    region.rate = read_number(file, *rate, "rate");
    if (region.rate < 0 || region.rate > 1) throw file.error(*rate, "rate must be from 0 to 1");
  }
  return region;
}

Region parse_region(const std::string& text) {
  const TomlFile file("region = " + text, "a report's region");
  return read_region(file, file.table(file.required(file.root(), "region"), "it"));
}

}  // namespace lockstep

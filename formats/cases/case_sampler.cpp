#include "formats/cases/case_sampler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.hpp"
#include "formats/cases/case_values.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kMostLevels = 32;

// Each key with the member that it sets.
auto flags_of(auto& setup) {
  return std::array{std::pair{"filters", &setup.sampler.filters},
                    std::pair{"filters_levels", &setup.sampler.filters_levels},
                    std::pair{"normalized_coordinates", &setup.sampler.normalized_coordinates},
                    std::pair{"srgb", &setup.sampler.srgb}, std::pair{"misaligned", &setup.is_misaligned}};
}

auto paddings_of(auto& setup) {
  return std::array{std::pair{"offset", &setup.offset}, std::pair{"row_padding", &setup.row_padding}};
}

// One mode for all axes, or a list for the first few.
void read_address(const TomlFile& file, const toml::node& node, Sampler& sampler) {
  std::vector<std::string> names;
  for (const Address mode : {Address::Wrap, Address::Clamp, Address::Mirror, Address::Border})
    names.push_back(name_of(mode));
  const auto mode_at = [&](const toml::node& one) {
    return static_cast<Address>(file.choice_in_any_case(one, "address", names));
  };
  const toml::array* modes = node.as_array();
  if (modes == nullptr) {
    sampler.address.fill(mode_at(node));
    return;
  }
  if (modes->size() > sampler.address.size())
    throw file.error(node, "address has at most three modes: for x, y and z");
  std::ranges::transform(*modes, sampler.address.begin(), mode_at);
}

void read_border(const TomlFile& file, const toml::node& node, Sampler& sampler) {
  const Column values = ValueReader{file}.read(node, Type::F32, "").values;
  if (values.size() > sampler.border.size())
    throw file.error(node, "border has at most four values, one for each component");
  std::ranges::transform(values, sampler.border.begin(),
                         [](Bits bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); });
  if (std::ranges::any_of(sampler.border, [](float value) { return std::isnan(value); }))
    throw file.error(node, "border cannot be NaN");
}

}  // namespace

TextureSetup read_sampler(const TomlFile& file, const toml::table& root) {
  TextureSetup setup;
  const toml::node* node = TomlFile::find(root, "sampler");
  if (node == nullptr) return setup;
  const toml::table& table = file.table(*node, "sampler");
  std::vector<std::string> keys{"address", "border", "levels"};
  for (const auto& [key, flag] : flags_of(setup)) {
    keys.emplace_back(key);
    *flag = file.optional_truth(table, key).value_or(false);
  }
  for (const auto& [key, padding] : paddings_of(setup)) {
    keys.emplace_back(key);
    if (const toml::node* given = TomlFile::find(table, key)) *padding = file.natural(*given, key);
  }
  file.allow_keys_in_any_case(table, keys);
  if (const toml::node* address = TomlFile::find(table, "address"))
    read_address(file, *address, setup.sampler);
  if (const toml::node* border = TomlFile::find(table, "border")) read_border(file, *border, setup.sampler);
  if (const toml::node* given = TomlFile::find(table, "levels")) {
    const std::uint64_t levels = file.natural(*given, "levels");
    if (levels == 0 || levels > kMostLevels)
      throw file.error(*given, fmt::format("levels must be from 1 to {}", kMostLevels));
    setup.levels = static_cast<unsigned>(levels);
  }
  return setup;
}

std::vector<std::string> sampler_entries(const TextureSetup& setup) {
  std::vector<std::string> entries;
  const Sampler& sampler = setup.sampler;
  if (const auto& [x, y, z] = sampler.address; sampler.address != Sampler().address)
    entries.push_back(fmt::format(R"(address = ["{}", "{}", "{}"])", name_of(x), name_of(y), name_of(z)));
  Column border;
  for (const float value : sampler.border) border.push_back(std::bit_cast<std::uint32_t>(value));
  if (border != Column(border.size()))
    entries.push_back(fmt::format("border = [{}]", join(toml_values(Type::F32, border), ", ")));
  if (setup.levels != 1) entries.push_back(fmt::format("levels = {}", setup.levels));
  for (const auto& [key, flag] : flags_of(setup)) {
    if (*flag) entries.push_back(fmt::format("{} = true", key));
  }
  for (const auto& [key, padding] : paddings_of(setup)) {
    if (*padding != 0) entries.push_back(fmt::format("{} = {}", key, *padding));
  }
  return entries;
}

}  // namespace lockstep

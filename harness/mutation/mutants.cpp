#include "harness/mutation/mutants.hpp"

#include <algorithm>

#include "backends/cuda/faults/faults.hpp"
#include "base/text.hpp"
#include "formats/toml/toml_file.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "oracles/causes/catalogue.hpp"

namespace lockstep::mutation {
namespace {

std::vector<std::string> texts_under(const TomlFile& file, const toml::table& entry, std::string_view key) {
  std::vector<std::string> texts;
  for (const toml::node& one : file.array(file.required(entry, key), key))
    texts.push_back(file.string(one, key));
  return texts;
}

Mutant read_mutant(const TomlFile& file, const toml::table& entry, std::string_view fault) {
  file.allow_keys(entry, {"first", "causes", "symptom", "tier", "needs_card"});
  const auto choice = [&](std::string_view key, const std::vector<std::string>& names) {
    return entry.contains(key) ? file.choice(*entry.get(key), key, names) : 0;
  };
  Mutant mutant{.fault = std::string(fault),
                .first = texts_under(file, entry, "first"),
                .causes = texts_under(file, entry, "causes"),
                .symptom = static_cast<Symptom>(choice("symptom", {"values", "error", "crash", "timeout"})),
                .tier = static_cast<Tier>(choice("tier", {"quick", "nightly"})),
                .needs_card = file.optional_text(entry, "needs_card")};
  if (mutant.first.empty()) throw file.error(entry, "first must name a case");
  std::vector<std::string> models;
  for (const FaultModel& model : fault_models()) models.emplace_back(model.id);
  for (const std::string& cause : mutant.causes) {
    if (std::ranges::count(models, cause) == 0) throw file.error(entry, unknown_name("model", cause, models));
  }
  return mutant;
}

}  // namespace

std::vector<Mutant> parse_mutants(std::string_view text, const std::string& file) {
  const TomlFile parsed(text, file);
  std::vector<std::string> names;
  for (const cuda::Fault& fault : cuda::faults()) names.emplace_back(fault.name);
  parsed.allow_keys(parsed.root(), names);
  std::vector<Mutant> mutants;
  for (const std::string& name : names)
    mutants.push_back(read_mutant(parsed, parsed.table(parsed.required(parsed.root(), name), name), name));
  return mutants;
}

std::vector<Mutant> shipped_mutants() {
  const std::string file = shipped_file("mutation", "answers");
  return parse_mutants(read_file(file), file);
}

}  // namespace lockstep::mutation

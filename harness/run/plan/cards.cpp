#include "harness/run/plan/cards.hpp"

#include <algorithm>
#include <memory>
#include <set>

#include "backends/bindings/uuid.hpp"
#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "harness/cli/console.hpp"
#include "harness/run/supervisor/card_access.hpp"

namespace lockstep {
namespace {

// CTest allows only lower case, digits and underscores.
std::string resource_id(const cuda::Card& card) { return replace_all(lower_case(card.uuid), "-", "_"); }

// With no card there is still one resource, so that CTest starts the tests, which then skip or fail as asked.
std::string resource_specification(const std::vector<cuda::Card>& cards) {
  std::vector<std::string> ids;
  std::set<std::string> memories;
  for (const cuda::Card& card : cards) {
    if (card.mode != cuda::ComputeMode::Prohibited && memories.insert(card.memory()).second)
      ids.push_back(resource_id(card));
  }
  if (ids.empty()) ids = {"none"};
  for (std::string& id : ids) id = fmt::format(R"(  {{"id": "{}", "slots": 1}})", id);
  return fmt::format("{}\n{}\n]}}]}}\n", R"({"version": {"major": 1, "minor": 0}, "local": [{"gpus": [)",
                     join(ids, ",\n"));
}

}  // namespace

cuda::Card card_named(const std::string& name, const std::vector<cuda::Card>& cards) {
  if (is_made_of(name, kDigits)) {
    if (const std::size_t number = std::stoul(name); number < cards.size()) return cards[number];
    throw Error("there is no device {}; the last is {}", name, cards.size() - 1);
  }
  const auto fits = [&](const cuda::Card& card) { return card.uuid.starts_with(name); };
  const auto count = std::ranges::count_if(cards, fits);
  if (count == 1) return *std::ranges::find_if(cards, fits);
  if (count != 0) throw Error("the UUIDs of {} cards start with {}; give more of it", count, name);
  const auto is_its_slice = [&](const cuda::Card& card) { return card.parent.starts_with(name); };
  if (std::ranges::any_of(cards, is_its_slice))
    throw Error("the card {} is in MIG mode, so name one of its slices; `lockstep cards` lists them", name);
  throw Error(
      "there is no card {} here{}; `lockstep cards` lists them", name,
      environment("CUDA_VISIBLE_DEVICES").empty() ? "" : ", among those that CUDA_VISIBLE_DEVICES leaves");
}

std::optional<cuda::Card> card_from_ctest(const std::vector<cuda::Card>& cards) {
  const std::string given = environment("CTEST_RESOURCE_GROUP_0_GPUS");  // "id:0,slots:1"
  if (environment("CTEST_RESOURCE_GROUP_COUNT").empty() || !given.starts_with("id:")) return std::nullopt;
  const std::string id = split(given.substr(3), ',')[0];
  if (const std::string uuid = cuda::uuid_in(replace_all(id, "_", "-")); split(uuid, '-').size() > 3)
    return card_named(uuid, cards);
  // A project with a specification of its own may hide the other cards itself, or have ids that only it
  // knows.
  if (cards.size() == 1 || !is_made_of(id, kDigits) || id.size() > 4) return std::nullopt;
  return card_named(id, cards);
}

Action declare_cards(Declarer& add) {
  const auto libcuda = std::make_shared<std::string>();
  const auto for_ctest = std::make_shared<bool>(false);
  add.value("--libcuda", "PATH", "The driver library to ask",
            [libcuda](const std::string& text) { *libcuda = text; });
  add.flag("--ctest", "Print them as a file for ctest --resource-spec-file", *for_ctest);
  add.examples("Examples:\n  lockstep cards\n  lockstep cards --ctest >cards.json");
  return [libcuda, for_ctest] {
    const cuda::Survey machine = survey_apart(*libcuda, kDefaultTimeout);
    if (*for_ctest) return print(resource_specification(machine.cards));
    if (machine.cards.empty()) throw Error("{}", machine.why_none);
    std::string text;
    for (const cuda::Card& card : machine.cards) {
      text += fmt::format("{}  {}  compute_{}  {}{}\n", card.ordinal, card.uuid, card.arch, card.name,
                          card.is_shareable() ? "" : fmt::format(", in {} mode", name_of(card.mode)));
    }
    return print(printable(text));
  };
}

}  // namespace lockstep

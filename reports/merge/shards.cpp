#include "reports/merge/shards.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"

namespace lockstep::merge {
namespace {

constexpr std::size_t kShardsNamed = 16;

// The runs of each shard, by its number. One that has only a gap has none.
using Shards = std::map<std::uint64_t, std::vector<const Run*>>;

// "2/8" is {2, 8}. Both are 0 for other text.
std::pair<std::uint64_t, std::uint64_t> shard_of(const std::string& text) {
  const std::vector<std::string> parts = split(text, '/');
  std::array<std::uint64_t, 2> numbers{};
  for (std::size_t n = 0; n < numbers.size() && parts.size() == numbers.size(); ++n)
    std::from_chars(parts[n].data(), parts[n].data() + parts[n].size(), numbers.at(n));
  if (numbers[0] == 0 || numbers[0] > numbers[1]) return {0, 0};
  return {numbers[0], numbers[1]};
}

// Each of these four says what is wrong, or nothing.

std::string absent_shards(const Shards& present, std::uint64_t count) {
  if (present.size() == count) return "";
  std::vector<std::string> names;
  for (std::uint64_t n = 1; n <= count && names.size() < kShardsNamed; ++n) {
    if (!present.contains(n)) names.push_back(std::to_string(n));
  }
  const std::uint64_t more = count - present.size() - names.size();
  return fmt::format("no report for shard{} {}{} of {}", names.size() == 1 ? "" : "s", join(names, ", "),
                     more == 0 ? "" : fmt::format(" and {} more", more), count);
}

std::string mixed_releases(const Shards& shards) {
  std::set<std::string> releases;
  for (const auto& [number, runs] : shards) {
    for (const Run* run : runs) {
      const auto version = std::ranges::find(run->head.versions, "lockstep", &NamedVersion::name);
      if (version != run->head.versions.end()) releases.insert(version->version);
    }
  }
  return releases.size() < 2 ? ""
                             : "they are from Lockstep " + join({releases.begin(), releases.end()}, " and ");
}

std::string overlap(const Shards& shards, const Names& names) {
  std::vector<std::uint64_t> holders(names.ids().size());
  for (const auto& [number, runs] : shards) {
    for (const Run* run : runs) {
      for (const Entry& entry : run->entries) {
        const std::uint64_t holder = std::exchange(holders[entry.id], number);
        if (holder != 0 && holder != number)
          return fmt::format("shards {} and {} both have {}", holder, number, names.ids()[entry.id]);
        if ((holder == 0 && run != runs[0]) || run->entries.size() != runs[0]->entries.size())
          return fmt::format("two reports of shard {} have other cases", number);
      }
    }
  }
  return "";
}

// Cases are dealt in turn, so no shard has more than an earlier one, nor two fewer.
std::string uneven_sizes(const Shards& shards) {
  std::vector<std::pair<std::uint64_t, std::size_t>> sizes;
  for (const auto& [number, runs] : shards) {
    if (runs.empty()) continue;
    const std::size_t size = runs[0]->entries.size();
    sizes.emplace_back(number, size);
    const auto [other, its_size] =
        size + 1 < sizes[0].second || sizes.size() == 1 ? sizes[0] : sizes.end()[-2];
    if (size > its_size || size + 1 < its_size)
      return fmt::format("their numbers of cases are {} in shard {} and {} in shard {}", its_size, other,
                         size, number);
  }
  return "";
}

void add_gap(Night& night, const std::string& what, const std::string& target, const std::string& why) {
  if (!why.empty()) night.gaps.push_back({.what = what, .why = why, .target = target, .kind = why});
}

std::string misfit(const Shards& shards, const Names& names) {
  for (const std::string& why : {mixed_releases(shards), overlap(shards, names), uneven_sizes(shards)}) {
    if (!why.empty()) return "its shards are not of one list of cases: " + why;
  }
  return "";
}

// Either each card runs every shard, or the cards share them out.
void check_family(Night& night, const std::map<std::string, Shards>& targets, std::uint64_t count,
                  const Names& names) {
  const auto has_all = [&](const auto& target) { return target.second.size() == count; };
  if (targets.size() == 1 || std::ranges::any_of(targets, has_all)) {
    for (const auto& [name, shards] : targets) {
      add_gap(night, name, name, absent_shards(shards, count));
      add_gap(night, name, name, misfit(shards, names));
    }
    return;
  }
  Shards together;
  for (const auto& [name, shards] : targets) {
    for (const auto& [number, runs] : shards) std::ranges::copy(runs, std::back_inserter(together[number]));
    night.targets.at(name).shares_cases = true;
  }
  const std::string what = targets.begin()->first + " and its like on other cards";
  add_gap(night, what, "", absent_shards(together, count));
  add_gap(night, what, "", misfit(together, names));
}

}  // namespace

void check_shards(Night& night, const Names& names) {
  // By the number of shards and the target but for its card, and then by target.
  std::map<std::pair<std::uint64_t, std::string>, std::map<std::string, Shards>> families;
  for (const Run& run : night.runs) {
    const auto [number, count] = shard_of(run.head.shard);
    if (count == 0) continue;
    const TargetFacts& target = run.head.target;
    const std::string kind = join({kind_of(target), run.head.tier, join(run.head.filters, " ")}, "\n");
    Shards& shards = families[{count, kind}][target.name];
    shards[number].push_back(&run);
    // A damaged shard has a gap of its own.
    for (const Gap& gap : night.gaps) {
      if (gap.target == target.name && shard_of(gap.shard).second == count)
        shards.try_emplace(shard_of(gap.shard).first);
    }
  }
  for (const auto& [family, targets] : families) check_family(night, targets, family.first, names);
}

}  // namespace lockstep::merge

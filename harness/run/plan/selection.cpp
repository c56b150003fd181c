#include "harness/run/plan/selection.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/run/plan/catalogue.hpp"

namespace lockstep {
namespace {

bool matches_any(const std::string& filter, std::span<const Case> cases) {
  return std::ranges::any_of(cases, [&](const Case& one) { return glob_matches(filter, one.id); });
}

// The parts of ids that can come after `prefix`, which is empty or ends in a slash.
std::vector<std::string> parts_after(const std::string& prefix, std::span<const Case> cases) {
  std::set<std::string> parts;
  for (const Case& one : cases) {
    std::string before;
    for (const std::string& part : split(one.id, '/')) {
      if (glob_matches(prefix, before)) parts.insert(part);
      before += part + '/';
    }
  }
  return {parts.begin(), parts.end()};
}

// Mends one part at a time, so that a filter with wildcards keeps them.
std::string nearest_filter(const std::string& filter, std::span<const Case> cases) {
  for (const std::string& wider :
       {filter + "/*", filter + "*", "*/" + filter, fmt::format("*/{}/*", filter)}) {
    if (matches_any(wider, cases)) return wider;
  }
  std::string mended;
  for (std::string part : split(filter, '/')) {
    if (const std::string tried = mended + part;
        !matches_any(tried, cases) && !matches_any(tried + "/*", cases)) {
      const std::string lead = part.starts_with('*') ? "*" : "";
      const std::vector<std::string> choices = parts_after(mended + lead, cases);
      if (choices.empty()) break;
      part = fmt::format("{}{}{}", lead, nearest(replace_all(part, "*", ""), choices),
                         part.ends_with('*') ? "*" : "");
    }
    mended += part + '/';
    if (!matches_any(mended + "*", cases)) break;
  }
  if (mended.empty()) return "*";
  mended.pop_back();
  return matches_any(mended, cases) ? mended : mended + "/*";
}

[[noreturn]] void refuse(const std::string& filter, std::span<const Case> cases) {
  if (matches_any(filter, cases)) throw Error("'{}' matches only nightly cases; add --tier nightly", filter);
  if (std::error_code ignored; fs::is_regular_file(filter, ignored)) {
    throw Error("'{}' is a file, not a filter; give each picture with --picture FILE", filter);
  }
  if (filter.find("picture") != std::string::npos && !matches_any("*-picture-*", cases)) {
    throw Error("no case matches '{}'; a picture has cases only when it is given with --picture FILE",
                filter);
  }
  throw Error("no case matches '{}'; the nearest is '{}'", filter, nearest_filter(filter, cases));
}

// Cases that cost about the same: nightly ones with one suite, variant and type. The quick ones are all
// cheap.
std::string kind_of(const Case& one) {
  if (one.tier == Tier::Quick) return "";
  const std::vector<std::string> parts = split(one.id, '/');
  return join({one.alone ? "long" : "short", parts.front(), parts.back(), parts.size() > 2 ? parts[2] : ""},
              "/");
}

// Dealt like cards, one kind after another. In their own order, sweeps recur at steps that favour some
// shards.
std::vector<const Case*> shard_of(std::vector<const Case*> cases, const Shard& shard) {
  if (shard.count == 1) return cases;
  std::map<std::string, std::vector<const Case*>> kinds;
  for (const Case* one : cases) kinds[kind_of(*one)].push_back(one);
  cases.clear();
  std::uint64_t dealt = 0;
  for (const auto& [kind, alike] : kinds) {
    for (const Case* one : alike) {
      if (dealt++ % shard.count == shard.number - 1) cases.push_back(one);
    }
  }
  std::ranges::sort(cases);
  return cases;
}

}  // namespace

std::vector<std::string> select_cases(std::span<const Case> cases, const Options& options) {
  const auto chooses = [&](const std::string& filter, const Case& one) {
    return filter == one.id || (one.tier <= options.tier && glob_matches(filter, one.id));
  };
  const std::vector<std::string> filters =
      options.filters.empty() ? std::vector<std::string>{"*"} : options.filters;
  for (const std::string& filter : filters) {
    if (std::ranges::none_of(cases, [&](const Case& one) { return chooses(filter, one); }))
      refuse(filter, cases);
  }
  const auto is_chosen = [&](const Case& one) {
    return std::ranges::any_of(filters, [&](const std::string& filter) { return chooses(filter, one); });
  };
  for (const std::string& picture : options.pictures) {
    const auto uses_it = [&, ending = "-picture-" + name_in_ids(picture)](const Case& one) {
      return one.id.ends_with(ending) && is_chosen(one);
    };
    if (std::ranges::none_of(cases, uses_it))
      throw Error("no filter matches a case of {}; add 'channels/*-picture-*'", picture);
  }
  std::vector<const Case*> chosen;
  for (const Case& one : cases) {
    if (is_chosen(one)) chosen.push_back(&one);
  }
  std::vector<std::string> ids;
  for (const Case* one : shard_of(std::move(chosen), options.shard)) ids.push_back(one->id);
  return ids;
}

}  // namespace lockstep

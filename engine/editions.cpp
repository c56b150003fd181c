#include "engine/editions.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "base/text.hpp"

namespace lockstep {
namespace {

// For each edition in turn, globs over the ids that it added, but for those of its new operations; the last
// to match an id has it. A test holds each released edition to its ids.
const std::array<std::vector<std::string>, kLatestEdition> kAdded{{{"*"}, {}}};

// In these suites, an id goes on with an operation and its type.
std::uint64_t edition_of_subject(const std::string& id) {
  static const std::vector<std::string> kSuites{"integer", "float", "reduce", "atomic"};
  const std::vector<std::string> parts = split(id, '/');
  if (parts.size() < 3 || std::ranges::count(kSuites, parts[0]) == 0) return kFirstEdition;
  const std::optional<Type> type = find_type(parts[2]);
  return type ? edition_of(operation_named(parts[1]), *type) : kFirstEdition;
}

}  // namespace

std::uint64_t edition_of(const std::string& id) {
  std::uint64_t edition = kLatestEdition;
  while (edition > kFirstEdition && !any_glob_matches(kAdded.at(edition - 1), id)) --edition;
  return std::max(edition, edition_of_subject(id));
}

}  // namespace lockstep

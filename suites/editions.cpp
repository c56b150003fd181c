#include "suites/editions.hpp"

#include <vector>

#include "base/text.hpp"

namespace lockstep {
namespace {

// For each edition in turn, globs over the ids that it added; the last to match an id has it. A test holds
// each released edition to its ids, so a new case needs a row here, or a glob in a row that is not released.
const std::vector<std::vector<std::string>> kAdded{{"*"}};

}  // namespace

std::uint64_t latest_edition() { return kAdded.size(); }

std::uint64_t edition_of(const std::string& id) {
  std::uint64_t edition = latest_edition();
  while (edition > kFirstEdition && !any_glob_matches(kAdded[edition - 1], id)) --edition;
  return edition;
}

}  // namespace lockstep

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/result.hpp"

namespace lockstep::merge {

// The little that a merge needs of every case.
struct ScannedCase {
  std::string id;
  Status status = Status::Skipped;
  bool lacks = false;
  bool seeded = false;
  bool has_errors = false;
  float seconds = 0;
  std::uint64_t judged = 0;
  std::optional<std::uint64_t> judged_on_fixed_inputs;
  std::string headline;    // of its message
  std::string_view text;   // all of its JSON
  std::string_view plot;   // a part of that, or empty
  std::string_view wrong;  // likewise

  // All but its plot, which only the site needs. Throws an Error.
  [[nodiscard]] CaseResult in_full() const;
};

struct Scanned {
  Report head;  // without its cases
  std::vector<ScannedCase> cases;
  std::uint64_t judged = 0;
  std::uint64_t allowed = 0;
  std::uint64_t unjudged = 0;
};

// Reads a report in one pass, with no tree of its cases. The result points into `text`. Throws an Error if it
// is damaged, or contradicts itself.
Scanned scan_report(const std::string& text);

}  // namespace lockstep::merge

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "reports/result.hpp"

// The one user of RapidJSON. A night has millions of results, and building nlohmann-json's tree of them would
// take several times as long as this scan. The Errors from here do not name the file.
namespace lockstep::merge {

// In UTF-8, with no byte order mark.
std::string read_json_text(const fs::path& file);

// Throws the Error for a text that a parser refused at `offset`.
[[noreturn]] void refuse_syntax(std::string_view text, std::size_t offset, std::string_view why);

// The few fields that a merge needs from every case.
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

#pragma once

#include <string>
#include <vector>

#include "harness/cli/options.hpp"
#include "images/picture.hpp"
#include "oracles/causes/explain.hpp"
#include "oracles/judge/reported_case.hpp"

namespace lockstep {

// Of a worker's copy of a case file, since a title comes back as a line of its failure's message.
inline constexpr std::string_view kStandInTitle = "(the reported case)";

// What `repro` was given, as cases to run.
struct ReproRequest {
  std::string name;  // for files
  std::string title;
  std::string source;
  std::vector<std::string> ids;
  std::vector<std::string> pictures;
  std::vector<std::string> warnings;  // of those that are tested by an excerpt

  // Those behind the first ids, and where a worker finds them. They have the same observed values.
  std::vector<CaseFile> files;
  std::vector<std::string> paths;

  bool is_a_picture = false;             // which is the first of `pictures`
  std::optional<Picture> wrong_picture;  // unless it is too large to be tested whole
  fs::path wrong_file;
  Bits compared = ~Bits{0};  // the bits of an observed value that the reporter's format kept
  std::string remark;        // on what was made of the report

  [[nodiscard]] bool has_observed() const { return !files.empty() && !files[0].observed.empty(); }
  // Then no target gets quite the reporter's inputs, and so other results say nothing.
  [[nodiscard]] bool has_rounded_inputs() const {
    return !files.empty() && !files[0].rounded_inputs().empty();
  }
  [[nodiscard]] bool is_observed(const Column& values) const;
  [[nodiscard]] bool is_observed(const Picture& actual) const;
};

// `words` are a case file, a picture and perhaps its wrong output, or an id. Files for workers go in
// `scratch`. Throws an Error.
ReproRequest subject_of(const std::vector<std::string>& words, const Options& options,
                        const fs::path& scratch);

// Of the reporter's values; empty if there are none.
Explanation explain_report(const ReproRequest& subject, const Options& options);

}  // namespace lockstep

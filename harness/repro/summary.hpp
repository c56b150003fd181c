#pragma once

#include <span>
#include <string>

#include "harness/repro/finding.hpp"

// What `repro` found, for a terminal and as Markdown.
namespace lockstep {

struct Account {
  const ReproRequest& subject;
  const Explanation& reported;  // of the reporter's values
  std::span<const Finding> findings;
  const Options& options;
  fs::path folder;
  std::string given;  // as attach_report returns it

  // Whether a reported case failed nowhere, but has values that could not be judged.
  [[nodiscard]] bool cannot_tell() const;
};

std::string terminal_text(const Account& account);
std::string markdown_text(const Account& account);

}  // namespace lockstep

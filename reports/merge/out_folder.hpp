#pragma once

#include <csignal>

#include "base/files.hpp"

// Writing a site into a folder that may hold an earlier one, and files of the user's own.
namespace lockstep::merge {

// Whether the file is of the kind that a report writes under that name.
bool is_snapshot(const fs::path& file);

// Throws an Error if a site there would replace a file that Lockstep did not write.
void require_replaceable(const fs::path& out);

// While this lasts, no other report writes there, and Ctrl-C or a polite kill waits, so that no draft is
// left.
class HeldFolder {
 public:
  // Throws an Error if it is held already.
  explicit HeldFolder(const fs::path& folder);
  HeldFolder(const HeldFolder&) = delete;
  HeldFolder& operator=(const HeldFolder&) = delete;
  ~HeldFolder();

 private:
  int descriptor_;
  sigset_t blocked_before_{};
};

// A site that is being written. An earlier one stays whole until this one is ready.
class DraftSite {
 public:
  // Throws an Error.
  explicit DraftSite(fs::path out);
  DraftSite(const DraftSite&) = delete;
  DraftSite& operator=(const DraftSite&) = delete;
  ~DraftSite();

  // It has one name, so that the next report takes away what a kill has left.
  [[nodiscard]] fs::path path() const { return out_ / ".lockstep-draft"; }

  // Puts its files in the place of the earlier site's, and leaves all others. Throws an Error.
  void publish() const;

 private:
  fs::path out_;
  bool has_made_out_;
  HeldFolder held_;
};

}  // namespace lockstep::merge

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "reports/result.hpp"

namespace lockstep {

// A mistake in the command line. It says nothing about the machine, so earlier reports are left as they are.
class UsageError : public Error {
 public:
  using Error::Error;
};

// One target's folder, locked so that no other run replaces its report. It removes and
// replaces only files that Lockstep wrote.
class ReportFolder {
 public:
  // Throws an Error if it cannot be written, and a UsageError if it is held already.
  explicit ReportFolder(fs::path folder);
  ReportFolder(const ReportFolder&) = delete;
  ReportFolder& operator=(const ReportFolder&) = delete;
  ~ReportFolder();

  // Throws an Error if someone else's file has a name that a run needs, or if one of `inputs` is among the
  // pictures.
  void require_room(const std::vector<std::string>& inputs) const;

  // Nothing if there is no whole report.
  [[nodiscard]] std::optional<Report> read() const;

  // Replaces the report in one step, once the new one is on the disk. Throws an Error.
  void write(std::string_view report) const;

  // Gives a finished report a reason why it `stopped`, and changes nothing else in it.
  void mark_as_stopped(const std::string& why) const;

  // Removes the report, the journal, and the pictures of these results.
  void clear(const std::vector<CaseResult>& results) const;

  // Copies a result's pictures here from another folder, and changes their paths if those are taken.
  void take_pictures(CaseResult& result, const fs::path& from) const;

  [[nodiscard]] const fs::path& path() const { return folder_; }
  [[nodiscard]] fs::path journal() const { return journal_in(folder_); }
  static fs::path journal_in(const fs::path& folder) { return folder / "journal"; }
  static fs::path report_in(const fs::path& folder) { return folder / "report.json"; }

 private:
  [[nodiscard]] fs::path draft() const { return folder_ / "report.draft"; }
  [[nodiscard]] bool is_foreign(const fs::path& file) const;

  fs::path folder_;
  int descriptor_ = -1;
};

// Returns 0, or the errno that stopped it.
int write_all(int descriptor, std::string_view bytes);

}  // namespace lockstep

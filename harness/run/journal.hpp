#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/files.hpp"
#include "base/system/dependencies.hpp"
#include "reports/result.hpp"

// A target's results, written down as they come, from which --resume goes on. Only the build that wrote a
// journal resumes it, so its format may change freely.
namespace lockstep {

// How far a case has got. A later entry for it replaces an earlier one.
enum class Phase : std::uint8_t {
  Waiting,
  Seen,   // it has met a mismatch, and has not ended
  First,  // it has failed, and is yet to be run again
  Final,
};

struct JournalEntry {
  Phase phase = Phase::Waiting;
  double elapsed = 0;  // the seconds that the target had taken by then
  CaseResult result;
};

// What tells one run from another, by the name that a user knows it by.
using RunIdentity = std::map<std::string, std::string>;

// The cards of a whole run, by their UUIDs.
struct CardInventory {
  std::string host;
  std::vector<std::string> seen;
  std::vector<std::string> used;
};

struct JournalHead {
  RunIdentity identity;
  std::string started;
  CardInventory inventory;
};

struct JournalContents {
  JournalHead head;
  std::vector<JournalEntry> entries;
  Dependencies dependencies;  // of all the entries. One is Unknown if a damaged line had some
  std::size_t damaged = 0;    // lines, but for a last one that was cut short
};

// Nothing if there is no such file, or if its first line is not whole. Throws an Error.
std::optional<JournalContents> read_journal(const fs::path& file);

// Reads only its first line. Nothing if that is not whole.
std::optional<CardInventory> read_inventory(const fs::path& file);

// An entry survives a kill once `add` has returned. It is synced within a second, and then survives a power
// cut too. Both functions throw an Error.
class Journal {
 public:
  // Starts one. If `read_journal` has read it, and found that many dependencies, it goes on instead.
  Journal(fs::path file, const JournalHead& head, std::optional<std::size_t> dependencies);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  // With the dependencies that no earlier entry had.
  void add(const JournalEntry& entry, const Dependencies& fresh);

 private:
  void append(std::string_view bytes);
  void flush();

  fs::path file_;
  int descriptor_;
  std::size_t dependencies_;
  std::atomic<bool> is_dirty_ = false;
  std::atomic<int> flush_error_ = 0;
  std::jthread flusher_;
};

}  // namespace lockstep

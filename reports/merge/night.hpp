#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/files.hpp"
#include "reports/merge/coverage.hpp"
#include "reports/result.hpp"

// Many reports at once. A farm has millions of results, so each is a few numbers, and text is shared.
namespace lockstep::merge {

// Why a case did not pass.
struct Reason {
  std::string text;           // if it has no cause
  std::vector<Cause> causes;  // without their details
  bool is_vague = false;      // wrong values that no model fits
};

// What tells one failure of a case from another.
struct Failure {
  Status status = Status::Fail;
  std::uint32_t reason = 0;
  std::string seed;

  // The first release's snapshots have none of this.
  struct Symptoms {
    bool seeded = false;
    bool strayed = false;
    std::uint64_t mismatched = 0;
    std::uint64_t on_fixed_inputs = 0;  // of those
    std::vector<FailureCount> errors;
    std::string wrong;  // the JSON text of the report's field, or empty
  };
  std::optional<Symptoms> symptoms;
};

// The ids, reasons, failures and coverages of a night and of its baseline, numbered as they are first met.
class Names {
 public:
  Names();

  std::uint32_t number(const std::string& id);
  std::uint32_t number(const Reason& reason);  // 0 for an empty one
  std::uint32_t number(const Failure& failure);
  std::uint32_t number(const Coverage& coverage, std::uint32_t id);  // of that case; 0 for an empty one

  [[nodiscard]] const std::vector<std::string>& ids() const { return ids_; }
  [[nodiscard]] const std::vector<Reason>& reasons() const { return reasons_; }
  [[nodiscard]] const std::vector<Failure>& failures() const { return failures_; }
  [[nodiscard]] const std::vector<Coverage>& coverages() const { return coverages_; }

 private:
  std::vector<std::string> ids_;
  std::uint32_t next_id_ = 0;  // after the last that was asked for
  std::vector<Reason> reasons_;
  std::vector<Failure> failures_;
  std::vector<Coverage> coverages_;
  std::vector<std::uint32_t> last_coverages_;  // by id
  std::unordered_map<std::string, std::uint32_t> id_numbers_;
  std::unordered_map<std::string, std::uint32_t> reason_numbers_;
  std::unordered_map<std::string, std::uint32_t> failure_numbers_;
  std::map<Coverage, std::uint32_t> coverage_numbers_;
};

// All but the first two are missing.
enum class Presence : std::uint8_t {
  Reported,
  Reduced,    // it covers less than it did
  Unreached,  // its run stopped first
  Absent,     // only the baseline has it
  Lost,       // it ran before, and now is skipped, unsupported or only compiled
  Retired     // absent and accepted, and about to be erased
};

enum class Change : std::uint8_t { None, New, Fixed };

// What a card's siblings make of its failure.
enum class Blame : std::uint8_t { Unknown, Card, Software };

// One case on one target.
struct Entry {
  std::uint32_t id = 0;
  std::uint32_t reason = 0;  // the baseline's, for one that is fixed
  std::uint32_t run = 0;
  std::uint32_t coverage = 0;
  float seconds = 0;
  Status status = Status::Skipped;
  Presence presence = Presence::Reported;
  Change change = Change::None;
  Blame blame : 2 = Blame::Unknown;
  bool needs_seed : 1 = false;  // it failed only on random inputs
  bool disputed : 1 = false;    // it failed, and passed in another run

  [[nodiscard]] bool has_shrunk() const { return presence != Presence::Reported; }
  [[nodiscard]] bool is_missing() const { return presence > Presence::Reduced; }
  [[nodiscard]] bool failed() const { return is_failure(status); }
  [[nodiscard]] bool ran() const { return status != Status::Skipped && status != Status::Unsupported; }
};

// A state is a status's number, or this.
inline constexpr std::size_t kMissing = static_cast<std::size_t>(Status::Skipped) + 1;

std::size_t state_of(const Entry& entry);
std::string state_name(std::size_t state);

struct Counts {
  std::array<std::uint64_t, kMissing + 1> cases{};  // by state
  std::uint64_t judged = 0;                         // values
  std::uint64_t allowed = 0;
  std::uint64_t unjudged = 0;

  Counts& operator+=(const Counts& other);
};

// One run's failure of a case.
struct FailedCase {
  std::uint32_t id = 0;
  std::uint32_t failure = 0;
  std::uint32_t run = 0;
};

// Identifies a run, so that a later night can tell that it has been merged before.
struct RunStamp {
  std::string target;
  std::string started;
  std::uint64_t seed = 0;
  std::uint64_t start = 0;    // a hash of those three and the shard
  std::uint64_t results = 0;  // a hash of the cases, with their times
  std::uint64_t sample = 0;   // if it stopped, a hash of one case's time, which it keeps when it is resumed
  bool is_leftover = false;   // it was of an earlier night already
};

// One report.
struct Run {
  fs::path file;
  Report head;  // without its cases; empty if it is damaged, left over or a replay
  RunStamp stamp;
  bool has_tested = false;  // it judged or compiled something
  bool is_replay = false;
  Counts counts;  // of values
  // Its target takes these two when the runs are merged.
  std::vector<Entry> entries;
  std::vector<FailedCase> failures;
  // Its failures as text, by id. Of very many, only some.
  std::map<std::uint32_t, std::string> details;

  [[nodiscard]] bool counts_tonight() const { return !head.target.backend.empty(); }
};

// The settings other than versions.
inline constexpr const char* kFault = "planted fault";
inline constexpr const char* kHost = "machine";
inline constexpr const char* kSeed = "seed";
inline constexpr const char* kShard = "shard";
inline constexpr const char* kTier = "tier";

// All the runs and shards of one target.
struct Target {
  TargetFacts facts;
  std::map<std::string, std::string> settings;  // where its runs differ, all their values
  std::vector<std::uint32_t> runs;              // none if only the baseline has it
  std::vector<Entry> entries;                   // in the order of their ids' numbers
  std::vector<FailedCase> failures;             // likewise, and of every run
  bool shares_cases = false;                    // it has some shards, and other cards have the rest
  std::set<std::string> absent_machines;        // that it lacks, if it runs on fewer than before
  std::uint32_t siblings = 0;                   // the most that pass a case for which it is suspect
  Counts counts;
  std::vector<std::string> changes;  // "driver 12.9 → 13.0"

  [[nodiscard]] std::string setting(const std::string& name) const;
  Entry* find(std::uint32_t id);  // or null
};

// Something that should have given results, and did not.
struct Gap {
  std::string what;
  std::string why;
  std::string target;  // its name, where that is known
  std::string shard;   // "2/8"
  std::string node;    // the machine that an expected.json names
  std::string kind;    // tells it from others of its name, in words that are the same on every night

  [[nodiscard]] const std::string& name() const;  // for `lockstep accept`
};

// Two kinds of gap.
inline constexpr const char* kGone = "gone";            // only the baseline shows it
inline constexpr const char* kForgotten = "forgotten";  // a night could not read its baseline

// Two kinds of acceptance, beside those of gaps.
inline constexpr const char* kLostCases = "cases";
inline constexpr const char* kSuspect = "suspect";

struct AcceptedCase {
  std::uint32_t id = 0;
  std::uint32_t coverage = 0;  // as it was then: a further loss is not accepted

  bool operator==(const AcceptedCase&) const = default;
};

// Someone's word that a gap, or a target's lost or suspect cases, are in order.
struct Acceptance {
  std::string name;
  std::string kind;
  std::string gap;        // why that was one
  std::string signature;  // when, by whom and why
  std::vector<AcceptedCase> cases;

  bool operator==(const Acceptance&) const = default;
};

// One benchmark's repetitions on one target.
struct Measure {
  std::string jobs;
  std::string error;
  double count = 0;
  double mean = 0;     // in items a second
  double squares = 0;  // the sum of the squared distances from it
};

// By target and name.
using Measures = std::map<std::pair<std::string, std::string>, Measure>;

struct Night {
  std::vector<Run> runs;
  std::map<std::string, Target> targets;  // by name
  std::vector<Gap> gaps;
  Measures measures;
  std::vector<RunStamp> stamps;
  std::set<std::string> nodes;  // that an expected.json names
  std::vector<Acceptance> accepted;
  std::uint64_t baseline = 0;  // the mark of the one that it was compared with
  fs::path copy;               // of its snapshot, among its runs
};

// A scheduler knows a machine by its short name.
bool is_machine(const std::string& host, const std::string& name);

// The same for targets that differ only in their cards.
std::string kind_of(const TargetFacts& facts);

// "integer/div_floor" of "integer/div_floor/i32/edges".
std::string operation_of(const std::string& id);

}  // namespace lockstep::merge

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "oracles/causes/diagnosis.hpp"

// What a run found. docs/report-json.md describes each field.
namespace lockstep {

enum class Status : std::uint8_t {
  Pass,
  Fail,
  Known,
  Fixed,
  Flaky,
  Crash,
  Timeout,
  Compiled,
  Unsupported,
  Skipped
};

std::string name_of(Status status);

// Throws an Error for an unknown name.
Status status_named(std::string_view name);

// Whether it makes a run exit with 1.
bool is_failure(Status status);

// Values are text, since JSON's numbers hold neither every u64 nor a NaN.
struct ShownValue {
  std::string name;
  std::string type;
  std::string decimal;
  std::string hex;
  std::string note;  // such as how an input reached the kernel
};

// The smallest failing input that was found.
struct Counterexample {
  std::string expression;
  std::vector<ShownValue> inputs;
  ShownValue expected;
  ShownValue actual;
  std::string mismatch_class;
  std::vector<std::uint64_t> shape;  // of the smallest launch that showed it
  std::uint64_t element = 0;
};

// The largest error among results for which the dialect gives a bound.
struct WorstCase {
  double ulp = 0;
  std::vector<ShownValue> inputs;
};

struct ErrorPoint {
  double input = 0;
  double ulp = 0;  // infinite where a NaN or an infinity leaves no distance to measure
  bool wrong = false;
};

// A bounded sample of a failed float case's results, with its worst.
struct ErrorPlot {
  std::string expression;
  std::string input;  // the name of the operand that the points give
  std::vector<ErrorPoint> points;
};

// The mismatches of one class, or the errors with one first line.
struct FailureCount {
  std::string name;
  std::uint64_t count = 0;
  std::uint64_t on_fixed_inputs = 0;  // those that no seed changes
  std::string example;
};

// One fault that a case has shown and no known failure bounds, with all that an entry for it needs.
struct SeenFault {
  std::string operations;  // as in neg(add(_, _)); empty if the case has several kinds of program
  std::string worst;       // its worst symptom, in a sentence
  double severity = 0;     // of that
  std::string witness;     // as an expectation file has it
  std::string witness_values;
  std::string witness_survey;        // these two are fingerprints
  std::vector<std::string> models;   // those that give every one of its wrong values
  std::vector<std::string> regions;  // with room for other seeds
  std::vector<std::string> extents;  // the same, around just what was seen
};

struct SeenError {
  std::string glob;                   // over its first line
  std::string witness;                // as an expectation file has it
  std::vector<std::string> triggers;  // patterns of the trees that were seen to end in it
};

// Just how a case went wrong, so that it can be told from a worse failure.
struct WrongValues {
  // Fingerprints. The last two are empty if there is none.
  std::string fixed;
  std::string random;
  std::string survey;
  std::vector<SeenError> errors;
  std::vector<SeenFault> faults;
};

// What became of a known failure in one case.
struct KnownOutcome {
  enum class State : std::uint8_t { Known, Incomplete, SetAside, Gone, Changed };

  std::string reason;
  State state = State::Known;
  std::string witness_values;  // a fingerprint
};

std::vector<std::string> known_state_names();

struct CaseResult {
  std::string id;
  Status status = Status::Pass;
  std::uint64_t judged = 0;
  std::uint64_t allowed = 0;
  std::uint64_t mismatched = 0;
  double seconds = 0;
  std::string message;
  std::optional<Counterexample> witness;
  std::vector<std::string> pictures;  // relative to the report's folder
  std::string replay;
  std::vector<FailureCount> by_class;
  std::vector<FailureCount> errors;
  std::uint64_t unjudged = 0;
  bool strayed = false;  // it wrote outside an output
  bool lacks = false;    // the backend called one of its programs unsupported
  bool seeded = false;   // some of its inputs were random
  std::string trial;     // its smallest failing one, as an expectation file's witness
  std::optional<WorstCase> worst;
  std::optional<std::uint64_t> by_digest;  // for a sweep: those of `judged` whose verdict was remembered
  std::optional<Diagnosis> diagnosis;      // of a failure that has wrong values
  std::optional<WrongValues> wrong;
  std::vector<KnownOutcome> known;
  std::uint64_t programs_lacked = 0;
  std::optional<std::uint64_t> judged_on_fixed_inputs;  // if it is seeded
  ErrorPlot plot;                                       // most have no points
};

// What was tested. Fields that do not apply are empty.
struct TargetFacts {
  std::string name;  // its identity, and its folder
  std::string backend;
  std::string binding;
  std::string device;
  std::string card;  // UUID
  bool gpu = false;  // whether kernels ran on one
  std::string arch;
  std::string code;
  std::string reach;
  std::string math;  // "ftz" or "fast_math"
};

struct NamedVersion {
  std::string name;
  std::string version;
};

struct Report {
  TargetFacts target;
  std::string host;
  std::vector<NamedVersion> versions;
  std::uint64_t seed = 0;
  std::string tier;
  std::vector<std::string> filters;
  std::string shard;
  std::string dialect;
  std::string fault;
  std::string started;  // UTC, as in RFC 3339
  double seconds = 0;
  std::string stopped;  // why, if the run did not reach every case
  std::vector<CaseResult> cases;

  [[nodiscard]] std::size_t count(Status status) const;
  [[nodiscard]] std::size_t failures() const;
};

}  // namespace lockstep

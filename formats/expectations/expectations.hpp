#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/cases/case_file.hpp"
#include "formats/expectations/comments.hpp"
#include "formats/expectations/region.hpp"
#include "oracles/judge/judge.hpp"

// docs/expectations.md describes each field.
namespace lockstep {

inline constexpr std::uint64_t kLargestExpectations = 1U << 22U;  // bytes

using Globs = std::vector<std::string>;

// The targets for which something holds. An empty list is for all.
struct Scope {
  Globs backends;
  Globs versions;
  Globs devices;
  Globs archs;
  Globs math;
  Globs bindings;
};

// One case's fingerprints, by the inputs that they are of. Any one of a set will do.
using Pins = std::map<std::string, std::set<std::string>>;

std::uint64_t largest_count_in(const std::set<std::string>& pins);

inline constexpr const char* kFixedInputs = "fixed";
inline constexpr const char* kSurveyInputs = "survey";
inline std::string inputs_of_seed(std::uint64_t seed) { return "seed" + std::to_string(seed); }

// In the place of a case's id.
inline constexpr const char* kWitness = "witness";

// A fault that is known to be the backend's, and just how it shows.
struct KnownFailure {
  std::string reason;
  std::string note;
  Globs cases;
  Scope scope;
  ClassSet classes;  // none for any
  Globs errors;
  std::optional<CaseFile> witness;
  std::string model;
  std::vector<Region> regions;
  std::map<std::string, Pins> pins;                 // by a case's id
  std::map<std::string, std::uint64_t> mismatched;  // by variant, or by a case's id
  std::map<std::string, std::uint64_t> at_most;     // likewise
  Comments comments;

  // Whether it goes by classes and counts alone, which do not tell a fault from a worse one.
  [[nodiscard]] bool pins_too_little() const { return model.empty() && regions.empty() && pins.empty(); }

  // Whether it was seen to differ between two runs on the same inputs, anywhere.
  [[nodiscard]] bool is_erratic() const;
  // Whether that was in this case.
  [[nodiscard]] bool varies_in(const std::string& id) const;
  [[nodiscard]] bool has_a_digest_for(const std::string& id) const;
  // Whether its pins for a case only limit counts. Two runs may well have an error in the same places by
  // chance.
  [[nodiscard]] bool may_vary_in(const std::string& id) const {
    return varies_in(id) || (is_erratic() && (!errors.empty() || !has_a_digest_for(id)));
  }

  [[nodiscard]] std::vector<std::uint64_t> seeds_pinned_for(const std::string& id) const;
  [[nodiscard]] std::set<std::string> pins_for(const std::string& id, const std::string& inputs) const;
};

// What the backend is known to lack.
struct Gaps {
  Globs cases;
  Globs among;
  bool nightly = false;
  Scope scope;
  // Of the catalogue that it was written from; 0 if it does not say, and then it is the first.
  std::uint64_t edition = 0;
  std::map<std::string, std::uint64_t> partly;  // by id: how many programs it lacks
  Comments comments;
};

struct Expectations {
  Scope scope;
  std::vector<std::string> recorded_on;
  std::vector<KnownFailure> known;
  std::optional<Gaps> unsupported;
  Comments comments;
  Comments last_comments;
};

// Whose a file is. A shipped one must hold for cards and versions that it has never met.
enum class Origin : std::uint8_t { User, ShippedForThisPlatform, ShippedForAnother };

// The count under a case's id, or else under its variant.
std::optional<std::uint64_t> count_for(const std::map<std::string, std::uint64_t>& counts,
                                       const std::string& id);

// Throws an Error that starts with `file` and the line.
Expectations parse_expectations(std::string_view text, const std::string& file);

std::string to_toml(const Expectations& expectations);

}  // namespace lockstep

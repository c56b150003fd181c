#pragma once

#include <set>
#include <span>
#include <string>

#include "engine/case.hpp"
#include "formats/expectations/expectations.hpp"
#include "reports/result.hpp"

namespace lockstep {

// A case in one run.
struct Seen {
  const Report* report = nullptr;
  const CaseResult* result = nullptr;

  [[nodiscard]] bool is_drawn() const { return result->id.starts_with("fused/"); }
};

// Why a fault would belong to an entry, the weakest reason first.
enum class Likeness : std::uint8_t { None, SameOperations, SameRegion, SameModel, SamePins };

// One entry of an expectation file, while it takes in what some runs have seen.
class EntryDraft {
 public:
  EntryDraft() = default;
  EntryDraft(KnownFailure earlier, std::span<const Seen> tried);

  [[nodiscard]] const KnownFailure& entry() const { return entry_; }
  [[nodiscard]] bool is_new() const { return is_new_; }
  [[nodiscard]] bool is_gone() const { return is_gone_; }

  // Whether the earlier entry answered for some of what went wrong there.
  [[nodiscard]] bool owns(const Seen& seen) const;
  // The same for wrong values, if it went by their classes alone.
  [[nodiscard]] bool is_completed_by(const Seen& seen) const;

  [[nodiscard]] Likeness likeness_to(const Seen& seen, const SeenFault& fault) const;
  void take(const Seen& seen, const SeenFault& fault);

  [[nodiscard]] bool lists(const Seen& seen, const SeenError& error) const;
  [[nodiscard]] bool is_like(const Seen& seen, const SeenError& error) const;
  void take(const Seen& seen, const SeenError& error);

  // With its cases and their pins.
  KnownFailure finish(std::span<const Seen> tried, std::span<const Case> catalogue);

 private:
  [[nodiscard]] const KnownOutcome* outcome_in(const Seen& seen) const;
  [[nodiscard]] bool says_it_fails(const std::string& id) const;
  void take_witness(const SeenFault& fault);
  void take_region(Region region);
  void add_cases(std::span<const Seen> tried, std::span<const Case> catalogue);
  void pin(const Seen& seen, bool is_first);
  void forget_pins(const Seen& seen, bool keeps_other_seeds);
  void count(const CaseResult& result);
  void keep_only_counts();

  KnownFailure earlier_;
  KnownFailure entry_;
  bool is_new_ = true;
  bool is_gone_ = false;
  std::set<const CaseResult*> taken_;
  std::set<std::string> operations_;
  std::vector<Pattern> patterns_;  // of all its faults
  std::optional<SeenFault> worst_;
  bool is_worse_ = false;  // than its reason was written for
};

}  // namespace lockstep

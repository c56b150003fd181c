#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/trial/wrong_value.hpp"
#include "reports/result.hpp"

namespace lockstep {

// Describes a fault from its wrong values and the right ones around them: by the models that predict it, and
// by regions. A region reaches as far as the right values leave room for, so that another seed stays inside
// it.
class FaultDrafter {
 public:
  explicit FaultDrafter(const Dialect& dialect) : dialect_(dialect) {}

  // `wrong` are the launch's values that show the fault. With none, it shows where the fault is not.
  void add(const Trial& trial, const Outcome& outcome, std::span<const Mismatch> wrong, bool is_random);

  [[nodiscard]] bool has_wrong_values() const { return !fault_.worst.empty(); }

  // It has no witness. Only the diagnosis's causes are tried as models.
  [[nodiscard]] SeenFault fault(double rate, const std::optional<Diagnosis>& diagnosis) const;

  struct Sample {
    Point point;
    bool is_wrong = false;
  };

  // Of one pattern. For a statement, whose values go wrong together, a sample is a whole launch.
  struct Samples {
    Pattern pattern;
    bool is_by_launch = false;
    std::vector<Sample> all;
    std::vector<double> errors;
    ValueKinds kinds;
  };

 private:
  void add_samples(const Trial& trial, const Outcome& outcome, std::span<const Mismatch> wrong,
                   std::size_t output, unsigned component);
  void keep_the_worst(const Trial& trial, const Outcome& outcome, std::span<const Mismatch> wrong);

  const Dialect& dialect_;
  std::map<std::string, Samples> samples_;  // by the pattern's text
  std::set<std::string> operations_;
  std::vector<Observation> observations_;
  std::uint64_t elements_observed_ = 0;
  SeenFault fault_;
};

}  // namespace lockstep

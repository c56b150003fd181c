#include "oracles/causes/experiments.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/judge/judge.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep::causes {
namespace {

constexpr std::size_t kProbes = 96;
constexpr std::size_t kMostExperiments = 3;
constexpr std::size_t kMostRivalsShown = 5;
constexpr std::uint64_t kLongestReplaced = 8;            // of a longer array, one element changes
constexpr std::uint64_t kMostElementsTried = 1U << 15U;  // in all probes together

// The plainest come first.
Column values_to_try(Type type) {
  if (type == Type::Bool) return {1, 0};
  Column values;
  if (!is_float(type)) {
    for (const std::int64_t whole : {7, 3, -7, 100, 2, -3, 20, 1, 0, -1, 300, -100, 33, 70001})
      values.push_back(from_signed(type, whole));
    for (const unsigned power : {24U, 31U, 32U, 53U}) {
      if (power < width_of(type)) values.push_back((Bits{1} << power) + 3);
    }
    values.insert(values.end(), {largest_of(type), (largest_of(type) / 2) + 2, smallest_of(type)});
    return values;
  }
  for (const double real :
       {7.0, 3.0, -2.5, 0.1, 2.5, 100.0, -0.7, 1.0, 0.0, -0.0, 1.001, 70001.0, 1e-10, 1e10, -1e30})
    values.push_back(round_to(type, real));
  const Format& format = format_of(type);
  values.insert(values.end(), {1, format.largest, round_to(type, INFINITY), format.nan});
  return values;
}

// A statement's places, masks and widths stay as they are, since few others would be valid.
std::vector<std::size_t> free_inputs(const Program& program) {
  std::vector<bool> is_held(program.inputs.size());
  if (const Statement* statement = program.sole_statement()) {
    const std::size_t end = statement->takes_array() ? 2 : statement->operands.size();
    for (std::size_t n = 1; n < end; ++n) {
      for_each_node(statement->operands[n], [&](const Expr& node) {
        if (node.operation == nullptr) is_held[node.source] = true;
      });
    }
  }
  std::vector<std::size_t> free;
  for (std::size_t n = 0; n < is_held.size(); ++n) {
    if (!is_held[n] && program.inputs[n].components == 1) free.push_back(n);
  }
  return free;
}

// The report's launch with some inputs changed, and one of its results.
class Probe {
 public:
  Probe(Observation report, const Value& shown, std::size_t number, const Dialect& dialect)
      : observation_(std::move(report)), number_(number) {
    observation_.seen = {
        {shown.output, (shown.element * observation_.trial.program.outputs[shown.output].components.size()) +
                           shown.component}};
    const std::vector<std::size_t> free = free_inputs(observation_.trial.program);
    for (std::size_t k = 0; k < free.size(); ++k) {
      // Every other probe changes one input alone, since a mistake often needs the rest as they are.
      if (number % 2 != 0 || k == number / 2 % free.size()) change(free[k], shown.element, free.size());
    }
    fitter_.emplace(observation_, dialect);
  }

  [[nodiscard]] ModelFitter& fitter() { return *fitter_; }
  [[nodiscard]] const Value& value() const { return fitter_->values()[0]; }
  [[nodiscard]] const Experiment::Named& changes() const { return changes_; }
  [[nodiscard]] bool is_of_use() const {
    return !changes_.empty() && fitter_->is_safe() && !fitter_->is_open(value());
  }

  [[nodiscard]] bool tells_apart(std::optional<Bits> one, std::optional<Bits> other) const {
    return one && other && !same_value(value().type, *one, *other) &&
           !(fitter_->accepts(value(), *one) && fitter_->accepts(value(), *other));
  }

 private:
  void change(std::size_t n, std::uint64_t element, std::size_t inputs) {
    Input& input = observation_.trial.program.inputs[n];
    Column& column = observation_.trial.inputs[n];
    const Column values = values_to_try(input.type);
    const auto drawn = [&](std::uint64_t k) {
      if (number_ % 2 == 0) return values[((number_ / 2 / inputs) + k) % values.size()];
      return values[random_bits(number_, (k * kLongestReplaced) + n) %
                    std::min(values.size(), 3 + (number_ / 3))];
    };
    const auto text = [&](Bits bits) { return to_decimal(input.type, bits); };
    const bool is_short_line =
        !observation_.trial.program.is_elementwise() && column.size() <= kLongestReplaced;
    if (input.form == Form::Index) {
      input.value = drawn(0);
      input.step = number_ % 2 == 0 ? input.step : drawn(1);
      changes_.emplace_back(input.name, fmt::format("{}, {}, ...", text(input.value),
                                                    text((input.value + input.step) & mask_of(input.type))));
    } else if (input.form == Form::Literal) {
      if (std::exchange(input.value, drawn(0)) != input.value)
        changes_.emplace_back(input.name, text(input.value));
    } else if (column.size() == 1 || is_short_line) {
      const Column before = column;
      std::vector<std::string> texts;
      for (std::size_t k = 0; k < column.size(); ++k) texts.push_back(text(column[k] = drawn(k)));
      if (column != before) changes_.emplace_back(input.name, join(texts, ", "));
    } else if (!column.empty()) {
      const Program& program = observation_.trial.program;
      const bool reduces = !program.is_elementwise() && program.statements[0].is(kinds::reduce);
      const std::uint64_t at = reduces && number_ % 4 < 2 ? column.size() - 1 : element % column.size();
      if (std::exchange(column[at], drawn(0)) != column[at])
        changes_.emplace_back(fmt::format("{}[{}]", input.name, at), text(column[at]));
    }
  }

  Observation observation_;
  std::size_t number_;
  Experiment::Named changes_;
  std::optional<ModelFitter> fitter_;
};

using Predictions = std::vector<std::optional<Bits>>;  // one for each probe

class ProbeSet {
 public:
  ProbeSet(std::span<const Proposal> rivals, const Observation& report, const Dialect& dialect)
      : rivals_(rivals) {
    ModelFitter fitter(report, dialect);
    std::uint64_t size = 1 + (fitter.flat() == nullptr ? 0 : report.trial.count());
    for (const Column& column : report.trial.inputs) size += column.size();
    // Probes of a long launch are slow, so there are fewer; but an element-wise one only has to be copied.
    const std::uint64_t most = kMostElementsTried * (fitter.flat() == nullptr ? 256 : 1) / size;
    for (std::size_t n = 0; n < std::min<std::uint64_t>(kProbes, most); ++n) {
      if (probes_.emplace_back(report, *fitter.first_wrong(), n, dialect).is_of_use()) {
        fitter.probes.push_back(&probes_.back().fitter());
      } else {
        probes_.pop_back();
      }
    }
    const auto number_of = [&](const Proposal& proposal) {
      const auto is_it = [&](const Proposal& one) {
        return one.id == proposal.id && one.form == proposal.form;
      };
      return static_cast<std::size_t>(std::ranges::find_if(rivals, is_it) - rivals.begin());
    };
    fitter.is_candidate = [&](const Proposal& proposal) { return number_of(proposal) < rivals.size(); };
    propose_all(fitter);
    predictions_.assign(rivals.size(), Predictions(probes_.size()));
    for (const Finding& finding : fitter.findings())
      predictions_[number_of(finding.proposal)] = finding.predictions;
    Predictions& right = predictions_.emplace_back();
    for (const Probe& probe : probes_) right.emplace_back(probe.value().right);
  }

  [[nodiscard]] Comparison compare() const {
    Pairs open;
    for (std::size_t j = 1; j < shown(); ++j) {
      for (std::size_t i = 0; i < j; ++i) open.emplace_back(i, j);
    }
    Comparison comparison{experiments_for(open), true};
    for (std::size_t n = 1; n < rivals_.size(); ++n) comparison.are_alike &= is_like_the_first(n);
    if (comparison.are_alike) comparison.experiments = experiments_for({{0, rivals_.size()}});
    return comparison;
  }

 private:
  using Pair = std::pair<std::size_t, std::size_t>;  // of rivals; the one after the last is the oracle
  using Pairs = std::vector<Pair>;

  [[nodiscard]] std::size_t shown() const { return std::min(rivals_.size(), kMostRivalsShown); }

  [[nodiscard]] bool splits(std::size_t probe, Pair pair) const {
    return probes_[probe].tells_apart(predictions_[pair.first][probe], predictions_[pair.second][probe]);
  }

  // Agreeing counts only if the mistake showed somewhere.
  [[nodiscard]] bool is_like_the_first(std::size_t rival) const {
    bool showed = false;
    for (std::size_t p = 0; p < probes_.size(); ++p) {
      if (splits(p, {0, rival})) return false;
      showed |= predictions_[0][p] && splits(p, {rival, rivals_.size()});
    }
    return showed;
  }

  // Each is the plainest probe that splits the most of the pairs that are left, the likeliest above all.
  [[nodiscard]] std::vector<Experiment> experiments_for(Pairs open) const {
    std::vector<Experiment> experiments;
    while (experiments.size() < kMostExperiments) {
      std::size_t best = 0;
      double most = 0;
      for (std::size_t p = 0; p < probes_.size(); ++p) {
        double worth = 0;
        for (const Pair& pair : open)
          worth += splits(p, pair) ? 1.0 / static_cast<double>(pair.first + pair.second) : 0;
        if (worth > most) std::tie(best, most) = std::pair(p, worth);
      }
      if (most == 0) break;
      std::erase_if(open, [&](Pair pair) { return splits(best, pair); });
      experiments.push_back(experiment_from(best));
    }
    return experiments;
  }

  [[nodiscard]] Experiment experiment_from(std::size_t probe) const {
    const Value& value = probes_[probe].value();
    Experiment experiment{probes_[probe].changes(), value.element, to_decimal(value.type, value.right)};
    for (std::size_t n = 0; n < shown(); ++n) {
      if (const std::optional<Bits> result = predictions_[n][probe])
        experiment.results.emplace_back(rivals_[n].id, to_decimal(value.type, *result));
    }
    return experiment;
  }

  std::span<const Proposal> rivals_;
  std::deque<Probe> probes_;  // which must not move
  std::vector<Predictions> predictions_;
};

}  // namespace

Comparison compare(std::span<const Proposal> rivals, const Observation& report, const Dialect& dialect) {
  // What these give depends on an order or a sampler that a report does not state.
  const Statement* statement = report.trial.program.sole_statement();
  if (statement != nullptr && (report.is_huge || statement->is(kinds::fetch) ||
                               statement->is(kinds::sample) || statement->is(kinds::surface_write)))
    return {.are_alike = rivals.size() == 1};
  return ProbeSet(rivals, report, dialect).compare();
}

}  // namespace lockstep::causes

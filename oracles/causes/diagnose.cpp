#include "oracles/causes/diagnose.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "oracles/causes/catalogue.hpp"
#include "oracles/causes/evidence.hpp"
#include "oracles/causes/experiments.hpp"
#include "oracles/floats/format.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

using namespace causes;

// A model is named for a report if the values make up for its rarity and its assumptions, but for this much.
constexpr double kBitsForgiven = 1;
// One that falls short by more than this would fit nearly anything, and is not even listed.
constexpr double kBitsOfAGuess = 3;

// From an input to a result, in most expressions.
constexpr double kGrowthOfAnError = 4;

// One form of a model, while it fits every observation of one program.
struct Candidate {
  Proposal proposal;
  EvidenceScore scale;

  [[nodiscard]] double rarity() const { return static_cast<double>(fault_model(proposal.id).rarity); }
  [[nodiscard]] double shortfall() const { return rarity() - scale.support(); }
  [[nodiscard]] bool is_credible() const { return shortfall() <= kBitsForgiven; }

  // Among the forms of one model.
  [[nodiscard]] auto merit() const {
    return std::tuple(scale.is_strong(), scale.gives_all(), proposal.claim != Claim::Bounded,
                      scale.support());
  }

  // Those with one rank are tied.
  [[nodiscard]] std::pair<bool, bool> rank() const {
    return {proposal.claim == Claim::Bounded, !scale.gives_all()};
  }
};

// Observations whose programs differ only in their inputs' forms must fit the same form of a model.
std::string family_of(const Program& program) {
  std::string text = std::to_string(program.outputs[0].rank);
  for (const Output& output : program.outputs) text += to_text(output.components[0], program);
  return text;
}

class Ranking {
 public:
  void hear(ModelFitter& fitter) {
    const auto [entry, is_first] = families_.try_emplace(family_of(fitter.program()));
    std::vector<Candidate>& candidates = entry->second;
    const auto earlier = [&](const Proposal& proposal) {
      return std::ranges::find_if(candidates, [&](const Candidate& one) {
        return one.proposal.id == proposal.id && one.proposal.form == proposal.form;
      });
    };
    fitter.is_candidate = [&, first = is_first](const Proposal& proposal) {
      return first || earlier(proposal) != candidates.end();
    };
    if (is_first || !candidates.empty()) propose_all(fitter);
    std::vector<Candidate> remaining;
    for (const Finding& finding : fitter.findings()) {
      remaining.push_back(is_first ? Candidate{finding.proposal} : std::move(*earlier(finding.proposal)));
      remaining.back().proposal = finding.proposal;
      remaining.back().scale.add(fitter, finding);
    }
    candidates = std::move(remaining);
  }

  // The best form of each model that fits in every family, the likeliest first.
  [[nodiscard]] std::vector<const Candidate*> ranked() const {
    std::vector<const Candidate*> all;
    for (const FaultModel& model : fault_models()) {
      const Candidate* best = nullptr;
      const auto fits = [&](const auto& family) {
        bool found = false;
        for (const Candidate& one : family.second) {
          if (one.proposal.id != model.id || !one.scale.is_sound()) continue;
          found = true;
          if (best == nullptr || one.merit() > best->merit()) best = &one;
        }
        return found;
      };
      if (std::ranges::all_of(families_, fits) && best != nullptr) all.push_back(best);
    }
    std::ranges::sort(all, {}, [](const Candidate* one) {
      return std::tuple(one->rank(), one->rarity() + one->scale.cost(), &fault_model(one->proposal.id));
    });
    return all;
  }

 private:
  std::map<std::string, std::vector<Candidate>> families_;
};

using Suspects = std::span<const Candidate* const>;

std::vector<Cause> causes_from(Suspects candidates) {
  std::vector<Cause> causes;
  for (const Candidate* candidate : candidates) {
    const Proposal& proposal = candidate->proposal;
    const FaultModel& model = fault_model(proposal.id);
    const bool ties = !causes.empty() && candidate->rank() == candidates[0]->rank();
    causes.push_back({std::string(model.id), std::string(model.summary), std::string(model.fix),
                      proposal.detail.empty() ? proposal.form : proposal.detail, ties});
    causes[0].tied |= ties;
  }
  return causes;
}

void weigh_by(const Candidate& candidate, Evidence& evidence) {
  evidence.bits = static_cast<std::uint64_t>(std::max(candidate.scale.bits(), 0.0));
  evidence.strength = candidate.scale.strength();
}

void conclude_run(std::vector<const Candidate*> candidates, Diagnosis& diagnosis) {
  weigh_by(*candidates[0], diagnosis.evidence);
  std::erase_if(candidates, [](const Candidate* one) { return !one->scale.is_strong(); });
  if (!candidates.empty()) weigh_by(*candidates[0], diagnosis.evidence);
  diagnosis.causes = causes_from(candidates);
}

void conclude_report(std::vector<const Candidate*> candidates, const Observation& report,
                     const Dialect& dialect, Diagnosis& diagnosis) {
  std::erase_if(candidates, [](const Candidate* one) { return one->shortfall() > kBitsOfAGuess; });
  if (candidates.empty()) return;
  const auto first = std::ranges::find_if(candidates, &Candidate::is_credible);
  diagnosis.guesses = causes_from({candidates.begin(), first});
  diagnosis.causes = causes_from({first, candidates.end()});
  std::ranges::rotate(candidates, first);
  weigh_by(*candidates[0], diagnosis.evidence);
  // A value that was solved for would fit any other mistake in that constant as well.
  const bool is_strong = candidates[0]->scale.is_strong() && candidates[0]->proposal.id != "stale-operand";
  if (is_strong && diagnosis.guesses.empty() && !diagnosis.causes[0].tied) return;

  std::vector<Proposal> rivals;
  for (const Candidate* one : candidates) {
    if (one->rank() <= candidates[0]->rank()) rivals.push_back(one->proposal);
  }
  Comparison comparison = compare(rivals, report, dialect);
  if (is_strong && comparison.are_alike) return;
  if (candidates[0]->scale.is_strong()) diagnosis.evidence.strength = "moderate";
  diagnosis.experiments = std::move(comparison.experiments);
}

// How far the values that print alike lie from this one.
double reach_of(const ValueRange& range, Bits bits) {
  if (range.is_single() || !is_float(range.type)) return 0;
  const double value = decode(range.type, bits);
  return std::max(decode(range.type, range.high()) - value, value - decode(range.type, range.low()));
}

// The models work on the inputs as they were printed, so their results get some room for those digits too.
double margin_of(const CaseFile& file, std::size_t i) {
  const Type type = file.observed_type();
  if (!is_float(type) || !std::isfinite(decode(type, file.observed[i]))) return 0;
  double margin = reach_of(file.observed_range(i), file.observed[i]);
  for (std::size_t n = 0; n < file.trial.inputs.size() && file.trial.is_by_element(); ++n) {
    if (!file.is_rounded(n) || file.trial.program.outputs[file.output].components.size() != 1) continue;
    const Bits input = input_value(file.trial.program.inputs[n], file.trial.inputs[n], file.at + i, 0);
    margin +=
        reach_of(range_of(file.trial.program.inputs[n].type, input, file.place_of(n, file.at + i)), input) *
        kGrowthOfAnError * std::max(1.0, std::fabs(decode(type, file.observed[i])));
  }
  return std::isfinite(margin) ? margin : 0;
}

}  // namespace

Observation observation_of(const CaseFile& file) {
  Observation observation{file.trial, {}, file.is_huge(), true};
  for (std::uint64_t i = 0; i < file.observed.size(); ++i)
    observation.seen.push_back({file.output, file.at + i, file.observed[i], margin_of(file, i)});
  return observation;
}

Diagnosis diagnose(std::span<const Observation> observations, const Dialect& dialect) {
  Diagnosis diagnosis;
  Ranking ranking;
  const Observation* largest = nullptr;
  for (const Observation& observation : observations) {
    ModelFitter fitter(observation, dialect);
    if (fitter.first_wrong() == nullptr || !fitter.is_safe()) continue;
    ranking.hear(fitter);
    diagnosis.evidence.values += fitter.values().size();
    diagnosis.evidence.wrong +=
        static_cast<std::uint64_t>(std::ranges::count(fitter.values(), true, &Value::is_wrong));
    if (largest != nullptr && observation.seen.size() <= largest->seen.size()) continue;
    largest = &observation;
    diagnosis.pattern = pattern_of(fitter);
  }
  const std::vector<const Candidate*> candidates = ranking.ranked();
  if (largest == nullptr || candidates.empty()) return diagnosis;
  if (largest->is_reported) {
    conclude_report(candidates, *largest, dialect, diagnosis);
  } else {
    conclude_run(candidates, diagnosis);
  }
  if (!diagnosis.causes.empty()) diagnosis.pattern.clear();
  return diagnosis;
}

}  // namespace lockstep

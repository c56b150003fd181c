#include "oracles/causes/predict.hpp"

#include "oracles/causes/model_fitter.hpp"

namespace lockstep {

std::vector<bool> predicted_by(std::string_view model, const Observation& observation, const Dialect& dialect,
                               bool exactly) {
  std::vector<bool> predicted(observation.seen.size());
  causes::ModelFitter fitter(observation, dialect);
  if (fitter.first_wrong() == nullptr || !fitter.is_safe()) return predicted;
  fitter.is_candidate = [&](const causes::Proposal& proposal) {
    return proposal.id == model && proposal.excuses && (!exactly || proposal.claim != causes::Claim::Bounded);
  };
  fitter.on_predicted = [&](std::size_t value) { predicted[value] = true; };
  causes::propose_all(fitter);
  return predicted;
}

}  // namespace lockstep

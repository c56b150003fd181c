#include "oracles/causes/misread.hpp"

#include <algorithm>

namespace lockstep::causes {

void propose_misread(ModelFitter& fitter, const Proposal& proposal, const Misread& misread) {
  const std::vector<Input>& inputs = fitter.program().inputs;
  std::vector<std::size_t> affected;
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    if (!fitter.program().is_table(n) && misread(inputs[n], 0)) affected.push_back(n);
  }
  const auto propose_for = [&](const Proposal& one, std::span<const std::size_t> chosen) {
    fitter.propose(one, {.load = [&](std::size_t n, std::uint64_t element, unsigned c) {
                     return std::ranges::count(chosen, n) != 0
                                ? misread(inputs[n], fitter.stored(n, element, c))
                                : fitter.loaded(n, element, c);
                   }});
  };
  if (!affected.empty()) propose_for(proposal, affected);
  for (std::size_t k = 0; k < affected.size() && affected.size() > 1; ++k)
    propose_for(proposal.in(inputs[affected[k]].name), {&affected[k], 1});

  const Trial* flat = fitter.flat();
  if (flat == nullptr || !flat->program.is_table(0) || !misread(flat->program.inputs[0], 0)) return;
  fitter.propose_statement(proposal, [&](Trial& changed) {
    Input& table = changed.program.inputs[0];
    for (Bits& bits : changed.inputs[0]) bits = *misread(table, bits);
    table.type = value_type(table);
    table.texture.normalized = false;
    return true;
  });
}

}  // namespace lockstep::causes

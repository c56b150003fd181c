#include "engine/reduce/freeze.hpp"

#include <utility>

#include "engine/trial/rewrite.hpp"
#include "oracles/programs/answer.hpp"

namespace lockstep {

Expr add_frozen(Trial& trial, std::size_t statements, std::vector<Expr> components) {
  Trial so_far = trial;
  so_far.program.statements.resize(statements);
  so_far.program.outputs.clear();
  so_far.program.add_output("", std::move(components));
  so_far.place_outputs();
  // A scalar becomes an array of all the elements.
  if (trial.is_by_element()) so_far.output_views[0] = dense_view(trial.shape(), so_far.buffer_count());
  Accepted values = std::move(answer(so_far, {}).outputs[0]);
  return add_array(trial, values.type, so_far.output_views[0].shape, std::move(values.right),
                   values.components);
}

}  // namespace lockstep

#include "backends/cuda/source/atomic_call.hpp"

namespace lockstep::cuda {

void spellings::fetch(Lowering& lowering, const Statement& statement) {
  Writer out(lowering, statement);
  if (out.table().route == Route::Shared) unsupported("a fetch from shared memory");
  const Array result = out.add_output(lowering.result_of(statement));
  out.locate_element();
  out.line("{} = {};", out.element(result), atomic_call(out, statement, out.table()));
  out.finish(one_pass_over_elements);
}

}  // namespace lockstep::cuda

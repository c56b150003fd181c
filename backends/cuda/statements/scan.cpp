#include "backends/cuda/source/fold_kernel.hpp"
#include "program/lines.hpp"

namespace lockstep::cuda {

void spellings::scan(Lowering& lowering, const Statement& statement) {
  Writer out(lowering, statement);
  const Array result = out.add_output(lowering.result_of(statement));
  write_read_function(out, statement);
  open_element_function(out, statement, fmt::format("write = [=]({} v, ", accumulator_for(result.type)));
  if (out.rank() != 1) out.move_outputs_to_row();
  out.line("{} = ({})v;", out.element(result), name_of(result.type));
  close_element_function(out);
  write_fold_call(out, statement, is_exclusive(*statement.operation) ? "kExclusive" : "kInclusive");
  out.finish([](const Work& work) { return fold_passes(work, true); });
}

}  // namespace lockstep::cuda

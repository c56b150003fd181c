#include "backends/cuda/source/fold_kernel.hpp"

namespace lockstep::cuda {

void spellings::reduce(Lowering& lowering, const Statement& statement) {
  Writer out(lowering, statement);
  const Array result = out.add_numbered_output(lowering.result_of(statement));
  write_read_function(out, statement);
  out.line("const auto write = [=]({} v, u64 line) {{ {}[{}] = ({})v; }};", accumulator_for(result.type),
           result.name, Writer::place_in(result, "line"), name_of(result.type));
  write_fold_call(out, statement, "kReduce");
  out.finish([](const Work& work) { return fold_passes(work, false); });
}

}  // namespace lockstep::cuda

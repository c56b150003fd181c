#include "backends/cuda/source/writer.hpp"

namespace lockstep::cuda {

void spellings::gather(Lowering& lowering, const Statement& statement) {
  Writer out(lowering, statement);
  const Array& table = out.table();
  if (table.route == Route::Shared) unsupported("a gather from shared memory");
  const Array result = out.add_output(lowering.result_of(statement));
  out.locate_element();
  const std::string place = out.value(statement.operands[1]);
  out.line("{} = {}[{}];", out.element(result), table.name,
           Writer::place_in(table, out.place(place, "(i64)" + place)));
  out.finish(one_pass_over_elements);
}

}  // namespace lockstep::cuda

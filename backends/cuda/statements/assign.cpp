#include "backends/cuda/source/map_kernel.hpp"
#include "backends/cuda/source/writer.hpp"

namespace lockstep::cuda {

// Only a launch shows whether the value reads the target's memory. So it always goes through a spare array.
void spellings::assign(Lowering& lowering, const Statement& statement) {
  const Array target = lowering.value(statement.operands[0].source);
  if (target.route != Route::Global ||
      is_texel(lowering.program.value(lowering.program.storage_of(target.number))))
    unsupported("a route for the target of an assignment");
  const Array spare = lowering.temporary_like(target.number);
  write_map(lowering, {{spare, statement.element_operands()}});

  Writer out(lowering, target, {});
  const Array from = out.add_input(spare);
  const Array to = out.add_output(target);
  out.locate_element();
  out.line("{} = {};", out.element(to), out.element(from));
  out.finish(one_pass_over_elements);
}

}  // namespace lockstep::cuda

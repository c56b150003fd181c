#include <utility>

#include "backends/cuda/source/texels.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {

// The texels are copied from the surface to its output after the last kernel.
void spellings::surface_write(Lowering& lowering, const Statement& statement) {
  Writer out(lowering, statement);
  const Input& surface = lowering.program.value(out.table().number);
  const std::string type = texel_type(surface, surface.components);
  out.add_pointer(out.table());
  out.locate_element();
  const std::span<const Expr> operands = statement.element_operands();
  std::vector<std::string> given = coordinate_arguments(out, surface, operands.first(surface.rank));
  const std::string texel =
      fmt::format("make_{}({})", type, join(out.values(operands.subspan(surface.rank)), ", "));
  given.insert(given.begin(), {texel, out.table().name});
  out.line("{};", out.call({fmt::format("surf{}write", geometry_of(surface)), {}, std::move(given)}));
  out.finish(one_pass_over_elements);
}

}  // namespace lockstep::cuda

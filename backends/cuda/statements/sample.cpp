#include <utility>

#include "backends/cuda/source/texels.hpp"

namespace lockstep::cuda {

void spellings::sample(Lowering& lowering, const Statement& statement) {
  Writer out(lowering, statement);
  const Input& table = lowering.program.value(out.table().number);
  const Array result = out.add_output(lowering.result_of(statement));
  const std::string type = texel_type(table, result.components);
  out.locate_element();
  Call call{
      fmt::format(fmt::runtime(table.route == Route::Surface ? "surf{}read" : "tex{}"), geometry_of(table)),
      {type},
      coordinate_arguments(out, table, statement.element_operands())};
  call.arguments.insert(call.arguments.begin(), out.table().name);
  if (statement.operation->name == "sample_corners") {
    call.function += "gather";
    call.arguments.push_back(std::to_string(statement.operands[0].component));
    lowering.lowered.sampled_by_corners.insert(out.table().number);
  }
  out.line("const {} texel = {};", type, out.call(std::move(call)));
  for (unsigned c = 0; c < result.components; ++c)
    out.line("{} = texel.{};", out.element(result, c), std::string_view("xyzw").at(c));
  out.finish(one_pass_over_elements);
}

}  // namespace lockstep::cuda

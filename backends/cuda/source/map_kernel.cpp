#include "backends/cuda/source/map_kernel.hpp"

#include <algorithm>
#include <set>

#include "backends/cuda/source/texels.hpp"
#include "backends/cuda/source/writer.hpp"

namespace lockstep::cuda {
namespace {

// A program's only kernel has a parameter for every input, so that a binding is tested on the unused ones
// too.
std::vector<std::size_t> values_for(const Program& program, std::span<const Assignment> assignments) {
  std::set<std::size_t> values;
  for (std::size_t n = 0; n < program.inputs.size() && program.is_elementwise(); ++n) values.insert(n);
  for (const Assignment& assignment : assignments) {
    for (const std::size_t value : values_read_by(assignment.components)) values.insert(value);
  }
  return {values.begin(), values.end()};
}

void fetch(Writer& out, const Input& input, std::size_t n) {
  const TextureMemory memory = input.texture.memory;
  if (memory == TextureMemory::Layered || memory == TextureMemory::Mipmapped)
    unsupported(fmt::format("a {} texture inside an expression", name_of(memory)));
  const std::string type = texel_type(input, input.components);
  const bool rows = out.rank() == 2;
  if (memory == TextureMemory::Linear) {
    out.line("const {0} texel{1} = tex1Dfetch<{0}>(in{1}, (int)({2}x));", type, n,
             rows ? fmt::format("y * in{}_pitch + ", n) : "");
  } else if (memory == TextureMemory::Array && !rows) {
    out.line("const {0} texel{1} = tex1D<{0}>(in{1}, (f32)x + 0.5f);", type, n);
  } else {
    out.line("const {0} texel{1} = tex2D<{0}>(in{1}, (f32)x + 0.5f, {2}0.5f);", type, n,
             rows ? "(f32)y + " : "");
  }
}

void fill_tiles(Writer& out) {
  for (const Array& input : out.inputs()) {
    if (input.route != Route::Shared) continue;
    out.line("__shared__ {} tile{}[{}];", name_of(input.type), input.number,
             kBlockSize * out.elements_per_thread() * input.components);
    out.line("ls_fill_tile(tile{0}, in{0} + block * {1}, (width - block) * {1});", input.number,
             input.components);
  }
  out.barrier();
}

// The statements for element x.
void compute(Writer& out, const Program& program, std::span<const Assignment> assignments) {
  for (const Array& input : out.inputs()) {
    if (input.route == Route::Texture) fetch(out, program.inputs[input.number], input.number);
  }
  for (std::size_t n = 0; n < assignments.size(); ++n) {
    const auto& [array, components] = assignments[n];
    for (unsigned c = 0; c < components.size(); ++c) {
      const std::string result = out.value(components[c]);
      if (array.route == Route::Vector) {
        out.line("stored{}.at[j * {} + {}] = {};", n, components.size(), c, result);
      } else {
        out.line("{} = {};", out.element(array, c), result);
      }
    }
  }
}

void compute_group(Writer& out, const Program& program, std::span<const Assignment> assignments) {
  const unsigned group = out.elements_per_thread();
  out.line("const int count = width - first < {0} ? (int)(width - first) : {0};", group);
  for (const Array& input : out.inputs()) {
    if (input.route != Route::Vector) continue;
    out.line("const auto loaded{0} = ls_load_pack<{1}>(in{0} + first * {2}, count * {2});", input.number,
             group * input.components, input.components);
  }
  for (std::size_t n = 0; n < assignments.size(); ++n) {
    const Array& output = assignments[n].array;
    if (output.route == Route::Vector)
      out.line("LsPack<{}, {}> stored{} = {{}};", name_of(output.type), group * output.components, n);
  }
  out.line("#pragma unroll");
  out.line("for (int j = 0; j < {}; ++j) {{", group);
  out.line("if (j >= count) continue;");
  out.line("const u64 x = first + j;");
  compute(out, program, assignments);
  out.line("}}");
  for (std::size_t n = 0; n < assignments.size(); ++n) {
    const Array& output = assignments[n].array;
    if (output.route == Route::Vector)
      out.line("ls_store_pack(out{0} + first * {1}, stored{0}, count * {1});", n, output.components);
  }
}

}  // namespace

void write_map(Lowering& lowering, std::vector<Assignment> assignments) {
  Writer out(lowering, assignments.at(0).array, values_for(lowering.program, assignments));
  for (Assignment& assignment : assignments) assignment.array = out.add_output(assignment.array);
  out.locate_row();
  if (std::ranges::count(out.inputs(), Route::Shared, &Array::route) != 0) fill_tiles(out);
  out.line("if ({}) return;", through(lowering.hooks.bounds_check, std::string("first >= width")));
  if (out.elements_per_thread() == 1) {
    out.line("const u64 x = first;");
    compute(out, lowering.program, assignments);
  } else {
    compute_group(out, lowering.program, assignments);
  }
  out.finish(one_pass_over_rows);
}

}  // namespace lockstep::cuda

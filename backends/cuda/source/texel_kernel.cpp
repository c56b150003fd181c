// Kernels that sample a texture, or read or write a surface.

#include <array>

#include "backends/cuda/source/writer.hpp"
#include "base/text.hpp"
#include "program/root.hpp"

namespace lockstep::cuda {
namespace {

// As in tex2DLayered. A layer or a level follows the coordinates.
std::string geometry_of(TextureMemory memory, std::size_t coordinates) {
  switch (memory) {
    case TextureMemory::Linear: return "1Dfetch";
    case TextureMemory::Layered: return fmt::format("{}DLayered", coordinates - 1);
    case TextureMemory::Mipmapped: return fmt::format("{}DLod", coordinates - 1);
    default: return fmt::format("{}D", coordinates);
  }
}

std::string_view boundary_mode(const Input& surface) {
  return std::array{"cudaBoundaryModeTrap", "cudaBoundaryModeClamp", "cudaBoundaryModeZero"}.at(
      static_cast<std::size_t>(surface.texture.beyond));
}

}  // namespace

void write_texel_access(Writer& out) {
  const Expr& root = *root_of(out.program);
  const std::vector<Expr>& components = out.program.outputs[0].components;
  const std::size_t n = root.operands[0].input;
  const Input& table = out.program.inputs[n];
  const bool paints = root.operation->signature == Signature::Paint;
  const bool gathers = root.operation->name == "sample_corners";
  const std::string type = texel_type(table, gathers ? 4 : table.components);

  out.locate_thread();
  out.line("const u64 x = first;");
  out.line("if (x >= width) return;");
  std::vector<std::string> given;
  for (std::size_t i = 1; i < root.operands.size() - (paints ? 1 : 0); ++i)
    given.push_back(out.value(root.operands[i]));
  const std::string geometry = geometry_of(table.texture.memory, given.size());
  if (gathers) given.push_back(std::to_string(root.operands[0].component));
  if (table.route == Route::Surface) {
    given[0] = fmt::format("(int)sizeof({}) * {}", type, given[0]);
    given.emplace_back(boundary_mode(table));
  }

  if (paints) {
    std::vector<std::string> channels;
    for (const Expr& component : components) channels.push_back(out.value(component.operands.back()));
    out.line("surf{}write(make_{}({}), in{}, {});", geometry, type, join(channels, ", "), n,
             join(given, ", "));
    return;
  }
  const std::string function = table.route == Route::Surface ? fmt::format("surf{}read", geometry)
                                                             : "tex" + geometry + (gathers ? "gather" : "");
  out.line("const {0} texel = {1}<{0}>(in{2}, {3});", type, function, n, join(given, ", "));
  for (std::size_t c = 0; c < components.size(); ++c) {
    const unsigned channel = gathers ? components[c].component : components[c].operands[0].component;
    out.line("{} = texel.{};", out.destination(0, c), std::string_view("xyzw").at(channel));
  }
}

}  // namespace lockstep::cuda

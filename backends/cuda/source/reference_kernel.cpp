// CUDA C++ lost texture references in 12.0, but drivers still load PTX that has them, and old programs rely
// on it.

#include "backends/cuda/source/reference_kernel.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "backends/backend.hpp"
#include "backends/cuda/source/writer.hpp"

namespace lockstep::cuda {
namespace {

// The oldest PTX version that has both the target and 64-bit addresses.
std::string_view ptx_version(int arch) {
  constexpr auto kVersions = std::to_array<std::pair<int, std::string_view>>({{12, "2.3"},
                                                                              {13, "2.3"},
                                                                              {20, "2.3"},
                                                                              {30, "3.0"},
                                                                              {35, "3.1"},
                                                                              {50, "4.0"},
                                                                              {60, "5.0"},
                                                                              {70, "6.0"},
                                                                              {75, "6.3"},
                                                                              {80, "7.0"},
                                                                              {90, "7.8"},
                                                                              {100, "8.6"},
                                                                              {120, "8.7"}});
  for (const auto& [known, version] : kVersions) {
    if (known == arch) return version;
  }
  throw NoResult(NoResult::Kind::Unsupported, fmt::format("no PTX version is known for sm_{}", arch));
}

bool is_plain_fetch(const Program& program) {
  if (!program.is_elementwise() || program.inputs.size() != 1 || program.outputs.size() != 1) return false;
  const Output& output = program.outputs[0];
  return program.inputs[0].rank == 2 && output.rank == 2 && !output.strided &&
         output.route == Route::Global &&
         std::ranges::all_of(output.components, [](const Expr& expr) { return expr.operation == nullptr; });
}

constexpr std::string_view kModule = R"(.version {version}
.target sm_{arch}
.address_size 64

.global .texref {reference};

{visible}.entry {name}(.param .u64 extent_y, .param .u64 extent_x, .param .u64 in_pitch, .param .u64 out,
                       .param .u64 out_pitch)
{{
  .reg .pred outside;
  .reg .u32 x, y, n, m;
  .reg .u64 wide, limit, at;
  .reg .f32 fx, fy;
  .reg .{texel} texel<4>;

  mov.u32 n, %ctaid.x;
  mov.u32 x, %tid.x;
  mad.lo.u32 x, n, {block}, x;
  mov.u32 n, %ctaid.z;
  mov.u32 m, %nctaid.y;
  mov.u32 y, %ctaid.y;
  mad.lo.u32 y, n, m, y;

  ld.param.u64 limit, [extent_x];
  cvt.u64.u32 at, x;
  setp.ge.u64 outside, at, limit;
  @outside exit;
  ld.param.u64 limit, [extent_y];
  cvt.u64.u32 wide, y;
  setp.ge.u64 outside, wide, limit;
  @outside exit;

{fetch}
  ld.param.u64 limit, [out_pitch];
  mad.lo.u64 at, wide, limit, at;
  ld.param.u64 limit, [out];
  mad.lo.u64 at, at, {element_size}, limit;
{stores}  exit;
}}
)";

constexpr std::string_view kLinearFetch = R"(  ld.param.u64 limit, [in_pitch];
  cvt.u32.u64 n, limit;
  mad.lo.u32 n, y, n, x;
  tex.1d.v4.{texel}.s32 {{texel0, texel1, texel2, texel3}}, [{reference}, {{n}}];
)";

constexpr std::string_view kPlanarFetch = R"(  cvt.rn.f32.u32 fx, x;
  cvt.rn.f32.u32 fy, y;
  add.f32 fx, fx, 0f3F000000;
  add.f32 fy, fy, 0f3F000000;
  tex.2d.v4.{texel}.f32 {{texel0, texel1, texel2, texel3}}, [{reference}, {{fx, fy}}];
)";

}  // namespace

void write_reference_kernel(Lowering& lowering) {
  const Program& program = lowering.program;
  if (!is_plain_fetch(program)) {
    throw NoResult(NoResult::Kind::Unsupported,
                   "a texture reference can only be copied to one output, in rows");
  }
  const Input& input = program.inputs[0];
  const std::vector<Expr>& components = program.outputs[0].components;
  const Type type = value_type(input);
  const std::string integer = is_signed_integer(type) ? "s32" : "u32";
  const std::string texel = is_float(type) ? "f32" : integer;
  const int arch = input.texture.reference_arch;

  std::string stores;
  for (std::size_t c = 0; c < components.size(); ++c) {
    stores += fmt::format("  st.global.{}{} [at+{}], texel{};\n", texel[0], width_of(type), c * size_of(type),
                          components[c].component);
  }
  const std::string fetch =
      fmt::format(fmt::runtime(input.texture.memory == TextureMemory::Linear ? kLinearFetch : kPlanarFetch),
                  fmt::arg("texel", texel), fmt::arg("reference", kReferenceName));
  // Its parameters are those that CUDA C++ would have.
  Writer out(lowering, lowering.output(0), {0});
  out.add_output(lowering.output(0));
  out.requirements().need_arch(arch, fmt::format("PTX for sm_{}", arch));
  out.finish_as_ptx(
      fmt::format(fmt::runtime(kModule), fmt::arg("version", ptx_version(arch)), fmt::arg("arch", arch),
                  fmt::arg("reference", kReferenceName), fmt::arg("name", kUnnamed),
                  fmt::arg("visible", arch >= 35 ? ".visible " : ""), fmt::arg("texel", texel),
                  fmt::arg("block", kBlockSize), fmt::arg("fetch", fetch), fmt::arg("stores", stores),
                  fmt::arg("element_size", components.size() * size_of(type))),
      one_pass_over_rows);
}

}  // namespace lockstep::cuda

#include "suites/runtime/echo.hpp"

#include <algorithm>
#include <bit>

namespace lockstep::runtime {
namespace {

using cuda::KernelArgument;
using enum Type;

// The floats of 8 and 16 bits are structs of their bits in CUDA's headers too.
std::string spelling_of(Type type) {
  if (type == Bool) return "bool";
  if (type == F32 || type == F64) return type == F32 ? "float" : "double";
  const char* word = std::array{"char", "short", "int", "long long"}.at(
      static_cast<std::size_t>(std::countr_zero(size_of(type))));
  if (is_float(type)) return fmt::format("LsBits<unsigned {}>", word);
  return fmt::format("{} {}", is_signed_integer(type) ? "signed" : "unsigned", word);
}

// Laid out as C does it.
Parameter struct_of(const std::string& name, const std::vector<Type>& types, unsigned alignment = 1,
                    bool is_vector = false) {
  const auto rounded = [](unsigned size, unsigned step) { return (size + step - 1) / step * step; };
  KernelArgument::Struct whole{.alignment = alignment, .vector = is_vector ? name : ""};
  unsigned end = 0;
  for (const Type type : types) {
    whole.fields.push_back({type, rounded(end, size_of(type))});
    whole.alignment = std::max(whole.alignment, size_of(type));
    end = whole.fields.back().offset + size_of(type);
  }
  whole.bytes.resize(rounded(end, whole.alignment));
  return {name, U8, std::make_shared<KernelArgument::Struct>(whole)};
}

// The compiler is asked to agree with the layout, so that a mistake here cannot pass for the binding's.
std::string declaration_of(const Parameter& parameter) {
  if (!parameter.whole)
    return fmt::format("typedef {} Ls_{};\n", spelling_of(parameter.type), parameter.name);
  std::string fields;
  for (const auto& [type, offset] : parameter.whole->fields)
    fields += fmt::format(" {} at_{};", spelling_of(type), offset);
  return fmt::format("struct alignas({1}) Ls_{0} {{{2} }};\nstatic_assert(sizeof(Ls_{0}) == {3}, \"\");\n",
                     parameter.name, parameter.whole->alignment, fields, parameter.size());
}

constexpr std::string_view kCommon = R"(
template <class T> struct LsBits { T bits; };
template <class T> __device__ unsigned char* ls_put(unsigned char* out, const T& value) {
  for (unsigned i = 0; i < sizeof value; ++i) out[i] = ((const unsigned char*)&value)[i];
  return out + sizeof value;
}
#ifndef LS_HOST
extern "C" __global__ void ls_trap() { asm volatile("trap;"); }
extern "C" __global__ void ls_shape(unsigned* out) {
  unsigned shared;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared));
  const unsigned words[8] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z, shared, 1};
  for (int i = 0; i < 8; ++i) out[i] = words[i];
}
#endif
)";

constexpr std::string_view kEcho = R"(
extern "C" __global__ void echo_{0}(unsigned char* out, unsigned char a, Ls_{0} b, unsigned char c, Ls_{0} d) {{
  ls_put(ls_put(ls_put(ls_put(out, a), b), c), d);
}}
#ifdef LS_HOST
extern "C" void echo_{0}_entry(void** at) {{
  Ls_{0} b, d;
  __builtin_memcpy(&b, at[2], sizeof b);
  __builtin_memcpy(&d, at[4], sizeof d);
  echo_{0}(*(unsigned char**)at[0], *(unsigned char*)at[1], b, *(unsigned char*)at[3], d);
}}
#endif
)";

std::string source() {
  std::string text(kCommon);
  for (const auto kind : {scalar_parameters, vector_parameters, struct_parameters}) {
    for (const Parameter& parameter : kind())
      text += declaration_of(parameter) + fmt::format(kEcho, parameter.name);
  }
  return text;
}

}  // namespace

std::vector<Parameter> scalar_parameters() {
  std::vector<Parameter> all{{name_of(Bool), Bool}};
  for (const Type type : kIntegerTypes) all.push_back({name_of(type), type});
  for (const Type type : kFloatTypes) all.push_back({name_of(type), type});
  return all;
}

// The alignments are those of the CUDA C++ Programming Guide.
std::vector<Parameter> vector_parameters() {
  const auto of = [](const char* stem, Type type, unsigned lanes, unsigned alignment) {
    return struct_of(fmt::format("{}{}", stem, lanes), std::vector(lanes, type), alignment, true);
  };
  return {of("char", I8, 2, 2),      of("uchar", U8, 3, 1),   of("uchar", U8, 4, 4),
          of("short", I16, 3, 2),    of("ushort", U16, 4, 8), of("int", I32, 2, 8),
          of("int", I32, 3, 4),      of("uint", U32, 4, 16),  of("float", F32, 2, 8),
          of("float", F32, 3, 4),    of("float", F32, 4, 16), of("double", F64, 2, 16),
          of("longlong", I64, 2, 16)};
}

std::vector<Parameter> struct_parameters() {
  return {struct_of("of_one_byte", {U8}),
          struct_of("padded_within", {U8, F64, I16, U32}),
          struct_of("padded_at_the_end", {I64, U8}),
          struct_of("of_narrow_floats", {Bool, F16, F8E4M3, BF16, F32}),
          struct_of("aligned_to_16", {U8, I32}, 16),
          struct_of("aligned_to_32", {F32, U16}, 32),
          struct_of("aligned_to_64", {U8, F64}, 64),
          struct_of("of_a_kilobyte", std::vector(128, U64))};
}

Verbs with_kernel_verbs(Verbs verbs) {
  verbs.insert(verbs.end(), {"allocate", "load_module", "find_kernel", "launch"});
  return verbs;
}

Echoes::Echoes(const Session& session) : scene_(session) {
  std::string log;
  session.require_success(
      session.binding->load_module(launcher_of(session.check).compile(source()), module_, log),
      "loading a module");
}

Handle Echoes::find(const std::string& name) const {
  Handle kernel = 0;
  scene_.require_success(scene_.binding->find_kernel(module_, name, kernel), "finding a kernel");
  return kernel;
}

KernelArgument address_of(Handle address) { return {.kind = KernelArgument::Kind::Address, .bits = address}; }

std::vector<KernelArgument> counting_into(Handle address) {
  std::vector arguments{address_of(address)};
  for (const std::byte number : kCounted)
    arguments.push_back({.type = U8, .bits = static_cast<Bits>(number)});
  return arguments;
}

}  // namespace lockstep::runtime

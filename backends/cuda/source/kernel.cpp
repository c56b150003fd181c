#include "backends/cuda/source/kernel.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "backends/backend.hpp"
#include "backends/cuda/source/spelling.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

using Role = Parameter::Role;

[[noreturn]] void unsupported(const std::string& what) {
  throw NoResult(NoResult::Kind::Unsupported, "CUDA kernels do not support " + what);
}

bool has_route(const Program& program, Route route) {
  return std::ranges::any_of(program.inputs, [&](const Input& in) { return in.route == route; }) ||
         std::ranges::any_of(program.outputs, [&](const Output& out) { return out.route == route; });
}

// The prelude gives each type its Lockstep name.
std::string type_text(Type type) { return name_of(type); }

bool is_narrow(Type type) { return is_float(type) && size_of(type) < 4; }

std::string word_text(Type type) { return size_of(type) == 8 ? "u64" : "u32"; }

std::string from_bits(Type type, const std::string& bits) {
  return fmt::format(fmt::runtime(is_float(type) ? "ls_from_bits<{}>({})" : "({})({})"), type_text(type),
                     bits);
}

std::string literal_text(Type type, Bits bits) { return from_bits(type, fmt::format("{:#x}ull", bits)); }

std::string generated_text(const Input& input, const std::string& index) {
  const unsigned width = width_of(input.type);
  if (input.map == Map::Slice)
    return from_bits(input.type,
                     fmt::format("({}) >> {} & {:#x}ull", index, input.value, mask_of(input.type)));
  const std::string at =
      fmt::format("({}) / {} + {:#x}ull", index, input.map == Map::Runs ? kRunLength : 1, input.value);
  return from_bits(input.type, is_float(input.type) ? fmt::format("ls_spread_float({}, {}, {})", at, width,
                                                                  fraction_bits_of(input.type))
                                                    : fmt::format("ls_spread_integer({}, {})", at, width));
}

std::string texel_type(const Input& input) {
  const Type type = value_type(input);
  const bool normalizable = is_integer(input.type) && size_of(input.type) <= 2;
  if (input.components == 3 || size_of(type) > 4 || (!is_integer(type) && type != Type::F32) ||
      (input.texture.normalized && !normalizable)) {
    unsupported(fmt::format("that read of a {}x{} texture", name_of(input.type), input.components));
  }
  if (type == Type::F32) return fmt::format("float{}", input.components);
  return fmt::format("{}{}{}", is_signed_integer(type) ? "" : "u",
                     std::array{"char", "short", "int"}.at(size_of(type) / 2), input.components);
}

// Names in the text are made from numbers, never from a program's own names, which may come from a user.
class Writer {
 public:
  explicit Writer(const Program& program) : program_(program), group_(elements_per_thread(program)) {}

  Kernel write() {
    kernel_.generates_inputs = std::ranges::count(program_.inputs, Form::Generated, &Input::form) != 0;
    for (const Input& input : program_.inputs) kernel_.uses_narrow_floats |= is_narrow(value_type(input));
    declare();
    line("const u64 block = (u64)blockIdx.x * {};", kBlockSize * group_);
    line("const u64 first = block + threadIdx.x * {};", group_);
    if (program_.rank == 2) select_row();
    if (has_route(program_, Route::Shared)) fill_tiles();
    line("if (first >= width) return;");
    if (group_ == 1) {
      line("const u64 x = first;");
      compute();
    } else {
      compute_group();
    }
    kernel_.text += "}\n";
    kernel_.uses_textures = has_route(program_, Route::Texture);
    return std::move(kernel_);
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    kernel_.text += "  ";
    fmt::format_to(std::back_inserter(kernel_.text), format, std::forward<Args>(args)...);
    kernel_.text += '\n';
  }

  // A parameter's type and name.
  [[nodiscard]] std::pair<std::string, std::string> describe(const Parameter& parameter) const {
    const std::size_t n = parameter.index;
    const bool inner = parameter.axis + 1 == program_.rank;
    switch (parameter.role) {
      case Role::Extent: return {"u64", inner ? "width" : "height"};
      case Role::InputStride: return {"i64", fmt::format("in{}_{}", n, inner ? "stride" : "pitch")};
      case Role::OutputStride: return {"i64", fmt::format("out{}_{}", n, inner ? "stride" : "pitch")};
      case Role::Output: return {type_text(program_.outputs[n].type()) + "*", fmt::format("out{}", n)};
      case Role::Input: break;
    }
    const Input& input = program_.inputs[n];
    if (input.route == Route::Texture) return {"cudaTextureObject_t", fmt::format("in{}", n)};
    const std::string type = input.form == Form::Generated ? "u64" : type_text(input.type);
    return {input.form == Form::Array ? "const " + type + "*" : type, fmt::format("in{}", n)};
  }

  void declare() {
    std::vector<std::string> declared;
    std::vector<std::string> unpacked;
    for (const Parameter& parameter : parameters_of(program_)) {
      const auto [type, name] = describe(parameter);
      unpacked.push_back(fmt::format("*({}*)at[{}]", type, declared.size()));
      declared.push_back(fmt::format("{} {}", type, name));
    }
    kernel_.text = fmt::format("extern \"C\" __global__ void {}({}) {{\n", kUnnamed, join(declared, ", "));
    kernel_.host_entry = fmt::format("extern \"C\" void {0}_entry(void** at) {{ {0}({1}); }}\n", kUnnamed,
                                     join(unpacked, ", "));
  }

  void select_row() {
    line("const u64 y = blockIdx.y + (u64)gridDim.y * blockIdx.z;");
    line("if (y >= height) return;");
    for (std::size_t n = 0; n < program_.inputs.size(); ++n) {
      const Input& input = program_.inputs[n];
      if (input.form != Form::Array || input.route == Route::Texture) continue;
      line("in{0} += (i64)y * in{0}_pitch * {1};", n, input.components);
    }
    for (std::size_t n = 0; n < program_.outputs.size(); ++n) {
      line("out{0} += (i64)y * out{0}_pitch * {1};", n, program_.outputs[n].components.size());
    }
  }

  void fill_tiles() {
    for (std::size_t n = 0; n < program_.inputs.size(); ++n) {
      const Input& input = program_.inputs[n];
      if (input.route != Route::Shared) continue;
      line("__shared__ {} tile{}[{}];", type_text(input.type), n, kBlockSize * group_ * input.components);
      line("ls_fill_tile(tile{0}, in{0} + block * {1}, (width - block) * {1});", n, input.components);
    }
    line("__syncthreads();");
  }

  void compute_group() {
    line("const int count = width - first < {0} ? (int)(width - first) : {0};", group_);
    for (std::size_t n = 0; n < program_.inputs.size(); ++n) {
      const Input& input = program_.inputs[n];
      if (input.route != Route::Vector) continue;
      line("const auto loaded{0} = ls_load_pack<{1}>(in{0} + first * {2}, count * {2});", n,
           group_ * input.components, input.components);
    }
    for (std::size_t n = 0; n < program_.outputs.size(); ++n) {
      const Output& output = program_.outputs[n];
      if (output.route != Route::Vector) continue;
      line("LsPack<{}, {}> stored{} = {{}};", type_text(output.type()), group_ * output.components.size(), n);
    }
    line("#pragma unroll");
    line("for (int j = 0; j < {}; ++j) {{", group_);
    line("if (j >= count) continue;");
    line("const u64 x = first + j;");
    compute();
    line("}}");
    for (std::size_t n = 0; n < program_.outputs.size(); ++n) {
      const Output& output = program_.outputs[n];
      if (output.route != Route::Vector) continue;
      line("ls_store_pack(out{0} + first * {1}, stored{0}, count * {1});", n, output.components.size());
    }
  }

  // The statements for element x.
  void compute() {
    for (std::size_t n = 0; n < program_.inputs.size(); ++n) {
      if (program_.inputs[n].route == Route::Texture) fetch(n);
    }
    for (std::size_t n = 0; n < program_.outputs.size(); ++n) {
      const Output& output = program_.outputs[n];
      const std::size_t components = output.components.size();
      for (std::size_t c = 0; c < components; ++c) {
        const std::string result = value(output.components[c]);
        if (output.route == Route::Vector) {
          line("stored{}.at[j * {} + {}] = {};", n, components, c, result);
        } else {
          line("{} = {};", in_memory(fmt::format("out{}", n), output.strided, components, c), result);
        }
      }
    }
  }

  void fetch(std::size_t n) {
    const Input& input = program_.inputs[n];
    const std::string type = texel_type(input);
    const bool rows = program_.rank == 2;
    if (input.texture.memory == TextureMemory::Linear) {
      line("const {0} texel{1} = tex1Dfetch<{0}>(in{1}, (int)({2}x));", type, n,
           rows ? fmt::format("y * in{}_pitch + ", n) : "");
    } else if (input.texture.memory == TextureMemory::Array && !rows) {
      line("const {0} texel{1} = tex1D<{0}>(in{1}, (f32)x + 0.5f);", type, n);
    } else {
      line("const {0} texel{1} = tex2D<{0}>(in{1}, (f32)x + 0.5f, {2}0.5f);", type, n,
           rows ? "(f32)y + " : "");
    }
  }

  static std::string in_memory(const std::string& array, bool strided, std::size_t components, std::size_t c,
                               const std::string& x = "x") {
    const std::string element = strided ? fmt::format("(i64){} * {}_stride", x, array) : x;
    if (components == 1) return fmt::format("{}[{}]", array, element);
    return fmt::format("{}[{} * {} + {}]", array, element, components, c);
  }

  // `x` differs from the thread's own only in a packed program.
  [[nodiscard]] std::string leaf(const Expr& expr, const std::string& x = "x") const {
    const std::size_t n = expr.input;
    const Input& input = program_.inputs[n];
    switch (input.form) {
      case Form::Scalar: return fmt::format("in{}", n);
      case Form::Literal: return literal_text(input.type, input.value);
      case Form::Index:
        if (!is_integer(input.type)) unsupported("an index of type " + name_of(input.type));
        return fmt::format("({0})(({1}){2} + ({1}){3} * ({1})({4}))", type_text(input.type),
                           word_text(input.type), literal_text(input.type, input.value),
                           literal_text(input.type, input.step), program_.rank == 2 ? "y * width + x" : "x");
      case Form::Generated:
        return generated_text(input,
                              fmt::format("in{} + {}{}", n, program_.rank == 2 ? "y * width + " : "", x));
      case Form::Array: break;
    }
    switch (input.route) {
      case Route::Vector: return fmt::format("loaded{}.at[j * {} + {}]", n, input.components, expr.component);
      case Route::Shared:
        return fmt::format("tile{}[(x - block) * {} + {}]", n, input.components, expr.component);
      case Route::Texture: return fmt::format("texel{}.{}", n, std::string_view("xyzw").at(expr.component));
      case Route::Global: break;
    }
    return in_memory(fmt::format("in{}", n), input.strided, input.components, expr.component, x);
  }

  std::string node(const Expr& expr) {
    const Spelling spelling = spelling_of(expr, program_.packed);
    if (spelling.first_arch > kernel_.first_arch) {
      kernel_.first_arch = spelling.first_arch;
      kernel_.needs = expr.operation->name;
    }
    if (spelling.device_only) kernel_.device_only = expr.operation->name;
    kernel_.uses_narrow_floats |= is_narrow(expr.type);
    std::array<std::string, 3> operands;
    for (std::size_t i = 0; i < expr.operands.size(); ++i) {
      operands.at(i) = program_.packed ? pair(expr.operands[i]) : value(expr.operands[i]);
    }
    if (spelling.can_trap && kernel_.generates_inputs)
      line("if (ls_traps({}, {})) return;", operands[0], operands[1]);
    const std::string spelled =
        fmt::format(fmt::runtime(spelling.pattern), fmt::arg("a", operands[0]), fmt::arg("b", operands[1]),
                    fmt::arg("c", operands[2]), fmt::arg("R", type_text(expr.type)),
                    fmt::arg("W", word_text(operand_type(expr))));
    return fmt::format(fmt::runtime(program_.packed ? "({})ls_lane({}, x)" : "({})({})"),
                       type_text(expr.type), spelled);
  }

  // Both threads of a pair compute both lanes, and each keeps its own.
  std::string pair(const Expr& operand) {
    if (operand.operation != nullptr || program_.inputs[operand.input].route != Route::Global)
      unsupported("packed trees or routes");
    return fmt::format("ls_pair({}, {})", leaf(operand, "(x & ~1ull)"),
                       leaf(operand, "((x | 1) < width ? x | 1 : x)"));
  }

  // Gives the value a name, so that a spelling may use an operand twice.
  std::string value(const Expr& expr) {
    const std::string text = expr.operation == nullptr ? leaf(expr) : node(expr);
    std::string name = fmt::format("v{}", values_++);
    line("const {} {} = {};", type_text(expr.type), name, text);
    return name;
  }

  const Program& program_;
  unsigned group_;
  unsigned values_ = 0;
  Kernel kernel_;
};

}  // namespace

std::vector<Parameter> parameters_of(const Program& program) {
  std::vector<Parameter> parameters;
  const auto add_strides = [&](Role role, std::size_t index, bool strided) {
    for (std::size_t axis = 0; axis < program.rank - (strided ? 0 : 1); ++axis) {
      parameters.push_back({role, index, axis});
    }
  };
  for (std::size_t axis = 0; axis < program.rank; ++axis) parameters.push_back({Role::Extent, 0, axis});
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    const Input& input = program.inputs[n];
    if (input.form == Form::Literal || input.form == Form::Index) continue;
    if (input.texture.reference_arch == 0) parameters.push_back({Role::Input, n});
    if (input.form == Form::Array) add_strides(Role::InputStride, n, input.strided);
  }
  for (std::size_t n = 0; n < program.outputs.size(); ++n) {
    parameters.push_back({Role::Output, n});
    add_strides(Role::OutputStride, n, program.outputs[n].strided);
  }
  return parameters;
}

unsigned elements_per_thread(const Program& program) { return has_route(program, Route::Vector) ? 4 : 1; }

Kernel write_kernel(const Program& program) {
  if (program.rank != 1 && program.rank != 2) unsupported(fmt::format("{} dimensions", program.rank));
  for (const Input& input : program.inputs) {
    if (input.route != Route::Global && (input.strided || input.form != Form::Array)) {
      unsupported(fmt::format("the {} route for anything but dense rows", name_of(input.route)));
    }
    if (input.texture.reference_arch != 0) return write_reference_kernel(program);
  }
  for (const Output& output : program.outputs) {
    if (output.route != Route::Global && (output.strided || output.route != Route::Vector)) {
      unsupported(fmt::format("that output through the {} route", name_of(output.route)));
    }
  }
  return Writer(program).write();
}

}  // namespace lockstep::cuda

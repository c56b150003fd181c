// Kernels for the roots that need no texture unit.

#include <algorithm>
#include <array>

#include "backends/cuda/source/spelling.hpp"
#include "backends/cuda/source/writer.hpp"
#include "base/text.hpp"
#include "program/root.hpp"

namespace lockstep::cuda {
namespace {

using enum Signature;

bool is_half(Type type) { return is_float(type) && size_of(type) == 2; }

// Whether CUDA C++ or CUB has the root for its type, or it is commonly built from what they have.
bool is_in_cuda(const Expr& root) {
  const Operation& operation = *root.operation;
  const std::string_view combines = operation.combines;
  const Type type = operand_type(root);
  if (operation.signature == Gather || combines == "store") return true;
  if (type == Type::Bool)
    return operation.signature == Warp || operation.name == "any" || operation.name == "all";
  if (root.type == Type::Bool || (is_float(type) && size_of(type) == 1)) return false;
  if (operation.signature == Warp) return size_of(type) >= 4;
  if (combines == "inc" || combines == "dec") return type == Type::U32;
  return !is_float(type) || (combines != "sub" && combines != "cas");
}

std::vector<std::string> values_of(Writer& out, std::span<const Expr> operands) {
  std::vector<std::string> names;
  for (const Expr& operand : operands) names.push_back(out.value(operand));
  return names;
}

// Opens a function of an element's number, in which statements see that element as any kernel's do.
void open_element(Writer& out, std::string_view head, bool is_input) {
  if (out.program.rank == 1) {
    out.line("const auto {}u64 x) {{", head);
    return;
  }
  out.line("const auto {}u64 element) {{", head);
  out.line("const u64 y = element / width, x = element % width;");
  out.line("return [=]() mutable {{");
  is_input ? out.move_inputs_to_row() : out.move_outputs_to_row();
}

void close_element(Writer& out) { out.line("{}", out.program.rank == 1 ? "};" : "}(); };"); }

void write_fold(Writer& out, const Expr& root) {
  const Program& program = out.program;
  const Signature signature = root.operation->signature;
  out.kernel.helpers = Helpers::Folds;
  // As in libraries, halves are accumulated in f32.
  const std::string held = is_half(operand_type(root)) ? "f32" : name_of(operand_type(root));
  const std::string result = is_half(root.type) ? "f32" : name_of(root.type);

  open_element(out, "read = [=](", true);
  out.line("return ({}){};", held, out.value(root.operands[0]));
  close_element(out);
  if (signature == Reduction) {
    out.line("const auto write = [=]({} v, u64 line) {{ out0[line] = ({})v; }};", result, name_of(root.type));
  } else {
    open_element(out, fmt::format("write = [=]({} v, ", result), false);
    out.line("{} = ({})v;", out.destination(0), name_of(root.type));
    close_element(out);
  }

  std::string_view lines = program.rank == 1 ? "1, width, 0, 1" : "1, height * width, 0, 1";
  if (program.rank == 2 && program.axis)
    lines = *program.axis == 0 ? "width, height, 1, width" : "height, width, width, 1";
  const std::string_view scan = signature == Scan ? "kInclusive" : "kExclusive";
  out.line("ls_fold<ls_fold_{}<{}>, {}>(LsLines{{{}}}, chunk, phase, scratch, read, write);",
           root.operation->combines, held, signature == Reduction ? "kReduce" : scan, lines);
}

void write_gather(Writer& out, const Expr& root) {
  out.line("{} = in{}[(i64){}];", out.destination(0), root.operands[0].input, out.value(root.operands[1]));
}

std::string atomic_call(Writer& out, const Expr& root, const std::string& table) {
  out.kernel.helpers = Helpers::Atomics;
  const std::vector<std::string> given = values_of(out, std::span(root.operands).subspan(1));
  return fmt::format("ls_atomic_{}({} + (i64){})", root.operation->combines, table, join(given, ", "));
}

// One block takes every element, so that there is one copy of the table.
void write_in_shared_memory(Writer& out, const Expr& root) {
  if (root.operation->signature != Scatter) unsupported("that root on a table in shared memory");
  out.line("__shared__ u64 room[{}];", kLargestSharedTable);
  out.line("{0}* tile = ({0}*)room;", name_of(root.type));
  out.line("if (blockIdx.x != 0) return;");
  out.line("for (u64 i = threadIdx.x; i < size; i += blockDim.x) tile[i] = out0[i];");
  out.line("__syncthreads();");
  out.line("for (u64 x = threadIdx.x; x < width; x += blockDim.x) {{");
  out.line("{};", atomic_call(out, root, "tile"));
  out.line("}}");
  out.line("__syncthreads();");
  out.line("for (u64 i = threadIdx.x; i < size; i += blockDim.x) out0[i] = tile[i];");
}

struct WarpSpelling {
  std::string_view name;
  std::string_view function;
  int first_arch = 30;
};

constexpr auto kWarpSpellings = std::to_array<WarpSpelling>({{"shfl", "shfl"},
                                                             {"shfl_up", "shfl_up"},
                                                             {"shfl_down", "shfl_down"},
                                                             {"shfl_xor", "shfl_xor"},
                                                             {"vote_any", "any"},
                                                             {"vote_all", "all"},
                                                             {"ballot", "ballot"},
                                                             {"match_any", "match_any", 70},
                                                             {"warp_sum", "reduce_add", 80},
                                                             {"warp_min", "reduce_min", 80},
                                                             {"warp_max", "reduce_max", 80},
                                                             {"warp_and", "reduce_and", 80},
                                                             {"warp_or", "reduce_or", 80},
                                                             {"warp_xor", "reduce_xor", 80}});

// The instructions take only integers of 32 bits. For another type, each lane reads all of its mask in turn.
void write_warp_by_shuffles(Writer& out, const Expr& root) {
  const std::string_view combines = root.operation->combines;
  std::string_view step = is_float(root.type) ? "result + other" : "(u64)result + (u64)other";
  if (combines == "min") step = "ls_extreme(result, other, false)";
  if (combines == "max") step = "ls_extreme(result, other, true)";
  if (combines == "and") step = "result & other";
  if (combines == "or") step = "result | other";
  if (combines == "xor") step = "result ^ other";
  out.kernel.device_only = root.operation->name;
  out.require_arch(30, root.operation->name);
  const std::vector<std::string> given = values_of(out, root.operands);
  out.line("{} result = 0;", name_of(root.type));
  out.line("if ({} >> threadIdx.x % 32 & 1) {{", given[1]);
  out.line("result = __shfl_sync({1}, {0}, __ffs({1}) - 1);", given[0], given[1]);
  out.line("for (u32 rest = {0} & ({0} - 1); rest != 0; rest &= rest - 1) {{", given[1]);
  out.line("const {} other = __shfl_sync({}, {}, __ffs(rest) - 1);", name_of(root.type), given[1], given[0]);
  out.line("result = ({})({});", name_of(root.type), step);
  out.line("}}");
  out.line("}}");
  out.line("{} = result;", out.destination(0));
}

void write_warp(Writer& out, const Expr& root) {
  const WarpSpelling& spelling =
      *std::ranges::find(kWarpSpellings, root.operation->name, &WarpSpelling::name);
  out.kernel.device_only = spelling.name;
  out.require_arch(operand_type(root) == Type::BF16 ? 80 : spelling.first_arch, spelling.name);
  std::vector<std::string> given = values_of(out, root.operands);
  std::swap(given[0], given[1]);
  out.line("{0} result = ls_from_bits<{0}>(0);", name_of(root.type));
  out.line("if ({} >> threadIdx.x % 32 & 1) result = ({})__{}_sync({});", given[0], name_of(root.type),
           spelling.function, join(given, ", "));
  out.line("{} = result;", out.destination(0));
}

}  // namespace

void write_root(Writer& out) {
  const Expr& root = *root_of(out.program);
  const Signature signature = root.operation->signature;
  if (!is_in_cuda(root)) not_in_cuda();
  if (is_fold(out.program)) {
    write_fold(out, root);
    return;
  }
  if (root.operation->takes_table() && out.program.inputs[root.operands[0].input].route == Route::Shared) {
    write_in_shared_memory(out, root);
    return;
  }
  out.locate_thread();
  out.line("const u64 x = first;");
  out.line("if (x >= width) return;");
  if (signature == Gather) {
    write_gather(out, root);
  } else if (signature == Scatter) {
    out.line("{};", atomic_call(out, root, "out0"));
  } else if (signature == Fetch) {
    out.line("{} = {};", out.destination(0),
             atomic_call(out, root, fmt::format("in{}", root.operands[0].input)));
  } else if (signature == Warp && (is_float(root.type) || size_of(root.type) == 8)) {
    write_warp_by_shuffles(out, root);
  } else {
    write_warp(out, root);
  }
}

}  // namespace lockstep::cuda

#include <algorithm>
#include <array>
#include <utility>

#include "backends/cuda/source/spelling.hpp"
#include "backends/cuda/source/writer.hpp"

namespace lockstep::cuda {
namespace {

struct Instruction {
  std::string_view name;
  std::string_view function;
  int first_arch = 30;
};

constexpr auto kInstructions = std::to_array<Instruction>({{"shfl", "shfl"},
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

std::string_view step_of(std::string_view combines, Type type) {
  if (combines == "min") return "ls_extreme(result, other, false)";
  if (combines == "max") return "ls_extreme(result, other, true)";
  if (combines == "and") return "result & other";
  if (combines == "or") return "result | other";
  if (combines == "xor") return "result ^ other";
  return is_float(type) ? "result + other" : "(u64)result + (u64)other";
}

// The instructions that reduce take only integers of 32 bits. For another type, each lane reads all of its
// mask in turn.
void reduce_by_shuffles(Writer& out, const Statement& statement) {
  const std::string type = name_of(statement.type());
  out.requirements().need_arch(30, statement.operation->name);
  const std::vector<std::string> given = out.values(statement.operands);
  out.line("{} result = 0;", type);
  out.line("if ({} >> threadIdx.x % 32 & 1) {{", given[1]);
  out.line("result = __shfl_sync({1}, {0}, __ffs({1}) - 1);", given[0], given[1]);
  out.line("for (u32 rest = {0} & ({0} - 1); rest != 0; rest &= rest - 1) {{", given[1]);
  out.line("const {} other = __shfl_sync({}, {}, __ffs(rest) - 1);", type, given[1], given[0]);
  out.line("result = ({})({});", type, step_of(statement.operation->combines, statement.type()));
  out.line("}}");
  out.line("}}");
}

void use_instruction(Writer& out, const Statement& statement) {
  const Instruction& instruction =
      *std::ranges::find(kInstructions, statement.operation->name, &Instruction::name);
  out.requirements().need_arch(statement.type() == Type::BF16 ? 80 : instruction.first_arch,
                               instruction.name);
  std::vector<std::string> given = out.values(statement.operands);
  std::swap(given[0], given[1]);
  const std::string type = name_of(statement.result.type);
  out.line("{0} result = ls_from_bits<{0}>(0);", type);
  out.line("if ({} >> threadIdx.x % 32 & 1) result = ({}){};", given[0], type,
           out.call({fmt::format("__{}_sync", instruction.function), {}, given}));
}

}  // namespace

void spellings::warp(Lowering& lowering, const Statement& statement) {
  const Type type = statement.type();
  const bool reduces = statement.operation->name.starts_with("warp_");
  if (reduces && size_of(type) < 4) not_in_cuda();
  Writer out(lowering, statement);
  out.requirements().device_only = statement.operation->name;
  const Array result = out.add_output(lowering.result_of(statement));
  out.locate_element();
  reduces && (is_float(type) || size_of(type) == 8) ? reduce_by_shuffles(out, statement)
                                                    : use_instruction(out, statement);
  out.line("{} = result;", out.element(result));
  out.finish(one_pass_over_elements);
}

}  // namespace lockstep::cuda

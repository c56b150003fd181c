#include "backends/cuda/source/fold_kernel.hpp"

#include <algorithm>

#include "backends/cuda/source/spelling.hpp"
#include "base/text.hpp"
#include "program/lines.hpp"

namespace lockstep::cuda {
namespace {

constexpr std::uint64_t kSmallestChunk = 4096;
constexpr std::uint64_t kMostChunks = 2048;
constexpr std::uint64_t kLargestTotal = 16;  // in bytes: a value with its place

// Whether CUB has it for its type, or it is commonly built from what CUB has.
bool is_in_cuda(const Statement& statement) {
  const Type type = statement.type();
  if (type == Type::Bool) return statement.operation->name == "any" || statement.operation->name == "all";
  return statement.result.type != Type::Bool && (!is_float(type) || size_of(type) != 1);
}

std::string product_of_extents(const Writer& out, std::size_t from, std::size_t to) {
  std::vector<std::string> extents;
  for (std::size_t axis = from; axis < to; ++axis) extents.push_back(out.extent(axis));
  return extents.empty() ? "1" : fmt::format("({})", join(extents, " * "));
}

// The lines of ls_fold start at even distances, which those along a middle axis do not. So beyond two
// dimensions it is told that the lines follow each other, and the kernel works out the true number of each
// element.
std::optional<std::size_t> renumbered_axis(const Writer& out, const Statement& statement) {
  return out.rank() > 2 ? axis_of(statement, out.rank()) : std::nullopt;
}

// The members of an LsLines.
std::string lines_text(const Writer& out, const Statement& statement) {
  if (out.rank() == 1) return "1, width, 0, 1";
  const std::optional<std::size_t> axis = axis_of(statement, out.rank());
  if (!axis) return "1, height * width, 0, 1";
  if (!renumbered_axis(out, statement))
    return *axis == 0 ? "width, height, 1, width" : "height, width, width, 1";
  return fmt::format("{0} * {1}, {2}, {2}, 1", product_of_extents(out, 0, *axis),
                     product_of_extents(out, *axis + 1, out.rank()), out.extent(*axis));
}

}  // namespace

std::string accumulator_for(Type type) {
  return is_float(type) && size_of(type) == 2 ? "f32" : name_of(type);
}

void open_element_function(Writer& out, const Statement& statement, std::string_view head) {
  if (out.rank() == 1) {
    out.line("const auto {}u64 x) {{", head);
    return;
  }
  if (const std::optional<std::size_t> axis = renumbered_axis(out, statement)) {
    out.line("const auto {}u64 number) {{", head);
    out.line("const u64 length = {}, step = {}, line = number / length;", out.extent(*axis),
             product_of_extents(out, *axis + 1, out.rank()));
    out.line("const u64 element = (line / step * length + number % length) * step + line % step;");
  } else {
    out.line("const auto {}u64 element) {{", head);
  }
  out.line("const u64 y = element / width, x = element % width;");
  out.line("return [=]() mutable {{");
}

void close_element_function(Writer& out) { out.line("{}", out.rank() == 1 ? "};" : "}(); };"); }

void write_read_function(Writer& out, const Statement& statement) {
  if (!is_in_cuda(statement)) not_in_cuda();
  open_element_function(out, statement, "read = [=](");
  if (out.rank() != 1) out.move_inputs_to_row();
  out.line("return ({}){};", accumulator_for(statement.type()), out.value(statement.operands[0]));
  close_element_function(out);
}

void write_fold_call(Writer& out, const Statement& statement, std::string_view mode) {
  out.requirements().need(Helpers::Folds);
  out.add_parameter("u64", "chunk");
  out.add_parameter("i32", "phase");
  out.add_parameter("void*", "scratch");
  const std::string fold =
      fmt::format("ls_fold_{}<{}>", statement.operation->combines, accumulator_for(statement.type()));
  const std::string lines = fmt::format("LsLines{{{}}}", lines_text(out, statement));
  out.line("{};", out.call({"ls_fold",
                            {fold, std::string(mode)},
                            {lines, "chunk", "phase", "scratch", "read", "write"}}));
}

std::vector<Pass> fold_passes(const Work& work, bool has_results_for_each_chunk) {
  const Lines lines = lines_of(*work.statement, work.shape);
  if (lines.count == 0 || (has_results_for_each_chunk && lines.length == 0)) return {};
  const std::uint64_t chunk = std::max(kSmallestChunk, divide_up(lines.length, kMostChunks));
  const std::uint64_t chunks = divide_up(lines.length, chunk);
  const auto pass = [&](std::uint64_t blocks, Bits phase, const ModuleArgument& scratch) {
    return Pass{grid_for(blocks, lines.count),
                {{.bits = chunk}, {.type = Type::I32, .bits = phase}, scratch}};
  };
  if (chunks <= 1) return {pass(1, 1, {ModuleArgument::Kind::Null})};
  const ModuleArgument scratch = work.add_temporary(lines.count * chunks * kLargestTotal);
  return {pass(chunks, 0, scratch), pass(has_results_for_each_chunk ? chunks : 1, 1, scratch)};
}

}  // namespace lockstep::cuda

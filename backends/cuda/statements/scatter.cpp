#include "backends/backend.hpp"
#include "backends/cuda/source/atomic_call.hpp"

namespace lockstep::cuda {
namespace {

// In elements.
constexpr unsigned kLargestSharedTable = 1024;

std::vector<Pass> pass_in_shared_memory(const Work& work) {
  std::vector<Pass> passes = one_pass_over_elements(work);
  if (passes.empty() || work.arrays[work.statement->operands[0].source].count() <= kLargestSharedTable)
    return passes;
  throw NoResult(NoResult::Kind::Unsupported,
                 fmt::format("a table in shared memory has at most {} elements", kLargestSharedTable));
}

// One block takes every element, so that there is one copy of the table.
void write_in_shared_memory(Writer& out, const Statement& statement, const Array& table) {
  if (out.rank() != 1) unsupported("places of several dimensions for a table in shared memory");
  out.line("__shared__ u64 room[{}];", kLargestSharedTable);
  out.line("{0}* tile = ({0}*)room;", name_of(table.type));
  out.line("if (blockIdx.x != 0) return;");
  out.line("for (u64 i = threadIdx.x; i < size; i += blockDim.x) tile[i] = {}[i];", table.name);
  out.barrier();
  out.line("for (u64 x = threadIdx.x; x < width; x += blockDim.x) {{");
  out.line("{};", atomic_call(out, statement, {.name = "tile"}));
  out.line("}}");
  out.barrier();
  out.line("for (u64 i = threadIdx.x; i < size; i += blockDim.x) {}[i] = tile[i];", table.name);
  out.finish(pass_in_shared_memory);
}

}  // namespace

void spellings::scatter(Lowering& lowering, const Statement& statement) {
  Writer out(lowering, statement);
  const Array table = out.add_numbered_output(out.table());
  if (table.route == Route::Shared) {
    write_in_shared_memory(out, statement, table);
    return;
  }
  out.locate_element();
  out.line("{};", atomic_call(out, statement, table));
  out.finish(one_pass_over_elements);
}

}  // namespace lockstep::cuda

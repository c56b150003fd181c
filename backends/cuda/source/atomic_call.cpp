#include "backends/cuda/source/atomic_call.hpp"

#include <utility>

#include "backends/cuda/source/spelling.hpp"

namespace lockstep::cuda {
namespace {

// Whether CUDA C++ has it for its type, or it is commonly built from what CUDA has.
bool is_in_cuda(std::string_view combines, Type type) {
  if (combines == "store") return true;
  if (type == Type::Bool || (is_float(type) && size_of(type) == 1)) return false;
  if (combines == "inc" || combines == "dec") return type == Type::U32;
  return !is_float(type) || (combines != "sub" && combines != "cas");
}

}  // namespace

std::string atomic_call(Writer& out, const Statement& statement, const Array& table) {
  const std::string_view combines = statement.operation->combines;
  if (!is_in_cuda(combines, statement.type())) not_in_cuda();
  out.requirements().need(Helpers::Atomics);
  std::vector<std::string> given = out.values(statement.element_operands());
  given[0] =
      fmt::format("{} + {}", table.name, Writer::place_in(table, out.place(given[0], "(i64)" + given[0])));
  return out.call({fmt::format("ls_atomic_{}", combines), {}, std::move(given)});
}

}  // namespace lockstep::cuda

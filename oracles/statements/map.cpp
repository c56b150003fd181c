#include "oracles/statements/meaning.hpp"

namespace lockstep {
namespace {

void answer(Task& task) { task.result = task.operands[0]; }

Sources depends_on(const Task& /*task*/, std::uint64_t element) { return {{element}}; }

}  // namespace

constinit const StatementMeaning meanings::map{
    .answer = answer, .depends_on = depends_on, .passes_marks = true, .only_stores = true};

}  // namespace lockstep

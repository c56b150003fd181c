#include "backends/cuda/source/map_kernel.hpp"

namespace lockstep::cuda {

void spellings::map(Lowering& lowering, const Statement& statement) {
  write_map(lowering, {{lowering.result_of(statement), statement.operands}});
}

}  // namespace lockstep::cuda

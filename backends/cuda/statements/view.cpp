#include "backends/cuda/source/lowering.hpp"

namespace lockstep::cuda {

// A view needs no kernel. Those that read it get its offset and its strides.
void spellings::view(Lowering& /*lowering*/, const Statement& /*statement*/) {}

}  // namespace lockstep::cuda

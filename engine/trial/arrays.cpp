#include "engine/trial/arrays.hpp"

#include <algorithm>

#include "engine/trial/buffers.hpp"
#include "oracles/judge/block_judge.hpp"
#include "program/generated.hpp"

namespace lockstep {
namespace {

// Of a piece that had nothing to launch.
class Untouched final : public Results {
 public:
  explicit Untouched(std::byte poison) : poison_(poison) {}

  void read(std::size_t /*output*/, std::uint64_t /*offset*/, std::span<std::byte> into) override {
    std::ranges::fill(into, poison_);
  }

 private:
  std::byte poison_;
};

// Only the rules that can leave an element of one operation open. With a bound, each would go through MPFR.
Dialect open_edges(const Dialect& dialect, const Expr& node) {
  Dialect edges;
  const Promise promise = dialect.promise(*node.operation, operand_type(node), node.type);
  // Another meaning may be undefined by the rules for the operations in it.
  if (!promise.computed.empty()) return dialect;
  for (const DialectRule* rule : promise.undefined) edges.rules.push_back(*rule);
  return edges;
}

}  // namespace

std::unique_ptr<Results> run_on_arrays(Backend& backend, const Program& generated, Launch launch,
                                       std::uint64_t first, const Dialect& dialect) {
  const Program program = with_arrays(generated);
  backend.require(program);
  const Shape shape = launch.outputs[0].shape;
  std::vector<Column> inputs;
  for (const Input& input : generated.inputs) {
    Column& column = inputs.emplace_back(element_count(shape));
    for (std::uint64_t i = 0; i < column.size(); ++i) column[i] = generated_value(input, first + i);
  }
  std::optional<Trial> trial = dense_trial(program, shape, std::move(inputs));
  if (const Dialect edges = open_edges(dialect, generated.outputs[0].components[0]); !edges.rules.empty()) {
    const Expected expected = answer(*trial, edges);
    trial = without_undefined(*std::move(trial), expected, edges);
  }
  const std::byte poison = launch.buffer_of(launch.outputs[0]).poison;
  if (!trial) return std::make_unique<Untouched>(poison);
  const Launch of_arrays = lay_out(*trial, {poison});
  launch.inputs = of_arrays.inputs;
  std::copy_n(of_arrays.buffers.begin(), launch.inputs.size(), launch.buffers.begin());
  return backend.run(program, launch);
}

}  // namespace lockstep

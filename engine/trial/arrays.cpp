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
Dialect open_edges(const Dialect& dialect, const Expr& root) {
  Dialect edges;
  const Promise promise = dialect.promise(*root.operation, operand_type(root), root.type);
  // Another meaning may be undefined by the rules for the operations in it.
  if (!promise.computed.empty()) return dialect;
  for (const DialectRule* rule : promise.undefined) edges.rules.push_back(*rule);
  return edges;
}

}  // namespace

std::unique_ptr<Results> run_on_arrays(Backend& backend, const Program& generated, Launch launch,
                                       std::uint64_t first, const Dialect& dialect) {
  Trial trial{with_arrays(generated), launch.shape};
  backend.require(trial.program);
  const std::uint64_t count = element_count(launch.shape);
  for (const Input& input : generated.inputs) {
    Column& column = trial.inputs.emplace_back(count);
    for (std::uint64_t i = 0; i < count; ++i) column[i] = generated_value(input, first + i);
  }
  if (const Dialect edges = open_edges(dialect, generated.outputs[0].components[0]); !edges.rules.empty()) {
    const Expected expected = evaluate(trial.program, trial.inputs, count, edges);
    trial = without_undefined(std::move(trial), expected, edges, 1);
  }
  const std::byte poison = launch.destinations[0].poison;
  if (trial.shape != launch.shape) return std::make_unique<Untouched>(poison);
  launch.arguments = lay_out(trial, {poison}).arguments;
  return backend.run(trial.program, launch);
}

}  // namespace lockstep

#include "oracles/expressions/evaluate.hpp"

#include <algorithm>
#include <mutex>
#include <span>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "oracles/expressions/enclosure.hpp"
#include "oracles/expressions/enumerate.hpp"

namespace lockstep {
namespace {

// Elements that are enclosed together. Each takes some tens of rows.
constexpr std::size_t kBatch = 256;

using ElementSpan = std::span<const std::uint64_t>;

// An element of an uncertain input passes its marks on, and takes an interval unless it has one value.
void add_marks(std::vector<Marks>& marks, const Accepted& input) {
  for (std::uint64_t element = 0; element < marks.size(); ++element) marks[element] |= input.marks[element];
  for (const Accepted::Other& other : input.others)
    marks[other.at / input.components] |= mark::kInexactInside;
  for (std::uint64_t at = 0; at < input.tolerances.size(); ++at)
    marks[at / input.components] |= mark::kInexactInside;
}

struct Intervals {
  const Program& program;
  const std::vector<Column>& inputs;
  const Uncertain& uncertain;

  [[nodiscard]] Enclosures of_leaf(const Expr& leaf, ElementSpan elements) const {
    const Input& input = program.inputs[leaf.source];
    const auto given = uncertain.find(leaf.source);
    Enclosures found;
    found.reserve(elements.size());
    for (const std::uint64_t element : elements) {
      if (given != uncertain.end()) {
        found.push_back(
            Enclosure::union_of(given->second.ranges_at((element * input.components) + leaf.component)));
      } else {
        found.push_back(
            {ValueRange::of(input.type, input_value(input, inputs[leaf.source], element, leaf.component))});
      }
    }
    return found;
  }
};

// Returns the marks that the value's element gets.
Marks accept(Accepted& output, std::uint64_t at, const Enclosure& found, Use use) {
  for (const ValueRange& range : found.ranges()) {
    if (range != ValueRange::of(output.type, output.right[at])) output.others.push_back({at, range});
  }
  // Both values of a bool judge nothing, but a later statement may yet count it or select by it.
  return found.marks | (use == Use::Stored && found.holds_every_number() ? mark::kUndefined : 0);
}

}  // namespace

const Expr* operand_read_for_sign(const Expr& node) {
  const bool reads_sign = node.operation != nullptr && is_among(node.operation->name, "signbit copysign");
  return reads_sign && is_float(node.operands.back().type) ? &node.operands.back() : nullptr;
}

Expected evaluate(const Program& program, const std::vector<Column>& inputs, std::uint64_t count,
                  const Dialect& dialect, OracleOptions options, const Uncertain& uncertain, Use use) {
  Expected expected = enumerate(program, inputs, count, dialect, options, use);
  if (expected.outputs.empty()) return expected;
  std::vector<Marks>& marks = expected.outputs[0].marks;
  for (const auto& [number, input] : uncertain) add_marks(marks, input);
  std::vector<std::uint64_t> inexact;
  for (std::uint64_t element = 0; element < count; ++element) {
    if ((marks[element] & mark::kInexactInside) != 0 && !mark::is_open(marks[element]))
      inexact.push_back(element);
  }

  const Intervals intervals{program, inputs, uncertain};
  std::mutex mutex;
  for (std::size_t o = 0; o < program.outputs.size() && !inexact.empty(); ++o) {
    Accepted& output = expected.outputs[o];
    for (unsigned c = 0; c < output.components; ++c) {
      const Encloser encloser(program.outputs[o].components[c], program, dialect, use);
      parallel_for((inexact.size() + kBatch - 1) / kBatch, options.threads, [&](std::size_t batch) {
        const ElementSpan elements =
            ElementSpan(inexact).subspan(batch * kBatch, std::min(kBatch, inexact.size() - (batch * kBatch)));
        const Enclosures found =
            encloser.enclose([&](const Expr& leaf) { return intervals.of_leaf(leaf, elements); });
        const std::scoped_lock lock(mutex);
        for (std::size_t i = 0; i < elements.size(); ++i)
          marks[elements[i]] |= accept(output, (elements[i] * output.components) + c, found[i], use);
      });
    }
    output.sort();
  }
  for (Accepted& output : std::span(expected.outputs).subspan(1)) output.marks = marks;
  return expected;
}

}  // namespace lockstep

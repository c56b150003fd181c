#include "oracles/expressions/enumerate.hpp"

#include <algorithm>
#include <mutex>
#include <span>

#include "base/parallel.hpp"
#include "oracles/expressions/contraction.hpp"
#include "oracles/expressions/node.hpp"
#include "oracles/expressions/texture.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

// Small enough for a tree's intermediate columns to stay in the processor's cache.
constexpr std::uint64_t kBlock = 1024;

// Starting a thread costs about as much as this many blocks do.
constexpr std::uint64_t kBlocksForAThread = 8;

// What else the outermost operation may give, over one block.
struct OtherResults {
  std::vector<Tolerance> usual;  // one for each element; none if only the right value will do
  // An element's number and another right result, as with a flushed operand or a fused product.
  std::vector<std::pair<std::uint64_t, Tolerance>> others;
  bool is_bounded = false;
  bool flushes_result = false;
};

bool meets_any(const std::vector<const DialectRule*>& rules, const Node& node, std::size_t row) {
  return std::ranges::any_of(rules, [&](const DialectRule* rule) { return node.meets(*rule, row); });
}

Marks marks_if_undefined(const Promise& promise, const Node& node, std::size_t row) {
  Marks marks = 0;
  for (const DialectRule* rule : promise.undefined)
    marks |= node.meets(*rule, row) ? mark::of_rule(*rule) : 0;
  return marks;
}

// Under the bounds that hold for one row, those with conditions too.
Tolerance tolerance_at(const Promise& promise, const Node& node, std::size_t row) {
  Promise here{.bounds = promise.bounds};
  std::ranges::copy_if(promise.conditional_bounds, std::back_inserter(here.bounds),
                       [&](const DialectRule* rule) { return node.meets(*rule, row); });
  return node.flushed(row, 0).tolerance(here, 0);
}

void add_results_of_flushed_operands(OtherResults& also_right, const Promise& promise, const Node& node,
                                     std::size_t row) {
  const unsigned subnormals = promise.flushes_operands ? node.subnormal_operands(row) : 0;
  for (unsigned which = subnormals; which != 0; which = (which - 1) & subnormals) {
    const Node flushed = node.flushed(row, which);
    also_right.others.emplace_back(node.element(row), flushed.tolerance(promise, 0)).second.open =
        meets_any(promise.undefined, flushed, 0);
  }
}

// Adds all else that the outermost operation may give.
void add_other_results(OtherResults& also_right, const Promise& promise, const Node& node) {
  for (std::size_t row = 0; row < node.rows() && !promise.conditional_bounds.empty(); ++row) {
    if (!node.is_replaced[row] && meets_any(promise.conditional_bounds, node, row))
      also_right.others.emplace_back(node.element(row), tolerance_at(promise, node, row));
  }
  if (promise.is_exact()) return;
  also_right.is_bounded |= !promise.bounds.empty();
  also_right.flushes_result |= promise.flushes_result;
  for (std::size_t row = 0; row < node.rows(); ++row) {
    const Tolerance tolerance =
        node.is_replaced[row] ? Tolerance{node.results[row]} : node.tolerance(promise, row);
    if (row < node.usual_rows) {
      also_right.usual.push_back(tolerance);
    } else {
      also_right.others.emplace_back(node.element(row), tolerance);
    }
    if (!node.is_replaced[row]) add_results_of_flushed_operands(also_right, promise, node, row);
  }
}

bool may_be_flushed(const Promise& promise, const Node& node, std::size_t row) {
  const Type type = node.expr.type;
  const Bits result = node.results[row];
  return (promise.flushes_operands && node.subnormal_operands(row) != 0) ||
         (promise.flushes_result && !is_zero(type, result) &&
          (is_subnormal(type, result) || is_subnormal(type, result - 1)));
}

// Evaluates one tree over one run of elements.
struct Block {
  const Program& program;
  const std::vector<Column>& inputs;
  const Dialect& dialect;
  bool by_mpfr;
  std::uint64_t first;
  std::span<Marks> marks;
  std::vector<const Expr*> products;  // that may be contracted
  Use use = Use::Stored;
  bool is_meaning = false;  // whether the tree is what a dialect says that an operation means

  // What else is right goes to `also_right`, with values counted from this block's first.
  [[nodiscard]] Column outermost(const Expr& tree, OtherResults& also_right) const {
    Values found = values(tree, use == Use::Stored ? &also_right : nullptr);
    for (const Alternative& alternative : found.others) {
      if (alternative.bits != found.usual[alternative.element])
        also_right.others.emplace_back(alternative.element, Tolerance{alternative.bits});
    }
    return std::move(found.usual);
  }

  // Only the outermost operation has `also_right`.
  [[nodiscard]] Values values(const Expr& expr, OtherResults* also_right = nullptr) const {
    Values found = expr.operation == nullptr ? Values{leaf(expr)} : node(expr, also_right);
    if (!is_float(expr.type)) return found;
    for (std::size_t i = 0; i < marks.size(); ++i)
      marks[i] |= mark::of_value(expr.type, found.usual[i], expr.operation == nullptr);
    return found;
  }

  [[nodiscard]] Column leaf(const Expr& expr) const {
    const Input& input = program.inputs[expr.source];
    Column column(marks.size());
    for (std::size_t i = 0; i < column.size(); ++i) {
      column[i] = input_value(input, inputs[expr.source], first + i, expr.component);
    }
    if (input.route == Route::Texture) {
      for (Bits& value : column) value = fetch_texel(input, value);
    }
    return column;
  }

  [[nodiscard]] Values node(const Expr& expr, OtherResults* also_right) const {
    std::vector<Values> operands;
    operands.reserve(expr.operands.size());
    for (const Expr& operand : expr.operands) operands.push_back(values(operand));
    Node node{expr};
    for (const std::size_t crowded : node.take(std::move(operands))) marks[crowded] |= mark::kInexactInside;
    const Expr* signed_operand = operand_read_for_sign(expr);
    if (signed_operand != nullptr && signed_operand->operation != nullptr && !is_meaning) {
      for (std::size_t row = 0; row < node.rows(); ++row) {
        if (is_nan(signed_operand->type, node.operands.back()[row]))
          marks[node.element(row)] |= mark::kInexactInside;
      }
    }
    Values found{.others = compute(node, also_right)};
    std::ranges::copy(contracted(node, also_right), std::back_inserter(found.others));
    for (std::size_t row = node.usual_rows; row < node.rows(); ++row)
      found.others.push_back({node.element(row), node.results[row]});
    found.usual = std::move(node.results);
    found.usual.resize(node.usual_rows);
    found.tidy();
    return found;
  }

  // Fills in a node's results, and returns any further ones that the dialect gives it.
  [[nodiscard]] std::vector<Alternative> compute(Node& node, OtherResults* also_right) const {
    const Promise promise = dialect.promise(*node.expr.operation, operand_type(node.expr), node.expr.type);
    // What takes a product beyond this tree is not known, so no sum can be worked out from its factors.
    const bool may_escape = use == Use::Term && std::ranges::count(products, &node.expr) != 0;
    node.apply(also_right == nullptr ? promise.skips_rounding || may_escape : !promise.is_exact(), by_mpfr);
    for (std::size_t row = 0; row < node.rows(); ++row) {
      Marks& marked = marks[node.element(row)];
      const bool overflows = (node.met[row] & condition::kOverflows) != 0;
      if (overflows) marked |= mark::kOverflow;
      if (may_escape && (overflows || node.offsets[row] != 0)) marked |= mark::kInexactInside;
      marked |= marks_if_undefined(promise, node, row);
    }
    std::vector<Alternative> alternatives;
    for (std::size_t n = 0; n < promise.computed.size() && !is_meaning; ++n)
      compute_otherwise(*promise.computed[n], node, also_right, alternatives);
    if (also_right != nullptr) {
      add_other_results(*also_right, promise, node);
    } else if (!promise.is_exact() || promise.skips_rounding || !promise.conditional_bounds.empty()) {
      for (std::size_t row = 0; row < node.rows(); ++row) {
        if (!node.is_replaced[row] && !list_results(promise, node, row, alternatives))
          marks[node.element(row)] |= mark::kInexactInside;
      }
    }
    return alternatives;
  }

  // Adds what else an inner operation may give, or returns false if that takes an interval. The values within
  // a bound are listed only in a dialect's meaning, through which no interval can pass.
  bool list_results(const Promise& promise, const Node& node, std::size_t row,
                    std::vector<Alternative>& alternatives) const {
    const bool overflows = (node.met[row] & condition::kOverflows) != 0;
    if (may_be_flushed(promise, node, row) ||
        (promise.skips_rounding && (overflows || node.offsets[row] != 0)))
      return false;
    if (!meets_any(promise.bounds, node, row) && !meets_any(promise.conditional_bounds, node, row))
      return true;
    const auto all =
        is_meaning ? all_admitted(tolerance_at(promise, node, row), node.expr.type) : std::nullopt;
    if (!all) return false;
    for (const Bits bits : *all) alternatives.push_back({node.element(row), bits});
    return true;
  }

  // Where a rule holds, its meaning's results take the place of the oracle's.
  void compute_otherwise(const DialectRule& rule, Node& node, OtherResults* also_right,
                         std::vector<Alternative>& alternatives) const {
    const Program& meaning = rule.meaning_for(node.expr);
    std::vector<std::size_t> rows;
    std::vector<Column> operands(meaning.inputs.size());
    for (std::size_t row = 0; row < node.rows(); ++row) {
      if (!node.meets(rule, row)) continue;
      rows.push_back(row);
      for (std::size_t n = 0; n < node.operands.size(); ++n) operands[n].push_back(node.operands[n][row]);
    }
    if (rows.empty()) return;
    std::vector<Marks> own_marks(rows.size());
    for (const Output& output : meaning.outputs) {
      const Expr& tree = output.components[0];
      const Block block{meaning,
                        operands,
                        dialect,
                        by_mpfr,
                        0,
                        own_marks,
                        contractible_products(tree, meaning, dialect),
                        Use::Stored,
                        true};
      OtherResults own;
      const Values found = block.values(tree, also_right == nullptr ? nullptr : &own);
      for (const Alternative& alternative : found.others)
        alternatives.push_back({node.element(rows[alternative.element]), alternative.bits});
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (!node.is_replaced[rows[i]]) node.results[rows[i]] = found.usual[i];
        node.is_replaced[rows[i]] = true;
        alternatives.push_back({node.element(rows[i]), found.usual[i]});
        marks[node.element(rows[i])] |= own_marks[i];
      }
      if (also_right == nullptr) continue;
      for (std::size_t i = 0; i < own.usual.size(); ++i) own.others.emplace_back(i, own.usual[i]);
      for (const auto& [i, tolerance] : own.others)
        also_right->others.emplace_back(node.element(rows[i]), tolerance);
      also_right->flushes_result |= own.flushes_result;
    }
  }

  [[nodiscard]] std::array<Term, 3> terms(const Node& node, std::size_t row) const {
    std::array<Term, 3> found;
    for (std::size_t n = 0; n < node.operands.size(); ++n) {
      const Expr& operand = node.expr.operands[n];
      const Bits bits = node.operands[n][row];
      found.at(n) = {
          is_float(operand.type) ? decode(operand.type, bits)
                                 : static_cast<double>(to_signed(operand.type, bits)),
          may_be_known(operand, program),
          row < node.usual_rows ? std::nullopt : node.choices[row - node.usual_rows].unrounded.at(n)};
    }
    return found;
  }

  // The ways in which contraction may give a node's results.
  [[nodiscard]] std::vector<Alternative> contracted(const Node& node, OtherResults* also_right) const {
    const Type type = node.expr.type;
    const bool is_product = std::ranges::count(products, &node.expr) != 0;
    if (!is_float(type) || (!is_product && node.choices.empty())) return {};
    const Contractor contractor(node.expr, dialect, is_product);
    std::vector<Alternative> alternatives;
    std::vector<Unrounded> forms;
    for (std::size_t row = is_product ? 0 : node.usual_rows; row < node.rows(); ++row, forms.clear()) {
      if (node.is_replaced[row]) continue;
      const std::array<Term, 3> operands = terms(node, row);
      contractor.append_forms(std::span(operands).first(node.operands.size()),
                              decode(type, node.results[row]), forms);
      for (const Unrounded& form : forms)
        alternatives.push_back({node.element(row), node.results[row], form});
    }
    round_once(alternatives, type, also_right);
    return alternatives;
  }

  // Gives those of the ways that are rounded to `type` the value that an fma would.
  void round_once(std::vector<Alternative>& alternatives, Type type, OtherResults* also_right) const {
    const Expr operand{type};
    const Expr fma{type, &operation_named("fma"), {operand, operand, operand}};
    Node fused{fma, std::vector<Column>(3)};
    std::vector<Bits*> results;
    for (Alternative& alternative : alternatives) {
      if (!alternative.unrounded || alternative.unrounded->type != type) continue;
      const Unrounded& form = *alternative.unrounded;
      fused.choices.push_back({alternative.element});
      fused.operands[0].push_back(round_to(type, form.x));
      fused.operands[1].push_back(round_to(type, form.y));
      fused.operands[2].push_back(round_to(type, form.addend.value_or(-0.0)));
      results.push_back(&alternative.bits);
    }
    if (results.empty()) return;
    const std::vector<Alternative> more = compute(fused, also_right);
    for (std::size_t row = 0; row < results.size(); ++row) *results[row] = fused.results[row];
    std::ranges::copy(more, std::back_inserter(alternatives));
  }
};

// Puts one component's results, over one block, into its output.
void merge(Accepted& whole, const Column& values, const OtherResults& part, const auto& place_of) {
  const auto accept = [&](std::uint64_t i, const Tolerance& tolerance, bool is_listed) {
    const Bits zero = part.flushes_result ? tolerance.bits & format_of(whole.type).sign : 0;
    if (part.flushes_result && zero != tolerance.bits && admits_as_flushed(tolerance, whole.type, zero))
      whole.others.push_back({place_of(i), ValueRange::of(whole.type, zero)});
    if (is_listed) return;
    for (const ValueRange& range : ranges_of(tolerance, whole.type))
      whole.others.push_back({place_of(i), range});
  };
  if (part.is_bounded && !part.usual.empty()) whole.tolerances.resize(whole.right.size());
  for (std::size_t i = 0; i < values.size(); ++i) whole.right[place_of(i)] = values[i];
  for (std::size_t i = 0; i < part.usual.size(); ++i) {
    if (part.is_bounded) whole.tolerances[place_of(i)] = part.usual[i];
    accept(i, part.usual[i], true);
  }
  for (const auto& [i, tolerance] : part.others) accept(i, tolerance, false);
}

}  // namespace

Expected enumerate(const Program& program, const std::vector<Column>& inputs, std::uint64_t count,
                   const Dialect& dialect, OracleOptions options, Use use) {
  std::mutex mutex;
  Expected expected;
  std::vector<Marks> all_marks(count);
  for (const Output& output : program.outputs) {
    const auto components = static_cast<unsigned>(output.components.size());
    expected.outputs.push_back({output.type(), components, Column(count * components)});
  }

  const std::uint64_t blocks = (count + kBlock - 1) / kBlock;
  const auto worthwhile =
      static_cast<unsigned>(std::min<std::uint64_t>(options.threads, blocks / kBlocksForAThread));
  parallel_for(blocks, worthwhile, [&](std::size_t number) {
    const std::uint64_t first = number * kBlock;
    const auto marks = std::span(all_marks).subspan(first, std::min(kBlock, count - first));
    for (std::size_t o = 0; o < program.outputs.size(); ++o) {
      const std::vector<Expr>& components = program.outputs[o].components;
      for (std::size_t c = 0; c < components.size(); ++c) {
        const Block block{program,
                          inputs,
                          dialect,
                          options.by_mpfr,
                          first,
                          marks,
                          contractible_products(components[c], program, dialect, use == Use::Term),
                          use};
        OtherResults also_right;
        const Column values = block.outermost(components[c], also_right);
        const std::scoped_lock lock(mutex);
        merge(expected.outputs[o], values, also_right,
              [&](std::uint64_t i) { return ((first + i) * components.size()) + c; });
      }
    }
  });
  for (Accepted& output : expected.outputs) {
    output.marks = all_marks;
    output.sort();
    // A component with no bound may lie beside one that has.
    for (std::size_t at = 0; at < output.tolerances.size(); ++at)
      output.tolerances[at].bits = output.right[at];
  }
  return expected;
}

}  // namespace lockstep

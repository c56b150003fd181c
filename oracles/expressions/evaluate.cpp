#include "oracles/expressions/evaluate.hpp"

#include <algorithm>
#include <mutex>
#include <span>

#include "base/parallel.hpp"
#include "oracles/expressions/contraction.hpp"
#include "oracles/expressions/node.hpp"
#include "oracles/expressions/texture.hpp"
#include "oracles/floats/format.hpp"
#include "program/generated.hpp"

namespace lockstep {
namespace {

// Small enough for a tree's intermediate columns to stay in the processor's cache.
constexpr std::uint64_t kBlock = 1024;

// Starting a thread costs about as much as this many blocks do.
constexpr std::uint64_t kBlocksForAThread = 8;

bool meets_any(const std::vector<const DialectRule*>& rules, const Node& node, std::size_t row) {
  return std::ranges::any_of(rules, [&](const DialectRule* rule) { return node.meets(*rule, row); });
}

// Under the bounds that hold for one row, those with conditions too.
Leeway leeway_at(const Promise& promise, const Node& node, std::size_t row) {
  Promise here{.bounds = promise.bounds};
  std::ranges::copy_if(promise.conditional_bounds, std::back_inserter(here.bounds),
                       [&](const DialectRule* rule) { return node.meets(*rule, row); });
  return node.flushed(row, 0).leeway(here, 0);
}

void grant_flushed_operands(Latitude& latitude, const Promise& promise, const Node& node, std::size_t row) {
  const unsigned subnormals = promise.flushes_operands ? node.subnormal_operands(row) : 0;
  for (unsigned which = subnormals; which != 0; which = (which - 1) & subnormals) {
    const Node flushed = node.flushed(row, which);
    latitude.others.emplace_back(node.element(row), flushed.leeway(promise, 0)).second.open =
        meets_any(promise.undefined, flushed, 0);
  }
}

// Adds all else that the outermost operation may give.
void grant(Latitude& latitude, const Promise& promise, const Node& node) {
  for (std::size_t row = 0; row < node.rows() && !promise.conditional_bounds.empty(); ++row) {
    if (!node.is_replaced[row] && meets_any(promise.conditional_bounds, node, row))
      latitude.others.emplace_back(node.element(row), leeway_at(promise, node, row));
  }
  if (promise.is_exact()) return;
  latitude.is_bounded |= !promise.bounds.empty();
  latitude.flushes_result |= promise.flushes_result;
  for (std::size_t row = 0; row < node.rows(); ++row) {
    const Leeway leeway = node.is_replaced[row] ? Leeway{node.results[row]} : node.leeway(promise, row);
    if (row < node.usual_rows) {
      latitude.leeways.push_back(leeway);
    } else {
      latitude.others.emplace_back(node.element(row), leeway);
    }
    if (!node.is_replaced[row]) grant_flushed_operands(latitude, promise, node, row);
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
  std::span<std::uint8_t> marks;
  std::vector<const Expr*> products;  // that may be contracted
  bool is_meaning = false;            // whether the tree is what a dialect says that an operation means

  // What else is right goes to `latitude`, with values counted from this block's first. With none, an element
  // that has several right results is not judged.
  [[nodiscard]] Column root(const Expr& tree, Latitude* latitude) const {
    Values found = values(tree, latitude);
    for (const Way& way : found.others) {
      if (way.bits == found.usual[way.element]) continue;
      if (latitude == nullptr) {
        marks[way.element] |= mark::unjudged(mark::kInexactInside);
      } else {
        latitude->others.emplace_back(way.element, Leeway{way.bits});
      }
    }
    return std::move(found.usual);
  }

  // Only the outermost operation has a `latitude`.
  [[nodiscard]] Values values(const Expr& expr, Latitude* latitude = nullptr) const {
    Values found = expr.operation == nullptr ? Values{leaf(expr)} : node(expr, latitude);
    if (!is_float(expr.type)) return found;
    for (std::size_t i = 0; i < marks.size(); ++i)
      marks[i] |= mark::of_value(expr.type, found.usual[i], expr.operation == nullptr);
    return found;
  }

  [[nodiscard]] Column leaf(const Expr& expr) const {
    const Input& input = program.inputs[expr.input];
    Column column(marks.size());
    for (std::size_t i = 0; i < column.size(); ++i) {
      column[i] = input_value(input, inputs[expr.input], first + i, expr.component);
    }
    if (input.route == Route::Texture) {
      for (Bits& value : column) value = fetch_texel(input, value);
    }
    return column;
  }

  [[nodiscard]] Values node(const Expr& expr, Latitude* latitude) const {
    std::vector<Values> operands;
    operands.reserve(expr.operands.size());
    for (const Expr& operand : expr.operands) operands.push_back(values(operand));
    Node node{expr};
    for (const std::size_t crowded : node.take(std::move(operands)))
      marks[crowded] |= mark::unjudged(mark::kInexactInside);
    Values found{.others = compute(node, latitude)};
    std::ranges::copy(contracted(node, latitude), std::back_inserter(found.others));
    for (std::size_t row = node.usual_rows; row < node.rows(); ++row)
      found.others.push_back({node.element(row), node.results[row]});
    found.usual = std::move(node.results);
    found.usual.resize(node.usual_rows);
    found.tidy();
    return found;
  }

  // Fills in a node's results, and returns any further ones that the dialect gives it.
  [[nodiscard]] std::vector<Way> compute(Node& node, Latitude* latitude) const {
    const Promise promise = dialect.promise(*node.expr.operation, operand_type(node.expr), node.expr.type);
    node.apply(latitude == nullptr ? promise.skips_rounding : !promise.is_exact(), by_mpfr);
    for (std::size_t row = 0; row < node.rows(); ++row) {
      std::uint8_t& marked = marks[node.element(row)];
      if ((node.met[row] & condition::kOverflows) != 0) marked |= mark::kOverflow;
      for (const DialectRule* rule : promise.undefined)
        marked |= node.meets(*rule, row) ? mark::of_rule(*rule) : 0;
    }
    std::vector<Way> ways;
    for (std::size_t n = 0; n < promise.computed.size() && !is_meaning; ++n)
      compute_otherwise(*promise.computed[n], node, latitude, ways);
    if (latitude != nullptr) {
      grant(*latitude, promise, node);
    } else if (!promise.is_exact() || promise.skips_rounding || !promise.conditional_bounds.empty()) {
      for (std::size_t row = 0; row < node.rows(); ++row) {
        if (!node.is_replaced[row] && !list_results(promise, node, row, ways))
          marks[node.element(row)] |= mark::unjudged(mark::kInexactInside);
      }
    }
    return ways;
  }

  // Adds what else an inner operation may give, or returns false if that is not known. The values within a
  // bound are listed only in a meaning, which would otherwise leave its whole operation unjudged.
  bool list_results(const Promise& promise, const Node& node, std::size_t row, std::vector<Way>& ways) const {
    const bool overflows = (node.met[row] & condition::kOverflows) != 0;
    if (may_be_flushed(promise, node, row) ||
        (promise.skips_rounding && (overflows || node.offsets[row] != 0)))
      return false;
    if (!meets_any(promise.bounds, node, row) && !meets_any(promise.conditional_bounds, node, row))
      return true;
    const auto all = is_meaning ? all_admitted(leeway_at(promise, node, row), node.expr.type) : std::nullopt;
    if (!all) return false;
    for (const Bits bits : *all) ways.push_back({node.element(row), bits});
    return true;
  }

  // Where a rule holds, its meaning's results take the place of the oracle's.
  void compute_otherwise(const DialectRule& rule, Node& node, Latitude* latitude,
                         std::vector<Way>& ways) const {
    const Program& meaning = rule.meaning_for(node.expr);
    std::vector<std::size_t> rows;
    std::vector<Column> operands(meaning.inputs.size());
    for (std::size_t row = 0; row < node.rows(); ++row) {
      if (!node.meets(rule, row)) continue;
      rows.push_back(row);
      for (std::size_t n = 0; n < node.operands.size(); ++n) operands[n].push_back(node.operands[n][row]);
    }
    if (rows.empty()) return;
    std::vector<std::uint8_t> own_marks(rows.size());
    for (const Output& output : meaning.outputs) {
      const Expr& tree = output.components[0];
      const Block block{
          meaning, operands, dialect, by_mpfr, 0, own_marks, veiled_products(tree, meaning, dialect), true};
      Latitude own;
      const Values found = block.values(tree, latitude == nullptr ? nullptr : &own);
      for (const Way& way : found.others) ways.push_back({node.element(rows[way.element]), way.bits});
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (!node.is_replaced[rows[i]]) node.results[rows[i]] = found.usual[i];
        node.is_replaced[rows[i]] = true;
        ways.push_back({node.element(rows[i]), found.usual[i]});
        marks[node.element(rows[i])] |= own_marks[i];
      }
      if (latitude == nullptr) continue;
      for (std::size_t i = 0; i < own.leeways.size(); ++i) own.others.emplace_back(i, own.leeways[i]);
      for (const auto& [i, leeway] : own.others) latitude->others.emplace_back(node.element(rows[i]), leeway);
      latitude->flushes_result |= own.flushes_result;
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
  [[nodiscard]] std::vector<Way> contracted(const Node& node, Latitude* latitude) const {
    const Type type = node.expr.type;
    const bool is_product = std::ranges::count(products, &node.expr) != 0;
    if (!is_float(type) || (!is_product && node.choices.empty())) return {};
    const Contractor contractor(node.expr, dialect, is_product);
    std::vector<Way> ways;
    std::vector<Unrounded> forms;
    for (std::size_t row = is_product ? 0 : node.usual_rows; row < node.rows(); ++row, forms.clear()) {
      if (node.is_replaced[row]) continue;
      const std::array<Term, 3> operands = terms(node, row);
      contractor.append_forms(std::span(operands).first(node.operands.size()),
                              decode(type, node.results[row]), forms);
      for (const Unrounded& form : forms) ways.push_back({node.element(row), node.results[row], form});
    }
    round_once(ways, type, latitude);
    return ways;
  }

  // Gives those of the ways that are rounded to `type` the value that an fma would.
  void round_once(std::vector<Way>& ways, Type type, Latitude* latitude) const {
    const Expr operand{type};
    const Expr fma{type, &operation_named("fma"), {operand, operand, operand}};
    Node fused{fma, std::vector<Column>(3)};
    std::vector<Bits*> results;
    for (Way& way : ways) {
      if (!way.unrounded || way.unrounded->type != type) continue;
      const Unrounded& form = *way.unrounded;
      fused.choices.push_back({way.element});
      fused.operands[0].push_back(round_to(type, form.x));
      fused.operands[1].push_back(round_to(type, form.y));
      fused.operands[2].push_back(round_to(type, form.addend.value_or(-0.0)));
      results.push_back(&way.bits);
    }
    if (results.empty()) return;
    const std::vector<Way> more = compute(fused, latitude);
    for (std::size_t row = 0; row < results.size(); ++row) *results[row] = fused.results[row];
    std::ranges::copy(more, std::back_inserter(ways));
  }
};

// Puts one component's latitude, over one block, into its output's.
void merge(Latitude& whole, const Latitude& part, std::uint64_t count, const auto& place_of) {
  for (const auto& [i, leeway] : part.others) whole.others.emplace_back(place_of(i), leeway);
  whole.flushes_result |= part.flushes_result;
  if (part.leeways.empty()) return;
  whole.is_bounded |= part.is_bounded;
  whole.leeways.resize(count);
  for (std::size_t i = 0; i < part.leeways.size(); ++i) whole.leeways[place_of(i)] = part.leeways[i];
}

}  // namespace

std::uint8_t mark::of_value(Type type, Bits bits, bool is_input) {
  if (!is_float(type)) return 0;
  if (is_subnormal(type, bits)) return kSubnormal;
  return is_input && (is_nan(type, bits) || is_infinite(type, bits)) ? kSpecial : 0;
}

std::uint8_t mark::of_rule(const DialectRule& rule) {
  return rule.effect == DialectRule::Effect::Unbounded ? unjudged(kNoBound) : kUndefined;
}

void Latitude::sort() { std::ranges::sort(others, {}, &std::pair<std::uint64_t, Leeway>::first); }

Bits input_value(const Input& input, const Column& column, std::uint64_t element, unsigned component) {
  switch (input.form) {
    case Form::Array: return column[(element * input.components) + component];
    case Form::Scalar: return column[0];
    case Form::Literal: return input.value;
    case Form::Generated: return generated_value(input, column[0] + element);
    case Form::Index: return (input.value + (input.step * element)) & mask_of(input.type);
    case Form::Table: break;
  }
  return 0;
}

Expected evaluate(const Program& program, const std::vector<Column>& inputs, std::uint64_t count,
                  const Dialect& dialect, Effort effort) {
  std::mutex mutex;
  Expected expected{.latitudes = std::vector<Latitude>(program.outputs.size()),
                    .marks = std::vector<std::uint8_t>(count)};
  for (const Output& output : program.outputs)
    expected.outputs.emplace_back(count * output.components.size());

  const std::uint64_t blocks = (count + kBlock - 1) / kBlock;
  const auto worthwhile =
      static_cast<unsigned>(std::min<std::uint64_t>(effort.threads, blocks / kBlocksForAThread));
  parallel_for(blocks, worthwhile, [&](std::size_t number) {
    const std::uint64_t first = number * kBlock;
    const auto marks = std::span(expected.marks).subspan(first, std::min(kBlock, count - first));
    for (std::size_t o = 0; o < program.outputs.size(); ++o) {
      const std::vector<Expr>& components = program.outputs[o].components;
      for (std::size_t c = 0; c < components.size(); ++c) {
        const auto place_of = [&](std::uint64_t i) { return ((first + i) * components.size()) + c; };
        Latitude latitude;
        const Block block{program,
                          inputs,
                          dialect,
                          effort.by_mpfr,
                          first,
                          marks,
                          veiled_products(components[c], program, dialect)};
        const Column values = block.root(components[c], effort.needs_one_answer ? nullptr : &latitude);
        for (std::size_t i = 0; i < values.size(); ++i) expected.outputs[o][place_of(i)] = values[i];
        const std::scoped_lock lock(mutex);
        merge(expected.latitudes[o], latitude, expected.outputs[o].size(), place_of);
      }
    }
  });
  for (Latitude& latitude : expected.latitudes) latitude.sort();
  return expected;
}

}  // namespace lockstep

#include "oracles/expressions/node.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "oracles/expressions/meaning.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

std::vector<std::size_t> elements_with_others(const std::vector<Values>& values) {
  std::vector<std::size_t> elements;
  for (const Values& operand : values) {
    for (const Alternative& alternative : operand.others) elements.push_back(alternative.element);
  }
  std::ranges::sort(elements);
  elements.erase(std::ranges::unique(elements).begin(), elements.end());
  return elements;
}

// Choice number 0 is the usual values, and has its row already.
bool add_choices(Node& node, const std::vector<Values>& values, std::size_t element) {
  std::array<std::span<const Alternative>, 3> others;
  std::size_t count = 1;
  for (std::size_t n = 0; n < values.size(); ++n) {
    others.at(n) = std::ranges::equal_range(values[n].others, element, {}, &Alternative::element);
    count *= others.at(n).size() + 1;
  }
  if (count > kMostContractions) return false;
  for (std::size_t number = 1; number < count; ++number) {
    Node::Choice& choice = node.choices.emplace_back(Node::Choice{element});
    for (std::size_t n = 0, rest = number; n < values.size(); rest /= others.at(n++).size() + 1) {
      const std::size_t pick = rest % (others.at(n).size() + 1);
      const Alternative alternative =
          pick == 0 ? Alternative{element, node.operands[n][element]} : others.at(n)[pick - 1];
      node.operands[n].push_back(alternative.bits);
      choice.unrounded.at(n) = alternative.unrounded;
    }
  }
  return true;
}

bool has_signalling_nan(const Node& node, std::size_t row) {
  for (std::size_t n = 0; n < node.operands.size(); ++n) {
    if (is_signalling_nan(node.expr.operands[n].type, node.operands[n][row])) return true;
  }
  return false;
}

}  // namespace

void Values::tidy() {
  std::erase_if(others, [&](const Alternative& alternative) {
    return !alternative.unrounded && alternative.bits == usual[alternative.element];
  });
  std::sort(others.begin(), others.end());  // NOLINT(modernize-use-ranges): doubles are not totally ordered
  others.erase(std::ranges::unique(others).begin(), others.end());
}

std::vector<std::size_t> Node::take(std::vector<Values> values) {
  for (Values& operand : values) operands.push_back(std::move(operand.usual));
  usual_rows = operands[0].size();
  std::vector<std::size_t> crowded;
  for (const std::size_t one : elements_with_others(values)) {
    if (!add_choices(*this, values, one)) crowded.push_back(one);
  }
  return crowded;
}

void Node::apply(bool with_offsets, bool by_mpfr) {
  results.resize(rows());
  met.resize(rows());
  is_replaced.resize(rows());
  offsets.resize(with_offsets ? rows() : 0);
  Application application{expr.operation, operand_type(expr), expr.type, {}, results, met, offsets, by_mpfr};
  for (std::size_t n = 0; n < application.operands.size(); ++n) {
    application.operands.at(n) = operands[n < operands.size() ? n : 0].data();
  }
  meaning_of(*expr.operation, application.type, expr.type)(application);
}

std::array<double, 3> Node::numbers(std::size_t row) const {
  std::array<double, 3> values{};
  for (std::size_t n = 0; n < operands.size(); ++n) {
    if (is_float(expr.operands[n].type)) values.at(n) = decode(expr.operands[n].type, operands[n][row]);
  }
  return values;
}

bool Node::meets(const DialectRule& rule, std::size_t row) const {
  return (rule.conditions == 0 || (rule.conditions & met[row]) != 0 ||
          ((rule.conditions & condition::kSignallingNan) != 0 && has_signalling_nan(*this, row))) &&
         (!rule.range || rule.range->holds(numbers(row).at(rule.range->operand)));
}

Tolerance Node::tolerance(const Promise& promise, std::size_t row) const {
  return tolerance_for(promise, expr.type, numbers(row), results[row], offsets[row]);
}

unsigned Node::subnormal_operands(std::size_t row) const {
  unsigned which = 0;
  for (std::size_t n = 0; n < operands.size(); ++n) {
    const Type type = expr.operands[n].type;
    if (is_float(type) && is_subnormal(type, operands[n][row])) which |= 1U << n;
  }
  return which;
}

Node Node::flushed(std::size_t row, unsigned which) const {
  Node one{.expr = expr, .usual_rows = 1};
  for (std::size_t n = 0; n < operands.size(); ++n) {
    const Bits bits = operands[n][row];
    one.operands.push_back({(which >> n & 1U) != 0 ? bits & format_of(expr.operands[n].type).sign : bits});
  }
  one.apply(true, true);
  return one;
}

}  // namespace lockstep

#include "oracles/expressions/enclosure.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <set>

#include "oracles/expressions/contraction.hpp"
#include "oracles/expressions/enumerate.hpp"
#include "oracles/expressions/monotonicity.hpp"
#include "oracles/expressions/texture.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

// So many values of an operand are simply all tried.
constexpr Bits kFewValues = 8;

// With more choices than this among its operands' intervals, an operation ignores their gaps.
constexpr std::size_t kMostChoices = 256;

double width_of(const ValueRange& range) { return range.most() - range.least(); }
bool has_few(const ValueRange& range) {
  return !range.has_numbers() || range.last - range.first < kFewValues;
}

std::vector<const DialectRule*> rules_with_a_range(const Promise& promise) {
  std::vector<const DialectRule*> rules;
  for (const auto* some :
       {&promise.undefined, &promise.bounds, &promise.conditional_bounds, &promise.computed})
    std::ranges::copy_if(*some, std::back_inserter(rules),
                         [](const DialectRule* rule) { return rule->range.has_value(); });
  return rules;
}

// The values of one operand at which an operation, or what is promised of it, may change direction.
std::vector<ValueRange> cuts_of(Type type, std::size_t operand, const Promise& promise) {
  std::vector cuts{ValueRange::around_zero(type)};
  const auto cut_at = [&](double value) {
    cuts.push_back(ValueRange::of(type, round_to(type, value, Rounding::TowardZero)));
    cuts.back().widen(1);
  };
  for (const DialectRule* rule : rules_with_a_range(promise)) {
    if (rule->range->operand != operand) continue;
    for (const double end : {rule->range->from, rule->range->to, -rule->range->from, -rule->range->to})
      cut_at(end);
  }
  return cuts;
}

Column corners_of(const ValueRange& range, std::span<const ValueRange> cuts) {
  Column corners;
  const auto add_all = [&](const ValueRange& some) {
    for (Bits n = 0; some.has_numbers() && n <= some.last - some.first; ++n)
      corners.push_back(some.bits_at(some.first + n));
  };
  if (range.has_nan)
    corners = {format_of(range.type).nan, format_of(range.type).nan ^ format_of(range.type).sign};
  if (has_few(range)) {
    add_all(range);
    return corners;
  }
  corners.insert(corners.end(), {range.low(), range.high()});
  for (const ValueRange& cut : cuts) add_all(range.within(cut));
  return corners;
}

void extend(ValueRange& range, double distance) {
  if (!range.has_numbers() || distance == 0) return;
  range.add(ValueRange::between(range.type, round_to(range.type, range.least() - distance, Rounding::Down),
                                round_to(range.type, range.most() + distance, Rounding::Up)));
  range.widen(1);
}

// For a result that is always a whole number. A wide interval stays as it is.
Enclosure whole_numbers_in(const Enclosure& all) {
  const ValueRange& range = all.range;
  if (range.has_nan || !(width_of(range) < kFewValues)) return all;
  std::vector ranges{ValueRange::of(range.type, range.low()),
                     range.within(ValueRange::around_zero(range.type))};
  for (int step = 1; step <= static_cast<int>(width_of(range)); ++step)
    ranges.push_back(ValueRange::of(range.type, round_to(range.type, range.least() + step)));
  return Enclosure::union_of(std::move(ranges), all.marks);
}

// Each way to take one interval from each operand. A bool's two values are taken apart, for the sake of
// select.
std::vector<std::vector<ValueRange>> choices_among(const std::vector<Enclosures>& operands,
                                                   std::size_t element) {
  std::vector<std::vector<ValueRange>> choices(1);
  for (const Enclosures& operand : operands) {
    const Enclosure& one = operand[element];
    const std::array truths{ValueRange::of(Type::Bool, 0), ValueRange::of(Type::Bool, 1)};
    std::span<const ValueRange> ranges = one.ranges();
    if (one.range.type == Type::Bool && !one.range.is_single()) ranges = truths;
    if (choices.size() * ranges.size() > kMostChoices) ranges = {&one.range, 1};
    const std::size_t before = choices.size();
    choices.resize(before * ranges.size());
    for (std::size_t n = choices.size(); n-- > 0;) {
      if (n >= before) choices[n] = choices[n % before];
      choices[n].push_back(ranges[n / before]);
    }
  }
  return choices;
}

// One operation on the corners of many elements' operands. Each row is one choice of a corner for each
// operand.
class Corners {
 public:
  Corners(const Expr& node, const Promise& promise)
      : node_(node), promise_(promise), rows_(node.operands.size()) {
    for (std::size_t n = 0; n < rows_.size(); ++n)
      cuts_.push_back(cuts_of(node.operands[n].type, n, promise));
  }

  void add(std::vector<ValueRange> operands) {
    const Monotonicity monotonicity = monotonicity_of(node_, operands);
    const bool is_all_tried = std::ranges::all_of(operands, has_few);
    Element& element =
        elements_.emplace_back(Element{std::move(operands), monotonicity, is_all_tried, rows_[0].size()});
    if (monotonicity == Monotonicity::Unknown && !is_all_tried) return;
    std::vector<Column> corners;
    element.rows = 1;
    for (std::size_t n = 0; n < rows_.size(); ++n)
      element.rows *= corners.emplace_back(corners_of(element.operands[n], cuts_[n])).size();
    for (std::size_t n = 0, run = 1; n < rows_.size(); run *= corners[n++].size()) {
      for (std::size_t i = 0; i < element.rows; ++i)
        rows_[n].push_back(corners[n][i / run % corners[n].size()]);
    }
  }

  Enclosures enclose(const Program& alone, const Dialect& dialect) {
    results_ = std::move(enumerate(alone, rows_, rows_[0].size(), dialect).outputs[0]);
    Enclosures all(elements_.size());
    std::ranges::transform(elements_, all.begin(),
                           [&](const Element& element) { return enclosure_of(element); });
    return all;
  }

 private:
  struct Element {
    std::vector<ValueRange> operands;
    Monotonicity monotonicity;
    bool is_all_tried;
    std::size_t first_row;
    std::size_t rows = 0;
  };

  [[nodiscard]] std::vector<ValueRange> results_of(const Element& element) const {
    std::vector<ValueRange> results;
    for (std::size_t row = element.first_row; row < element.first_row + element.rows; ++row)
      std::ranges::copy(results_.ranges_at(row), std::back_inserter(results));
    return results;
  }

  [[nodiscard]] Enclosure enclosure_of(const Element& element) const {
    const Type type = node_.type;
    const bool may_be_open = !promise_.undefined.empty() || !promise_.computed.empty();
    Enclosure anything{ValueRange::all(type),
                       static_cast<Marks>(mark::kJumps | (may_be_open ? mark::kUndefined : 0))};
    Marks marks = 0;
    for (const Marks one : std::span(results_.marks).subspan(element.first_row, element.rows)) marks |= one;
    if (element.rows == 0 || (marks & (mark::kUndefined | mark::kReasons)) != 0) return anything;
    // A dialect's own meaning for an operation need not be monotonic where the operation is.
    const bool wraps = !is_float(type) && (marks & mark::kOverflow) != 0;
    if (!element.is_all_tried && (wraps || !promise_.computed.empty() || hides_numbers(element)))
      return anything;

    const bool jumps = element.monotonicity == Monotonicity::Unknown ||
                       element.monotonicity == Monotonicity::Stepwise || !is_float(type);
    const Marks steps = jumps ? mark::kJumps : Marks{0};
    const auto is_discrete = [](const ValueRange& one) { return !is_float(one.type) || one.is_single(); };
    if (element.is_all_tried && std::ranges::all_of(element.operands, is_discrete))
      return Enclosure::union_of(results_of(element), steps);
    // A float may have been passed on with more digits than its type has, so all between two results is right
    // too.
    Enclosure found{{.type = type}, steps};
    for (const ValueRange& range : results_of(element)) found.range.add(range);
    if (is_float(type) && element.monotonicity == Monotonicity::Stepwise && promise_.is_exact() &&
        promise_.computed.empty() && promise_.conditional_bounds.empty())
      return whole_numbers_in(found);
    if (element.is_all_tried || !is_float(type)) return found;
    ValueRange between{.type = type};
    for (const Bits result : std::span(results_.right).subspan(element.first_row, element.rows))
      between.add(result);
    if (element.monotonicity == Monotonicity::Sinusoidal) {
      // It leaves its chord by an eighth of the width's square, times its second derivative: pi squared at
      // most.
      const double bulge = 1.25 * width_of(element.operands[0]) * width_of(element.operands[0]);
      if (!(bulge < 1)) return anything;
      extend(between, bulge);
    }
    found.range.add(with_errors(between, element));
    return found;
  }

  // What the bounds admit for the results between the corners, where the widest may hold anywhere.
  [[nodiscard]] ValueRange with_errors(ValueRange results, const Element& element) const {
    const Type type = node_.type;
    Tolerance widest;
    for (std::size_t row = element.first_row;
         row < element.first_row + element.rows && !results_.tolerances.empty(); ++row) {
      widest.ulp = std::max(widest.ulp, results_.tolerances[row].ulp);
      widest.distance = std::max(widest.distance, results_.tolerances[row].distance);
      widest.may_overflow |= results_.tolerances[row].may_overflow;
    }
    if (!results.has_numbers()) return results;
    ValueRange range = results;
    for (const Bits end : ends_and_powers_of_two(results)) {
      for (const ValueRange& admitted :
           ranges_of({.bits = end, .ulp = widest.ulp, .may_overflow = widest.may_overflow}, type))
        range.add(admitted);
    }
    extend(results, widest.distance);
    range.add(results);
    const Bits normal = Bits{1} << fraction_bits_of(type);
    if (promise_.flushes_result &&
        range.meets(ValueRange::between(type, normal, normal | format_of(type).sign)))
      range.add(ValueRange::around_zero(type));
    return range;
  }

  // An ULP doubles at a power of two, so a bound may reach further from the first one inside than from the
  // end.
  static Column ends_and_powers_of_two(const ValueRange& range) {
    Column found{range.low(), range.high()};
    for (const Bits end : {range.low(), range.high()}) {
      const Bits power = (end | low_bits(fraction_bits_of(range.type))) + 1;
      if (power <= mask_of(range.type) && !is_nan(range.type, power) && range.holds(power))
        found.push_back(power);
    }
    return found;
  }

  // The numbers next to a domain's edge are not known, and between infinities may lie anything.
  [[nodiscard]] bool hides_numbers(const Element& element) const {
    if (!is_float(node_.type)) return false;
    std::set<bool> are_nan;
    for (std::size_t row = element.first_row; row < element.first_row + element.rows; ++row) {
      bool takes_nan = false;
      bool takes_infinity = false;
      for (std::size_t n = 0; n < rows_.size(); ++n) {
        const ValueRange& operand = element.operands[n];
        if (!is_float(operand.type)) continue;
        takes_nan |= is_nan(operand.type, rows_[n][row]);
        takes_infinity |= !operand.is_single() && is_infinite(operand.type, rows_[n][row]);
      }
      if (takes_nan) continue;
      are_nan.insert(is_nan(node_.type, results_.right[row]));
      if (takes_infinity) are_nan.insert(false);
    }
    return are_nan.size() > 1;
  }

  const Expr& node_;
  const Promise& promise_;
  std::vector<std::vector<ValueRange>> cuts_;  // for each operand
  std::vector<Column> rows_;                   // likewise
  std::vector<Element> elements_;
  Accepted results_;
};

// The real result lies between the neighbours of the rounded one. What overflowed may be any larger number.
void leave_unrounded(ValueRange& range) {
  range.widen(1);
  if (range.has_numbers() && std::isinf(width_of(range))) range = ValueRange::all(range.type);
}

}  // namespace

Enclosure Enclosure::union_of(std::vector<ValueRange> ranges, Marks marks) {
  Enclosure all{ranges[0], marks};
  if (ranges.size() == 1) return all;
  for (const ValueRange& range : ranges) all.range.add(range);
  std::erase_if(ranges, std::not_fn(&ValueRange::has_numbers));
  std::ranges::sort(ranges, {}, &ValueRange::first);
  for (const ValueRange& range : ranges) {
    if (all.parts.empty() ||
        (range.first > all.parts.back().last && range.first - all.parts.back().last > 1)) {
      all.parts.push_back(range);
    } else {
      all.parts.back().add(range);
    }
  }
  if (all.parts.size() <= 1) {
    all.parts.clear();
  } else {
    all.parts[0].has_nan = all.range.has_nan;
  }
  return all;
}

bool Enclosure::holds_every_number() const {
  const ValueRange all = ValueRange::all(range.type);
  return parts.empty() && range.first == all.first && range.last == all.last;
}

bool Enclosure::is_tight(const ValueRange& seen) const {
  constexpr double kUnitsSeen = 16;
  constexpr double kShareOfSize = 0.125;
  if (mark::is_open(marks)) return false;
  if (range.is_single()) return true;
  if ((marks & mark::kJumps) != 0 || range.has_nan || !is_float(range.type)) return false;
  const double size = std::min(std::fabs(range.least()), std::fabs(range.most()));
  return width_of(range) <= std::max(kShareOfSize * size, kUnitsSeen * width_of(seen));
}

Encloser::Encloser(const Expr& tree, const Program& program, const Dialect& dialect, Use use)
    : tree_(tree), program_(program), dialect_(dialect) {
  const std::vector<const Expr*> products = contractible_products(tree, program, dialect, use == Use::Term);
  for_each_node(tree, [&](const Expr& node) {
    if (node.operation == nullptr) return;
    Step& step = steps_[&node];
    Expr alone{node.type, node.operation};
    for (const Expr& operand : node.operands) alone.operands.push_back(step.alone.add({"", operand.type}));
    step.alone.outputs.push_back({"", {alone}});
    step.promise = dialect.promise(*node.operation, operand_type(node), node.type);
    const bool is_passed_on = &node != &tree || use != Use::Stored;
    const bool converts_a_product = !products.empty() && node.operation->signature == Signature::Conversion;
    step.may_be_unrounded =
        is_float(node.type) && is_passed_on &&
        (std::ranges::count(products, &node) != 0 || converts_a_product || step.promise.skips_rounding);
  });
}

Enclosures Encloser::enclose(const Expr& expr, const Leaves& leaves) const {
  if (expr.operation == nullptr) {
    Enclosures stored = leaves(expr);
    const Input& input = program_.inputs[expr.source];
    for (Enclosure& one : std::span(stored).first(input.route == Route::Texture ? stored.size() : 0))
      one = {ValueRange::between(expr.type, fetch_texel(input, one.range.low()),
                                 fetch_texel(input, one.range.high())),
             one.marks};
    return stored;
  }
  std::vector<Enclosures> operands;
  operands.reserve(expr.operands.size());
  for (const Expr& operand : expr.operands) operands.push_back(enclose(operand, leaves));
  return apply(expr, operands);
}

Enclosures Encloser::apply(const Expr& node, const std::vector<Enclosures>& operands) const {
  const Step& step = steps_.at(&node);
  Corners corners(node, step.promise);
  std::vector<std::size_t> counts;
  for (std::size_t i = 0; i < operands[0].size(); ++i) {
    std::vector<std::vector<ValueRange>> choices = choices_among(operands, i);
    counts.push_back(choices.size());
    for (std::vector<ValueRange>& choice : choices) corners.add(std::move(choice));
  }
  const Enclosures of_choices = corners.enclose(step.alone, dialect_);
  Enclosures found;
  for (std::size_t i = 0, first = 0; i < counts.size(); first += counts[i++]) {
    std::vector<ValueRange> ranges;
    Marks marks = counts[i] > 1 ? mark::kJumps : 0;
    for (const Enclosure& one : std::span(of_choices).subspan(first, counts[i])) {
      std::ranges::copy(one.ranges(), std::back_inserter(ranges));
      marks |= one.marks;
    }
    if (step.may_be_unrounded) std::ranges::for_each(ranges, leave_unrounded);
    for (const Enclosures& operand : operands) marks |= operand[i].marks;
    Enclosure& all = found.emplace_back(Enclosure::union_of(std::move(ranges), marks));
    if (all.range.is_single()) all.marks &= ~mark::kJumps;
    // What follows from it would only seem to have a bound, as its `abs` does.
    if (node.type != Type::Bool && all.holds_every_number()) all.marks |= mark::kUndefined;
  }
  return found;
}

}  // namespace lockstep

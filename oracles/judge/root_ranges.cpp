// Most roots grow with each of the values that they take, so the oracle is asked at the least and at the
// greatest.
#include <algorithm>
#include <cmath>
#include <optional>

#include "oracles/expressions/enclosure.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/judge/rounded.hpp"
#include "oracles/statements/roots.hpp"

namespace lockstep {
namespace {

using Ranges = std::vector<ValueRange>;

constexpr std::uint64_t kMostEnclosed = 1U << 17U;

// How often a tree reads the rounded input that it reads most.
unsigned most_reads_of_a_range(const Expr& tree, const CaseFile& file) {
  std::vector<unsigned> reads(file.inputs.size());
  for_each_node(tree, [&](const Expr& node) {
    if (node.operation == nullptr && file.is_rounded(node.input)) ++reads[node.input];
  });
  return std::ranges::max(reads);
}

// Of one result.
struct Bounds {
  Enclosure exact;          // if nothing is rounded on the way
  ValueRange in_any_order;  // with the errors of any order
  std::uint8_t reasons = 0;
};

double size_at(const ValueRange& range, Bits bits) { return std::fabs(decode(range.type, bits)); }
Bits smaller_end(const ValueRange& range) {
  return size_at(range, range.low()) < size_at(range, range.high()) ? range.low() : range.high();
}
Bits larger_end(const ValueRange& range) {
  return smaller_end(range) == range.low() ? range.high() : range.low();
}
Bits low_end(const ValueRange& range) { return range.low(); }
Bits high_end(const ValueRange& range) { return range.high(); }
Bits largest_size(const ValueRange& range) { return larger_end(range) & ~format_of(range.type).sign; }

class RootBounds {
 public:
  RootBounds(const CaseFile& file, const Dialect& dialect)
      : file_(file),
        dialect_(dialect),
        root_(*root_of(file.program)),
        combines_(root_.operation->combines),
        type_(operand_type(root_)) {
    Expr flat{root_.type, root_.operation};
    for (const Expr& operand : root_.operands) {
      const bool is_table = operands_.empty() && root_.operation->takes_table();
      flat.operands.push_back(flat_.add({"", operand.type, is_table ? Form::Table : Form::Array}));
      operands_.push_back(is_table ? table(operand.input) : enclose(operand));
    }
    flat_.outputs.push_back({"", {flat}});
  }

  // Nothing, if the root has none that are known.
  [[nodiscard]] std::vector<Bounds> all() const {
    if (!has_fixed_places()) return {};
    if (combines_.starts_with("arg")) return {places()};
    const bool multiplies = combines_ == "mul" && is_float(type_) && keeps_signs_and_range();
    const bool is_monotonic = has_root(flat_, {Signature::Gather, Signature::Shuffle}) ||
                              combines_ == "add" || combines_ == "min" || combines_ == "max" ||
                              combines_ == "store" || combines_ == "exch" ||
                              (type_ == Type::Bool && !combines_.empty());
    if (has_root(flat_, {Signature::Fetch}) || (!multiplies && !is_monotonic)) return {};
    const Expected first = answer_at(multiplies ? smaller_end : low_end);
    const Expected second = answer_at(multiplies ? larger_end : high_end);
    if (!first.is_safe || !second.is_safe) return {};
    const bool rounds = is_float(type_) && (multiplies || combines_ == "add");
    const Column sizes = rounds ? answer_at(largest_size).outputs[0] : Column{};
    std::vector<Bounds> found(first.marks.size(), {{{.type = root_.type}, jumps_}});
    for (const Expected* end : {&first, &second}) {
      for (const auto& [at, other] : end->latitudes[0].others) found[at].exact.range.add(other.bits);
      for (std::size_t at = 0; at < found.size(); ++at) found[at].exact.range.add(end->outputs[0][at]);
    }
    for (std::size_t at = 0; at < found.size(); ++at) {
      Bounds& bounds = found[at];
      const ValueRange& range = bounds.exact.range;
      take_marks(bounds, first.marks[at] | second.marks[at], rounds);
      bounds.in_any_order = rounds ? with_errors(range, sizes[at], at) : range;
    }
    return found;
  }

 private:
  // If the root `rounds`, its errors can be bounded though its order matters.
  void take_marks(Bounds& bounds, std::uint8_t marks, bool rounds) const {
    const ValueRange& range = bounds.exact.range;
    bounds.reasons = marks & mark::kReasons;
    const bool is_open =
        (marks & mark::kUndefined) != 0 && (!rounds || bounds.reasons != mark::kOrderMatters);
    const bool wraps = !is_float(type_) && (marks & mark::kOverflow) != 0;
    if (is_open || wraps || (range.has_nan && !range.is_single()))
      bounds.exact = {ValueRange::all(root_.type), true};
  }

  [[nodiscard]] Ranges table(std::size_t n) const {
    Ranges ranges;
    for (std::size_t i = 0; i < file_.inputs[n].size(); ++i)
      ranges.push_back(range_of(type_, file_.inputs[n][i], file_.place_of(n, i)));
    return ranges;
  }

  // For a tree that is too long to enclose: only single results are known.
  [[nodiscard]] Ranges evaluated(const Expr& tree) const {
    Ranges ranges(file_.count, ValueRange::all(tree.type));
    if (most_reads_of_a_range(tree, file_) != 0) return ranges;
    const Program part{.inputs = file_.program.inputs, .outputs = {{"", {tree}}}};
    const Expected found = evaluate(part, file_.inputs, file_.count, dialect_, {.needs_one_answer = true});
    for (std::uint64_t i = 0; i < file_.count; ++i) {
      if ((found.marks[i] & mark::kUndefined) == 0)
        ranges[i] = ValueRange::of(tree.type, found.outputs[0][i]);
    }
    return ranges;
  }

  Ranges enclose(const Expr& tree) {
    if (file_.count > kMostEnclosed) return evaluated(tree);
    const Encloser encloser(tree, file_.program, dialect_);
    Ranges ranges;
    for (std::uint64_t i = 0; i < file_.count; ++i) {
      const Enclosure one = encloser.enclose(
          [&](const Expr& leaf) { return stored_range(file_, leaf.input, i, leaf.component); });
      jumps_ |= one.jumps;
      ranges.push_back(one.range);
    }
    return ranges;
  }

  // The others are places, masks and lanes.
  [[nodiscard]] bool is_value(std::size_t n) const {
    return n == 0 || (n == 2 && root_.operation->takes_table());
  }

  [[nodiscard]] bool has_fixed_places() const {
    for (std::size_t n = 0; n < operands_.size(); ++n) {
      const auto is_loose = [&](const ValueRange& range) {
        return !range.is_single() && (range.has_nan || !is_value(n));
      };
      if (std::ranges::any_of(operands_[n], is_loose)) return false;
    }
    return true;
  }

  // Whether each factor has one sign, and no product of some of them can overflow or be subnormal.
  [[nodiscard]] bool keeps_signs_and_range() const {
    double up = 1;
    double down = 1;
    for (const ValueRange& range : operands_[0]) {
      if (range.has_nan || ((range.low() ^ range.high()) & format_of(type_).sign) != 0) return false;
      up *= std::max(size_at(range, larger_end(range)), 1.0);
      down *= std::min(size_at(range, smaller_end(range)), 1.0);
    }
    return 2 * up < decode(type_, format_of(type_).largest) &&
           down > decode(type_, Bits{2} << fraction_bits_of(type_));
  }

  [[nodiscard]] Expected answer_at(Bits (*end)(const ValueRange&)) const {
    std::vector<Column> columns(operands_.size());
    for (std::size_t n = 0; n < columns.size(); ++n)
      std::ranges::transform(operands_[n], std::back_inserter(columns[n]), is_value(n) ? end : low_end);
    return answer({flat_, {file_.count}, columns, file_.table}, dialect_);
  }

  // Each of n steps is off by half an ULP of a partial result, and so is the oracle's own sum. `size` is the
  // result for the values' sizes.
  [[nodiscard]] ValueRange with_errors(ValueRange range, Bits size, std::uint64_t at) const {
    const bool is_scan = has_root(flat_, {Signature::Scan, Signature::ExclusiveScan});
    const auto steps = static_cast<double>((is_scan ? at : file_.count) + 1);
    const double share = std::expm1(std::ldexp(steps, -static_cast<int>(fraction_bits_of(type_))));
    const double error = share * decode(type_, size);
    if (!(error + decode(type_, size) < decode(type_, format_of(type_).largest)))
      return ValueRange::all(type_);
    const std::array ends{decode(type_, range.low()) - error, decode(type_, range.high()) + error};
    for (const double end : ends) range.add(round_to(type_, end));
    range.widen(1);
    return range;
  }

  // Of argmin or argmax: those that no other value is sure to beat.
  [[nodiscard]] Bounds places() const {
    const bool seeks_least = combines_ == "argmin";
    const Expected at_worst = answer_at(seeks_least ? high_end : low_end);
    const Bits leader = at_worst.outputs[0][0];
    if ((at_worst.marks[0] & mark::kUndefined) != 0)
      return {{ValueRange::all(root_.type), true}, ValueRange::all(root_.type)};
    ValueRange range = ValueRange::of(root_.type, leader);
    const ValueRange& best = operands_[0][leader];
    for (std::uint64_t i = 0; i < file_.count && !best.has_nan; ++i) {
      ValueRange rival = operands_[0][i];
      if (rival.is_single() && best.is_single()) continue;
      // The two zeros are equal.
      if (is_float(type_)) rival.widen(1);
      if (rival.meets(best)) range.add(i);
    }
    return {{range, true}, range};
  }

  const CaseFile& file_;
  const Dialect& dialect_;
  const Expr& root_;
  std::string_view combines_;
  Type type_;
  Program flat_;  // the root alone
  std::vector<Ranges> operands_;
  bool jumps_ = false;
};

}  // namespace

std::vector<Ruling> judge_rounded_root(const CaseFile& file, const Dialects& dialects,
                                       const std::vector<std::size_t>& chosen) {
  const std::vector<Bounds> exact = RootBounds(file, dialects.exact).all();
  const std::vector<Bounds> lenient = RootBounds(file, dialects.whole).all();
  // Bounds take an input that is read twice for two values, and so may be out of reach.
  const bool is_reached = most_reads_of_a_range(*root_of(file.program), file) < 2;
  const auto ruling_on = [&](std::size_t i) -> Ruling {
    const ValueRange seen = file.observed_range(i);
    const std::uint64_t at = file.at + i;
    if (!exact.empty() && is_reached && exact[at].exact.range.meets(seen) && exact[at].exact.is_tight(seen))
      return {Standing::Right};
    if (lenient.empty()) return {};
    if (!lenient[at].in_any_order.meets(seen)) return {Standing::Wrong};
    return {Standing::Unjudged, lenient[at].exact.range.meets(seen) ? std::uint8_t{0} : lenient[at].reasons};
  };
  std::vector<Ruling> rulings(chosen.size());
  std::ranges::transform(chosen, rulings.begin(), ruling_on);
  return rulings;
}

}  // namespace lockstep

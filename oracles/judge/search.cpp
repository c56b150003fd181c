// Halves an element's ranges of operands until some values in them give what was seen, or none can.
#include <algorithm>

#include "oracles/expressions/enclosure.hpp"
#include "oracles/judge/judge.hpp"
#include "oracles/judge/rounded.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kMostStepsForOne = 2000;
constexpr std::uint64_t kMostSteps = 500000;

// For each input, a range for each of its components.
using Box = std::vector<std::vector<ValueRange>>;

enum class Found : std::uint8_t { Some, None, Unknown };

class Search {
 public:
  Search(const Program& program, const Dialect& dialect)
      : at_one_element_(program),
        dialect_(dialect),
        encloser_(program.outputs[0].components[0], program, dialect) {
    for (Input& input : at_one_element_.inputs) {
      if (input.form == Form::Index) input.form = Form::Array;
    }
    for_each_node(program.outputs[0].components[0], [&](const Expr& node) {
      if (node.operation == nullptr) used_.push_back(node.input);
    });
  }

  [[nodiscard]] Enclosure enclose(const Box& box) const {
    return encloser_.enclose([&](const Expr& leaf) { return box[leaf.input][leaf.component]; });
  }

  Found run(const Box& whole, const ValueRange& seen) {
    reasons = 0;
    std::vector<Box> boxes{whole};
    for (std::uint64_t steps = 0; !boxes.empty(); ++steps) {
      ++steps_;
      if (steps == kMostStepsForOne) return Found::Unknown;
      Box box = std::move(boxes.back());
      boxes.pop_back();
      if (!enclose(box).range.meets(seen)) continue;
      if (const Found found = try_middle(box, seen); found != Found::None) return found;
      // Only floats are rounded, and they have one component.
      const std::size_t widest = *std::ranges::max_element(used_, {}, [&](std::size_t n) {
        return box[n][0].is_single() ? 0 : box[n][0].last - box[n][0].first;
      });
      const ValueRange range = box[widest][0];
      if (range.is_single()) continue;
      box[widest][0].first = middle_of(range) + 1;
      boxes.push_back(box);
      box[widest][0] = {range.type, range.first, middle_of(range)};
      boxes.push_back(std::move(box));
    }
    return Found::None;
  }

  [[nodiscard]] bool is_spent() const { return steps_ > kMostSteps; }

  std::uint8_t reasons = 0;  // why the last run could not tell

 private:
  static Bits middle_of(const ValueRange& range) { return range.first + ((range.last - range.first) / 2); }

  Found try_middle(const Box& box, const ValueRange& seen) {
    std::vector<Column> columns(box.size());
    for (std::size_t n = 0; n < box.size(); ++n) {
      for (const ValueRange& range : box[n])
        columns[n].push_back(range.is_single() ? range.low() : range.bits_at(middle_of(range)));
      if (Input& input = at_one_element_.inputs[n]; input.form == Form::Literal) input.value = columns[n][0];
    }
    const Expected expected = evaluate(at_one_element_, columns, 1, dialect_);
    Column near{expected.outputs[0][0], seen.low(), seen.high()};
    for (const auto& [at, other] : expected.latitudes[0].others) near.push_back(other.bits);
    if (std::ranges::any_of(
            near, [&](Bits bits) { return is_accepted(expected, 0, seen.type, 0, seen.nearest(bits)); }))
      return Found::Some;
    reasons = expected.marks[0] & mark::kReasons;
    return (expected.marks[0] & mark::kUndefined) != 0 ? Found::Unknown : Found::None;
  }

  Program at_one_element_;
  const Dialect& dialect_;
  Encloser encloser_;
  std::vector<std::size_t> used_;
  std::uint64_t steps_ = 0;
};

}  // namespace

std::vector<Ruling> judge_rounded_elements(const CaseFile& file, const Dialects& dialects,
                                           const std::vector<std::size_t>& chosen) {
  Search exact(file.program, dialects.exact);
  Search lenient(file.program, dialects.whole);
  const auto ruling_on = [&](std::size_t i) -> Ruling {
    if (exact.is_spent() || lenient.is_spent()) return {};
    Box box(file.inputs.size());
    for (std::size_t n = 0; n < box.size(); ++n) {
      for (unsigned c = 0; c < file.program.inputs[n].components; ++c)
        box[n].push_back(stored_range(file, n, file.at + i, c));
    }
    const ValueRange seen = file.observed_range(i);
    const bool is_tight = exact.enclose(box).is_tight(seen);
    if (is_tight && exact.run(box, seen) == Found::Some) return {Standing::Right};
    const Found found = lenient.run(box, seen);
    if (found == Found::None) return {Standing::Wrong};
    if (found == Found::Some && is_tight) return {Standing::Allowed};
    return {Standing::Unjudged, found == Found::Unknown ? lenient.reasons : std::uint8_t{0}};
  };
  std::vector<Ruling> rulings(chosen.size());
  std::ranges::transform(chosen, rulings.begin(), ruling_on);
  return rulings;
}

}  // namespace lockstep

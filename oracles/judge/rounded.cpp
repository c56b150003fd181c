#include "oracles/judge/rounded.hpp"

#include <algorithm>

#include "oracles/expressions/enclosure.hpp"
#include "oracles/programs/answer.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kMostStepsForOne = 2000;
constexpr std::uint64_t kMostSteps = 500000;

// For each input, a range for each of its components.
using Box = std::vector<std::vector<ValueRange>>;

enum class Found : std::uint8_t { Some, None, Unknown };

// Halves an element's intervals of operands until some values in them give what was seen, or none can.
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
      if (node.operation == nullptr) used_.push_back(node.source);
    });
  }

  [[nodiscard]] Enclosure enclose(const Box& box) const {
    return encloser_.enclose(
        [&](const Expr& leaf) { return Enclosures{{box[leaf.source][leaf.component]}}; })[0];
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

  Marks reasons = 0;  // why the last run could not tell

 private:
  static Bits middle_of(const ValueRange& range) { return range.first + ((range.last - range.first) / 2); }

  Found try_middle(const Box& box, const ValueRange& seen) {
    std::vector<Column> columns(box.size());
    for (std::size_t n = 0; n < box.size(); ++n) {
      for (const ValueRange& range : box[n])
        columns[n].push_back(range.is_single() ? range.low() : range.bits_at(middle_of(range)));
      if (Input& input = at_one_element_.inputs[n]; input.form == Form::Literal) input.value = columns[n][0];
    }
    const Accepted accepted = evaluate(at_one_element_, columns, 1, dialect_).outputs[0];
    const bool is_met = std::ranges::any_of(accepted.ranges_at(0),
                                            [&](const ValueRange& range) { return range.meets(seen); });
    if (is_met && !mark::is_unjudged(accepted.marks[0])) return Found::Some;
    reasons = accepted.is_judged(0) ? 0 : accepted.marks[0] & mark::kReasons;
    return accepted.is_judged(0) ? Found::None : Found::Unknown;
  }

  Program at_one_element_;
  const Dialect& dialect_;
  Encloser encloser_;
  std::vector<std::size_t> used_;
  std::uint64_t steps_ = 0;
};

std::vector<Judgement> by_search(const CaseFile& file, const Dialects& dialects,
                                 const std::vector<std::size_t>& chosen) {
  Search exact(file.trial.program, dialects.exact);
  Search lenient(file.trial.program, dialects.whole);
  const auto judgement_on = [&](std::size_t i) -> Judgement {
    if (exact.is_spent() || lenient.is_spent()) return {};
    Box box(file.trial.inputs.size());
    for (std::size_t n = 0; n < box.size(); ++n) {
      const Input& input = file.trial.program.inputs[n];
      for (unsigned c = 0; c < input.components; ++c)
        box[n].push_back(range_of(input.type, input_value(input, file.trial.inputs[n], file.at + i, c),
                                  file.place_of(n, file.at + i)));
    }
    const ValueRange seen = file.observed_range(i);
    const bool is_tight = exact.enclose(box).is_tight(seen);
    if (is_tight && exact.run(box, seen) == Found::Some) return {Standing::Right};
    const Found found = lenient.run(box, seen);
    if (found == Found::None) return {Standing::Wrong};
    if (found == Found::Some && is_tight) return {Standing::Allowed};
    return {Standing::Unjudged, found == Found::Unknown ? lenient.reasons : Marks{0}};
  };
  std::vector<Judgement> judgements(chosen.size());
  std::ranges::transform(chosen, judgements.begin(), judgement_on);
  return judgements;
}

Uncertain printed_inputs(const CaseFile& file) {
  Uncertain uncertain;
  for (std::size_t n = 0; n < file.trial.inputs.size(); ++n) {
    if (!file.is_rounded(n)) continue;
    const Input& input = file.trial.program.inputs[n];
    Accepted& values = uncertain[n] = Accepted::exactly(
        input.type, input.form == Form::Literal ? Column{input.value} : file.trial.inputs[n],
        input.components);
    for (std::uint64_t at = 0; at < values.right.size(); ++at) {
      const ValueRange range = range_of(input.type, values.right[at], file.place_of(n, at));
      if (!range.is_single()) values.others.push_back({at, range});
    }
  }
  return uncertain;
}

// Intervals take a value that is read twice for two values, and so may hold results that nothing reaches.
bool reads_an_interval_twice(const CaseFile& file) {
  const Program& program = file.trial.program;
  std::vector<unsigned> reads(program.value_count());
  bool is_twice = false;
  program.for_each_expr([&](const Expr& expr) {
    for_each_node(expr, [&](const Expr& node) {
      const bool may_be_one = node.source >= program.inputs.size() || file.is_rounded(node.source);
      is_twice |= node.operation == nullptr && may_be_one && ++reads[node.source] > 1;
    });
  });
  return is_twice && !file.rounded_inputs().empty();
}

// The inputs' intervals go through the whole program once.
std::vector<Judgement> by_intervals(const CaseFile& file, const Dialects& dialects,
                                    const std::vector<std::size_t>& chosen) {
  const Uncertain inputs = printed_inputs(file);
  const Accepted exact = answer(file.trial, dialects.exact, {}, inputs).outputs[file.output];
  const Accepted lenient = answer(file.trial, dialects.whole, {}, inputs).outputs[file.output];
  const bool is_reached = !reads_an_interval_twice(file);
  const auto judgement_on = [&](std::size_t i) -> Judgement {
    const ValueRange seen = file.observed_range(i);
    const std::uint64_t at = file.at + i;
    const std::uint64_t element = at / exact.components;
    const auto is_met_in = [&](const Accepted& accepted) {
      return std::ranges::any_of(accepted.ranges_at(at),
                                 [&](const ValueRange& range) { return range.meets(seen); });
    };
    const auto is_shown_by = [&](const Accepted& accepted) {
      return is_reached && is_met_in(accepted) &&
             Enclosure{accepted.hull_at(at), accepted.marks[element]}.is_tight(seen);
    };
    if (is_shown_by(exact)) return {Standing::Right};
    if (!lenient.is_judged(element))
      return {Standing::Unjudged, static_cast<Marks>(lenient.marks[element] & mark::kReasons &
                                                     (inputs.empty() ? ~0 : ~mark::kInexactInside))};
    if (!is_met_in(lenient)) return {Standing::Wrong};
    return {is_shown_by(lenient) ? Standing::Allowed : Standing::Unjudged};
  };
  std::vector<Judgement> judgements(chosen.size());
  std::ranges::transform(chosen, judgements.begin(), judgement_on);
  return judgements;
}

}  // namespace

std::vector<Judgement> judge_rounded(const CaseFile& file, const Dialects& dialects,
                                     const std::vector<std::size_t>& chosen) {
  if (chosen.empty()) return {};
  const Program& program = file.trial.program;
  const bool is_one_expression =
      file.trial.is_by_element() && program.outputs.size() == 1 && program.outputs[0].components.size() == 1;
  return (is_one_expression ? by_search : by_intervals)(file, dialects, chosen);
}

}  // namespace lockstep

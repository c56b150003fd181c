#include "suites/fused/blame.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "engine/inputs/subject.hpp"
#include "engine/trial/trees.hpp"
#include "oracles/expressions/contraction.hpp"

namespace lockstep {
namespace {

// Each may cost a launch for each guilty operation.
constexpr std::size_t kMostContractionsFedIn = 8;

Pattern pattern_of_witness(const KnownFailure& entry) {
  return pattern_of(tree_of(entry.witness->trial.program), entry.witness->trial.program);
}

bool is_all_excused(std::span<const WrongValue> values) {
  return std::ranges::all_of(values, &WrongValue::is_excused);
}

// Whether an entry speaks of a node's operation on its own, with the types and forms that it has there.
bool speaks_of(const KnownFailure& entry, const Expr& node, const Program& program) {
  if (node.operation == nullptr) return false;
  const auto fits = [&](const Pattern& one) { return one.is_one_operation() && match(one, node, program); };
  if (std::ranges::any_of(entry.regions, fits, &Region::of) ||
      (entry.witness && fits(pattern_of_witness(entry))))
    return true;
  const Subject subject{node.operation, operand_type(node), node.type};
  return any_glob_matches(entry.cases, subject.id("edges")) ||
         std::ranges::any_of(node.operands, [&](const Expr& operand) {
           return operand.operation == nullptr &&
                  any_glob_matches(entry.cases, subject.id(name_of(program.inputs[operand.source].form)));
         });
}

// The wrong values of a part of a tree, with what the entries make of them. One that is refused has none.
std::vector<WrongValue> try_alone(const Check& check, const Trial& part, const Entries& entries) {
  try {
    const Outcome outcome = check.attempt(part);
    std::vector<WrongValue> values = wrong_values_in(outcome);
    excuse(values, part, outcome, entries, check.context().dialect);
    return values;
  } catch (const NoResult& refusal) {
    if (!can_go_on_after(refusal)) throw;
    return {};
  }
}

// What a backend gives for each guilty operation of a tree when it is asked for that alone, on the operands
// that the operations beneath would give it.
class FedTree {
 public:
  FedTree(const Check& check, const Trial& trial, const Expr& tree, const Entries& entries)
      : check_(check), trial_(trial), tree_(tree), entries_(entries) {
    feed(tree);
  }

  // Those that are right, once the oracle goes on from the wrong values that the entries excuse.
  void excuse(std::span<WrongValue> values) const {
    std::map<Operands, std::vector<WrongValue*>> by_guilty_nodes;
    for (WrongValue& value : values) {
      Operands guilty;
      if (!value.is_excused()) find_guilty(tree_, value.mismatch.element, guilty);
      if (!guilty.empty()) by_guilty_nodes[guilty].push_back(&value);
    }
    for (const auto& [guilty, group] : by_guilty_nodes) {
      std::map<const Expr*, Column> arrays;
      for (const Expr* node : guilty) arrays[node] = nodes_.at(node).values;
      const Expected expected = answer(with_tree(trial_, tree_, arrays), check_.context().dialect);
      for (WrongValue* value : group) {
        const std::uint64_t element = value->mismatch.element;
        // A wrong operand may leave the rest undefined.
        if (!expected.outputs[0].is_judged(element) ||
            expected.outputs[0].accepts(element, value->mismatch.actual))
          value->entry = nodes_.at(guilty[0]).causes.at(element);
      }
    }
  }

 private:
  struct Node {
    Column values;
    std::map<std::uint64_t, const KnownFailure*> causes;  // of the elements that are wrong
  };

  void feed(const Expr& node) {
    std::map<const Expr*, Column> arrays;
    for (const Expr& operand : node.operands) {
      if (operand.operation == nullptr) continue;
      feed(operand);
      arrays[&operand] = nodes_.at(&operand).values;
    }
    const Trial alone = with_tree(trial_, node, arrays);
    Node& fed = nodes_[&node] = {values_of({&tree_of(alone.program)}, alone, check_.context().dialect)[0]};
    Entries own = entries_;
    std::erase_if(own, [&](const KnownFailure* entry) { return !speaks_of(*entry, node, trial_.program); });
    if (own.empty()) return;
    for (const auto& [wrong, entry, region] : try_alone(check_, alone, own)) {
      if (entry == nullptr) continue;
      fed.values[wrong.element] = wrong.actual;
      fed.causes[wrong.element] = entry;
    }
  }

  // The outermost ones.
  void find_guilty(const Expr& node, std::uint64_t element, Operands& guilty) const {
    if (node.operation == nullptr) return;
    if (nodes_.at(&node).causes.contains(element)) {
      guilty.push_back(&node);
      return;
    }
    for (const Expr& operand : node.operands) find_guilty(operand, element, guilty);
  }

  const Check& check_;
  const Trial& trial_;
  const Expr& tree_;
  const Entries& entries_;
  std::map<const Expr*, Node> nodes_;
};

// The regions whose expressions bring an entry's fault into a tree. One of the first release has only its
// witness, and does not say in which other types it was seen.
std::vector<Region> triggers_of(const KnownFailure& entry) {
  std::vector<Region> regions = entry.regions;
  if (entry.witness && entry.pins_too_little()) {
    regions.push_back({.of = for_any_width(pattern_of_witness(entry))});
  } else if (entry.witness && !entry.errors.empty()) {
    regions.push_back({.of = pattern_of_witness(entry)});
  }
  // A type alone would match the array that is put in its place.
  std::erase_if(regions, [](const Region& one) { return one.of.is_leaf() && !one.of.form; });
  // One operation's wrong values can be fed in, which says more. Its error cannot, nor what does not recur.
  if (entry.errors.empty() && !entry.is_erratic())
    std::erase_if(regions, [](const Region& one) { return one.of.is_one_operation(); });
  return regions;
}

}  // namespace

// A part of a tree that one of an entry's regions matches.
struct Blame::Trigger {
  const KnownFailure* entry;
  Region region;
  const Expr* node;
  Operands operands;

  // The outermost first.
  static std::vector<Trigger> all_in(const Trial& trial, const KnownFailure& entry) {
    std::vector<Trigger> found;
    const std::vector<Region> regions = triggers_of(entry);
    for_each_node(tree_of(trial.program), [&](const Expr& node) {
      for (const Region& region : regions) {
        if (const auto operands = match(region.of, node, trial.program))
          found.push_back({&entry, region, &node, *operands});
      }
    });
    return found;
  }

  // An entry for an error says nothing of values, unless it bounds them too.
  [[nodiscard]] bool excuses_values() const {
    return entry->errors.empty() || (region.allows_any() && !region.of.is_one_operation());
  }

  // What it gives wrongly when it is asked for alone. Nothing, if the entry has no model or bounds for that.
  [[nodiscard]] std::vector<WrongValue> wrong_alone(const Check& check, const Trial& trial) const {
    if (node->operation == nullptr || (entry->model.empty() && !region.allows_any()) || region.of.is_leaf())
      return {};
    std::map<const Expr*, Column> arrays;
    for (const Expr* operand : operands) {
      if (!is_like_an_input(*operand, trial.program)) arrays[operand] = values_of({operand}, trial)[0];
    }
    return try_alone(check, with_tree(trial, *node, arrays), {entry});
  }

  struct Reach {
    std::vector<WrongValue*> values;  // the tree's unexcused ones that it may have caused
    double usual = 0;                 // how many of those it may be expected to cause
  };

  [[nodiscard]] Reach reach(std::span<WrongValue> values, const Check& check, const Trial& trial) const {
    const Points points(trial, operands);
    const Column results = values_of({node}, trial)[0];
    Reach reach;
    for (WrongValue& value : values) {
      const std::uint64_t element = value.mismatch.element;
      if (!value.is_excused() && region.has(points.at(element, node->type, results[element])))
        reach.values.push_back(&value);
    }
    if (reach.values.empty()) return reach;
    const std::vector<WrongValue> alone = wrong_alone(check, trial);
    std::set<std::uint64_t> worse_than_known;
    for (const WrongValue& value : alone) {
      if (!value.is_excused()) worse_than_known.insert(value.mismatch.element);
    }
    std::erase_if(reach.values,
                  [&](const WrongValue* one) { return worse_than_known.contains(one->mismatch.element); });
    // A tree's operands are not spread as random ones are, so they may meet the fault more often.
    reach.usual = std::min(
        static_cast<double>(reach.values.size()),
        std::max(static_cast<double>(alone.size()), region.rate * static_cast<double>(results.size())));
    return reach;
  }
};

bool can_go_on_after(const NoResult& refusal) {
  return refusal.kind != NoResult::Kind::TimedOut && refusal.kind != NoResult::Kind::Spoiled;
}

bool needs_a_tree(const KnownFailure& entry) {
  return entry.witness && entry.witness->trial.program.is_elementwise() &&
         !pattern_of_witness(entry).is_one_operation();
}

Entries Blame::suspects_in(const Trial& trial) const {
  const auto is_suspect = [&](const KnownFailure& entry) {
    bool found = (needs_a_tree(entry) && !entry.model.empty()) || !Trigger::all_in(trial, entry).empty();
    for_each_node(tree_of(trial.program),
                  [&](const Expr& node) { found |= speaks_of(entry, node, trial.program); });
    return found;
  };
  Entries entries = check_.still_failing(is_suspect);
  if (trust_ == Trust::CompleteEntries)
    std::erase_if(entries,
                  [](const KnownFailure* one) { return one->pins_too_little() && one->errors.empty(); });
  std::ranges::copy_if(also_, std::back_inserter(entries),
                       [&](const KnownFailure* one) { return is_suspect(*one); });
  return entries;
}

std::vector<WrongValue> Blame::examine(const Trial& trial, const Outcome& outcome) const {
  std::vector<WrongValue> values = wrong_values_in(outcome);
  if (values.empty() || !outcome.stray.empty()) return values;
  const Entries entries = suspects_in(trial);
  if (entries.empty()) return values;
  for (const KnownFailure* entry : entries)
    excuse_by_model(values, trial, outcome, *entry, check_.context().dialect);
  if (!is_all_excused(values)) feed_in(values, trial, entries);
  if (!is_all_excused(values)) cut_out(values, trial, entries);
  return values;
}

void Blame::feed_in(std::span<WrongValue> values, const Trial& trial, const Entries& entries) const {
  const Expr& tree = tree_of(trial.program);
  FedTree(check_, trial, tree, entries).excuse(values);
  if (is_all_excused(values)) return;
  // A fused product beneath a guilty operation gives it other operands.
  const std::vector<Expr> others =
      contractions_of(tree, check_.context().dialect).value_or(std::vector<Expr>());
  for (std::size_t n = 0; n < std::min(others.size(), kMostContractionsFedIn) && !is_all_excused(values); ++n)
    FedTree(check_, trial, others[n], entries).excuse(values);
}

void Blame::cut_out(std::span<WrongValue> values, const Trial& trial, const Entries& entries) const {
  std::optional<Trigger> first;
  std::map<WrongValue*, const KnownFailure*> causes;
  double usual = 0;
  for (const KnownFailure* entry : entries) {
    for (const Trigger& trigger : Trigger::all_in(trial, *entry)) {
      if (!trigger.excuses_values()) continue;
      const Trigger::Reach reach = trigger.reach(values, check_, trial);
      for (WrongValue* value : reach.values) causes.emplace(value, entry);
      usual += reach.usual;
      if (!first && !reach.values.empty()) first = trigger;
    }
  }
  // Any other trigger is in one of the parts that are left, and is cut out of that in turn.
  if (!first || !is_within_chance(static_cast<double>(causes.size()), usual) || !rest_passes(trial, *first))
    return;
  for (const auto& [value, entry] : causes) value->entry = entry;
}

const KnownFailure* Blame::cause_of(const Trial& trial, const std::string& error) const {
  for (const KnownFailure* entry : suspects_in(trial)) {
    if (!any_glob_matches(entry->errors, error)) continue;
    std::vector<Trigger> triggers = Trigger::all_in(trial, *entry);
    for_each_node(tree_of(trial.program), [&](const Expr& node) {
      if (!speaks_of(*entry, node, trial.program)) return;
      Trigger& trigger = triggers.emplace_back(Trigger{entry, {}, &node});
      for (const Expr& operand : node.operands) trigger.operands.push_back(&operand);
    });
    if (!triggers.empty() && rest_passes(trial, triggers[0])) return entry;
  }
  return nullptr;
}

// What is beneath the trigger, and what is above it with the right values in its place.
bool Blame::rest_passes(const Trial& trial, const Trigger& trigger) const {
  const Expr& tree = tree_of(trial.program);
  const auto passes_alone = [&](const Expr* operand) {
    return operand->operation == nullptr || operand == trigger.node || passes(with_tree(trial, *operand));
  };
  return std::ranges::all_of(trigger.operands, passes_alone) &&
         (trigger.node == &tree ||
          passes(with_tree(trial, tree, {{trigger.node, values_of({trigger.node}, trial)[0]}})));
}

// Or fails only for known reasons.
bool Blame::passes(const Trial& trial) const {
  try {
    const Outcome outcome = check_.attempt(trial);
    return outcome.stray.empty() && is_all_excused(examine(trial, outcome));
  } catch (const NoResult& refusal) {
    if (!can_go_on_after(refusal)) throw;
    return !is_failure(status_for(refusal.kind)) || cause_of(trial, first_line(refusal.what())) != nullptr;
  }
}

}  // namespace lockstep

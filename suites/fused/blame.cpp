#include "suites/fused/blame.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "oracles/contraction.hpp"
#include "suites/support/prune.hpp"
#include "suites/support/subject.hpp"

namespace lockstep {
namespace {

// Each may cost a launch for each guilty operation.
constexpr std::size_t kMostContractionsFedIn = 8;

Pattern pattern_of_witness(const KnownFailure& entry) {
  return pattern_of(tree_of(entry.witness->program), entry.witness->program);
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
                  any_glob_matches(entry.cases, subject.id(name_of(program.inputs[operand.input].form)));
         });
}

// The wrong values of a part of a tree, with what the entries make of them. One that is refused has none.
std::vector<WrongValue> try_alone(const Check& check, const Trial& part, const Entries& entries) {
  try {
    const Outcome outcome = check.attempt(part);
    std::vector<WrongValue> values = wrong_values_in(part, outcome);
    excuse(values, part, outcome, entries, check.bench().dialect);
    return values;
  } catch (const NoResult& refusal) {
    if (refusal.kind > NoResult::Kind::Failed) throw;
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
      const Expected expected = answer(with_tree(trial_, tree_, arrays).question(), check_.bench().dialect);
      for (WrongValue* value : group) {
        const std::uint64_t element = value->mismatch.element;
        // A wrong operand may leave the rest undefined.
        if ((expected.marks[element] & mark::kUndefined) != 0 ||
            is_accepted(expected, 0, tree_.type, element, value->mismatch.actual))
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
    Node& fed = nodes_[&node] = {values_of({&tree_of(alone.program)}, alone, check_.bench().dialect)[0]};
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

// The regions whose expressions bring an entry's fault into a tree. One that has no bounds of its own is
// known by its witness.
std::vector<Region> triggers_of(const KnownFailure& entry) {
  std::vector<Region> regions = entry.regions;
  if (entry.witness && entry.model.empty() && regions.empty())
    regions.push_back({.of = for_any_width(pattern_of_witness(entry))});
  // A type alone would match the array that is put in its place.
  std::erase_if(regions, [](const Region& one) { return one.of.is_leaf() && !one.of.form; });
  // One operation's wrong values can be fed in, which says more. Its error cannot.
  if (entry.errors.empty())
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
};

bool needs_a_tree(const KnownFailure& entry) {
  return entry.witness && root_of(entry.witness->program) == nullptr &&
         !pattern_of_witness(entry).is_one_operation();
}

Entries Blame::suspects_in(const Trial& trial) const {
  const auto is_suspect = [&](const KnownFailure& entry) {
    bool found = (needs_a_tree(entry) && !entry.model.empty()) || !Trigger::all_in(trial, entry).empty();
    for_each_node(tree_of(trial.program),
                  [&](const Expr& node) { found |= speaks_of(entry, node, trial.program); });
    return found;
  };
  Entries entries = check_.standing(is_suspect);
  std::ranges::copy_if(also_, std::back_inserter(entries),
                       [&](const KnownFailure* one) { return is_suspect(*one); });
  return entries;
}

std::vector<WrongValue> Blame::examine(const Trial& trial, const Outcome& outcome) const {
  std::vector<WrongValue> values = wrong_values_in(trial, outcome);
  if (values.empty() || !outcome.stray.empty()) return values;
  const Entries entries = suspects_in(trial);
  if (entries.empty()) return values;
  for (const KnownFailure* entry : entries)
    excuse_by_model(values, trial, outcome, *entry, check_.bench().dialect);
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
      contractions_of(tree, check_.bench().dialect).value_or(std::vector<Expr>());
  for (std::size_t n = 0; n < std::min(others.size(), kMostContractionsFedIn) && !is_all_excused(values); ++n)
    FedTree(check_, trial, others[n], entries).excuse(values);
}

void Blame::cut_out(std::span<WrongValue> values, const Trial& trial, const Entries& entries) const {
  std::optional<Trigger> first;
  std::map<WrongValue*, const KnownFailure*> causes;
  for (const KnownFailure* entry : entries) {
    for (const Trigger& trigger : Trigger::all_in(trial, *entry)) {
      // An entry for an error says nothing of values, unless it bounds them too.
      if (!entry->errors.empty() && (!trigger.region.allows_any() || trigger.region.of.is_one_operation()))
        continue;
      const Points points(trial, trigger.operands);
      const Column results = values_of({trigger.node}, trial)[0];
      std::optional<std::set<std::uint64_t>> worse;
      for (WrongValue& value : values) {
        const std::uint64_t element = value.mismatch.element;
        if (value.is_excused() ||
            !trigger.region.has(points.at(element, trigger.node->type, results[element])))
          continue;
        if (!worse) worse = worse_than_known(trial, trigger);
        if (worse->contains(element)) continue;
        causes.emplace(&value, entry);
        if (!first) first = trigger;
      }
    }
  }
  // Any other trigger is in one of the parts that are left, and is cut out of that in turn.
  if (!first || !rest_passes(trial, *first)) return;
  for (const auto& [value, entry] : causes) value->entry = entry;
}

// The elements at which a trigger, when it is asked for alone, goes beyond its entry's model and bounds.
std::set<std::uint64_t> Blame::worse_than_known(const Trial& trial, const Trigger& trigger) const {
  std::set<std::uint64_t> elements;
  if (trigger.node->operation == nullptr || (trigger.entry->model.empty() && !trigger.region.allows_any()) ||
      trigger.region.of.is_leaf())
    return elements;
  std::map<const Expr*, Column> arrays;
  for (const Expr* operand : trigger.operands) {
    if (!is_like_an_input(*operand, trial.program)) arrays[operand] = values_of({operand}, trial)[0];
  }
  const Trial alone = with_tree(trial, *trigger.node, arrays);
  for (const WrongValue& value : try_alone(check_, alone, {trigger.entry})) {
    if (!value.is_excused()) elements.insert(value.mismatch.element);
  }
  return elements;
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
    if (refusal.kind > NoResult::Kind::Failed) throw;
    return refusal.kind != NoResult::Kind::Failed || cause_of(trial, first_line(refusal.what())) != nullptr;
  }
}

}  // namespace lockstep

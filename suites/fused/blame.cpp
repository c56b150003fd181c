#include "suites/fused/blame.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "suites/support/subject.hpp"

namespace lockstep {
namespace {

const Expr& tree_of(const Program& program) { return program.outputs[0].components[0]; }

// The ids of the cases that ask for each of a tree's operations alone, in the forms that it has there.
std::set<std::string> parts_of(const Program& program) {
  std::set<std::string> ids;
  for_each_node(tree_of(program), [&](const Expr& node) {
    if (node.operation == nullptr) {
      if (program.inputs[node.input].form == Form::Index)
        ids.insert(Subject{&operation_named("cast"), node.type, Type::I64}.id("index"));
      return;
    }
    const Subject subject{node.operation, operand_type(node), node.type};
    ids.insert(subject.id("edges"));
    if (&node != &tree_of(program)) ids.insert(subject.id("and-back"));
    for (const Expr& operand : node.operands) {
      if (operand.operation == nullptr) ids.insert(subject.id(name_of(program.inputs[operand.input].form)));
    }
    for_each_node(node, [&](const Expr& below) {
      if (below.operation == nullptr && program.inputs[below.input].form == Form::Index)
        ids.insert(subject.id("index"));
    });
  });
  return ids;
}

// The same operations, in any type of the same kind. A pattern's array stands for any value of its kind.
bool fits(const Expr& pattern, const Program& of_pattern, const Expr& node, const Program& of_node) {
  if (is_float(pattern.type) != is_float(node.type) || is_integer(pattern.type) != is_integer(node.type))
    return false;
  if (pattern.operation == nullptr) {
    const Form form = of_pattern.inputs[pattern.input].form;
    return form == Form::Array || (node.operation == nullptr && of_node.inputs[node.input].form == form);
  }
  return pattern.operation == node.operation &&
         std::ranges::equal(pattern.operands, node.operands,
                            [&](const Expr& a, const Expr& b) { return fits(a, of_pattern, b, of_node); });
}

// Only a witness of several operations says more than the entry's cases do. Casts are too common to go by.
bool has_witness_in(const KnownFailure& entry, const Program& program) {
  if (!entry.witness) return false;
  const Expr& pattern = tree_of(entry.witness->program);
  bool says_more = false;
  for_each_node(pattern, [&](const Expr& node) {
    says_more |= node.operation != nullptr && node.operation->name != "cast";
  });
  bool found = false;
  for_each_node(tree_of(program),
                [&](const Expr& node) { found |= fits(pattern, entry.witness->program, node, program); });
  return size_of(pattern) > 1 && says_more && found;
}

std::vector<const KnownFailure*> suspects_in(const Check& check, const Program& program) {
  const std::set<std::string> parts = parts_of(program);
  return check.standing([&](const KnownFailure& entry) {
    return has_witness_in(entry, program) || std::ranges::any_of(parts, [&](const std::string& id) {
             return any_glob_matches(entry.cases, id) || any_glob_matches(entry.trees, id);
           });
  });
}

// Whatever a wrong value becomes further up, these three classes need their mark somewhere in the element.
bool could_cause(const KnownFailure& entry, std::uint8_t marks) {
  ClassSet possible = ClassSet().set();
  possible[static_cast<std::size_t>(MismatchClass::Special)] =
      (marks & (mark::kSpecial | mark::kOverflow)) != 0;
  possible[static_cast<std::size_t>(MismatchClass::Overflow)] = (marks & mark::kOverflow) != 0;
  possible[static_cast<std::size_t>(MismatchClass::Subnormal)] = (marks & mark::kSubnormal) != 0;
  return (entry.classes & possible).any();
}

}  // namespace

std::vector<const KnownFailure*> causes_of(const Check& check, const Trial& trial, const Outcome& outcome) {
  const std::vector<const KnownFailure*> suspects = suspects_in(check, trial.program);
  std::set<const KnownFailure*> causes;
  for (std::uint64_t i = 0; i < outcome.actual[0].size(); ++i) {
    if (!outcome.is_judged(i) ||
        is_accepted(outcome.expected, 0, tree_of(trial.program).type, i, outcome.actual[0][i]))
      continue;
    const auto cause = std::ranges::find_if(
        suspects, [&](const KnownFailure* entry) { return could_cause(*entry, outcome.expected.marks[i]); });
    if (cause == suspects.end()) return {};
    causes.insert(*cause);
  }
  return {causes.begin(), causes.end()};
}

std::vector<const KnownFailure*> causes_of(const Check& check, const Trial& trial, const std::string& error) {
  std::vector<const KnownFailure*> causes = suspects_in(check, trial.program);
  std::erase_if(causes, [&](const KnownFailure* entry) { return !any_glob_matches(entry->errors, error); });
  return causes;
}

}  // namespace lockstep

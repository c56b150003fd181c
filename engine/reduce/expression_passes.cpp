// Passes that make expression trees smaller. Each tries its boldest steps first.

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "base/error.hpp"
#include "engine/reduce/freeze.hpp"
#include "engine/reduce/reducer.hpp"
#include "engine/trial/rewrite.hpp"

namespace lockstep {
namespace {

// A node, by the number of its tree in the program and the operands that lead down to it.
struct Site {
  std::size_t tree = 0;
  std::size_t statements_before = 0;
  std::vector<std::size_t> path;
  Expr node;
};

void add_sites(Site site, std::vector<Site>& sites) {
  for (std::size_t n = 0; n < site.node.operands.size(); ++n) {
    Site below{site.tree, site.statements_before, site.path, site.node.operands[n]};
    below.path.push_back(n);
    add_sites(std::move(below), sites);
  }
  sites.push_back(std::move(site));
}

// The smallest first.
std::vector<Site> sites_of(const Program& program) {
  std::vector<Site> sites;
  std::size_t tree = 0;
  for (std::size_t n = 0; n < program.statements.size(); ++n) {
    for (const Expr& operand : program.statements[n].operands) add_sites({tree++, n, {}, operand}, sites);
  }
  for (const Output& output : program.outputs) {
    for (const Expr& component : output.components)
      add_sites({tree++, program.statements.size(), {}, component}, sites);
  }
  std::ranges::sort(sites, {},
                    [](const Site& site) { return std::tuple(size_of(site.node), site.tree, site.path); });
  return sites;
}

Expr& node_at(Program& program, std::size_t tree, std::span<const std::size_t> path) {
  std::vector<Expr*> trees;
  program.change_each_expr([&](Expr& expr) { trees.push_back(&expr); });
  Expr* node = trees[tree];
  for (const std::size_t n : path) node = &node->operands[n];
  return *node;
}

// Otherwise a compiler would fold the test away.
bool always_varies(const Expr& expr, const Program& program) {
  const auto varies = [&](const Expr& operand) {
    return operand.operation != nullptr || program.value(operand.source).has_shape();
  };
  bool holds = varies(expr);
  for_each_node(expr, [&](const Expr& node) {
    if (node.operation != nullptr)
      holds &=
          std::ranges::any_of(std::span(node.operands).subspan(defining_operand(*node.operation)), varies);
  });
  return holds;
}

// `fresh` gives what is to stand at a place in a site's tree. It may add to the trial.
bool offer(Reducer& reducer, const Site& site, std::span<const std::size_t> path,
           const std::function<Expr(Trial&)>& fresh) {
  return reducer.offer([&] {
    Trial trial = reducer.trial();
    Expr node = fresh(trial);
    node_at(trial.program, site.tree, path) = std::move(node);
    if (!always_varies(node_at(trial.program, site.tree, {}), trial.program))
      throw Error("a constant would be left");
    return tidied(std::move(trial), reducer.trial());
  });
}

bool freeze(Reducer& reducer, const Site& site) {
  return offer(reducer, site, site.path,
               [&](Trial& trial) { return add_frozen(trial, site.statements_before, {site.node}); });
}

// Casts there and back can only go together.
bool skip(Reducer& reducer, const Site& site, const Expr& beneath) {
  if (beneath.type == site.node.type) return offer(reducer, site, site.path, [&](Trial&) { return beneath; });
  return beneath.operands.size() == 1 && skip(reducer, site, beneath.operands[0]);
}

// Tries each site in turn, and starts again after each step.
void at_each_site(Reducer& reducer, bool largest_first, const std::function<bool(const Site&)>& step) {
  for (bool has_changed = true; has_changed;) {
    std::vector<Site> sites = sites_of(reducer.trial().program);
    if (largest_first) std::ranges::reverse(sites);
    has_changed = std::ranges::any_of(sites, step);
  }
}

// An output's own operation stays, since the wrong value is its result.
bool is_inner(const Site& site, const Program& program) {
  return site.node.operation != nullptr &&
         (!site.path.empty() || site.statements_before < program.statements.size());
}

void keep_a_subtree(Reducer& reducer) {
  at_each_site(reducer, false, [&](const Site& site) {
    return site.node.operation != nullptr && !site.path.empty() &&
           offer(reducer, site, {}, [&](Trial&) { return site.node; });
  });
}

void freeze_subtrees(Reducer& reducer) {
  at_each_site(reducer, true, [&](const Site& site) {
    return is_inner(site, reducer.trial().program) && freeze(reducer, site);
  });
}

void skip_operations(Reducer& reducer) {
  at_each_site(reducer, false, [&](const Site& site) {
    return is_inner(site, reducer.trial().program) &&
           std::ranges::any_of(site.node.operands,
                               [&](const Expr& operand) { return skip(reducer, site, operand); });
  });
}

// Then the failure no longer needs a scalar, a literal or an index.
void make_arrays(Reducer& reducer) {
  at_each_site(reducer, false, [&](const Site& site) {
    return site.node.operation == nullptr && reducer.trial().is_by_element() &&
           !reducer.trial().program.value(site.node.source).is_in_memory() && freeze(reducer, site);
  });
}

constexpr auto kPasses = std::to_array<ReducerPass>({{"keep-a-subtree", keep_a_subtree},
                                                     {"freeze-subtrees", freeze_subtrees},
                                                     {"skip-operations", skip_operations},
                                                     {"make-arrays", make_arrays}});

}  // namespace

std::span<const ReducerPass> expression_passes() { return kPasses; }

}  // namespace lockstep

#include "oracles/causes/rows.hpp"

#include <cmath>
#include <tuple>

namespace lockstep::causes {
namespace {

// Reading a formula takes longer than trying it, so each is read once for each kind of node.
class Formulas {
 public:
  Formulas(std::string_view text, Type other) : text_(text), other_(other) {}

  const std::optional<Formula>& operator()(const Expr& node) const {
    using Key = std::tuple<const Operation*, Type, Type, Type, std::string_view>;
    static thread_local std::map<Key, std::optional<Formula>> read;
    const auto [entry, is_new] =
        read.try_emplace({node.operation, operand_type(node), node.type, other_, text_});
    if (is_new) entry->second = formula_for(text_, node, other_);
    return entry->second;
  }

 private:
  std::string_view text_;  // which lasts as long as the program
  Type other_;
};

void propose_formula(ModelFitter& fitter, const Nodes& candidates, Proposal proposal, std::string_view text,
                     Type other) {
  if (!fitter.wants(proposal)) return;
  const Formulas formula_of(text, other);
  Nodes nodes = candidates;
  std::erase_if(nodes, [&](const Expr* node) { return !formula_of(*node); });
  const auto shows = [&](const Expr& node) { return fitter.could_show(node, *formula_of(node)); };
  for (const Nodes& group : groups_of(nodes, shows)) {
    Mistake mistake;
    for (const Expr* node : group) mistake.formulas[node] = &*formula_of(*node);
    const Expr& shown = **std::ranges::find_if(group, [&](const Expr* node) { return shows(*node); });
    proposal.detail = Formulas("op(_)", other)(shown)->text() + " is computed as " +
                      formula_of(shown)->text() + place_of(group, fitter);
    fitter.propose(proposal.assuming(group.size() == nodes.size() ? 0 : 1), mistake);
  }
}

}  // namespace

void propose_row(ModelFitter& fitter, const Nodes& all, const Row& row, bool excuses) {
  Nodes named;
  std::ranges::copy_if(all, std::back_inserter(named), [&](const Expr* node) {
    return row.operations.empty() || is_among(node->operation->name, row.operations);
  });
  if (named.empty()) return;
  const bool has_other = row.formulas.find("P(") != std::string_view::npos;
  const bool is_detour = has_other && row.holds != other_kind;
  // The widest type is tried first, since it is the smallest mistake.
  for (const Type other : {Type::F64, Type::F32, Type::F16, Type::BF16, Type::I32, Type::U32, Type::I64,
                           Type::U64, Type::I16, Type::U16, Type::I8, Type::U8}) {
    Nodes nodes;
    std::ranges::copy_if(named, std::back_inserter(nodes), [&](const Expr* node) {
      return row.holds({operand_type(*node), node->type, other});
    });
    const double cost =
        row.cost + (is_detour && !nodes.empty() ? cost_of_detour(fitter, operand_type(*nodes[0]), other) : 0);
    double place = 0;
    for (std::string_view rest = row.formulas; !rest.empty() && !nodes.empty();) {
      const std::string_view text = rest.substr(0, rest.find(';'));
      rest.remove_prefix(std::min(text.size() + 2, rest.size()));
      propose_formula(fitter, nodes,
                      {.id = row.id,
                       .form = std::string(text) + name_of(other),
                       .cost = cost + std::log2(++place),
                       .excuses = excuses},
                      text, other);
    }
    if (!has_other) break;
  }
}

}  // namespace lockstep::causes

// The nodes of a program that a mistake may affect.

#include <algorithm>

#include "oracles/causes/model_fitter.hpp"
#include "program/text.hpp"

namespace lockstep::causes {
namespace {

constexpr std::size_t kMostSingleNodes = 16;
constexpr std::size_t kLongestPlace = 60;

}  // namespace

std::vector<Nodes> groups_of(const Nodes& nodes, const std::function<bool(const Expr&)>& shows) {
  std::vector<Nodes> groups;
  std::size_t singles = 0;
  for (const Expr* node : nodes) {
    if (!shows(*node)) continue;
    for (const unsigned shared : {0U, 1U, 2U, 3U, 4U}) {
      Nodes group = nodes;
      std::erase_if(group, [&](const Expr* other) {
        return ((shared & 1U) != 0 && operand_type(*other) != operand_type(*node)) ||
               ((shared & 2U) != 0 && other->operation != node->operation) || (shared == 4 && other != node);
      });
      if (std::ranges::count(groups, group) == 0) groups.push_back(std::move(group));
    }
    if (++singles == kMostSingleNodes) break;
  }
  return groups;
}

Nodes nodes_of(const ModelFitter& fitter) {
  Nodes nodes;
  for (const Expr* tree : fitter.trees()) {
    for_each_node(*tree, [&](const Expr& node) {
      if (node.operation != nullptr) nodes.push_back(&node);
    });
  }
  return nodes;
}

double cost_of_detour(const ModelFitter& fitter, Type from, Type through) {
  bool is_shown = false;
  for (const Expr* tree : fitter.trees())
    for_each_node(*tree, [&](const Expr& node) { is_shown |= node.type == through; });
  if (is_shown) return 0;
  // C, and most code generators, fall back on a word.
  if (size_of(through) < 4) return 5;
  const bool flips = is_integer(from) && is_integer(through) && size_of(from) >= 4 &&
                     is_signed_integer(from) != is_signed_integer(through);
  return (flips ? 1 : 0) + (size_of(through) == 8 && size_of(from) < 8 ? 1 : 0);
}

std::string place_of(const Nodes& group, const ModelFitter& fitter) {
  if (group.size() != 1) return ", at " + std::to_string(group.size()) + " nodes";
  if (fitter.trees() == group && size_of(*group[0]) == 1) return "";
  const std::string text = to_text(*group[0], fitter.program());
  return ", at " + (text.size() > kLongestPlace ? text.substr(0, kLongestPlace) + "..." : text);
}

}  // namespace lockstep::causes

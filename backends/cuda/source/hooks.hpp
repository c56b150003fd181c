#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "program/program.hpp"

// The points at which a planted fault may change what the writer is about to write. Each *site* has facts,
// which are const, and then what may be changed. docs/faults.md lists them.
namespace lockstep::cuda {

// An element-wise operation.
struct OperationSite {
  const Expr& node;
  const Expr* const parent;                             // null at the top of an expression
  const bool is_first;                                  // among the kernel's operations
  const std::map<const Expr*, std::string>& variables;  // of the nodes that are computed so far

  std::string pattern;  // as in a Spelling
  Type held_as;

  [[nodiscard]] bool is(std::string_view name, Type type) const {
    return node.operation->name == name && operand_type(node) == type;
  }
  [[nodiscard]] bool is_integer(std::string_view name) const {
    return node.operation->name == name && !is_float(operand_type(node));
  }
  [[nodiscard]] bool casts(Type from, Type to) const { return is("cast", from) && node.type == to; }
  // If the first operand is a cast, what that casts. Otherwise null.
  [[nodiscard]] const Expr* before_cast() const {
    const Expr& operand = node.operands[0];
    return operand.operation != nullptr && operand.operation->name == "cast" ? operand.operands.data()
                                                                             : nullptr;
  }
};

// The read of an input, or of a statement's result, at the thread's element.
struct LoadSite {
  const Input& input;
  const std::size_t value;  // its number in the program
  const bool is_first;      // among the kernel's variables

  std::string text;
  std::string afterwards;  // statements that follow on the same line, and may name the variable {v}
};

// The variable that holds a load or an operation's result.
struct VariableSite {
  Type type;
};

struct LiteralSite {
  const Type type;

  Bits bits;
};

// Where in its row a load or a store goes.
struct AddressSite {
  const std::string& array;
  const bool is_first_input;
  const bool is_strided;
  const unsigned components;

  std::string x;
  unsigned component;
};

// The step from one row of an array to the next.
struct PitchSite {
  const bool is_first_input;

  std::string pitch;
};

// A place in a table, or a surface's x, as the kernel passes it on.
struct PlaceSite {
  const Statement& statement;
  const Input& table;
  const std::string& variable;  // which holds it

  std::string text;
};

struct Call {
  std::string function;
  std::vector<std::string> template_arguments;
  std::vector<std::string> arguments;
};

// The call that does a statement's work.
struct CallSite {
  const Statement& statement;

  Call call;
};

template <class Site>
using Hook = void (*)(Site& site);

struct Hooks {
  Hook<OperationSite> operation = nullptr;
  Hook<LoadSite> load = nullptr;
  Hook<VariableSite> variable = nullptr;
  Hook<LiteralSite> literal = nullptr;
  Hook<AddressSite> address = nullptr;
  Hook<PitchSite> pitch = nullptr;
  Hook<PlaceSite> place = nullptr;
  Hook<CallSite> call = nullptr;
  Hook<std::string> block_number = nullptr;  // widened, before it is multiplied by the block's size
  Hook<std::string> bounds_check =
      nullptr;                          // the condition on `first` under which a thread is past its row's end
  Hook<std::string> barrier = nullptr;  // the whole statement

  bool operator==(const Hooks&) const = default;
};

// The site as its hook leaves it.
template <class Site>
Site through(Hook<Site> hook, Site site) {
  if (hook != nullptr) hook(site);
  return site;
}

}  // namespace lockstep::cuda

#include "suites/fused/draw.hpp"

#include <algorithm>
#include <utility>

#include "base/digest.hpp"
#include "engine/cases/programs.hpp"
#include "engine/inputs/terms.hpp"
#include "engine/inputs/values.hpp"
#include "oracles/floats/format.hpp"
#include "program/generated.hpp"

namespace lockstep {
namespace {

// No multiple of a block, and enough for an index to cross zero and the ends of a byte.
constexpr std::uint64_t kElements = 601;

using Names = std::vector<std::string_view>;

// What an operand's values are for.
enum class Use : std::uint8_t { Any, Divisor, Count };

// A name that is there twice is drawn twice as often. Those that few libraries have come once, at the end.
const Names kIntegerUnary{"neg", "neg", "abs", "abs", "not", "not", "sign", "popcount", "clz"};
const Names kIntegerBinary{"add", "add", "add",       "sub",       "sub",       "sub",       "mul",
                           "mul", "mul", "and",       "and",       "or",        "or",        "xor",
                           "xor", "min", "min",       "max",       "max",       "shl",       "shl",
                           "shr", "shr", "div_floor", "div_trunc", "mod_floor", "rem_trunc", "mul_hi"};
const Names kFloatUnary{"neg", "neg", "abs", "abs", "floor", "ceil", "trunc", "rint"};
const Names kFloatBinary{"add", "add", "add", "sub", "sub", "mul", "mul", "mul", "min", "max"};
const Names kOverflowing{"add", "add", "sub", "mul", "mul", "shl"};
const Names kOfIndices{"div_trunc", "div_floor", "rem_trunc", "mod_floor", "shr", "add",
                       "sub",       "mul",       "min",       "max",       "and"};
const Names kComparisons{"eq", "ne", "lt", "le", "gt", "ge"};
const Names kBounded{"div", "div", "sqrt", "exp", "log", "sin", "tanh"};

Use use_of_second(std::string_view operation) {
  if (operation == "shl" || operation == "shr") return Use::Count;
  return operation.starts_with("div_") || operation == "mod_floor" || operation == "rem_trunc" ? Use::Divisor
                                                                                               : Use::Any;
}

class Drawer {
 public:
  Drawer(const Choose& choose, Theme theme) : choose_(choose), theme_(theme) {}

  Trial draw(Type type) {
    // Small trees come more often: their faults are easier to read, and fewer of their elements are
    // undefined.
    const unsigned most = below(kMostOperations + 4);
    const unsigned size = kFewestOperations + std::min(below(kMostOperations - 1), most);
    Expr tree = is_float(type) && below(4) == 0 ? bounded(type, size) : grow(type, size);
    trial_.program.outputs.push_back({"out", {std::move(tree)}});
    return dense_trial(std::move(trial_.program), {kElements}, std::move(trial_.inputs));
  }

 private:
  unsigned below(std::uint64_t limit) { return static_cast<unsigned>(choose_(limit)); }

  template <class Thing>
  Thing one_of(const std::vector<Thing>& things) {
    return things[below(things.size())];
  }

  bool favours(Theme theme) { return below(theme == theme_ ? 2 : 10) == 0; }

  Expr bounded(Type type, unsigned size) {
    const std::string_view operation = size_of(type) == 2 ? "div" : one_of(kBounded);
    return operation == "div" ? binary(operation, type, size - 1) : call(operation, {grow(type, size - 1)});
  }

  // With that many operations, and a value that changes from element to element.
  Expr grow(Type type, unsigned size) {
    if (size == 0) return varying(type, Use::Any);
    std::vector<Type> narrower = number_types();
    std::erase_if(narrower, [&](Type other) {
      return size_of(other) >= size_of(type) || is_float(other) != is_float(type);
    });
    if (size >= 2 && !narrower.empty() && favours(Theme::RoundTrips)) {
      const Type through = one_of(narrower);
      return convert(type, convert(through, grow(type, size - 2)));
    }
    if (is_integer(type) && size >= 2 && !narrower.empty() && favours(Theme::Widening)) {
      const Type narrow = one_of(narrower);
      return convert(type, binary(one_of(kOverflowing), narrow, size - 2));
    }
    if (is_integer(type) && favours(Theme::Indices)) {
      const std::string_view operation = one_of(kOfIndices);
      Expr first = size == 1 ? index(type) : grow(type, size - 1);
      return call(operation, {std::move(first), constant(type, use_of_second(operation), Form::Literal)});
    }
    return ordinary(type, size);
  }

  Expr ordinary(Type type, unsigned size) {
    const unsigned kind = below(10);
    if (kind == 0) return converted(type, size);
    if (kind == 1 && size >= 2) return compared(type, size);
    if (kind > 3) return binary(one_of(is_float(type) ? kFloatBinary : kIntegerBinary), type, size - 1);
    const std::string_view operation = one_of(is_float(type) ? kFloatUnary : kIntegerUnary);
    return call(operation, {grow(type, size - 1)});
  }

  // Few floats fit an integer type, so that cast is rarer.
  Expr converted(Type type, unsigned size) {
    std::vector<Type> others = number_types();
    const bool from_floats = below(is_float(type) ? 2 : 6) == 0;
    std::erase_if(others, [&](Type other) { return other == type || is_float(other) != from_floats; });
    return convert(type, grow(one_of(others), size - 1));
  }

  Expr compared(Type type, unsigned size) {
    const unsigned in_condition = is_float(type) ? size - 2 : below(size - 1);
    Expr condition = binary(one_of(kComparisons), type, in_condition);
    if (is_float(type) || (in_condition == size - 2 && below(2) == 0))
      return convert(type, std::move(condition));
    Expr choice = binary("add", type, size - 2 - in_condition);
    return call("select", {std::move(condition), choice.operands[0], choice.operands[1]});
  }

  // `size` is that of both operands together.
  Expr binary(std::string_view operation, Type type, unsigned size) {
    const Use use = use_of_second(operation);
    const unsigned second = use == Use::Any ? below(size + 1) : 0;
    std::vector<Expr> operands{grow(type, size - second)};
    if (second != 0) {
      operands.push_back(grow(type, second));
    } else if (const unsigned form = below(5); form < 3) {
      operands.push_back(constant(type, use, form == 0 ? Form::Scalar : Form::Literal));
    } else {
      operands.push_back(varying(type, use));
    }
    if (use == Use::Any && below(2) == 0) std::swap(operands[0], operands[1]);
    return call(operation, std::move(operands));
  }

  Expr add(Input input, Column column = {}) {
    input.name = name_of_input(trial_.inputs.size());
    trial_.inputs.push_back(std::move(column));
    return trial_.program.add(std::move(input));
  }

  Expr constant(Type type, Use use, Form form) {
    Bits value = below(width_of(type));
    if (use == Use::Divisor) {
      value = from_signed(type, one_of<std::int64_t>({2, 3, 4, 7, 10, 32, 64, 100, -2, -3, -8}));
    } else if (is_float(type)) {
      value = round_to(type, one_of<double>({0, 1, -1, 2, 0.5, 3, 0.1, -7.25, 1000}));
    } else if (use == Use::Any) {
      value = below(3) == 0 ? one_of(edge_values(type)) : from_signed(type, std::int64_t{below(20)} - 6);
    }
    return form == Form::Literal ? add({.type = type, .form = form, .value = value})
                                 : add({.type = type, .form = form}, {value});
  }

  Expr index(Type type) {
    const auto largest = static_cast<std::int64_t>(largest_of(type));
    const auto start = one_of<std::int64_t>({0, 0, -64, -64, -300, -1, 5, largest - 100});
    const auto step =
        one_of<std::int64_t>({1, 1, 1, 1, 2, 3, -1, -7, 65537, 4194305, 0x7fffffff, 0x100000001});
    return add({.type = type,
                .form = Form::Index,
                .value = from_signed(type, start),
                .step = from_signed(type, step)});
  }

  // An input that is used twice invites a compiler to simplify.
  Expr varying(Type type, Use use) {
    if (use == Use::Any && is_integer(type) && favours(Theme::Indices)) return index(type);
    const std::vector<Input>& inputs = trial_.program.inputs;
    const auto earlier = std::ranges::find_if(
        inputs, [&](const Input& one) { return one.type == type && one.form == Form::Array; });
    if (use == Use::Any && earlier != inputs.end() && below(4) == 0)
      return trial_.program.read(static_cast<std::size_t>(earlier - inputs.begin()));
    return add({.type = type}, values(type, use, choose_(UINT64_MAX)));
  }

  // At each element all arrays are small, or all are edges, or all are anything. The small ones keep a deep
  // tree defined.
  static Column values(Type type, Use use, std::uint64_t stream) {
    const Column edges = edge_values(type);
    Column column(kElements);
    for (std::uint64_t i = 0; i < kElements; ++i) {
      const Bits bits = random_bits(stream, i);
      const auto small =
          static_cast<std::int64_t>(bits % 41) - (type >= Type::U8 && type <= Type::U64 ? 0 : 20);
      const std::array kinds{
          is_float(type) ? round_to(type, static_cast<double>(small) / 3) : from_signed(type, small),
          edges[bits % edges.size()], spread_value(type, bits)};
      column[i] = use == Use::Count ? bits % width_of(type) : kinds.at(i % 3);
      if (use == Use::Divisor && column[i] == 0) column[i] = 1;
    }
    return column;
  }

  const Choose& choose_;
  Theme theme_;
  Trial trial_;
};

}  // namespace

Trial draw_tree(const Choose& choose, Theme theme, Type type) { return Drawer(choose, theme).draw(type); }

}  // namespace lockstep

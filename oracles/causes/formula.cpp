#include "oracles/causes/formula.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <utility>

#include "oracles/expressions/meaning.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep::causes {
namespace {

constexpr Operation kBits{"bits", Signature::Conversion, nullptr};
constexpr Operation kFlush{"flush", Signature::Unary, nullptr};
constexpr Operation kEuclid{"euclid", Signature::Binary, nullptr};

// For fewer values than this, the fast path's tiles cost more than MPFR does.
constexpr std::size_t kFewValues = 16;

constexpr std::size_t kOperands = 3;

const Operation* find_operation(std::string_view name) {
  for (const Operation* own : {&kBits, &kFlush, &kEuclid}) {
    if (own->name == name) return own;
  }
  const auto found = std::ranges::find(operations(), name, &Operation::name);
  return found == operations().end() ? nullptr : &*found;
}

bool is_directed(std::string_view name) {
  return name.size() > 3 && is_among(name.substr(name.size() - 3), "_rn _rz _ru _rd");
}

// The oracle has more meanings than backends are asked for.
bool has_meaning(const Operation& operation, Type type) {
  if (operation.serves == nullptr || operation.name == "select") return true;
  if (type == Type::Bool && is_among(operation.name, "and or not ne")) return true;
  return operation.serves(type) || (is_float(type) && is_directed(operation.name));
}

Bits constant_value(std::string_view word, Type type, Type of_node) {
  if (word == "W" || word == "H") return converted(Type::U8, type, width_of(of_node) / (word == "H" ? 2 : 1));
  const std::string digits(word);
  if (!is_float(type)) {
    if (word == "MAX" || word == "MIN") return word == "MAX" ? largest_of(type) : smallest_of(type);
    return from_signed(type, std::strtoll(digits.c_str(), nullptr, 0));
  }
  const Format& format = format_of(type);
  if (word == "MAX" || word == "MIN") return format.largest | (word == "MIN" ? format.sign : 0);
  return word == "TINY" ? Bits{1} << format.fraction_bits
                        : round_to(type, std::strtod(digits.c_str(), nullptr));
}

class Reader {
 public:
  Reader(std::string_view text, const Expr& node, Type other)
      : rest_(text), node_(node), type_(operand_type(node)), other_(other) {
    for (std::size_t n = 0; n < kOperands; ++n) names_.inputs.push_back({name_of_input(n)});
  }

  std::optional<Formula> read() {
    Expr expr = with_type(term(), node_.type);
    if (!fits_ || expr.type != node_.type) return std::nullopt;
    return Formula{std::move(names_), std::move(expr)};
  }

 private:
  // A constant has no type until its neighbours are known.
  struct Term {
    Expr expr;
    std::string_view constant;
  };

  bool skip(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' ', 1), rest_.size()));
    return true;
  }

  [[nodiscard]] Expr operand(std::size_t n) const { return {.type = node_.operands.at(n).type, .source = n}; }

  Expr with_type(Term term, Type type) {
    if (term.constant.empty()) return std::move(term.expr);
    const bool is_width = term.constant == "W" || term.constant == "H";
    return names_.add({is_width ? std::to_string(constant_value(term.constant, Type::U8, type_))
                                : std::string(term.constant),
                       type, Form::Literal, constant_value(term.constant, type, type_)});
  }

  [[nodiscard]] std::optional<Type> type_named(std::string_view word) const {
    if (word.size() != 1) return find_type(word);
    const std::array types{type_,
                           node_.type,
                           other_,
                           signed_type(size_of(type_)),
                           unsigned_type(size_of(type_)),
                           other_signedness(type_),
                           other_signedness(node_.type)};
    return types.at(std::string_view("TRPSUOQ").find(word[0]));
  }

  Term term() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of("(,)"));
    rest_.remove_prefix(word.size());
    if (!skip('(')) {
      if (word == "_") return {operand(hole_)};
      return is_among(word, "a b c") ? Term{operand(static_cast<std::size_t>(word[0] - 'a'))}
                                     : Term{{}, word};
    }
    const bool is_own = word == "op" || word.starts_with("op_");
    std::vector<Expr> operands = is_own ? own_operands() : listed_operands(word == "select" ? 1 : 0);
    skip(')');
    if (!is_own) return {named(word, std::move(operands))};
    std::string_view name = node_.operation->name;
    if (word != "op" && is_directed(name)) name.remove_suffix(3);
    return {applied(std::string(name).append(word.substr(2)), node_.type, std::move(operands))};
  }

  // Those from number `first` on share a type.
  std::vector<Expr> listed_operands(std::size_t first) {
    std::vector<Term> terms{term()};
    while (skip(',')) terms.push_back(term());
    const auto typed = std::find_if(terms.begin() + static_cast<std::ptrdiff_t>(first), terms.end(),
                                    [](const Term& one) { return one.constant.empty(); });
    const Type type = typed == terms.end() ? type_ : typed->expr.type;
    std::vector<Expr> operands;
    for (Term& one : terms) operands.push_back(with_type(std::move(one), type));
    return operands;
  }

  std::vector<Expr> own_operands() {
    const std::string_view start = rest_;
    const std::size_t outer = hole_;
    std::vector<Expr> operands;
    for (hole_ = 0; hole_ < node_.operands.size(); ++hole_) {
      if (operand(hole_).type != type_) {
        operands.push_back(operand(hole_));
        continue;
      }
      rest_ = start;
      std::vector<Expr> listed = listed_operands(0);
      if (listed.size() == 1) {
        operands.push_back(std::move(listed[0]));
        continue;
      }
      operands = std::move(listed);
      break;
    }
    hole_ = outer;
    return operands;
  }

  Expr named(std::string_view word, std::vector<Expr> operands) {
    if (const std::optional<Type> type = type_named(word)) return cast_to(*type, std::move(operands[0]));
    if (!word.starts_with("bits_") && !word.starts_with("cast_"))
      return applied(word, type_, std::move(operands));
    const std::size_t last = word.rfind('_');
    return applied(word.substr(0, last), type_named(word.substr(last + 1)).value(), std::move(operands));
  }

  // `to` is for a conversion.
  Expr applied(std::string_view name, Type to, std::vector<Expr> operands) {
    const Operation* operation = find_operation(name);
    fits_ &= operation != nullptr;
    if (!fits_) return {};
    const Type type = operands.at(defining_operand(*operation)).type;
    const bool converts = operation->signature == Signature::Conversion;
    fits_ = has_meaning(*operation, type) && (!is_directed(name) || is_float(type) || is_float(to)) &&
            std::ranges::equal(operands, operand_types(*operation, type), {}, &Expr::type);
    return node_of(*operation, converts ? to : result_type_of(*operation, type), std::move(operands));
  }

  std::string_view rest_;
  const Expr& node_;
  Type type_;
  Type other_;
  Program names_;
  std::size_t hole_ = 0;
  bool fits_ = true;
};

Bits euclid(Type type, Bits a, Bits b) {
  const Operation& remainder = operation_named("rem_trunc");
  while (a != 0) b = std::exchange(a, answer_of(remainder, type, type, std::array{b, a}).bits);
  return b;
}

Bits own_result(const Expr& node, std::span<const Column> operands, std::size_t i) {
  const Bits a = operands[0][i];
  if (node.operation == &kBits) return a & mask_of(node.type);
  if (node.operation == &kEuclid) return euclid(node.type, a, operands[1][i]);
  if (node.operation != &kFlush) return operands[a != 0 ? 1 : 2][i];
  return is_float(node.type) && is_subnormal(node.type, a) ? a & format_of(node.type).sign : a;
}

}  // namespace

std::optional<Formula> formula_for(std::string_view text, const Expr& node, Type other) {
  return Reader(text, node, other).read();
}

Column results_of(const Expr& node, std::span<const Column> operands, std::vector<Conditions>& met) {
  const Operation& operation = *node.operation;
  Column results(operands[0].size());
  met.assign(results.size(), 0);
  if (operation.serves == nullptr || operation.name == "select") {
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = own_result(node, operands, i);
    return results;
  }
  const Type type = operand_type(node);
  const bool is_usual =
      operation.serves(type) && (operation.converts == nullptr || operation.converts(type, node.type));
  Application application{&operation, type, node.type, {},
                          results,    met,  {},        results.size() < kFewValues || !is_usual};
  for (std::size_t n = 0; n < kOperands; ++n)
    application.operands.at(n) = operands[n < operands.size() ? n : 0].data();
  meaning_of(operation, type, node.type)(application);
  return results;
}

Expr node_of(const Operation& operation, Type result, std::vector<Expr> operands) {
  return {result, &operation, std::move(operands)};
}

Expr cast_to(Type type, Expr value) { return value.type == type ? value : convert(type, std::move(value)); }

Bits converted(Type from, Type to, Bits value) {
  if (is_float(from) && is_float(to)) return round_to(to, decode(from, value));
  if (is_float(to)) return round_to(to, is_negative(from, value), magnitude_of(from, value), 0);
  static const Operation& cast = operation_named("cast");
  return answer_of(cast, from, to, std::array{value}).bits;
}

Type signed_type(unsigned bytes) { return other_signedness(unsigned_type(bytes)); }

Type other_signedness(Type type) {
  const auto* found = std::ranges::find(kIntegerTypes, type);
  if (found == kIntegerTypes.end()) return type;
  return kIntegerTypes.at((static_cast<std::size_t>(found - kIntegerTypes.begin()) + 4) %
                          kIntegerTypes.size());
}

}  // namespace lockstep::causes

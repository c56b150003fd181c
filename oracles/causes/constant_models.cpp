// Mistakes in the value that a kernel gets for a scalar or a literal.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include <fmt/core.h>

#include "oracles/causes/evidence.hpp"
#include "oracles/causes/misread.hpp"
#include "oracles/expressions/meaning.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep::causes {
namespace {

constexpr std::size_t kMostValuesSolved = 4;

bool is_constant(const Input& input) { return input.form == Form::Scalar || input.form == Form::Literal; }

void propose_narrow_arguments(ModelFitter& fitter) {
  for (const Type narrow :
       {Type::I32, Type::U32, Type::F32, Type::F64, Type::I16, Type::U16, Type::F16, Type::I8, Type::U8}) {
    for (const Form form : {Form::Scalar, Form::Literal, Form::Index}) {
      if (std::ranges::count(fitter.program().inputs, form, &Input::form) == 0) continue;
      const std::string text = "the " + name_of(form) + " passes through " + name_of(narrow);
      propose_misread(
          fitter,
          Proposal{"argument-narrowed", text}.assuming(0.5 + cost_of_detour(fitter, Type::I64, narrow)),
          [&](const Input& input, Bits bits) -> std::optional<Bits> {
            const bool loses = is_float(input.type) == is_float(narrow)
                                   ? size_of(narrow) < size_of(input.type)
                                   : is_float(narrow) && size_of(narrow) >= 4;
            if (input.form != form || !loses) return std::nullopt;
            return converted(narrow, input.type, converted(input.type, narrow, bits));
          });
    }
  }
}

void propose_wrapped_bounds(ModelFitter& fitter) {
  for (const Input& array : fitter.program().inputs) {
    if (is_constant(array) || array.type == Type::Bool) continue;
    propose_misread(fitter, {"bounds-wrapped", "each constant is first converted to " + name_of(array.type)},
                    [&](const Input& input, Bits bits) -> std::optional<Bits> {
                      if (!is_constant(input) || input.type == array.type || input.type == Type::Bool)
                        return std::nullopt;
                      return converted(array.type, input.type, converted(input.type, array.type, bits));
                    });
  }
}

double with_digits(double value, int digits) {
  return std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
}

void propose_misprints(ModelFitter& fitter) {
  const auto propose = [&](const Proposal& proposal, const std::function<double(double)>& printed) {
    propose_misread(fitter, proposal, [&](const Input& input, Bits bits) -> std::optional<Bits> {
      if (!is_constant(input) || !is_float(input.type)) return std::nullopt;
      return round_to(input.type, printed(decode(input.type, bits)));
    });
  };
  propose(Proposal{"zero-sign", "a constant -0 reaches the kernel as +0"}.assuming(-0.5).explaining_only(),
          [](double value) { return value == 0 ? 0 : value; });
  propose(Proposal{"float-through-integer", "a constant reaches the kernel as an integer"}.explaining_only(),
          [](double value) { return std::trunc(value); });
  propose({"literal-misprinted", "it has 6 decimals, as from %f or std::to_string"},
          [](double value) { return std::strtod(fmt::format("{:f}", value).c_str(), nullptr); });
  for (const int digits : {6, 7, 8, 9, 15, 16}) {
    propose(
        Proposal{"literal-misprinted", fmt::format("it has {} digits", digits)}.assuming(digits == 6 ? 0 : 2),
        [=](double value) { return with_digits(value, digits); });
  }
}

// The shortest decimal that rounds to a value, which is what its author most likely wrote.
double as_written(Type type, Bits bits) {
  const double value = decode(type, bits);
  for (int digits = 1; digits < 17 && std::isfinite(value); ++digits) {
    if (round_to(type, with_digits(value, digits)) == bits) return with_digits(value, digits);
  }
  return value;
}

// Constants of one type are held in a wider one, and so is what is computed from them alone.
struct Folding {
  const Program& program;
  Type type;
  Type wide;
  bool spreads;  // to the operation that takes a constant and an array

  [[nodiscard]] bool is_folded(const Expr& expr) const {
    if (expr.operation == nullptr) return is_constant(program.inputs[expr.source]);
    return std::ranges::all_of(expr.operands, [&](const Expr& operand) { return is_folded(operand); });
  }

  // The result has the node's own type, or else the wide one.
  [[nodiscard]] Expr widened(const Expr& expr) const {
    if (expr.operation == nullptr)
      return expr.type == type && is_folded(expr) ? Expr{.type = wide, .source = expr.source} : expr;
    std::vector<Expr> operands;
    for (const Expr& operand : expr.operands) operands.push_back(widened(operand));
    const bool is_wide = !std::ranges::equal(operands, expr.operands, {}, &Expr::type, &Expr::type) &&
                         (spreads || is_folded(expr)) && operand_type(expr) == type &&
                         expr.operation->serves(wide);
    const std::vector<Type> types = operand_types(*expr.operation, is_wide ? wide : operand_type(expr));
    for (std::size_t n = 0; n < operands.size(); ++n) operands[n] = cast_to(types[n], std::move(operands[n]));
    const bool keeps_type = !is_wide || expr.operation->signature == Signature::Conversion;
    Expr node = node_of(*expr.operation, keeps_type ? expr.type : result_type_of(*expr.operation, wide),
                        std::move(operands));
    return is_folded(expr) ? node : cast_to(expr.type, std::move(node));
  }
};

// `shift` is in ULP: a constant may have been written as anything that rounds to it.
void propose_folding(ModelFitter& fitter, const Folding& folding, double shift) {
  const Type type = folding.type;
  const auto load = [&](std::size_t n, std::uint64_t element, unsigned c) {
    const Bits bits = fitter.loaded(n, element, c);
    if (!is_constant(fitter.input(n)) || fitter.input(n).type != type) return bits;
    if (!is_float(type)) return converted(type, folding.wide, bits);
    return round_to(folding.wide, shift == 0 || is_zero(type, bits)
                                      ? as_written(type, bits)
                                      : decode(type, bits) + (shift * ulp_of(type, bits)));
  };
  std::string form = fmt::format("{} constants are {} in {}", name_of(type),
                                 folding.spreads ? "used" : "folded", name_of(folding.wide));
  if (shift != 0)
    form +=
        fmt::format(", if they were written {} what {} holds", shift > 0 ? "above" : "below", name_of(type));
  fitter.propose(
      Proposal{"literal-too-wide", form}.assuming((shift == 0 ? 0 : 2) + (folding.spreads ? 0.5 : 0)),
      {.rewrite = [&](const Expr& tree) { return cast_to(tree.type, folding.widened(tree)); }, .load = load});
}

void propose_foldings(ModelFitter& fitter) {
  std::set<Type> types;
  for (const Input& input : fitter.program().inputs) {
    if (is_constant(input) && input.type != Type::Bool && size_of(input.type) < 8) types.insert(input.type);
  }
  for (const Type type : types) {
    const Program& program = fitter.program();
    if (!is_float(type)) {
      propose_folding(fitter, {program, type, Type::I64, false}, 0);
      continue;
    }
    for (const double shift : {0.0, 0.5, -0.5})
      propose_folding(fitter, {program, type, Type::F64, false}, shift);
    propose_folding(fitter, {program, type, Type::F64, true}, 0);
    if (size_of(type) < 4) propose_folding(fitter, {program, type, Type::F32, true}, 0);
  }
}

// What a constant would have to be, if one operation joined it to another input.
std::set<Bits> solutions_for(const ModelFitter& fitter, Type type) {
  std::set<Bits> found{0, converted(Type::U8, type, 1)};
  std::size_t solved = 0;
  for (const Value& value : fitter.values()) {
    if (!value.is_wrong || value.type != type) continue;
    found.insert(value.bits);
    for (std::size_t n = 0; n < fitter.program().inputs.size(); ++n) {
      if (fitter.input(n).type != type) continue;
      const Bits other = fitter.stored(n, value.element, 0);
      for (const char* name :
           {"add", "sub", "mul", is_float(type) ? "div" : "div_trunc", is_float(type) ? "sub" : "xor"}) {
        found.insert(answer_of(operation_named(name), type, type, std::array{value.bits, other}).bits);
        found.insert(answer_of(operation_named(name), type, type, std::array{other, value.bits}).bits);
      }
    }
    if (++solved == kMostValuesSolved) break;
  }
  return found;
}

void propose_stale_operands(ModelFitter& fitter) {
  if (!fitter.is_by_element()) return;
  const std::vector<Input>& inputs = fitter.program().inputs;
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    // With nothing else to vary, this would only say again that the result is wrong.
    if (!is_constant(inputs[n]) || inputs[n].type == Type::Bool || std::ranges::all_of(inputs, is_constant))
      continue;
    const Type type = inputs[n].type;
    for (const Bits stale : solutions_for(fitter, type)) {
      const Proposal proposal{"stale-operand", to_decimal(type, stale),
                              inputs[n].name + " is taken to be " + to_decimal(type, stale)};
      fitter.propose(proposal.assuming(length_of(type, stale) + (inputs[n].form == Form::Literal ? 4 : 2)),
                     {.load = [&](std::size_t k, std::uint64_t element, unsigned c) {
                       return k == n ? stale : fitter.loaded(k, element, c);
                     }});
    }
  }
}

}  // namespace

void propose_constants(ModelFitter& fitter) {
  propose_narrow_arguments(fitter);
  if (std::ranges::none_of(fitter.program().inputs, is_constant)) return;
  propose_wrapped_bounds(fitter);
  propose_misprints(fitter);
  propose_foldings(fitter);
  propose_stale_operands(fitter);
}

}  // namespace lockstep::causes

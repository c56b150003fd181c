// Every float operation gives the correctly rounded result, or one as near to it as the dialect promises.

#include "engine/cases/variants.hpp"
#include "engine/inputs/float_values.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

bool divides(const Subject& subject) {
  const std::string_view name = subject.operation->name;
  return name.find("div") != std::string_view::npos ||
         subject.is_one_of({"rem_trunc", "mod_floor", "rem_nearest"});
}

// Those that compilers rewrite when an operand is constant: x / 13, x + 0, x * 0, x ^ 2.
bool is_often_rewritten(const Subject& subject) {
  return subject.is_one_of(
      {"add", "sub", "mul", "div", "fma", "div_floor", "mod_floor", "pow", "min", "max", "clip", "select"});
}

// Those that hardware has for two lanes.
bool has_packed_form(const Subject& subject) {
  return size_of(subject.type) == 2 && !subject.is_minor() &&
         !subject.is_one_of({"sign", "copysign", "div_trunc", "div_floor", "rem_trunc", "mod_floor",
                             "round_away", "isinf", "isfinite", "signbit", "clip", "select"});
}

}  // namespace

void add_float_cases(std::vector<Case>& cases) {
  for (const Subject& subject : subjects_of("float")) {
    const Type type = subject.type;
    const auto arity = static_cast<unsigned>(subject.types().size());
    Variants add(cases, subject);
    add.basics(523);
    if (!subject.is_one_of({"ldexp", "clip", "select"}))
      add.chosen("ties", [=] { return ties_for(type, arity); });
    if (divides(subject)) add.chosen("multiples", [=] { return near_multiples(type); });
    if (is_often_rewritten(subject)) add.constants(type == Type::F32 ? Tier::Quick : Tier::Nightly);
    add.sweep();
    if (has_packed_form(subject)) add.packed();
  }
}

}  // namespace lockstep

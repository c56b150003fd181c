// Every conversion to or from a float rounds once, in the mode that its name says.

#include "engine/cases/programs.hpp"
#include "engine/cases/variants.hpp"
#include "engine/check/check.hpp"
#include "engine/inputs/float_values.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

// In one program, where a compiler may take the pair for nothing.
Case there_and_back(const Subject& subject) {
  const auto programs = [subject] {
    Program program = subject.program();
    Expr& node = program.outputs[0].components[0];
    node = convert(subject.type, node);
    return std::vector{program};
  };
  return for_each_program(subject.id("and-back"), Tier::Quick, programs,
                          [subject](Check& check, const Program& program) {
                            const Column values = ties_for_conversion(subject.type, subject.to);
                            check.expect(dense_trial(program, {values.size()}, {values}));
                          });
}

}  // namespace

void add_conversion_cases(std::vector<Case>& cases) {
  for (const Subject& subject : subjects_of("convert")) {
    Variants add(cases, subject);
    add.basics(1031);
    if (size_of(subject.type) > 1)
      add.chosen("ties",
                 [subject] { return std::vector<Column>{ties_for_conversion(subject.type, subject.to)}; });
    if (subject.is_one_of({"cast"}) && is_float(subject.type) && is_float(subject.to) &&
        size_of(subject.to) < size_of(subject.type))
      cases.push_back(there_and_back(subject));
    add.sweep();
  }
}

}  // namespace lockstep

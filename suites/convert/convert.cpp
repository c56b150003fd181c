// Every conversion to or from a float rounds once, in the mode that its name says.

#include "suites/suites.hpp"
#include "suites/support/float_values.hpp"
#include "suites/support/variants.hpp"

namespace lockstep {

void add_conversion_cases(std::vector<Case>& cases) {
  for (const Subject& subject : subjects_of("convert")) {
    Variants add(cases, subject);
    add.basics(1031);
    if (size_of(subject.type) > 1)
      add.chosen("ties",
                 [subject] { return std::vector<Column>{ties_for_conversion(subject.type, subject.to)}; });
    add.sweep();
  }
}

}  // namespace lockstep

// Every integer operation, at every type, gives the oracle's value however its operands arrive.

#include "engine/cases/variants.hpp"
#include "suites/suites.hpp"

namespace lockstep {

void add_integer_cases(std::vector<Case>& cases) {
  for (const Subject& subject : subjects_of("integer")) {
    Variants add(cases, subject);
    add.basics(4099);
    if (subject.is_minor()) continue;
    add.constants(Tier::Quick);
    add.indices();
    add.sweep();
  }
}

}  // namespace lockstep

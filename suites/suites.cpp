#include "suites/suites.hpp"

#include <utility>

namespace lockstep {

Case for_each_program(std::string id, Tier tier, std::function<std::vector<Program>()> programs,
                      std::function<void(Check&, const Program&)> steps) {
  auto run = [programs, steps = std::move(steps)](Check& check) {
    for (const Program& program : programs()) steps(check, program);
  };
  return {std::move(id), tier, std::move(programs), std::move(run)};
}

std::vector<Case> all_cases(const Materials& materials) {
  std::vector<Case> cases;
  add_integer_cases(cases);
  add_integer_laws(cases);
  add_float_cases(cases);
  add_conversion_cases(cases);
  add_channel_cases(cases, materials);
  add_texture_cases(cases);
  add_regression_cases(cases, materials);
  return cases;
}

}  // namespace lockstep

#include "engine/cases/programs.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "base/digest.hpp"
#include "engine/editions.hpp"
#include "program/text.hpp"

namespace lockstep {

Program program_of(std::string_view text, std::vector<Input> inputs, unsigned rank) {
  for (Input& input : inputs) input.rank = input.has_shape() && input.rank == 1 ? rank : input.rank;
  return parse_program(text, std::move(inputs));
}

void require_if_new(const Check& check, const Program& program) {
  if (edition_of(check.id()) == kFirstEdition) return;
  check.context().backend.require(program);
  const Expr& top = program.outputs[0].components[0];
  const Statement* statement = program.sole_statement();
  const Dialect& dialect = check.context().dialect;
  if (statement != nullptr
          ? dialect.predates(*statement->operation, statement->type(), top.type)
          : top.operation != nullptr && dialect.predates(*top.operation, operand_type(top), top.type)) {
    throw NoResult(NoResult::Kind::Unsupported,
                   fmt::format("the dialect is older than this operation for this type; add any rules that "
                               "it needs, and catalogue = {}",
                               kLatestEdition));
  }
}

Case for_each_program(std::string id, Tier tier, std::function<std::vector<Program>()> programs,
                      std::function<void(Check&, const Program&)> steps, bool budgeted) {
  auto run = [programs, steps = std::move(steps), budgeted](Check& check) {
    const std::vector<Program> all = programs();
    const std::uint64_t count = std::min(all.size(), budgeted ? check.context().budget.programs : all.size());
    for (const Program& program : std::span(all).first(count)) {
      const auto take_steps = [&] {
        require_if_new(check, program);
        steps(check, program);
      };
      if (!check.catch_backend_error(take_steps)) return;
    }
    if (count < all.size())
      check.note(fmt::format("the backend's budget has room for {} of its {} programs", count, all.size()));
  };
  return {std::move(id), tier, std::move(programs), std::move(run)};
}

Case case_of(std::string id, Program program, std::function<void(Check&, const Program&)> steps, Tier tier) {
  return for_each_program(
      std::move(id), tier, [program = std::move(program)] { return std::vector{program}; }, std::move(steps));
}

std::uint64_t fixed_stream(const Check& check, std::uint64_t number) { return hash64(check.id(), number); }

}  // namespace lockstep

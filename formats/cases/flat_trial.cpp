#include <algorithm>
#include <utility>

#include "formats/cases/case_lanes.hpp"
#include "formats/cases/case_limits.hpp"
#include "formats/cases/case_trial.hpp"
#include "program/statement.hpp"
#include "program/text.hpp"
#include "program/verify.hpp"

namespace lockstep {
namespace {

// Flattening would otherwise pair a table's elements with those of the other arrays.
void require_table_first(const Program& program, const std::vector<InputEntry>& entries) {
  const Statement* statement = program.sole_statement();
  const std::vector<std::size_t> by_element =
      statement == nullptr ? std::vector<std::size_t>() : values_read_by(statement->element_operands());
  for (std::size_t n = 0; n < entries.size(); ++n) {
    if (program.is_table(n) ? std::ranges::count(by_element, n) != 0 || entries[n].lanes != 1
                            : entries[n].is_table)
      throw Error(
          "one input of form \"table\" must be the first operand of a gather, scatter or atomic, and no "
          "other");
  }
}

Broadcast common_shape(const TomlFile& file, const Program& program, const std::vector<InputEntry>& entries) {
  Broadcast all;
  for (std::size_t n = 0; n < entries.size(); ++n) {
    const InputEntry& one = entries[n];
    file.at(*one.table, [&] {
      if (program.is_table(n)) {
        Broadcast(one.input.name, one.shape, one.column.is_column_major).require_one_order("a table");
      } else if (one.input.is_in_memory()) {
        all.add(one.input.name, one.column);
      }
    });
  }
  for (const InputEntry& one : entries) {
    if (one.input.form == Form::Index)
      file.at(*one.table, [&] { all.add_index(one.input.name, one.shape[0]); });
  }
  return all;
}

// A statement takes its length from its operands. If they are all constants, one must become an array for the
// statement to run over as many elements as the case has.
void give_length_to(Program& program, std::vector<InputEntry>& entries) {
  const std::vector<std::size_t> read = values_read_by(program.statements[0].element_operands());
  if (read.empty() || std::ranges::any_of(read, [&](std::size_t n) { return program.inputs[n].has_shape(); }))
    return;
  Input& input = program.inputs[read[0]];
  entries[read[0]].input = input = {input.name, input.type};
}

}  // namespace

bool depends_on_order(const Statement& statement) {
  if (statement.option("axis")) return false;
  const std::string_view combines = statement.operation->combines;
  if (statement.is(kinds::reduce)) return combines.starts_with("arg") || combines == "compose";
  return statement.is(kinds::warp) || !combines.empty();
}

TrialRead flat_trial(const TomlFile& file, const toml::node& expr, Program program,
                     std::vector<InputEntry> entries) {
  file.at(expr, [&] { require_table_first(program, entries); });
  const Broadcast all = common_shape(file, program, entries);
  const std::uint64_t count = element_count(all.shape());
  const bool keeps_shape = program.is_elementwise() || program.statements[0].is(kinds::gather);
  if (const Statement* statement = program.sole_statement()) {
    const std::string name(statement->operation->name);
    if (count > kMostHeldElements)
      throw file.error(expr, fmt::format("{} takes at most {} elements here", name, kMostHeldElements));
    if (depends_on_order(*statement)) file.at(expr, [&] { all.require_one_order(name); });
    if (count > 1) give_length_to(program, entries);
  }

  TrialRead read;
  std::vector<Column> columns;
  std::vector<unsigned> lanes;
  std::uint64_t held = 0;
  for (InputEntry& one : entries) {
    file.at(*one.table, [&] {
      if (one.input.is_in_memory() && !program.is_table(columns.size())) all.stretch(one.column);
      require_room_for_inputs(held += one.column.values.size() * one.lanes);
    });
    columns.push_back(one.input.form == Form::Literal ? Column() : std::move(one.column.values));
    lanes.push_back(one.lanes);
    read.digits.push_back(std::move(one.column.digits));
  }
  file.at(expr, [&] {
    // The program is typed over the inputs as declared, so lanes are split only now.
    read.trial =
        split_lanes({{.trial = dense_trial(std::move(program), {count}, std::move(columns))}, lanes}).trial;
    verify(read.trial);
  });
  // A statement takes the elements as one line, whatever axis the reporter had in mind.
  read.results = {keeps_shape ? all
                              : Broadcast(std::string(kOutputName), read.trial.output_views[0].shape, false)};
  return read;
}

}  // namespace lockstep

#include <algorithm>
#include <utility>

#include "formats/cases/case_arrays.hpp"
#include "formats/cases/case_layout.hpp"
#include "formats/cases/case_limits.hpp"
#include "formats/cases/case_sampler.hpp"
#include "formats/cases/case_trial.hpp"
#include "program/statement.hpp"
#include "program/verify.hpp"

namespace lockstep {
namespace {

std::vector<std::int64_t> read_strides(const TomlFile& file, const toml::node& node, const Shape& shape) {
  std::vector<std::int64_t> strides;
  const auto add = [&](const toml::node& one) {
    if (!one.is_integer()) throw file.error(one, "a stride must be an integer");
    strides.push_back(one.as_integer()->get());
  };
  if (node.is_integer()) {
    add(node);
  } else {
    std::ranges::for_each(file.array(node, "strides"), add);
  }
  if (strides.size() != shape.size())
    throw file.error(node, fmt::format("strides needs one number for each extent of {}", shape_text(shape)));
  return strides;
}

TensorView read_view(const TomlFile& file, const toml::table& table, const Shape& shape, std::size_t buffer) {
  TensorView view = dense_view(shape, buffer);
  if (const toml::node* strides = TomlFile::find(table, "strides"))
    view.strides = read_strides(file, *strides, shape);
  const toml::node* offset = TomlFile::find(table, "offset");
  if (offset != nullptr) view.offset = file.natural(*offset, "offset");
  file.at(table, [&] { require_addressable(view); });
  if (offset == nullptr) view.offset = least_offset(view);
  if (offset != nullptr && view.begin() < 0)
    throw file.error(*offset, fmt::format("these strides need an offset of {} or more", least_offset(view)));
  return view;
}

// Null for an output that has no entry.
std::vector<const toml::table*> output_entries(const TomlFile& file, const toml::table& root,
                                               const Program& program) {
  std::vector<const toml::table*> entries(program.outputs.size());
  const toml::node* node = TomlFile::find(root, "outputs");
  if (node == nullptr) return entries;
  const toml::table& table = file.table(*node, "outputs");
  std::vector<std::string> names;
  for (const Output& output : program.outputs) names.push_back(output.name);
  file.allow_keys(table, names);
  for (std::size_t o = 0; o < names.size(); ++o) {
    const toml::node* entry = table.get(names[o]);
    if (entry == nullptr) continue;
    if (program.written_input_behind(o))
      throw file.error(
          *entry, fmt::format("'{}' is an input that is written, so it has that input's view", names[o]));
    entries[o] = &file.table(*entry, fmt::format("the output '{}'", names[o]));
    file.allow_keys_in_any_case(*entries[o], {"shape", "strides", "offset", "buffer"});
  }
  return entries;
}

void read_outputs(const TomlFile& file, const toml::table& root, std::span<const InputEntry> inputs,
                  Trial& trial) {
  const std::vector<const toml::table*> entries = output_entries(file, root, trial.program);
  for (std::size_t o = 0; o < entries.size(); ++o) {
    if (trial.program.written_input_behind(o)) continue;
    TensorView& view = trial.output_views[o];
    if (const toml::table* entry = entries[o]) {
      const toml::node* shape = TomlFile::find(*entry, "shape");
      const toml::node* buffer = TomlFile::find(*entry, "buffer");
      view = read_view(file, *entry, shape == nullptr ? view.shape : read_shape(file, *shape),
                       buffer == nullptr ? view.buffer : read_owner(file, *buffer, inputs));
    }
    trial.program.outputs[o].rank = static_cast<unsigned>(view.shape.size());
  }
}

bool is_column_major(const InputEntry& entry) {
  return entry.column.is_column_major && entry.column.values.size() > 1;
}

// Julia and R pair dimensions from the first, and count down columns.
void require_one_reading(const Program& program, std::span<const InputEntry> entries, std::size_t number) {
  const InputEntry& entry = entries[number];
  const Broadcast array(entry.input.name, entry.shape, true);
  if (entry.find("except") != nullptr || entry.find("repeat") != nullptr || entry.shape != entry.column.shape)
    array.require_one_order("a change of shape or values");
  for (const Statement& statement : program.statements) {
    if (depends_on_order(statement) || statement.is(kinds::gather))
      array.require_one_order(std::string(statement.operation->name));
  }
  for (const InputEntry& other : entries) {
    if (other.input.form == Form::Index)
      array.require_one_order(fmt::format("the index '{}'", other.input.name));
    if (element_count(other.shape) > 1 && other.shape.size() != entry.shape.size()) {
      throw Error("Julia and R would pair '{}' and '{}' otherwise than NumPy; give them as many dimensions",
                  entry.input.name, other.input.name);
    }
  }
}

// All of the trial but its values, so that nothing large is made before the limits are checked.
Trial lay_out(const TomlFile& file, const toml::table& root, Program program,
              std::span<const InputEntry> entries) {
  Trial trial{.program = std::move(program),
              .inputs = std::vector<Column>(entries.size()),
              .texture = read_sampler(file, root)};
  for (std::size_t n = 0; n < entries.size(); ++n) {
    const InputEntry& entry = entries[n];
    if (entry.lanes != 1)
      throw file.error(
          *entry.table,
          "lanes are only for one expression over flat arrays; declare the input in expr, with components");
    if (is_column_major(entry))
      file.at(*entry.table, [&] { require_one_reading(trial.program, entries, n); });
    trial.input_views.push_back(read_view(file, *entry.table, entry.shape, entry.owner.value_or(n)));
  }
  const toml::node& expr = file.required(root, "expr");
  file.at(expr, [&] {
    require_countable_values(trial.program, trial.input_views);
    trial.place_outputs();
  });
  read_outputs(file, root, entries, trial);
  renumber_buffers(trial);
  file.at(expr, [&] {
    require_affordable(trial);
    mark_strided(trial);
    verify(trial, false);
  });
  trial.keeps_layout = file.optional_truth(root, "keep_layout").value_or(keeps_layout_by_default(trial));
  return trial;
}

}  // namespace

TrialRead shaped_trial(const TomlFile& file, const toml::table& root, Program program,
                       std::vector<InputEntry> entries) {
  TrialRead read{lay_out(file, root, std::move(program), entries)};
  Trial& trial = read.trial;
  const bool has_column_major = std::ranges::any_of(entries, is_column_major);
  fill_arrays(file, trial, entries);
  for (std::size_t n = 0; n < entries.size(); ++n) {
    if (entries[n].input.form != Form::Literal) trial.inputs[n] = std::move(entries[n].column.values);
    read.digits.push_back(std::move(entries[n].column.digits));
  }
  const toml::node* inputs = TomlFile::find(root, "inputs");
  file.at(inputs == nullptr ? root : *inputs,
          [&] { trial.count() > kMostHeldElements ? require_sums_in_range(trial) : verify(trial); });
  for (std::size_t o = 0; o < trial.output_views.size(); ++o) {
    const Output& output = trial.program.outputs[o];
    read.results.emplace_back(output.name,
                              shape_of_values(trial.output_views[o].shape, output.components.size()),
                              has_column_major);
  }
  return read;
}

}  // namespace lockstep

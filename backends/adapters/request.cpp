#include "backends/adapters/request.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include <fmt/core.h>

#include "backends/adapters/protocol.hpp"
#include "backends/adapters/run_form.hpp"
#include "program/lines.hpp"
#include "program/statement.hpp"
#include "program/text.hpp"

namespace lockstep::adapters {
namespace {

using Json = nlohmann::ordered_json;

// Backends may not use the oracles, and this is no arithmetic that is under test: every step is exact.
double float_value(Type type, Bits bits) {
  const unsigned fraction_bits = fraction_bits_of(type);
  const Bits fields = low_bits(width_of(type) - 1 - fraction_bits);
  const Bits field = (bits >> fraction_bits) & fields;
  const Bits fraction = bits & low_bits(fraction_bits);
  const double sign = (bits >> (width_of(type) - 1)) != 0 ? -1 : 1;
  if (field == fields && (type != Type::F8E4M3 || fraction == low_bits(fraction_bits)))
    return fraction == 0 ? sign * HUGE_VAL : std::nan("");
  return sign * std::ldexp(static_cast<double>(field == 0 ? fraction : fraction | (Bits{1} << fraction_bits)),
                           static_cast<int>(std::max<Bits>(field, 1) - (fields / 2) - fraction_bits));
}

std::string decimal(Type type, Bits bits) {
  if (is_float(type)) return fmt::format("{}", float_value(type, bits));
  return is_signed_integer(type) ? std::to_string(to_signed(type, bits)) : std::to_string(bits);
}

Json texture_json(const Input& input, const Shape& shape, const TextureSetup& setup) {
  const Sampler& sampler = setup.sampler;
  Json modes = Json::array();
  for (const Address mode : sampler.address) modes.push_back(name_of(mode));
  Json json{{"memory", name_of(input.texture.memory)}, {"shape", shape}};
  if (input.route == Route::Surface) {
    json["beyond"] = name_of(input.texture.beyond);
    return json;
  }
  json.update({{"levels", setup.levels},
               {"normalized", input.texture.normalized},
               {"address", modes},
               {"filters", sampler.filters},
               {"filters_levels", sampler.filters_levels},
               {"normalized_coordinates", sampler.normalized_coordinates},
               {"srgb", sampler.srgb},
               {"border", sampler.border},
               {"lead", setup.offset},
               {"row_padding", setup.row_padding},
               {"misaligned", setup.is_misaligned}});
  return json;
}

void add_place(Json& json, const Run& run, const Placed& placed, std::size_t lanes) {
  json["offset"] = placed.offset;
  if (lanes != 1) json["lanes"] = lanes;
  if (run.has_statements || !run.shape.empty()) json["length"] = placed.length;
  if (placed.view) json.update({{"first", placed.view->offset}, {"strides", placed.view->strides}});
  if (run.has_statements) json["shape"] = placed.shape;
}

Json input_json(const Run& run, std::size_t n) {
  const Input& input = run.program.inputs[n];
  const Placed& placed = run.inputs[n];
  const Form form = input.form;
  const bool is_table = !run.has_statements && run.program.is_table(n);
  Json json{{"form", is_table ? "table" : name_of(form)}, {"type", name_of(input.type)}};
  if (input.is_in_memory()) {
    add_place(json, run, placed, input.components);
    if (placed.is_in_place) json["in_place"] = true;
    if (placed.is_written && run.has_statements) json["written"] = true;
    if (input.route != Route::Global)
      json[name_of(input.route)] = texture_json(input, placed.shape, run.texture);
  } else if (form == Form::Index) {
    json["start"] = decimal(input.type, input.value);
    json["step"] = std::to_string(to_signed(input.type, input.step));
    if (run.has_statements) json["shape"] = placed.shape;
  } else {
    const Bits bits = form == Form::Scalar ? placed.bits : input.value;
    json["value"] = decimal(input.type, bits);
    json["bits"] = fmt::format("0x{:0{}x}", bits, 2 * size_of(input.type));
  }
  return json;
}

// Of the operands that a statement's axis counts through.
std::size_t rank_of_operands(const Statement& statement, const Program& program) {
  unsigned rank = 0;
  for (const std::size_t value : values_read_by(statement.operands))
    rank = std::max(rank, program.value(value).has_shape() ? program.value(value).rank : 0);
  return rank;
}

Json options_json(const Statement& statement, const Program& program) {
  Json json = Json::object();
  for (const OptionRule& rule : statement.kind().options) {
    const auto given = statement.options.find(rule.name);
    if (given == statement.options.end()) continue;
    Json values = Json::array();
    for (const std::optional<std::int64_t>& value : given->second)
      values.push_back(value ? Json(*value) : Json());
    json[given->first] = rule.is_list ? values : values[0];
  }
  if (json.contains("axis")) json["axis"] = *axis_of(statement, rank_of_operands(statement, program));
  if (statement.operation->name == "sample_corners") json["lane"] = statement.operands[0].component;
  return json;
}

// An adapter numbers the inputs and then the steps.
class Steps {
 public:
  explicit Steps(const Run& run) : run_(run), program_(run.program), numbers_(program_.inputs.size()) {
    std::iota(numbers_.begin(), numbers_.end(), 0);
    if (run.has_statements) {
      for (const Placed& input : run.inputs) views_.push_back(dense_view(input.shape));
      views_ = views_of_values(program_, views_, 0);
    }
    for (const Statement& statement : program_.statements) numbers_.push_back(add(statement));
  }

  // Its value number or, for lanes that are computed apart, a list of theirs.
  Json add(const Output& output) {
    if (program_.sole_statement() != nullptr) return numbers_.back();
    Json lanes = Json::array();
    for (const Expr& component : output.components) lanes.push_back(add(component));
    return lanes.size() == 1 ? lanes[0] : lanes;
  }

  Json all = Json::array();

 private:
  std::size_t add(const Statement& statement) {
    if (is_only_its_expression(statement)) return add(statement.operands[0]);
    std::vector<std::size_t> operands = add(statement.element_operands());
    if (statement.takes_array()) operands.insert(operands.begin(), numbers_[statement.operands[0].source]);
    const StatementKind& kind = statement.kind();
    Json more = options_json(statement, program_);
    if (run_.has_statements) more["shape"] = views_[numbers_.size()].shape;
    const std::size_t step =
        push(statement.operation->name, kind.name, statement.result.type, operands, more);
    const bool is_first_operand = kind.first == FirstOperand::Written && kind.result_aliases_first;
    return run_.has_statements && is_first_operand ? operands[0] : step;
  }

  std::size_t add(const Expr& expr) {
    if (expr.operation != nullptr)
      return push(expr.operation->name, "map", expr.type, add(expr.operands), Json::object());
    const std::size_t number = numbers_[expr.source];
    if (program_.value(expr.source).components == 1) return number;
    return push("lane", "lane", expr.type, {number}, {{"lane", expr.component}});
  }

  std::vector<std::size_t> add(std::span<const Expr> exprs) {
    std::vector<std::size_t> numbers;
    for (const Expr& expr : exprs) numbers.push_back(add(expr));
    return numbers;
  }

  std::size_t push(std::string_view operation, std::string_view kind, Type type,
                   const std::vector<std::size_t>& operands, const Json& more) {
    all.push_back(
        {{"operation", operation}, {"kind", kind}, {"type", name_of(type)}, {"operands", operands}});
    all.back().update(more);
    return program_.inputs.size() + all.size() - 1;
  }

  const Run& run_;
  const Program& program_;
  std::vector<std::size_t> numbers_;  // the adapter's, for each of the program's values
  std::vector<TensorView> views_;     // of those values; only the shapes are the run's
};

Json json_of(const Run& run) {
  const Program& program = run.program;
  Json inputs = Json::array();
  for (std::size_t n = 0; n < program.inputs.size(); ++n) inputs.push_back(input_json(run, n));
  Steps steps(run);
  Json outputs = Json::array();
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    if (run.outputs[o].lies_in) continue;
    const Output& output = program.outputs[o];
    Json& json = outputs.emplace_back(Json{{"type", name_of(output.type())}, {"from", steps.add(output)}});
    add_place(json, run, run.outputs[o], output.components.size());
    if (run.is_huge) json["poison"] = run.outputs[o].bits;
  }
  Json json{{"kind", "run"},      {"id", run.id},       {"program", run.program_number},
            {"count", run.count}, {"size", run.size},   {"inputs", inputs},
            {"steps", steps.all}, {"outputs", outputs}, {"guard", kAlignment}};
  if (!run.shape.empty()) json["shape"] = run.shape;
  if (run.is_huge) json["huge"] = true;
  if (run.has_statements) json["statements"] = true;
  return json;
}

// Null for a place that the adapter's array lacks.
Json probe_json(const Run& run, const Probe& probe) {
  const Placed& placed = run.outputs[probe.output];
  // Without a view, the adapter's array has the output's own values and nothing between them.
  const std::optional<std::uint64_t> place = placed.view || placed.lies_in ? probe.place : probe.number;
  if (!place) return {};
  Json accepted = Json::array();
  for (const auto& [low, high] : probe.accepted)
    accepted.push_back(Json::array({fmt::format("{:#x}", low), fmt::format("{:#x}", high)}));
  const auto sent_before = std::ranges::count_if(std::span(run.outputs).first(probe.output),
                                                 [](const Placed& one) { return !one.lies_in; });
  Json json = placed.lies_in ? Json{{"input", *placed.lies_in}} : Json{{"output", sent_before}};
  json.update(
      {{"place", *place}, {"name", probe.name}, {"expected", probe.expected}, {"accepted", accepted}});
  return json;
}

}  // namespace

std::string program_key(const Run& run) {
  std::string key = to_text(run.program) + (run.has_statements ? "\nstatements" : "\n");
  for (std::size_t n = 0; n < run.inputs.size(); ++n)
    key += run.inputs[n].is_in_place ? " in_place" : fmt::format(" {}", run.inputs[n].lies_in.value_or(n));
  return key;
}

std::string encode(const Run& run) { return json_of(run).dump(); }

std::string encode_reproduce(const Run& run, const ReproducerSpec& spec) {
  Json probes = Json::array();
  for (const Probe& probe : spec.probes) {
    if (Json json = probe_json(run, probe); !json.is_null()) probes.push_back(std::move(json));
  }
  Json json = json_of(run);
  json.update({{"kind", "reproduce"},
               {"probes", probes},
               {"minds_errors", spec.shows_errors},
               {"error", spec.error},
               {"seconds", spec.seconds}});
  if (spec.changed_input) json["changed_input"] = spec.changed_input->input;
  return json.dump();
}

std::string encode_read(std::uint64_t id, std::uint64_t first, std::uint64_t count, std::uint64_t size) {
  return Json{{"kind", "read"}, {"id", id}, {"first", first}, {"count", count}, {"size", size}}.dump();
}

}  // namespace lockstep::adapters

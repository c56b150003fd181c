#include "backends/adapters/request.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include <fmt/core.h>

#include "backends/adapters/protocol.hpp"
#include "program/root.hpp"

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

Json json_of(const Input& input, const Table& table) {
  const Sampler& sampler = table.sampler;
  Json modes = Json::array();
  for (const Address mode : sampler.address)
    modes.push_back(std::array{"wrap", "clamp", "mirror", "border"}.at(static_cast<std::size_t>(mode)));
  Json json{{"memory", name_of(input.texture.memory)}, {"shape", table.shape}};
  if (input.route == Route::Surface) {
    json["beyond"] = std::array{"trap", "clamp", "zero"}.at(static_cast<std::size_t>(input.texture.beyond));
    return json;
  }
  json.update({{"levels", table.levels},
               {"normalized", input.texture.normalized},
               {"address", modes},
               {"filters", sampler.filters},
               {"filters_levels", sampler.filters_levels},
               {"normalized_coordinates", sampler.normalized_coordinates},
               {"srgb", sampler.srgb},
               {"border", sampler.border},
               {"lead", table.offset},
               {"row_padding", table.row_padding},
               {"misaligned", table.is_misaligned}});
  return json;
}

void add_place(Json& json, const Placed& placed, std::size_t lanes, bool tells_length) {
  json["offset"] = placed.offset;
  if (lanes != 1) json["lanes"] = lanes;
  if (tells_length) json["length"] = placed.length;
  if (placed.view) json.update({{"first", placed.view->offset}, {"strides", placed.view->strides}});
}

Json json_of(const Run& run, std::size_t n) {
  const Input& input = run.program.inputs[n];
  const Form form = input.form;
  Json json{{"form", name_of(form)}, {"type", name_of(input.type)}};
  if (input.is_in_memory()) {
    add_place(json, run.inputs[n], input.components, !run.shape.empty());
    if (input.in_place) json["in_place"] = true;
    if (input.route != Route::Global) json[name_of(input.route)] = json_of(input, run.table);
  } else if (form == Form::Index) {
    json["start"] = decimal(input.type, input.value);
    json["step"] = std::to_string(to_signed(input.type, input.step));
  } else {
    const Bits bits = form == Form::Scalar ? run.inputs[n].bits : input.value;
    json["value"] = decimal(input.type, bits);
    json["bits"] = fmt::format("0x{:0{}x}", bits, 2 * size_of(input.type));
  }
  return json;
}

std::string_view kind_of(const Expr& expr) {
  if (expr.operation == nullptr) return "lane";
  if (!expr.operation->is_root()) return "map";
  return std::array{"reduce", "scan", "scan", "gather", "scatter",
                    "fetch",  "warp", "warp", "sample", "surface_write"}
      .at(static_cast<std::size_t>(expr.operation->signature) -
          static_cast<std::size_t>(Signature::Reduction));
}

class Steps {
 public:
  explicit Steps(const Program& program) : program_(program) {}

  // Its value number or, for lanes that are computed apart, a list of theirs.
  Json add(const Output& output) {
    const Expr& first = output.components[0];
    if (has_root(program_, {Signature::Sample, Signature::Paint})) {
      Json operands = operands_of(first);
      for (std::size_t c = 1; c < output.components.size() && has_root(program_, {Signature::Paint}); ++c)
        operands.push_back(add(output.components[c].operands.back()));
      const bool gathers = first.operation->name == "sample_corners";
      return push(first, first.operation->name, operands,
                  gathers ? Json{{"lane", first.operands[0].component}} : Json::object());
    }
    Json lanes = Json::array();
    for (const Expr& component : output.components) lanes.push_back(add(component));
    return lanes.size() == 1 ? lanes[0] : lanes;
  }

  Json all = Json::array();

 private:
  std::size_t add(const Expr& expr) {
    if (expr.operation == nullptr) {
      const Input& input = program_.inputs[expr.input];
      if (input.components == 1 || input.form == Form::Table) return expr.input;
      return push(expr, "lane", Json::array({expr.input}), {{"lane", expr.component}});
    }
    const bool has_axis = expr.operation->is_root() && program_.axis;
    return push(expr, expr.operation->name, operands_of(expr),
                has_axis ? Json{{"axis", *program_.axis}} : Json::object());
  }

  Json operands_of(const Expr& expr) {
    Json operands = Json::array();
    for (const Expr& operand : expr.operands) operands.push_back(add(operand));
    return operands;
  }

  std::size_t push(const Expr& expr, std::string_view operation, const Json& operands, const Json& more) {
    all.push_back({{"operation", operation},
                   {"kind", kind_of(expr)},
                   {"type", name_of(expr.type)},
                   {"operands", operands}});
    all.back().update(more);
    return program_.inputs.size() + all.size() - 1;
  }

  const Program& program_;
};

Json json_of(const Run& run) {
  const Program& program = run.program;
  Json inputs = Json::array();
  for (std::size_t n = 0; n < program.inputs.size(); ++n) inputs.push_back(json_of(run, n));
  Steps steps(program);
  Json outputs = Json::array();
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    const Output& output = program.outputs[o];
    Json& json = outputs.emplace_back(Json{{"type", name_of(output.type())}, {"from", steps.add(output)}});
    add_place(json, run.outputs[o], output.components.size(), !run.shape.empty());
    if (run.is_huge) json["poison"] = run.outputs[o].bits;
  }
  Json json{{"kind", "run"},      {"id", run.id},       {"program", run.program_number},
            {"count", run.count}, {"size", run.size},   {"inputs", inputs},
            {"steps", steps.all}, {"outputs", outputs}, {"guard", kAlignment}};
  if (!run.shape.empty()) json["shape"] = run.shape;
  if (run.is_huge) json["huge"] = true;
  return json;
}

}  // namespace

std::string encode(const Run& run) { return json_of(run).dump(); }

std::string encode_reproduce(const Run& run, const Demand& demand) {
  Json probes = Json::array();
  for (const Probe& probe : demand.probes) {
    // Without a view, the adapter's array has the output's own values and nothing between them.
    const std::optional<std::uint64_t> place = run.outputs[probe.output].view ? probe.place : probe.number;
    if (!place) continue;
    Json accepted = Json::array();
    for (const auto& [low, high] : probe.accepted)
      accepted.push_back(Json::array({fmt::format("{:#x}", low), fmt::format("{:#x}", high)}));
    probes.push_back({{"output", probe.output},
                      {"place", *place},
                      {"name", probe.name},
                      {"expected", probe.expected},
                      {"accepted", accepted}});
  }
  Json json = json_of(run);
  json.update({{"kind", "reproduce"},
               {"probes", probes},
               {"minds_errors", demand.minds_errors},
               {"error", demand.error},
               {"seconds", demand.seconds}});
  if (demand.changed_input) json["changed_input"] = demand.changed_input->input;
  return json.dump();
}

std::string encode_read(std::uint64_t id, std::uint64_t first, std::uint64_t count, std::uint64_t size) {
  return Json{{"kind", "read"}, {"id", id}, {"first", first}, {"count", count}, {"size", size}}.dump();
}

}  // namespace lockstep::adapters

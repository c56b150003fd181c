#include "reports/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.hpp"

namespace lockstep {
namespace {

using Json = nlohmann::ordered_json;

// A compiler's log or a file's name need not be UTF-8.
std::string line_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

double to_microseconds(double seconds) { return std::round(seconds * 1e6) / 1e6; }

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(const ShownValue& value) {
  Json json{{"name", value.name}, {"type", value.type}, {"decimal", value.decimal}, {"hex", value.hex}};
  if (!value.note.empty()) json["note"] = value.note;
  return json;
}

ShownValue read_value(const Json& json) {
  return {json.at("name"), json.at("type"), json.at("decimal"), json.at("hex"), json.value("note", "")};
}

Json json_of(const std::vector<ShownValue>& values) {
  Json list = Json::array();
  for (const ShownValue& value : values) list.push_back(json_of(value));
  return list;
}

std::vector<ShownValue> read_values(const Json& json) {
  std::vector<ShownValue> values;
  for (const Json& value : json) values.push_back(read_value(value));
  return values;
}

Json json_of(const Witness& witness) {
  return {{"expression", witness.expression},
          {"inputs", json_of(witness.inputs)},
          {"expected", json_of(witness.expected)},
          {"actual", json_of(witness.actual)},
          {"class", witness.mismatch_class},
          {"shape", witness.shape},
          {"element", witness.element}};
}

Witness read_witness(const Json& json) {
  return {.expression = json.at("expression"),
          .inputs = read_values(json.at("inputs")),
          .expected = read_value(json.at("expected")),
          .actual = read_value(json.at("actual")),
          .mismatch_class = json.at("class"),
          .shape = json.at("shape"),
          .element = json.at("element")};
}

Json json_of(const TargetFacts& target) {
  return {{"name", target.name},         {"backend", target.backend},    {"binding", or_null(target.binding)},
          {"device", target.device},     {"card", or_null(target.card)}, {"gpu", target.gpu},
          {"arch", target.arch},         {"code", or_null(target.code)}, {"reach", target.reach},
          {"math", or_null(target.math)}};
}

}  // namespace

std::string to_json(const CaseResult& result) {
  Json json{{"id", result.id},
            {"status", name_of(result.status)},
            {"judged", result.judged},
            {"allowed", result.allowed},
            {"mismatched", result.mismatched},
            {"seconds", to_microseconds(result.seconds)}};
  if (result.by_digest) {
    json["judged_afresh"] = result.judged - *result.by_digest;
    json["judged_by_digest"] = *result.by_digest;
  }
  if (!result.classes.empty()) json["classes"] = result.classes;
  if (result.worst)
    json["worst"] = {{"ulp", std::round(result.worst->ulp * 100) / 100},
                     {"inputs", json_of(result.worst->inputs)}};
  if (!result.message.empty()) json["message"] = result.message;
  if (result.witness) json["witness"] = json_of(*result.witness);
  if (!result.pictures.empty()) json["pictures"] = result.pictures;
  if (!result.replay.empty()) json["replay"] = result.replay;
  return line_of(json);
}

CaseResult parse_case_result(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    CaseResult result{.id = json.at("id"),
                      .status = status_named(json.at("status").get<std::string>()),
                      .judged = json.at("judged"),
                      .allowed = json.at("allowed"),
                      .mismatched = json.at("mismatched"),
                      .seconds = json.at("seconds"),
                      .message = json.value("message", ""),
                      .pictures = json.value("pictures", std::vector<std::string>()),
                      .replay = json.value("replay", ""),
                      .classes = json.value("classes", std::vector<std::string>())};
    if (json.contains("witness")) result.witness = read_witness(json.at("witness"));
    if (json.contains("judged_by_digest")) result.by_digest = json.at("judged_by_digest");
    if (json.contains("worst"))
      result.worst = {json.at("worst").at("ulp"), read_values(json.at("worst").at("inputs"))};
    return result;
  } catch (const Json::exception& error) {
    throw Error("not a case's result: {}", error.what());
  }
}

std::string to_json(const Report& report) {
  Json versions = Json::object();
  for (const auto& [name, version] : report.versions) versions[name] = version;
  const Json head{{"schema", kReportSchema},
                  {"target", json_of(report.target)},
                  {"host", report.host},
                  {"versions", versions},
                  {"seed", report.seed},
                  {"tier", report.tier},
                  {"filters", report.filters},
                  {"shard", or_null(report.shard)},
                  {"dialect", report.dialect},
                  {"fault", or_null(report.fault)},
                  {"started", report.started},
                  {"seconds", to_microseconds(report.seconds)},
                  {"stopped", or_null(report.stopped)}};
  // One case a line keeps the file fit for grep and diff.
  std::string text = "{";
  for (const auto& field : head.items())
    text += fmt::format("\"{}\":{},\n ", field.key(), line_of(field.value()));
  text += "\"cases\":[";
  const char* separator = "\n  ";
  for (const CaseResult& result : report.cases)
    text.append(std::exchange(separator, ",\n  ")).append(to_json(result));
  return text + "\n ]}\n";
}

}  // namespace lockstep

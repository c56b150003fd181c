#include "reports/json.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.hpp"

namespace lockstep {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kDeepest = 32;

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

Json json_of(const Counterexample& witness) {
  return {{"expression", witness.expression},
          {"inputs", json_of(witness.inputs)},
          {"expected", json_of(witness.expected)},
          {"actual", json_of(witness.actual)},
          {"class", witness.mismatch_class},
          {"shape", witness.shape},
          {"element", witness.element}};
}

Counterexample read_witness(const Json& json) {
  return {.expression = json.at("expression"),
          .inputs = read_values(json.at("inputs")),
          .expected = read_value(json.at("expected")),
          .actual = read_value(json.at("actual")),
          .mismatch_class = json.at("class"),
          .shape = json.at("shape"),
          .element = json.at("element")};
}

Json json_of(const std::vector<FailureCount>& troubles) {
  Json json = Json::object();
  for (const FailureCount& one : troubles) {
    json[one.name] = {{"count", one.count}, {"on_fixed_inputs", one.on_fixed_inputs}};
    if (!one.example.empty()) json[one.name]["example"] = one.example;
  }
  return json;
}

std::vector<FailureCount> read_troubles(const Json& result, const char* key) {
  std::vector<FailureCount> troubles;
  if (!result.contains(key)) return troubles;
  for (const auto& [name, one] : result.at(key).items())
    troubles.push_back({name, one.at("count"), one.at("on_fixed_inputs"), one.value("example", "")});
  return troubles;
}

// JSON's numbers are all finite.
Json number_or_name(double number) {
  if (std::isnan(number)) return "nan";
  return std::isinf(number) ? Json(fmt::format("{}", number)) : Json(number);
}

double read_number(const Json& json) {
  return json.is_string() ? std::strtod(json.get<std::string>().c_str(), nullptr) : json.get<double>();
}

// An error to 0.01, as `worst` has it.
double to_hundredths(double ulp) { return std::round(ulp * 100) / 100; }

Json json_of(const ErrorPlot& plot) {
  Json json{{"expression", plot.expression},
            {"input", plot.input},
            {"wrong", Json::array()},
            {"right", Json::array()}};
  for (const ErrorPoint& point : plot.points) {
    json[point.wrong ? "wrong" : "right"].push_back(
        Json::array({number_or_name(point.input), number_or_name(to_hundredths(point.ulp))}));
  }
  return json;
}

ErrorPlot read_plot(const Json& json) {
  ErrorPlot plot{json.at("expression"), json.at("input")};
  for (const bool wrong : {true, false}) {
    for (const Json& point : json.at(wrong ? "wrong" : "right"))
      plot.points.push_back({read_number(point.at(0)), read_number(point.at(1)), wrong});
  }
  return plot;
}

Json json_of(const std::vector<Cause>& causes) {
  Json json = Json::array();
  for (const Cause& cause : causes) {
    json.push_back({{"id", cause.id},
                    {"summary", cause.summary},
                    {"fix", cause.fix},
                    {"detail", cause.detail},
                    {"tied", cause.tied}});
  }
  return json;
}

Json json_of(const Experiment& experiment) {
  Json json{{"inputs", Json::object()},
            {"element", experiment.element},
            {"expected", experiment.expected},
            {"results", Json::object()}};
  for (const auto& [name, values] : experiment.inputs) json["inputs"][name] = values;
  for (const auto& [id, result] : experiment.results) json["results"][id] = result;
  return json;
}

// Its fields lie beside those of what it is about.
void add_diagnosis(Json& json, const Diagnosis& diagnosis) {
  json["causes"] = json_of(diagnosis.causes);
  const Evidence& evidence = diagnosis.evidence;
  json["evidence"] = {{"values", evidence.values}, {"wrong", evidence.wrong}};
  if (!evidence.strength.empty())
    json["evidence"].update({{"bits", evidence.bits}, {"strength", evidence.strength}});
  if (!diagnosis.pattern.empty()) json["pattern"] = diagnosis.pattern;
}

Diagnosis read_diagnosis(const Json& json) {
  const Json& evidence = json.at("evidence");
  Diagnosis diagnosis{.evidence = {evidence.at("values"), evidence.at("wrong"),
                                   evidence.value("bits", std::uint64_t{0}), evidence.value("strength", "")},
                      .pattern = json.value("pattern", "")};
  for (const Json& cause : json.at("causes"))
    diagnosis.causes.push_back(
        {cause.at("id"), cause.at("summary"), cause.at("fix"), cause.at("detail"), cause.at("tied")});
  return diagnosis;
}

std::string text_or_empty(const Json& json, const char* key) {
  return json.value(key, Json()).is_null() ? "" : json.at(key).get<std::string>();
}

// Without the fields that are empty.
Json compact(const Json& object) {
  Json json = Json::object();
  for (const auto& [key, value] : object.items()) {
    if (value.is_string() ? !value.get_ref<const std::string&>().empty() : !value.empty()) json[key] = value;
  }
  return json;
}

using Texts = std::vector<std::string>;

Json json_of(const WrongValues& wrong) {
  Json faults = Json::array();
  for (const SeenFault& one : wrong.faults) {
    faults.push_back(compact({{"operations", one.operations},
                              {"worst", one.worst},
                              {"severity", one.severity},
                              {"witness", one.witness},
                              {"witness_values", one.witness_values},
                              {"witness_survey", one.witness_survey},
                              {"models", one.models},
                              {"regions", one.regions},
                              {"extents", one.extents}}));
  }
  Json errors = Json::array();
  for (const auto& [glob, witness, triggers] : wrong.errors)
    errors.push_back(compact({{"glob", glob}, {"witness", witness}, {"triggers", triggers}}));
  return compact({{"fixed", wrong.fixed},
                  {"random", wrong.random},
                  {"survey", wrong.survey},
                  {"errors", errors},
                  {"faults", faults}});
}

WrongValues read_wrong(const Json& json) {
  WrongValues wrong{json.at("fixed"), json.value("random", ""), json.value("survey", "")};
  for (const Json& one : json.value("errors", Json::array()))
    wrong.errors.push_back({one.value("glob", ""), one.value("witness", ""), one.value("triggers", Texts())});
  for (const Json& one : json.value("faults", Json::array())) {
    wrong.faults.push_back({one.value("operations", ""), one.value("worst", ""), one.at("severity"),
                            one.value("witness", ""), one.value("witness_values", ""),
                            one.value("witness_survey", ""), one.value("models", Texts()),
                            one.value("regions", Texts()), one.value("extents", Texts())});
  }
  return wrong;
}

Json json_of(const KnownOutcome& known) {
  return compact({{"reason", known.reason},
                  {"state", known_state_names().at(static_cast<std::size_t>(known.state))},
                  {"witness_values", known.witness_values}});
}

KnownOutcome read_known(const Json& json) {
  const Texts names = known_state_names();
  const auto state = std::ranges::find(names, json.at("state").get<std::string>());
  if (state == names.end()) throw Error("{} is no state of a known failure", json.at("state").dump());
  return {json.at("reason"), static_cast<KnownOutcome::State>(state - names.begin()),
          json.value("witness_values", "")};
}

CaseResult read_result(const Json& json) {
  CaseResult result{.id = json.at("id"),
                    .status = status_named(json.at("status").get<std::string>()),
                    .judged = json.at("judged"),
                    .allowed = json.at("allowed"),
                    .mismatched = json.at("mismatched"),
                    .seconds = json.at("seconds"),
                    .message = json.value("message", ""),
                    .pictures = json.value("pictures", std::vector<std::string>()),
                    .replay = json.value("replay", ""),
                    .by_class = read_troubles(json, "by_class"),
                    .errors = read_troubles(json, "errors"),
                    .unjudged = json.value("unjudged", std::uint64_t{0}),
                    .strayed = json.value("strayed", false),
                    .lacks = json.value("lacks", false),
                    .seeded = json.value("seeded", false),
                    .trial = json.value("trial", "")};
  if (json.contains("witness")) result.witness = read_witness(json.at("witness"));
  if (json.contains("wrong")) result.wrong = read_wrong(json.at("wrong"));
  for (const Json& known : json.value("known", Json::array())) result.known.push_back(read_known(known));
  result.programs_lacked = json.value("programs_lacked", std::uint64_t{0});
  if (json.contains("judged_on_fixed_inputs"))
    result.judged_on_fixed_inputs = json.at("judged_on_fixed_inputs");
  if (json.contains("causes")) result.diagnosis = read_diagnosis(json);
  if (json.contains("plot") && !json.at("plot").is_null()) result.plot = read_plot(json.at("plot"));
  if (json.contains("judged_by_digest")) result.by_digest = json.at("judged_by_digest");
  if (json.contains("worst"))
    result.worst = {json.at("worst").at("ulp"), read_values(json.at("worst").at("inputs"))};
  return result;
}

TargetFacts read_target(const Json& json) {
  return {text_or_empty(json, "name"),
          json.at("backend"),
          text_or_empty(json, "binding"),
          json.at("device"),
          text_or_empty(json, "card"),
          json.at("gpu"),
          json.at("arch"),
          text_or_empty(json, "code"),
          json.at("reach"),
          text_or_empty(json, "math")};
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
  if (result.unjudged != 0) json["unjudged"] = result.unjudged;
  if (result.by_digest) {
    json["judged_afresh"] = result.judged - *result.by_digest;
    json["judged_by_digest"] = *result.by_digest;
  }
  if (result.lacks) json["lacks"] = true;
  if (result.programs_lacked != 0) json["programs_lacked"] = result.programs_lacked;
  if (result.seeded) json["seeded"] = true;
  if (result.judged_on_fixed_inputs) json["judged_on_fixed_inputs"] = *result.judged_on_fixed_inputs;
  for (const FailureCount& kind : result.by_class) json["classes"].push_back(kind.name);
  if (!result.errors.empty() || result.strayed) json["classes"].push_back("other");
  if (!result.by_class.empty()) json["by_class"] = json_of(result.by_class);
  if (!result.errors.empty()) json["errors"] = json_of(result.errors);
  if (result.strayed) json["strayed"] = true;
  if (result.worst)
    json["worst"] = {{"ulp", to_hundredths(result.worst->ulp)}, {"inputs", json_of(result.worst->inputs)}};
  if (!result.message.empty()) json["message"] = result.message;
  if (result.witness) json["witness"] = json_of(*result.witness);
  if (result.diagnosis) add_diagnosis(json, *result.diagnosis);
  if (!result.trial.empty()) json["trial"] = result.trial;
  if (result.wrong) json["wrong"] = json_of(*result.wrong);
  for (const KnownOutcome& known : result.known) json["known"].push_back(json_of(known));
  if (!result.pictures.empty()) json["pictures"] = result.pictures;
  if (!result.replay.empty()) json["replay"] = result.replay;
  if (!result.plot.points.empty()) json["plot"] = json_of(result.plot);
  return line_of(json);
}

std::string to_json(const ExplainedCase& explained) {
  Json json{{"title", explained.title},     {"expression", explained.expression},
            {"type", explained.type},       {"at", explained.at},
            {"results", explained.results}, {"expected", Json::array()},
            {"observed", Json::array()},    {"standings", Json::array()},
            {"dialect", explained.dialect}, {"verdict", explained.verdict()}};
  for (const ExplainedValue& value : explained.values) {
    json["expected"].push_back(value.expected.decimal);
    if (!value.observed) continue;
    json["observed"].push_back(value.observed->decimal);
    json["standings"].push_back(value.standing);
  }
  if (!explained.rounded.empty()) json.update({{"rounded", explained.rounded}, {"note", explained.note}});
  add_diagnosis(json, explained.diagnosis);
  json["guesses"] = json_of(explained.diagnosis.guesses);
  json["experiments"] = Json::array();
  for (const Experiment& experiment : explained.diagnosis.experiments)
    json["experiments"].push_back(json_of(experiment));
  return line_of(json) + '\n';
}

WrongValues parse_wrong_values(std::string_view text) {
  try {
    return read_wrong(Json::parse(text));
  } catch (const Json::exception& error) {
    throw Error("not a record of wrong values: {}", error.what());
  }
}

CaseResult parse_case_result(std::string_view text) {
  try {
    return read_result(Json::parse(text));
  } catch (const Json::exception& error) {
    throw Error("not a case's result: {}", error.what());
  }
}

Report parse_report(std::string_view text, const std::string& file) {
  const auto shallow = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kDeepest) throw Error("{} is no report: it is nested more than {} deep", file, kDeepest);
    return true;
  };
  try {
    const Json json = Json::parse(text, shallow);
    if (json.at("schema") != kReportSchema)
      throw Error("{} has schema {}, and this Lockstep knows {}", file, json.at("schema").dump(),
                  kReportSchema);
    Report report{.target = read_target(json.at("target")),
                  .host = text_or_empty(json, "host"),
                  .seed = json.value("seed", std::uint64_t{0}),
                  .tier = text_or_empty(json, "tier"),
                  .filters = json.value("filters", std::vector<std::string>()),
                  .shard = text_or_empty(json, "shard"),
                  .dialect = text_or_empty(json, "dialect"),
                  .fault = text_or_empty(json, "fault"),
                  .started = text_or_empty(json, "started"),
                  .seconds = json.value("seconds", 0.0),
                  .stopped = text_or_empty(json, "stopped")};
    const Json versions = json.value("versions", Json::object());
    for (const auto& [name, version] : versions.items()) report.versions.push_back({name, version});
    for (const Json& result : json.at("cases")) report.cases.push_back(read_result(result));
    return report;
  } catch (const Json::exception& error) {
    throw Error("{} is no report: {}", file, error.what());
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

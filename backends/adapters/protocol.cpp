#include "backends/adapters/protocol.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include <fmt/core.h>

#include "backends/adapters/run_form.hpp"
#include "base/text.hpp"

namespace lockstep::adapters {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kLongestLine = 1U << 20U;
constexpr std::size_t kLongestName = 64;
constexpr int kDeepest = 16;

bool has(const auto& list, const auto& member) { return std::ranges::find(list, member) != list.end(); }

template <class... Args>
ProtocolError breach(fmt::format_string<Args...> format, Args&&... args) {
  return ProtocolError(fmt::format(format, std::forward<Args>(args)...));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kShown = 120;
  return printable(std::string(text.substr(0, kShown))) + (text.size() > kShown ? "..." : "");
}

// One message. Every complaint about it names its kind and the key.
class Message {
 public:
  explicit Message(std::string_view line) {
    if (line.size() > kLongestLine) throw breach("sent a line of more than {} bytes", kLongestLine);
    const auto shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
      if (depth > kDeepest) throw breach("sent a message nested more than {} deep", kDeepest);
      return true;
    };
    json_ = Json::parse(line, shallow, false);
    if (!json_.is_object())
      throw breach("wrote something that is no JSON object on its channel: {}", excerpt(line));
    kind_ = text("kind");
  }

  // One inside another.
  explicit Message(const Json& inner, const Message& outer) : json_(inner) {
    outer.require(inner.is_object(), "value", "a list of lists of answers", inner);
    kind_ = text("kind");
  }

  [[nodiscard]] const std::string& kind() const { return kind_; }
  [[nodiscard]] bool has(const char* key) const { return json_.contains(key); }

  [[nodiscard]] const Json& at(const char* key) const {
    if (!has(key)) throw breach("sent a {} that has no '{}'", title(), key);
    return json_.at(key);
  }

  void require(bool holds, std::string_view key, std::string_view wanted, const Json& value) const {
    if (!holds)
      throw breach("sent a {} whose '{}' must be {}, not {}", title(), key, wanted, excerpt(value.dump()));
  }

  [[nodiscard]] std::string text(const char* key) const {
    require(at(key).is_string() && !at(key).get_ref<const std::string&>().empty(), key,
            "a string that is not empty", at(key));
    return at(key);
  }

  [[nodiscard]] bool truth(const char* key) const {
    require(at(key).is_boolean(), key, "true or false", at(key));
    return at(key);
  }

  [[nodiscard]] std::uint64_t number(const char* key, std::uint64_t least = 0) const {
    require(at(key).is_number_unsigned() && at(key) >= least, key,
            fmt::format("a whole number from {}", least), at(key));
    return at(key);
  }

  [[nodiscard]] const Json& object(const char* key) const {
    require(at(key).is_object(), key, "an object", at(key));
    return at(key);
  }

  [[nodiscard]] std::vector<std::string> words(const Json& list, std::string_view key) const {
    require(list.is_array() && std::ranges::all_of(list, &Json::is_string), key, "a list of strings", list);
    return list;
  }

 private:
  [[nodiscard]] std::string title() const {
    return kind_.empty() ? "message" : "'" + excerpt(kind_) + "' message";
  }

  Json json_;
  std::string kind_;
};

std::vector<Type> known_types(const std::vector<std::string>& names, Ready& ready) {
  std::vector<Type> types;
  for (const std::string& name : names) {
    if (const std::optional<Type> type = find_type(name)) {
      types.push_back(*type);
    } else {
      ready.unknown.push_back(unknown_name("type", excerpt(name), type_names()));
    }
  }
  return types;
}

void read_features(const Message& message, const std::vector<std::string>& names, Ready& ready) {
  if (message.has("features")) ready.features = message.words(message.at("features"), "features");
  for (const std::string& name : ready.features) {
    if (!has(names, name)) ready.unknown.push_back(unknown_name("feature", excerpt(name), names));
  }
}

void read_support(const Message& message, Ready& ready) {
  ready.types = known_types(message.words(message.at("types"), "types"), ready);

  constexpr std::array kForms{Form::Array, Form::Scalar, Form::Literal, Form::Index};
  std::vector<std::string> names;
  for (const Form form : kForms) names.push_back(name_of(form));
  names.emplace_back("table");
  for (const std::string& name : message.words(message.at("forms"), "forms")) {
    if (const auto* form = std::ranges::find(kForms, name, [](Form one) { return name_of(one); });
        form != kForms.end()) {
      ready.forms.push_back(*form);
    } else if (name == "table") {
      ready.takes_tables = true;
    } else {
      ready.unknown.push_back(unknown_name("form", excerpt(name), names));
    }
  }
  message.require(has(ready.forms, Form::Array), "forms", "a list that has \"array\"", message.at("forms"));

  read_features(message, {"lanes", "views", "output_views", "huge", "textures", "statements", "reproduce"},
                ready);

  names = operation_names();
  for (const auto& [name, types] : message.object("operations").items()) {
    const std::vector<Type> served = known_types(message.words(types, "operations." + excerpt(name)), ready);
    if (has(names, name)) {
      ready.operations[name] = served;
    } else {
      ready.unknown.push_back(unknown_name("operation", excerpt(name), names));
    }
  }
}

// Of an operation on the type `served` that gives `result`. A leaf has no operation.
std::string lack_in(const Operation* operation, Type served, Type result, std::span<const Expr> operands,
                    const Ready& ready);

std::string lack_in(std::span<const Expr> exprs, const Ready& ready) {
  for (const Expr& expr : exprs) {
    const Type served = expr.operation == nullptr ? expr.type : operand_type(expr);
    if (std::string lack = lack_in(expr.operation, served, expr.type, expr.operands, ready); !lack.empty())
      return lack;
  }
  return "";
}

std::string lack_in(const Operation* operation, Type served, Type result, std::span<const Expr> operands,
                    const Ready& ready) {
  if (operation != nullptr) {
    const auto found = ready.operations.find(std::string(operation->name));
    if (found == ready.operations.end()) return fmt::format("{} lacks this operation", ready.name);
    if (has(ready.types, served) && !has(found->second, served))
      return fmt::format("{} lacks this operation for this type", ready.name);
  }
  if (!has(ready.types, result)) return fmt::format("{} has no type {}", ready.name, name_of(result));
  return lack_in(operands, ready);
}

std::string lack_in_steps(const Program& program, const Ready& ready) {
  for (const Statement& statement : program.statements) {
    const Operation* operation = is_only_its_expression(statement) ? nullptr : statement.operation;
    if (std::string lack =
            lack_in(operation, statement.type(), statement.result.type, statement.operands, ready);
        !lack.empty())
      return lack;
  }
  for (const Output& output : program.outputs) {
    if (std::string lack = lack_in(output.components, ready); !lack.empty()) return lack;
  }
  return "";
}

bool takes_routes_of(const Program& program, const Ready& ready) {
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    const Route route = program.inputs[n].route;
    const bool is_texel = route == Route::Texture || route == Route::Surface;
    if (route != Route::Global && !(is_texel && program.is_table(n) && has(ready.features, "textures")))
      return false;
  }
  return std::ranges::count(program.outputs, Route::Global, &Output::route) == std::ssize(program.outputs);
}

bool has_lanes(const Program& program) {
  return std::ranges::any_of(program.inputs, [](const Input& input) { return input.components != 1; }) ||
         std::ranges::any_of(program.outputs,
                             [](const Output& output) { return output.components.size() != 1; });
}

Standalone read_standalone(const Message& message) {
  Standalone read{message.text("suffix"), message.text("comment"), message.text("source")};
  message.require(
      read.suffix == '.' + plain_name(read.suffix.substr(1)) && read.suffix.size() <= kLongestName, "suffix",
      "a dot and then letters or digits", message.at("suffix"));
  message.require(read.comment.find_first_not_of("#/-%;!") == std::string::npos, "comment",
                  "made of #, /, -, %, ; and !", message.at("comment"));
  return read;
}

void read_backend(const Message& message, Ready& ready) {
  ready.gpu = message.truth("gpu");
  ready.dialect = message.text("dialect");
  read_support(message, ready);
  if (message.has("expectations")) ready.expectations = message.text("expectations");
  if (message.has("processes")) ready.processes = message.number("processes", 1);
  if (message.has("programs")) ready.programs = message.number("programs", 1);
  if (message.has("compiles_each_count")) ready.compiles_each_count = message.truth("compiles_each_count");
  if (message.has("compiles_each_fold")) ready.compiles_each_fold = message.truth("compiles_each_fold");
}

void read_verbs(const Message& message, Ready& ready) {
  static const std::vector<std::string> names = split(
      "init use_device reset error_name driver_version device_count device_name device_uuid device_memory "
      "memory_info attribute properties allocate allocate_rows release upload download copy fill fill_words "
      "upload_rows download_rows fill_rows load_module unload_module find_kernel launch synchronize compile "
      "create_stream destroy_stream synchronize_stream copy_async create_event record_event wait_event "
      "query_event synchronize_event destroy_event elapsed create_context destroy_context push_context "
      "pop_context current_context create_array find_level upload_array download_array destroy_array "
      "destroy_mipmap create_texture create_surface destroy_texture destroy_surface bind_reference probe "
      "fork "
      "threads pool_allocate pool_release pool_empty invert",
      ' ');
  ready.verbs = message.words(message.at("verbs"), "verbs");
  for (const std::string& verb : ready.verbs) {
    if (!has(names, verb)) ready.unknown.push_back(unknown_name("verb", excerpt(verb), names));
  }
}

// Languages with one kind of number write 7 as 7.0.
std::optional<std::int64_t> whole_in(const Json& value) {
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (!value.is_number()) return std::nullopt;
  const double number = value;
  if (std::abs(number) > 0x1p53 || number != std::trunc(number)) return std::nullopt;
  return static_cast<std::int64_t>(number);
}

// What a case is told of an error that the adapter takes upon itself.
std::optional<std::string> glue_error_in(const Message& message) {
  if (message.kind() != "error" || !message.has("glue") || !message.truth("glue")) return std::nullopt;
  return fmt::format("{}: {}", kGlueFailed, message.text("message"));
}

Reply read_reply(const Message& message);

void read_value(const Message& message, Reply& reply) {
  const Json& value = message.at("value");
  reply.whole = whole_in(value);
  if (value.is_number()) reply.number = value.get<double>();
  if (value.is_string()) reply.text = value.get<std::string>();
  if (value.is_object()) {
    auto& members = reply.members.emplace();
    for (const auto& [key, member] : value.items()) {
      const std::optional<std::int64_t> whole = whole_in(member);
      message.require(whole.has_value(), "value", "an object of whole numbers", value);
      members[key] = whole.value_or(0);
    }
  }
  if (!value.is_array()) return;
  for (const Json& list : value) {
    message.require(list.is_array(), "value", "a list of lists of answers", value);
    auto& replies = reply.lists.emplace_back();
    for (const Json& inner : list) replies.push_back(read_reply(Message(inner, message)));
  }
}

Reply read_reply(const Message& message) {
  using enum Reply::Kind;
  const std::string& kind = message.kind();
  const auto optional_text = [&](const char* key) {
    return message.has(key) && message.at(key).is_string() ? message.at(key).get<std::string>() : "";
  };
  if (const auto error = glue_error_in(message)) return {.kind = GlueError, .message = *error};
  if (kind == "unsupported" || kind == "error")
    return {.kind = kind == "error" ? Error : Unsupported, .message = message.text("message")};
  if (kind == "refused") {
    const std::int64_t code = whole_in(message.at("code")).value_or(0);
    message.require(code > 0 && code <= INT32_MAX, "code", "a whole number from 1", message.at("code"));
    return {Refused, static_cast<int>(code), optional_text("name"), optional_text("log")};
  }
  if (kind != "done")
    throw breach("answered a call with '{}', not with 'done', 'refused', 'unsupported' or 'error'",
                 excerpt(kind));
  Reply reply;
  if (message.has("value")) read_value(message, reply);
  return reply;
}

}  // namespace

std::string Ready::lack_of(const std::string& feature) const {
  return has(features, feature) ? "" : fmt::format("{} does not declare the feature '{}'", name, feature);
}

std::string Ready::lack_for(const Program& program) const {
  if (program.packed || !takes_routes_of(program, *this))
    return "this adapter takes plain arrays only, with no packed halves, vectors, shared memory or textures";
  const bool is_sent_plain = is_plain(program);
  if (std::string lack = is_sent_plain ? "" : lack_for_statements(program); !lack.empty()) return lack;
  if (std::string lack = lack_in_steps(program, *this); !lack.empty()) return lack;
  if (has_lanes(program) && !has(features, "lanes")) return lack_of("lanes");
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    const Input& input = program.inputs[n];
    if (!has(types, input.type)) return fmt::format("{} has no type {}", name, name_of(input.type));
    if (is_sent_plain && program.is_table(n) && !takes_tables)
      return fmt::format("{} takes no table operands", name);
    if (!has(forms, input.form)) return fmt::format("{} takes no {} operands", name, name_of(input.form));
  }
  return "";
}

std::string Ready::lack_for_statements(const Program& program) const {
  if (!has(features, "statements")) return lack_of("statements");
  const bool has_routes =
      std::ranges::count(program.inputs, Route::Global, &Input::route) != std::ssize(program.inputs);
  return has_routes || has_lanes(program) ? "a run with statements has no lanes, textures or surfaces" : "";
}

Ready parse_ready(std::string_view line, Role role) {
  const Message message(line);
  if (message.kind() == "error") throw breach("cannot work: {}", message.text("message"));
  if (message.kind() != "ready") throw breach("began with '{}', not with 'ready'", excerpt(message.kind()));
  if (const std::uint64_t protocol = message.number("protocol"); protocol != kProtocol)
    throw breach("speaks version {} of the protocol, and this Lockstep version {}", protocol, kProtocol);
  const bool is_binding = message.has("role") && message.text("role") == "binding";
  if (is_binding && role != Role::Binding) throw breach("plays a binding; name it with --binding");
  if (!is_binding && role == Role::Binding)
    throw breach(
        "does not say that its 'role' is \"binding\"; if it plays a backend, name it with --backend");
  Ready ready{message.text("name"), message.text("version"), is_binding};
  message.require(ready.name == plain_name(ready.name) && ready.name.size() <= kLongestName, "name",
                  "at most 64 letters, digits, _ and -", message.at("name"));
  if (!is_binding) read_backend(message, ready);
  if (is_binding) read_features(message, {"load_log"}, ready);
  if (is_binding || message.has("verbs")) read_verbs(message, ready);
  if (message.has("versions")) {
    for (const auto& [name, version] : message.object("versions").items()) {
      message.require(version.is_string(), "versions", "an object of strings", message.at("versions"));
      ready.versions[name] = version;
    }
  }
  return ready;
}

Response parse_response(std::string_view line, std::uint64_t id, Asked asked) {
  using enum Response::Kind;
  const Message message(line);
  const std::string& kind = message.kind();
  if (kind != "done" && kind != "unsupported" && kind != "skipped" && kind != "error")
    throw breach("answered a run with '{}', not with 'done', 'unsupported', 'skipped' or 'error'",
                 excerpt(kind));
  if (message.number("id") != id) throw breach("answered run {} with the id {}", id, message.number("id"));
  if (kind == "skipped") return {Skipped, message.text("message")};
  const bool is_fatal = kind != "done" && message.has("fatal") && message.truth("fatal");
  if (const auto error = glue_error_in(message)) return {Skipped, *error, is_fatal};
  if (kind != "done") return {kind == "error" ? Error : Unsupported, message.text("message"), is_fatal};
  if (asked == Asked::Standalone) return {.standalone = read_standalone(message)};

  const Json& outputs = message.at("outputs");
  const auto is_whole = [](const Json& output) {
    return output.is_object() && output.value("type", Json()).is_string() &&
           output.value("count", Json()).is_number_unsigned();
  };
  message.require(outputs.is_array() && std::ranges::all_of(outputs, is_whole), "outputs",
                  "a list of objects with a 'type' and a 'count'", outputs);
  Response answer;
  for (const Json& output : outputs)
    answer.outputs.push_back({excerpt(output.at("type").get<std::string>()), output.at("count")});
  return answer;
}

Reply parse_reply(std::string_view line, std::uint64_t id) {
  const Message message(line);
  Reply reply = read_reply(message);
  if (message.number("id") != id) throw breach("answered call {} with the id {}", id, message.number("id"));
  return reply;
}

}  // namespace lockstep::adapters

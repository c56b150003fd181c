#include "abi/json.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include <nlohmann/json.hpp>

#include "abi/names.hpp"
#include "abi/tokens.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"

namespace lockstep::abi {
namespace {

using Json = nlohmann::json;
using Form = Term::Form;
using Kind = Type::Kind;

constexpr int kSchema = 1;

std::string quotable(std::string_view text) { return printable(shortened(first_line(text))); }

// A value, and the keys that lead to it.
struct Node {
  const Json& json;
  std::string path;

  [[nodiscard]] Error error(std::string_view cause) const { return Error("{}: {}", path, cause); }

  [[nodiscard]] bool has(const char* key) const { return json.contains(key); }

  Node operator[](const std::string& key) const {
    if (!json.contains(key)) throw error(fmt::format("'{}' is missing", key));
    return {json.at(key), path + '/' + quotable(key)};
  }

  [[nodiscard]] std::vector<std::string> keys() const {
    if (!json.is_object()) throw error("expected an object");
    std::vector<std::string> found;
    for (auto one = json.begin(); one != json.end(); ++one) found.push_back(one.key());
    return found;
  }

  void allow(const std::vector<std::string>& known) const {
    for (const std::string& key : keys()) {
      if (std::ranges::count(known, key) == 0) throw error(unknown_name("key", quotable(key), known));
    }
  }

  // None, if it lacks the key.
  [[nodiscard]] std::vector<Node> list(const char* key, std::size_t most = SIZE_MAX) const {
    std::vector<Node> nodes;
    if (!has(key)) return nodes;
    const Node all = (*this)[key];
    if (!all.json.is_array()) throw all.error("expected a list");
    if (all.json.size() > most) throw all.error(fmt::format("there may be at most {}", most));
    for (const Json& one : all.json) nodes.push_back({one, fmt::format("{}/{}", all.path, nodes.size())});
    return nodes;
  }

  [[nodiscard]] std::string text() const {
    if (!json.is_string()) throw error("expected a string");
    return json.get<std::string>();
  }

  [[nodiscard]] bool flag(const char* key) const {
    if (has(key) && !json.at(key).is_boolean()) throw(*this)[key].error("expected true or false");
    return has(key) && json.at(key).get<bool>();
  }

  [[nodiscard]] std::optional<std::uint64_t> bytes(const char* key) const {
    if (!has(key)) return std::nullopt;
    const Json& number = json.at(key);
    if (!number.is_number_unsigned() || number.get<std::uint64_t>() > INT32_MAX)
      throw(*this)[key].error("expected a whole number below 2^31");
    return number.get<std::uint64_t>();
  }

  [[nodiscard]] std::uint64_t alignment(const char* key, std::uint64_t otherwise) const {
    if (has(key) && !std::has_single_bit(*bytes(key))) throw(*this)[key].error("expected a power of two");
    return bytes(key).value_or(otherwise);
  }

  // Gives an Error from `read` this node's path.
  template <class Read>
  [[nodiscard]] auto located(const Read& read) const {
    const std::string written = text();
    try {
      return read(written);
    } catch (const Error& cause) {
      throw error(cause.what());
    }
  }
};

class ManifestReader {
 public:
  explicit ManifestReader(const std::string& file) : file_(file), scope_(plain_name(file) + "::") {}

  Manifest read(const Node& root) {
    root.allow({"schema", "note", "lookup", "targets", "functions", "structs", "types", "constants"});
    if (root["schema"].json != kSchema) throw root["schema"].error("this Lockstep reads schema 1");
    std::vector<std::string> globs;
    for (const Node& one : root.list("targets")) {
      static_cast<void>(one.located([](const std::string& glob) { return target_names({glob}); }));
      globs.push_back(one.text());
    }
    if (root.has("targets") && globs.empty()) throw root["targets"].error("expected at least one");

    for (const Node& one : root.list("structs")) names_.insert(one["name"].text());
    const std::vector<std::string> aliases =
        root.has("types") ? root["types"].keys() : std::vector<std::string>();
    names_.insert(aliases.begin(), aliases.end());

    for (const Node& one : root.list("structs")) record(one);
    for (const std::string& name : aliases)
      made_.definitions.push_back({entry(name), type(root["types"][name])});
    for (const Node& one : root.list("functions")) function(one, root);
    if (root.has("constants")) constants(root["constants"]);
    return {target_names(globs), std::move(made_)};
  }

 private:
  [[nodiscard]] Entry entry(const std::string& name) const { return {name, file_, scope_}; }

  [[nodiscard]] Term spelt(std::string_view text, const Node& node, unsigned depth) const {
    if (depth == kDeepest) throw node.error(fmt::format("types nest more than {} deep", kDeepest));
    text = trimmed(text);
    if (text.starts_with('*')) return {Form::Pointer, "", {spelt(text.substr(1), node, depth + 1)}};
    if (const std::size_t mark = text.rfind(';');
        text.starts_with('[') && text.ends_with(']') && mark < text.size()) {
      const std::string_view length = trimmed(text.substr(mark + 1, text.size() - mark - 2));
      if (!is_made_of(length, kDigits)) throw node.error("an array is written as [u8; 16]");
      return {Form::Array, std::string(length), {spelt(text.substr(1, mark - 1), node, depth + 1)}};
    }
    if (!names_.contains(std::string(text)) && !primitive(text, targets()[0]))
      throw node.error(
          fmt::format("'{}' is no built-in type, and is not in 'structs' or 'types'", quotable(text)));
    return named(std::string(text));
  }

  [[nodiscard]] Term type(const Node& node) const {
    if (!node.json.is_object()) return spelt(node.text(), node, 0);
    node.allow({"result", "arguments", "convention", "variadic"});
    return signature(node);
  }

  [[nodiscard]] Term signature(const Node& node) const {
    static const std::vector<std::string> conventions{"cdecl", "stdcall", "system", "fastcall", "C"};
    Term made{Form::Function,
              node.has("convention") ? node["convention"].text() : "cdecl",
              {type(node["result"])},
              node.flag("variadic")};
    if (std::ranges::count(conventions, made.text) == 0)
      throw node.error(unknown_name("convention", quotable(made.text), conventions));
    if (!node.has("arguments")) throw node.error("'arguments' is missing");
    for (const Node& one : node.list("arguments", kMostArguments)) made.parts.push_back(type(one));
    return made;
  }

  void function(const Node& node, const Node& root) {
    node.allow({"name", "symbol", "lookup", "result", "arguments", "convention", "variadic"});
    made_.imports.push_back({entry(node["name"].text()), node[node.has("symbol") ? "symbol" : "name"].text(),
                             (node.has("lookup") ? node : root)["lookup"].located(parse_lookup),
                             signature(node)});
  }

  void record(const Node& node) {
    node.allow({"name", "union", "size", "align", "packed", "fields"});
    Definition made{.entry = entry(node["name"].text()),
                    .layout = {.is_union = node.flag("union"),
                               .packed = node.alignment("packed", 0),
                               .align = node.alignment("align", 1),
                               .size = node.bytes("size"),
                               .may_lack_fields = node.has("size") && !node.has("align")}};
    if (!defined_.insert(made.entry.name).second) throw node.error("another struct has this name");
    for (const Node& field : node.list("fields", kMostFields)) {
      field.allow({"name", "type", "offset"});
      made.members.push_back({field["name"].text(), type(field["type"]), field.bytes("offset")});
    }
    made_.definitions.push_back(std::move(made));
  }

  void constants(const Node& node) {
    for (const std::string& name : node.keys()) {
      if (!node[name].json.is_number_integer()) throw node[name].error("expected an integer");
      made_.values.push_back({entry(name), node[name].json.dump()});
    }
  }

  const std::string& file_;
  std::string scope_;
  std::set<std::string> names_;
  std::set<std::string> defined_;
  Outline made_;
};

class ManifestWriter {
 public:
  Json write(const Headers& headers, const Target& target) {
    Json root{{"schema", kSchema}, {"note", "CUDA " + release_of(headers.version)}, {"lookup", "name"}};
    root["targets"].push_back(target.name);
    for (const NamedType& one : headers.declared.types) {
      if (one.type.kind == Kind::Opaque || one.type.kind == Kind::Unknown) continue;
      Json spelling = type(one.type, one.name);
      if (spelling != one.name) root["types"][one.name] = std::move(spelling);
    }
    for (const auto& [symbol, function] : headers.symbols) {
      if (headers.is_obsolete(symbol)) continue;
      root["functions"].push_back(signature(function.signature, symbol));
      root["functions"].back()["name"] = symbol;
    }
    for (const auto& [name, constant] : headers.constants) root["constants"][name] = *constant.value;
    root["structs"] = std::move(structs_);
    return root;
  }

 private:
  // `path` names a struct that has no name.
  Json type(const Type& one, const std::string& path) {
    return one.signature ? signature(*one.signature, path) : Json(spelling(one, path));
  }

  std::string spelling(const Type& one, const std::string& path) {
    switch (one.kind) {
      case Kind::Integer: return fmt::format("i{}", 8 * one.size);
      case Kind::Float: return fmt::format("f{}", 8 * one.size);
      case Kind::Pointer: return one.inner ? '*' + spelling(*one.inner, path) : "*void";
      case Kind::Array:
        return fmt::format("[{}; {}]", spelling(*one.inner, path),
                           one.size / std::max<std::uint64_t>(one.inner->size, 1));
      case Kind::Record: return record(*one.record, path);
      default: return "void";
    }
  }

  Json signature(const Signature& one, const std::string& path) {
    Json made{
        {"convention", one.convention}, {"result", type(one.result, path)}, {"arguments", Json::array()}};
    for (const Type& argument : one.arguments) made["arguments"].push_back(type(argument, path));
    if (one.is_variadic) made["variadic"] = true;
    return made;
  }

  std::string record(const Record& one, const std::string& path) {
    const auto [slot, is_new] = names_.emplace(&one, one.name.empty() ? path : one.name);
    if (!is_new) return slot->second;
    Json made{{"name", slot->second}, {"size", one.size}, {"align", one.align}, {"fields", Json::array()}};
    if (one.is_union) made["union"] = true;
    for (const Field& field : one.fields) {
      if (field.type.kind == Kind::Unknown) continue;
      made["fields"].push_back({{"name", field.name},
                                {"offset", field.offset},
                                {"type", type(field.type, slot->second + '.' + field.name)}});
    }
    structs_.push_back(std::move(made));
    return slot->second;
  }

  std::map<const Record*, std::string> names_;
  Json structs_ = Json::array();
};

std::string dumped(const Json& json) {
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json json_of(const Toolkit& toolkit) {
  return {{"version", toolkit.release}, {"headers", toolkit.headers}, {"apis", toolkit.apis}};
}

Json json_of(const std::vector<Remark>& remarks) {
  Json list = Json::array();
  for (const Remark& one : remarks) {
    list.push_back({{"kind", one.kind},
                    {"subject", one.subject},
                    {"message", one.text},
                    {"place", one.place},
                    {"header", one.header_place},
                    {"targets", one.targets}});
  }
  return list;
}

// Before parsing, so that no deep tree is ever built or walked.
void refuse_deep_nesting(std::string_view text, const std::string& file) {
  std::size_t depth = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\') ++at;
    if (c == '"') is_in_string = !is_in_string;
    if (is_in_string) continue;
    if (is_one_of(c, "[{") && ++depth > kDeepest)
      throw Error("{}: brackets nest more than {} deep", file, kDeepest);
    if (is_one_of(c, "]}") && depth > 0) --depth;
  }
}

}  // namespace

Manifest parse_manifest(std::string_view text, const std::string& file) {
  refuse_deep_nesting(text, file);
  // The parser would keep only the last of two values, and the first go unchecked.
  std::vector<std::set<std::string>> keys;
  const auto refuse_twins = [&](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second)
      throw Error("{}: the key {} is given twice", file,
                  printable(shortened(parsed.get<std::string>(), 200)));
    return true;
  };
  Json root;
  try {
    root = Json::parse(text, refuse_twins);
  } catch (const Json::exception& cause) {
    const std::string_view words = cause.what();
    throw Error("{}: {}", file, printable(shortened(first_line(words.substr(words.find(' ') + 1)), 200)));
  }
  return ManifestReader(file).read({root, file + '#'});
}

std::string manifest_of(const Headers& headers, const Target& target) {
  return dumped(ManifestWriter().write(headers, target));
}

std::string to_json(const AuditReport& account) {
  using Weight = Remark::Weight;
  const Findings& findings = account.findings;
  Json root{{"schema", kSchema},
            {"toolkit", json_of(account.toolkit)},
            {"targets", account.targets},
            {"unchecked", json_of(findings.of(Weight::Unchecked))}};
  if (!account.older.headers.empty()) {
    root["from"] = json_of(account.older);
    root["changes"] = json_of(findings.of(Weight::Change));
    return dumped(root);
  }
  root["features"] = account.features;
  root["complaints"] = json_of(findings.of(Weight::Complaint));
  root["notes"] = json_of(findings.of(Weight::Note));
  for (const char* sort : {"functions", "structs", "types", "constants"}) {
    const auto* names = find_in(findings.checked(), sort);
    root["checked"][sort] = names == nullptr ? 0 : names->size();
  }
  return dumped(root);
}

}  // namespace lockstep::abi

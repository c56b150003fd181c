#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "program/statement.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

std::string number_text(const std::optional<std::int64_t>& number, std::string_view absent) {
  return number ? std::to_string(*number) : std::string(absent);
}

// " name=value", unless the value is the usual one.
template <class Value>
std::string attribute(std::string_view name, const Value& value, const Value& usual) {
  if (value == usual) return "";
  if constexpr (std::is_same_v<Value, bool>) {
    return fmt::format(" {}", name);
  } else if constexpr (std::is_enum_v<Value>) {
    return fmt::format(" {}={}", name, name_of(value));
  } else {
    return fmt::format(" {}={}", name, value);
  }
}

std::string declaration_of(const Input& input) {
  const Input usual;
  const Texture& texture = input.texture;
  return fmt::format("input {}: {}", input.name, name_of(input.type)) +
         attribute("form", input.form, usual.form) + attribute("rank", input.rank, usual.rank) +
         attribute("bits", input.value, usual.value) + attribute("step", input.step, usual.step) +
         attribute("map", input.map, usual.map) +
         attribute("components", input.components, usual.components) +
         attribute("strided", input.strided, usual.strided) + attribute("route", input.route, usual.route) +
         attribute("memory", texture.memory, usual.texture.memory) +
         attribute("normalized", texture.normalized, usual.texture.normalized) +
         attribute("reference", texture.reference_arch, usual.texture.reference_arch) +
         attribute("beyond", texture.beyond, usual.texture.beyond);
}

// Whether a statement has the name that it would get if the text gave it none.
bool has_default_name(const Program& program, std::size_t statement) {
  const std::size_t value = program.inputs.size() + statement;
  for (std::size_t number = statement + 1;; ++number) {
    const std::string name = fmt::format("t{}", number);
    bool is_taken = false;
    for (std::size_t earlier = 0; earlier < value; ++earlier) is_taken |= program.value(earlier).name == name;
    if (!is_taken) return program.value(value).name == name;
  }
}

class Writer {
 public:
  Writer(const Program& program, bool writes_out_results)
      : program_(program), writes_out_results_(writes_out_results) {}

  [[nodiscard]] std::string text_of(const Expr& expr) const {
    if (expr.operation == nullptr) {
      const bool is_whole = program_.value(expr.source).components == 1;
      return whole(expr.source) + (is_whole ? "" : fmt::format("[{}]", expr.component));
    }
    std::string name(expr.operation->name);
    if (expr.operation->signature == Signature::Conversion)
      name = name == "cast" ? name_of(expr.type) : fmt::format("{}_{}", name, name_of(expr.type));
    return fmt::format("{}({})", name, join(texts_of(expr.operands), ", "));
  }

  [[nodiscard]] std::string line_for(const Statement& statement) const {
    const Expr& last = statement.operands.back();
    if (statement.is(kinds::assign) && is_plain_assignment(statement))
      return fmt::format("{}[...] = {}", whole(statement.operands[0].source), text_of(last));
    const bool only_names = statement.is(kinds::map) && last.operation != nullptr;
    return fmt::format("{} = {}", statement.result.name, only_names ? text_of(last) : call_of(statement));
  }

  [[nodiscard]] std::string line_for(std::size_t number) const {
    const Output& output = program_.outputs[number];
    const std::optional<std::size_t> value = program_.value_behind(number);
    std::string text = value ? whole(*value) : join(texts_of(output.components), ", ");
    unsigned rank = 1;
    for (const std::size_t read : values_read_by(output.components))
      rank = std::max(rank, program_.value(read).has_shape() ? program_.value(read).rank : 0);
    const std::string attributes = attribute("rank", output.rank, rank) +
                                   attribute("strided", output.strided, false) +
                                   attribute("route", output.route, Route::Global);
    const bool is_bare = program_.outputs.size() == 1 && output.name == kOutputName && attributes.empty() &&
                         (value || output.components.size() == 1);
    return is_bare ? text : fmt::format("output {}{} = {}", output.name, attributes, text);
  }

 private:
  [[nodiscard]] std::string whole(std::size_t value) const {
    const Statement* statement = program_.statement_for(value);
    return statement != nullptr && writes_out_results_ ? call_of(*statement) : program_.value(value).name;
  }

  [[nodiscard]] std::vector<std::string> texts_of(std::span<const Expr> exprs) const {
    std::vector<std::string> texts;
    for (const Expr& expr : exprs) texts.push_back(text_of(expr));
    return texts;
  }

  // Whether nothing uses its result, nor would the name of that be lost.
  [[nodiscard]] bool is_plain_assignment(const Statement& statement) const {
    const auto number = static_cast<std::size_t>(&statement - program_.statements.data());
    bool is_read = false;
    program_.for_each_expr([&](const Expr& expr) {
      is_read |= std::ranges::count(values_read_by({&expr, 1}), program_.inputs.size() + number) != 0;
    });
    return !is_read && has_default_name(program_, number);
  }

  [[nodiscard]] std::string slice_of(const Statement& statement) const {
    std::vector<std::string> parts;
    for (std::size_t axis = 0; axis < statement.result.rank; ++axis) {
      const auto part = [&](const char* name) { return number_text(statement.options.at(name)[axis], ""); };
      parts.push_back(fmt::format("{}:{}{}{}", part("start"), part("stop"), part("step").empty() ? "" : ":",
                                  part("step")));
    }
    return fmt::format("{}[{}]", whole(statement.operands[0].source), join(parts, ", "));
  }

  [[nodiscard]] std::string call_of(const Statement& statement) const {
    if (statement.operation->name == "slice" && statement.result.rank != 0) return slice_of(statement);
    std::vector<std::string> parts = texts_of(statement.operands);
    if (const Expr& first = statement.operands[0]; statement.takes_array() && first.component == 0)
      parts[0] = whole(first.source);
    for (const auto& [name, values] : statement.options) {
      std::vector<std::string> numbers;
      for (const std::optional<std::int64_t>& value : values) numbers.push_back(number_text(value, "none"));
      const bool is_list = std::ranges::find(statement.kind().options, name, &OptionRule::name)->is_list;
      parts.push_back(fmt::format(fmt::runtime(is_list ? "{}=[{}]" : "{}={}"), name, join(numbers, ", ")));
    }
    return fmt::format("{}({})", statement.operation->name, join(parts, ", "));
  }

  const Program& program_;
  bool writes_out_results_;
};

}  // namespace

std::string to_text(const Expr& expr, const Program& program) {
  return Writer(program, program.sole_statement() != nullptr).text_of(expr);
}

std::string body_text(const Program& program) {
  const Statement* sole = program.sole_statement();
  const bool is_one_line = sole != nullptr && has_default_name(program, 0);
  const Writer writer(program, is_one_line);
  std::vector<std::string> lines;
  if (program.packed) lines.emplace_back("packed");
  for (const Statement& statement : program.statements) {
    if (!is_one_line) lines.push_back(writer.line_for(statement));
  }
  for (std::size_t o = 0; o < program.outputs.size(); ++o) lines.push_back(writer.line_for(o));
  return join(lines, "\n");
}

std::string to_text(const Program& program) {
  std::string text;
  for (const Input& input : program.inputs) text += declaration_of(input) + '\n';
  return text + body_text(program);
}

}  // namespace lockstep

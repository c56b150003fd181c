#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "formats/dialects/dialect_file.hpp"
#include "oracles/judge/judge.hpp"
#include "oracles/statements/roots.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep {

// An expression with its inputs. Lists of values are text, with spaces between them.
struct Asked {
  Asked(const std::string& expr, const std::vector<std::pair<Input, std::string>>& given,
        const std::string& dialect_name = "cuda")
      : dialect(read_dialect(LOCKSTEP_SOURCE_DIR "/fixtures/dialects/" + dialect_name + ".toml")) {
    for (const auto& [input, values] : given) {
      program.add(input);
      inputs.push_back(column_of(input.type, values));
      if (input.form == Form::Array) shape = {inputs.back().size()};
      if (input.form == Form::Table) table.shape = {inputs.back().size() / input.components};
    }
    program.outputs.push_back({"out", {parse_expression(expr, program)}});
  }

  static Column column_of(Type type, const std::string& values) {
    Column column;
    for (const std::string& word : split(values, ' ')) {
      if (!word.empty()) column.push_back(parse_value(type, word));
    }
    return column;
  }

  [[nodiscard]] Question question() const { return {program, shape, inputs, table}; }
  [[nodiscard]] Expected expected() const { return answer(question(), dialect); }

  // With a ? for each value that is open.
  [[nodiscard]] std::string text() const {
    const Expected right = expected();
    const Output& output = program.outputs[0];
    std::vector<std::string> words;
    for (const Bits value : right.outputs[0]) {
      const bool is_open = (right.marks[words.size() / output.components.size()] & mark::kUndefined) != 0;
      words.push_back(is_open ? "?" : to_decimal(output.type(), value));
    }
    return join(words, " ");
  }

  // Whether those results are all judged, and right.
  [[nodiscard]] bool accepts(const std::string& values) const {
    const std::vector<Column> actual{column_of(program.outputs[0].type(), values)};
    Expected right = expected();
    follow_order(question(), actual, right);
    const Tally tally = judge(program, right, actual).tally;
    return tally.mismatched + tally.allowed + tally.unjudged == 0;
  }

  Dialect dialect;
  Program program;
  Shape shape;
  std::vector<Column> inputs;
  Table table;
};

}  // namespace lockstep

#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "formats/dialects/dialect_file.hpp"
#include "oracles/judge/judge.hpp"
#include "oracles/programs/answer.hpp"
#include "oracles/values/value_text.hpp"
#include "program/text.hpp"

namespace lockstep {

// A program with its inputs. Lists of values are text, with spaces between them. Each array is one row, but
// that the first may be given a shape.
struct Asked {
  Asked(const std::string& text, const std::vector<std::pair<Input, std::string>>& given,
        const std::string& dialect_name = "cuda", const Shape& first_shape = {})
      : dialect(read_dialect(LOCKSTEP_SOURCE_DIR "/fixtures/dialects/" + dialect_name + ".toml")) {
    std::vector<Input> inputs;
    for (auto [input, values] : given) {
      const Column& column = trial.inputs.emplace_back(column_of(input.type, values));
      Shape shape = input.has_shape() ? Shape{column.size() / input.components} : Shape();
      if (inputs.empty() && !first_shape.empty()) shape = first_shape;
      input.rank = static_cast<unsigned>(at_least_1d(shape).size());
      trial.input_views.push_back(dense_view(shape, inputs.size()));
      inputs.push_back(std::move(input));
    }
    trial.program = parse_program(text, std::move(inputs));
    trial.place_outputs();
  }

  static Column column_of(Type type, const std::string& values) {
    Column column;
    for (const std::string& word : split(values, ' ')) {
      if (!word.empty()) column.push_back(parse_value(type, word));
    }
    return column;
  }

  [[nodiscard]] Expected expected() const { return answer(trial, dialect); }

  // With a ? for each value that is open, a ~ after each that stands for an interval, and a | between
  // outputs.
  [[nodiscard]] std::string text() const {
    std::vector<std::string> words;
    for (const Accepted& output : expected().outputs) {
      if (!words.empty()) words.emplace_back("|");
      for (std::uint64_t at = 0; at < output.right.size(); ++at) {
        const Marks marks = output.marks[at / output.components];
        const bool is_interval = (marks & mark::kReasons) != 0 && !output.hull_at(at).is_single();
        words.push_back(mark::is_open(marks)
                            ? "?"
                            : to_decimal(output.type, output.right[at]) + (is_interval ? "~" : ""));
      }
    }
    return join(words, " ");
  }

  // Whether those results of the only output are all judged, and right.
  [[nodiscard]] bool accepts(const std::string& values) const {
    const std::vector<Column> actual{column_of(trial.program.outputs[0].type(), values)};
    Expected right = expected();
    follow_order(trial, actual, right);
    const Tally tally = judge(right, actual).tally;
    return tally.mismatched + tally.allowed + tally.unjudged == 0;
  }

  Dialect dialect;
  Trial trial;
};

}  // namespace lockstep

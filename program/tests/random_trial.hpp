#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "program/statement.hpp"
#include "program/verify.hpp"

namespace lockstep {

// Makes small trials of every sort. It takes random steps, and keeps each that the verifier accepts.
class RandomTrial {
 public:
  explicit RandomTrial(std::uint64_t seed) : stream_(random_bits(seed, 0)) {}

  Trial make() && {
    for (std::uint64_t n = 1 + below(4); n-- > 0;) add_input();
    trial_.program.add_output("out", 0);
    trial_.place_outputs();
    for (std::uint64_t n = below(2) * below(12); n-- > 0;) attempt([&] { add_statement(); });
    for (std::uint64_t n = below(3); n-- > 0;) attempt([&] { change_outputs(); });
    for (std::uint64_t n = below(2) * below(8); n-- > 0;) attempt([&] { change_layout(); });
    return std::move(trial_);
  }

 private:
  std::uint64_t below(std::uint64_t end) { return random_bits(stream_, counter_++) % end; }
  auto one_of(const auto& list) { return list[below(list.size())]; }
  std::int64_t small() { return static_cast<std::int64_t>(below(5)) - 2; }

  // Many are words of the notation, or what it would call a statement.
  std::string name() {
    return one_of(std::array{"a", "A", "b", "x_1", "t1", "t2", "t3", "out", "input", "output", "packed",
                             "sum", "i32", "rank", "values", "k1"});
  }

  void attempt(const auto& step) {
    const Trial before = trial_;
    try {
      step();
      verify(trial_);
    } catch (const Error&) {
      trial_ = before;
    }
  }

  void add_input() {
    Input input{name(), one_of(std::array{Type::I32, Type::I32, Type::F32, Type::U8})};
    if (std::ranges::count(trial_.program.inputs, input.name, &Input::name) != 0) return;
    if (below(3) == 0)
      input.form = one_of(std::array{Form::Scalar, Form::Literal, Form::Generated,
                                     is_float(input.type) ? Form::Array : Form::Index});
    if (input.form != Form::Array && input.form != Form::Scalar) input.value = below(9);
    if (input.form == Form::Index) input.step = below(3);
    if (input.is_in_memory() && below(8) == 0) input.components = 2;
    Shape shape;
    if (input.has_shape())
      shape = one_of(std::vector<Shape>{{3}, {3}, {3}, {2, 3}, {2, 3}, {2, 1}, {1}, {0}, {2, 2, 3}});
    input.rank = static_cast<unsigned>(at_least_1d(shape).size());
    input.strided = input.is_in_memory() && shape.back() == 1;
    Column column(input.is_in_memory() ? element_count(shape) * input.components : 1);
    std::ranges::generate(column, [&] { return below(3) * (is_float(input.type) ? 0x1fc00000 : 1); });
    trial_.inputs.push_back(input.form == Form::Literal || input.form == Form::Index ? Column() : column);
    trial_.input_views.push_back(dense_view(shape, 9 - trial_.input_views.size()));
    trial_.program.add(input);
  }

  Expr expr(unsigned depth) {
    const std::size_t value = below(trial_.program.value_count());
    if (depth == 0 || below(2) == 0)
      return trial_.program.read(value, static_cast<unsigned>(below(trial_.program.value(value).components)));
    const Expr first = expr(depth - 1);
    return call(one_of(std::array{"add", "max", "mul"}), {first, of_type(first.type, expr(depth - 1))});
  }

  static Expr of_type(Type type, Expr operand) {
    return operand.type == type ? std::move(operand) : convert(type, std::move(operand));
  }

  StatementOptions options_for(std::string_view operation, unsigned rank) {
    StatementOptions options;
    if (operation == "slice") {
      for (const char* part : {"start", "stop", "step"}) {
        options[part].resize(rank);
        std::ranges::generate(options[part],
                              [&] { return below(3) == 0 ? std::optional(small()) : std::nullopt; });
      }
    } else if (operation == "transpose") {
      for (unsigned axis = rank; axis-- > 0;) options["axes"].emplace_back(axis);
    } else if (operation == "sum" || operation == "argmax" || operation == "cumsum") {
      if (below(2) == 0) options["axis"] = {small()};
      if (below(4) == 0) options["keepdims"] = {1};
    }
    return options;
  }

  void add_statement() {
    Program& program = trial_.program;
    const Operation& operation =
        operation_named(one_of(std::array{"copy", "slice", "transpose", "assign", "sum", "argmax", "cumsum",
                                          "gather", "atomic_add", "fetch_add"}));
    std::vector operands{expr(operation.kind->first == FirstOperand::Elements ? 2 : 0)};
    if (operation.kind == &kinds::gather || operation.kind == &kinds::scatter ||
        operation.kind == &kinds::fetch)
      operands.push_back(of_type(Type::I32, expr(0)));
    if (operation.kind->first == FirstOperand::Written)
      operands.push_back(of_type(operands[0].type, expr(1)));
    const std::size_t result =
        program
            .apply(operation, operands, options_for(operation.name, program.value(operands[0].source).rank))
            .source;
    if (below(3) == 0) program.statements.back().result.name = name();
    program.outputs.clear();
    program.add_output("out", result);
    place_outputs();
  }

  void change_outputs() {
    if (below(2) == 0) trial_.program.outputs.clear();
    std::vector components{expr(2)};
    if (below(4) == 0) components.push_back(of_type(components[0].type, expr(1)));
    trial_.program.add_output(below(2) == 0 ? "out" : name(), components);
    place_outputs();
  }

  void place_outputs() {
    Program& program = trial_.program;
    for (std::size_t n = 0; n < program.inputs.size(); ++n) {
      if (lacks_its_output(program, n)) program.add_output(program.inputs[n].name, n);
    }
    trial_.place_outputs();
  }

  void scatter_places(TensorView& view) {
    for (std::int64_t& stride : view.strides) stride *= small();
    view.offset = 0;
    view.offset = static_cast<std::uint64_t>(-view.begin()) + below(2);
  }

  void change_layout() {
    const std::size_t n = below(trial_.inputs.size());
    const std::size_t o = below(trial_.output_views.size());
    Input& input = trial_.program.inputs[n];
    switch (below(8)) {
      case 0:
        input.strided = true;
        if (input.has_shape()) scatter_places(trial_.input_views[n]);
        return;
      case 1:
        trial_.program.outputs[o].strided = true;
        scatter_places(trial_.output_views[o]);
        return;
      case 2:
        trial_.input_views[n] = trial_.input_views[0];
        trial_.inputs[n] = trial_.inputs[0];
        return;
      case 3: trial_.output_views[o] = trial_.input_views[n]; return;
      case 4: input.route = one_of(std::array{Route::Vector, Route::Shared, Route::Texture}); return;
      case 5: trial_.program.outputs[o].route = Route::Vector; return;
      case 6: trial_.texture.sampler.address.at(below(3)) = Address::Mirror; return;
      default: trial_.keeps_layout = true;
    }
  }

  Trial trial_;
  std::uint64_t stream_;
  std::uint64_t counter_ = 0;
};

}  // namespace lockstep

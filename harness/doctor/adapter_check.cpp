#include "harness/doctor/adapter_check.hpp"

#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/cases/programs.hpp"
#include "engine/inputs/layout.hpp"
#include "engine/inputs/subject.hpp"
#include "engine/sweep/huge.hpp"
#include "engine/trial/counterexample.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/plan/scope.hpp"
#include "oracles/floats/format.hpp"
#include "program/text.hpp"

namespace lockstep::doctor {
namespace {

// Too many for the memory file as it starts, in any type.
constexpr std::uint64_t kManyElements = 600'000;

// Nothing goes wrong with small whole numbers, so a wrong answer is the adapter's and not the library's.
Bits small_value(Type type, std::uint64_t number) {
  const Bits value = 1 + (number % 3);
  return is_float(type) ? round_to(type, static_cast<double>(value)) : value & mask_of(type);
}

// Small values, which agree where elements share a place.
Trial filled(Trial trial, std::uint64_t shift = 0) {
  for (std::size_t n = 0; n < trial.inputs.size(); ++n) {
    const Input& input = trial.program.inputs[n];
    const TensorView& view = trial.input_views[n];
    Column& column = trial.inputs[n];
    column.resize(input.is_in_memory() || input.form == Form::Scalar ? view.count() * input.components : 0);
    for (std::uint64_t i = 0; i < column.size(); ++i)
      column[i] = small_value(input.type, ((view.overlaps_itself() ? view.place(i) : i) * (n + 1)) + shift);
  }
  return trial;
}

Trial unfilled(const Program& program, const Shape& shape, const Shape& table = {}) {
  return dense_trial(program, shape, std::vector<Column>(program.inputs.size()), table);
}

// One for each part of the protocol that an adapter gets only if it declares it.
std::vector<std::pair<std::string, Trial>> optional_trials(Program arrays) {
  const Type type = arrays.inputs[0].type;
  arrays.inputs[0].strided = arrays.outputs[0].strided = true;
  std::vector<Layout> strided_input(arrays.inputs.size() + 1);
  std::vector<Layout> strided_output = strided_input;
  strided_input.front() = strided_output.back() = {{1}, 2};
  const auto in_two_dimensions = [&](const Layout& first) {
    Program program = arrays;
    program.set_rank(2);
    return with_layouts(unfilled(program, {2, 3}), {&first, 1});
  };
  const auto of_one_array = [&](std::string_view text, const Shape& shape) {
    return unfilled(program_of(text, {{"a", type}}, static_cast<unsigned>(shape.size())), shape, shape);
  };
  const std::vector<Input> indexed{{"t", type}, {"i", Type::I32}, {"a", type}};
  return {
      {"it reads a view", with_layouts(unfilled(arrays, {5}), strided_input)},
      {"it reads a transposed view", in_two_dimensions({.is_transposed = true})},
      {"it reads a reversed view", in_two_dimensions({.step = -1, .row_step = -1})},
      {"it reads a broadcast view", in_two_dimensions({.row_step = 0})},
      {"it writes through a view", with_layouts(unfilled(arrays, {5}), strided_output)},
      {"it swaps two lanes",
       unfilled(program_of("output out = a[1], a[0]", {{.name = "a", .type = type, .components = 2}}), {5})},
      {"it sums a whole array", of_one_array("sum(a)", {5})},
      {"it sums along an axis", of_one_array("sum(a, axis=0)", {2, 4})},
      {"it gathers", unfilled(program_of("gather(t, i)", {indexed[0], indexed[1]}), {7}, {5})},
      {"it adds to a table", unfilled(program_of("atomic_add(t, i, a)", indexed), {7}, {5})},
      {"it feeds one statement to the next",
       of_one_array("sum(sum(a, axis=1, keepdims=1), axis=0)", {2, 3, 2})},
      {"it assigns through a slice", of_one_array("a[1:, ::2] = copy(a[:-1, ::2])", {3, 4})}};
}

class Examination {
 public:
  Examination(const Plan& plan, Seconds timeout, const ClaimSink& tell)
      : plan_(plan), target_(*plan.adapter), timeout_(timeout), tell_(tell), backend_(target_, timeout_) {}

  void run() {
    check_declaration();
    if (const std::optional<Subject> subject = plain_subject()) {
      check_runs(*subject);
      if (problems_ == 0 && std::ranges::count(number_types(), subject->type) != 0)
        check_what_is_optional(*subject);
    } else {
      check("it has an operation to try", [] { throw Error("it declares none for any of its types"); });
    }
    check_strange_messages();
  }

 private:
  bool check(const std::string& claim, const std::function<void()>& steps, bool is_optional = false) {
    const bool holds = try_claim(tell_, claim, steps, is_optional);
    if (!holds) ++problems_;
    return holds;
  }

  void check_declaration() {
    const adapters::Ready& ready = target_.ready;
    check(fmt::format("it is ready, with {} types and {} operations", ready.types.size(),
                      ready.operations.size()),
          [&] {
            if (!ready.unknown.empty()) throw Error("{}", first_lines(join(ready.unknown, "\n"), 8));
          });
    check("its dialect can be read", [&] { load_dialect(plan_.dialect); });
    if (plan_.expectations.empty()) return;
    check("its expectations can be read, and hold for it", [&] {
      if (!holds_for(load_expectations(plan_.expectations).scope,
                     {.target = plan_.facts, .versions = plan_.versions}))
        throw Error("{} is for another backend, version or device", plan_.expectations);
    });
  }

  // Subtraction shows operands that are swapped.
  [[nodiscard]] std::optional<Subject> plain_subject() const {
    std::vector<Subject> subjects;
    for (const char* suite : {"integer", "float", "convert"}) {
      std::ranges::copy_if(subjects_of(suite), std::back_inserter(subjects),
                           [&](const Subject& one) { return target_.ready.lack_for(one.program()).empty(); });
    }
    if (subjects.empty()) return std::nullopt;
    return std::ranges::max(subjects, {}, [](const Subject& one) {
      return std::tuple(one.is_one_of({"sub"}), one.types().size() == 2, one.type == Type::I32,
                        one.type == Type::F32);
    });
  }

  void expect_right(const Program& program, std::uint64_t count, std::uint64_t shift = 0) {
    expect_right(filled(unfilled(program, {count}), shift));
  }

  void expect_right(const Trial& trial) {
    const Program& program = trial.program;
    const Outcome outcome = run_trial(trial, backend_, dialect_, 1);
    if (!outcome.stray.empty()) throw Error("it {}", outcome.stray);
    if (outcome.verdict.mismatches.empty()) return;
    const Mismatch& wrong = outcome.verdict.mismatches.front();
    throw Error("element {} of {} is {}, for {}", wrong.element,
                to_text(program.outputs[wrong.output].components[0], program),
                wrong.actual == outcome.poisons[wrong.output] ? "not written" : "wrong",
                example_of(trial, wrong));
  }

  void check_runs(const Subject& subject) {
    const Program arrays = subject.program();
    // The later checks would only repeat this one.
    if (!check(fmt::format("it runs {} on arrays of {}", subject.operation->name, name_of(subject.type)),
               [&] { expect_right(arrays, 5); }))
      return;
    check("it runs that program again, on other values", [&] { expect_right(arrays, 7, 1); });
    check("it takes a count of 0, and of 1", [&] {
      expect_right(arrays, 0);
      expect_right(arrays, 1);
    });
    check("it follows the memory file as it grows", [&] { expect_right(arrays, kManyElements); });
    for (const Form form : target_.ready.forms) {
      if (form == Form::Array || arrays.inputs.size() < 2 ||
          (form == Form::Index && !is_integer(subject.type)))
        continue;
      Program program = arrays;
      Input& last = program.inputs.back();
      last = {last.name, last.type, form, small_value(last.type, 1), 1};
      check(fmt::format("it takes an operand of the form {}", name_of(form)), [&] {
        expect_right(program, 5);
        expect_right(program, 5, 1);
      });
    }
    if (subject.type != subject.to) return;
    Program two = arrays;
    Expr outer = two.outputs[0].components[0];
    outer.operands.back() = two.outputs[0].components[0];
    two.outputs.push_back({"second", {outer}});
    check("it runs two steps into two outputs, or calls that unsupported", [&] {
      try {
        expect_right(two, 5);
      } catch (const NoResult& refusal) {
        if (refusal.kind != NoResult::Kind::Unsupported) throw;
      }
    });
  }

  void check_what_is_optional(const Subject& subject) {
    for (const auto& one : optional_trials(subject.program()))
      check(one.first, [&] { expect_right(filled(one.second)); }, true);
    check(
        "it keeps a huge run's output, and reads it in pieces",
        [&] { expect_right_in_pieces(subject.program()); }, true);
  }

  // Such a run is told by its repeating inputs, so it need not be long.
  void expect_right_in_pieces(const Program& program) {
    const Trial trial = dense_trial(program, {11}, filled(unfilled(program, {4})).inputs);
    const RunContext context{.backend = backend_, .dialect = dialect_};
    const std::string id = "huge";
    Check judged(id, context);
    expect_huge(judged, trial);
    if (judged.failed()) throw Error("what was read is wrong, or it changed an input");
  }

  void check_strange_messages() {
    backend_.hang_up();  // The card may take only one process.
    std::optional<adapters::Connection> connection;
    const auto expect_refused = [&](const std::string& line) {
      if (!connection) connection.emplace(target_.command, timeout_);
      try {
        const adapters::Response answer = connection->ask(line, 1);
        if (answer.kind != adapters::Response::Kind::Unsupported)
          throw Error("it answered {}", answer.message.empty() ? "'done'" : "'error': " + answer.message);
      } catch (const NoResult&) {
        connection.reset();
        throw;
      }
    };
    const std::string type = target_.ready.types.empty() ? "i32" : name_of(target_.ready.types[0]);
    check("it calls an unknown operation unsupported, and ignores an unknown key", [&] {
      expect_refused(replace_all(
          R"({"later":{"id":[2,"}"]},"size":1048576,"count":1,"program":0,"id":1,"kind":"run",)"
          R"("inputs":[{"offset":0,"type":"@","form":"array"}],"outputs":[{"offset":512,"from":1,"type":"@"}],)"
          R"("steps":[{"operands":[0],"type":"@","operation":"of_a_later_release"}]})",
          "@", type));
    });
    check("it calls an unknown kind of message unsupported",
          [&] { expect_refused(R"({"kind":"of_a_later_release","id":1})"); });
    check("it exits when its channel closes", [&] {
      if (!connection) connection.emplace(target_.command, timeout_);
      if (!connection->hang_up(timeout_)) throw Error("it was still there after {} s", timeout_.count());
    });
  }

  const Plan& plan_;
  const adapters::Target& target_;
  Seconds timeout_;
  const ClaimSink& tell_;
  adapters::AdapterBackend backend_;
  Dialect dialect_;
  unsigned problems_ = 0;
};

}  // namespace

bool try_claim(const ClaimSink& tell, const std::string& claim, const std::function<void()>& steps,
               bool is_optional) {
  try {
    steps();
    tell({claim});
    return true;
  } catch (const std::runtime_error& problem) {
    const auto* refusal = dynamic_cast<const NoResult*>(&problem);
    if (is_optional && refusal != nullptr && refusal->kind == NoResult::Kind::Unsupported) return true;
    tell({claim, *problem.what() == '\0' ? "it gave no reason" : problem.what()});
    return false;
  }
}

void check_adapter(const Plan& plan, Seconds timeout, const ClaimSink& tell) {
  Examination(plan, timeout, tell).run();
}

}  // namespace lockstep::doctor

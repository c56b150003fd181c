#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "program/scanner.hpp"
#include "program/statement.hpp"
#include "program/text.hpp"
#include "program/type_spelling.hpp"
#include "program/verify.hpp"

namespace lockstep {
namespace {

// A conversion is named after its result: i8(a), or cast_sat_i8(a). A type's name may have underscores too.
std::optional<Expr> conversion(std::string_view name, const std::vector<Expr>& operands) {
  for (std::size_t start = 0; start < name.size(); ++start) {
    if (start > 0 && name[start - 1] != '_') continue;
    const std::optional<Type> to = find_spelled_type(name.substr(start));
    if (!to) continue;
    if (operands.size() != 1) throw Error("{} takes one operand, not {}", name, operands.size());
    return convert(*to, operands[0], start == 0 ? "cast" : lower_case(name.substr(0, start - 1)));
  }
  refuse_ambiguous_type(name);
  return std::nullopt;
}

// An expression, and whether it names a value with all of its components.
struct Parsed {
  Expr expr;
  bool is_whole = false;
};

// line       = "input" name ":" type {attribute} | "output" name {attribute} "=" expression {"," expression}
//            | "packed" | name "=" expression | expression "=" expression | expression
// expression = (name | name "(" expression {"," expression} {"," name "=" option} ")") {"[" subscript "]"}
// subscript  = digit | "..." | range {"," range}
class Reader {
 public:
  Reader(std::string_view text, Program program) : in_(text), program_(std::move(program)) {}

  Program whole(bool has_lines) && {
    while (in_.find_statement()) {
      const std::size_t number = in_.line();
      try {
        line();
        if (!in_.is_at_line_end()) throw in_.unexpected("the end of the expression");
      } catch (const Error& error) {
        if (!has_lines) throw;
        throw Error("line {} of the program: {}", number, error.what());
      }
    }
    if (last_) add_output(std::string(kOutputName), {*last_});
    add_written_inputs();
    if (program_.outputs.empty()) throw Error("the program has no output: end it with an expression");
    return std::move(program_);
  }

  Expr elementwise() && {
    const std::size_t before = program_.statements.size();
    Expr expr = expression(1).expr;
    if (in_.find_statement()) throw in_.unexpected("the end of the expression");
    if (program_.statements.size() != before)
      throw Error("{} is no element-wise operation", program_.statements.back().operation->name);
    return expr;
  }

 private:
  void line() {
    const std::optional<Parsed> before = std::exchange(last_, std::nullopt);
    const auto writes = [&](const Statement* one) {
      return one != nullptr && one->kind().first == FirstOperand::Written;
    };
    if (before && (!before->is_whole || !writes(program_.statement_for(before->expr.source))))
      throw Error("the expression before this has no effect; give it a name, or make it an output");
    if (in_.accept_keyword("input")) {
      input();
      return;
    }
    if (in_.accept_keyword("output")) {
      output();
      return;
    }
    if (!program_.outputs.empty()) throw Error("outputs come after all statements");
    if (!in_.word_before("=").empty()) {
      definition();
      return;
    }
    if (Scanner ahead = in_; ahead.accept("packed") && ahead.is_at_line_end() && ahead.find_statement()) {
      in_.accept("packed");
      program_.packed = true;
      return;
    }
    Parsed first = expression(1);
    if (in_.accept("=")) {
      assignment(first.expr);
    } else {
      last_ = std::move(first);
    }
  }

  // Extents are not known yet, so the statement's own complaint would quote shapes that nobody wrote.
  void assignment(const Expr& target) {
    const Expr value = expression(1).expr;
    for (const std::size_t read : values_read_by({&value, 1})) {
      const Input& source = program_.value(read);
      if (target.operation == nullptr && source.has_shape() &&
          source.rank > program_.value(target.source).rank)
        throw Error("{} has more dimensions than the target of the assignment", source.name);
    }
    apply(operation_named("assign"), {target, value});
  }

  std::string new_name() {
    std::string name(in_.word());
    if (std::isdigit(static_cast<unsigned char>(name[0])) != 0)
      throw Error("the name {} starts with a digit", name);
    if (find(name, true))
      throw Error("{0} has a value already; to change its elements, write {0}[...] = ", name);
    return name;
  }

  // A name for a value is another name for the same memory, as in Python.
  void definition() {
    const std::string name = new_name();
    in_.expect("=");
    const std::size_t before = program_.value_count();
    const Parsed parsed = expression(1);
    const std::size_t value =
        parsed.is_whole ? parsed.expr.source : apply(kinds::map.operations[0], {parsed.expr}).source;
    names_[name] = value;
    if (value < before) return;
    // An unnamed statement may have been given this name.
    for (Statement& other : program_.statements) {
      if (other.result.name == name) other.result.name = unused(name);
    }
    program_.statements[value - program_.inputs.size()].result.name = name;
  }

  [[nodiscard]] std::string unused(std::string name) const {
    const auto has_it = [&](const Statement& one) { return one.result.name == name; };
    while (find(name, true) || std::ranges::any_of(program_.statements, has_it)) name += '_';
    return name;
  }

  template <class Enum>
  void choose(Enum& into, Enum last, std::string_view what) {
    std::vector<std::string> names;
    for (int n = 0; n <= static_cast<int>(last); ++n) names.push_back(name_of(static_cast<Enum>(n)));
    const std::string name = lower_case(in_.word());
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw Error("{}", unknown_name(what, name, names));
    into = static_cast<Enum>(found - names.begin());
  }

  unsigned small_number(std::string_view what) {
    constexpr std::uint64_t kLargest = 1000;
    const std::uint64_t number = in_.natural();
    if (number > kLargest) throw Error("{} cannot be {}", what, number);
    return static_cast<unsigned>(number);
  }

  using Attributes = std::map<std::string, std::function<void()>, std::less<>>;

  void attributes(const std::map<std::string, bool*, std::less<>>& flags, const Attributes& settings) {
    while (!in_.is_at_line_end() && !in_.sees("=")) {
      const std::string_view name = in_.word();
      if (const auto flag = flags.find(name); flag != flags.end()) {
        *flag->second = true;
      } else if (const auto setting = settings.find(name); setting != settings.end()) {
        in_.expect("=");
        setting->second();
      } else {
        std::vector<std::string> names;
        for (const auto& [known, unused_flag] : flags) names.push_back(known);
        for (const auto& [known, unused_setting] : settings) names.push_back(known);
        throw Error("{}", unknown_name("attribute", name, names));
      }
    }
  }

  void input() {
    if (!program_.statements.empty()) throw Error("inputs come before all statements");
    Input input{.name = new_name()};
    in_.expect(":");
    input.type = spelled_type(std::string(in_.word()));
    Texture& texture = input.texture;
    attributes({{"strided", &input.strided}, {"normalized", &texture.normalized}},
               {{"form", [&] { choose(input.form, Form::Generated, "form"); }},
                {"rank", [&] { input.rank = small_number("rank"); }},
                {"bits", [&] { input.value = in_.natural(); }},
                {"step", [&] { input.step = in_.natural(); }},
                {"map", [&] { choose(input.map, Map::Runs, "map"); }},
                {"components", [&] { input.components = small_number("components"); }},
                {"route", [&] { choose(input.route, Route::Surface, "route"); }},
                {"memory", [&] { choose(texture.memory, TextureMemory::Mipmapped, "memory"); }},
                {"reference", [&] { texture.reference_arch = static_cast<int>(small_number("reference")); }},
                {"beyond", [&] { choose(texture.beyond, Beyond::Zero, "beyond"); }}});
    verify(input);
    program_.inputs.push_back(std::move(input));
  }

  void output() {
    Output given{.name = std::string(in_.word())};
    std::optional<unsigned> rank;
    attributes({{"strided", &given.strided}},
               {{"rank", [&] { rank = small_number("rank"); }},
                {"route", [&] { choose(given.route, Route::Vector, "route"); }}});
    in_.expect("=");
    std::vector<Parsed> parts{expression(1)};
    while (in_.accept(",")) parts.push_back(expression(1));
    add_output(given.name, parts);
    Output& added = program_.outputs.back();
    added.strided = given.strided;
    added.route = given.route;
    added.rank = rank.value_or(added.rank);
  }

  void add_output(std::string name, const std::vector<Parsed>& parts) {
    if (parts.size() == 1 && parts[0].is_whole) {
      program_.add_output(std::move(name), parts[0].expr.source);
      return;
    }
    std::vector<Expr> components;
    for (const Parsed& part : parts) components.push_back(part.expr);
    program_.add_output(std::move(name), std::move(components));
  }

  void add_written_inputs() {
    for (std::size_t n = 0; n < program_.inputs.size(); ++n) {
      if (lacks_its_output(program_, n)) program_.add_output(program_.inputs[n].name, n);
    }
  }

  Parsed expression(unsigned depth) {
    if (depth > kDeepestExpression)
      throw Error("the expression is nested more than {} deep", kDeepestExpression);
    const std::string_view name = in_.word();
    Parsed parsed = in_.accept("(") ? call_of(name, depth) : Parsed{program_.read(value_named(name)), true};
    while (in_.accept("[")) {
      parsed = subscript(std::move(parsed));
      in_.expect("]");
    }
    return parsed;
  }

  Parsed call_of(std::string_view name, unsigned depth) {
    std::vector<Expr> operands{expression(depth + 1).expr};
    StatementOptions options;
    while (in_.accept(",")) {
      if (options.empty() && in_.word_before("=").empty()) {
        operands.push_back(expression(depth + 1).expr);
        continue;
      }
      const std::string option = lower_case(in_.word());
      in_.expect("=");
      if (!options.emplace(option, option_values()).second) throw Error("{} is given twice", option);
    }
    if (!in_.accept(")")) throw in_.unexpected("',' or ')'");
    std::optional<Expr> converted = conversion(name, operands);
    const Operation* operation =
        converted ? converted->operation : &as_libraries_mean(lower_case(name), operands);
    if (operation->kind != nullptr) return {apply(*operation, std::move(operands), std::move(options)), true};
    if (!options.empty()) throw Error("{} has no option '{}'", name, options.begin()->first);
    return {converted ? *std::move(converted) : call(operation->name, std::move(operands))};
  }

  // With one operand, min and max are reductions. A sum or a product of bools counts in i64.
  static const Operation& as_libraries_mean(const std::string& name, std::vector<Expr>& operands) {
    if (operands.size() != 1) return operation_named(name);
    if (operands[0].type == Type::Bool && any_glob_matches({"sum", "prod", "*cumsum", "*cumprod"}, name))
      operands[0] = convert(Type::I64, std::move(operands[0]));
    return operation_named(is_among(name, "min max") ? 'a' + name : name);
  }

  OptionValues option_values() {
    const auto one = [&]() -> std::optional<std::int64_t> {
      if (const std::optional<std::int64_t> number = in_.integer()) return number;
      const std::string word = lower_case(in_.word());
      if (!is_among(word, "true false none")) throw Error("an option takes whole numbers, not '{}'", word);
      return word == "none" ? std::nullopt : std::optional<std::int64_t>(word == "true" ? 1 : 0);
    };
    if (!in_.accept("[")) return {one()};
    OptionValues values;
    while (!in_.accept("]")) {
      if (!values.empty()) in_.expect(",");
      values.push_back(one());
    }
    return values;
  }

  Parsed subscript(Parsed of) {
    if (in_.accept("...")) return of;
    if (Scanner ahead = in_; ahead.integer() && ahead.sees("]")) {
      const std::int64_t component = in_.integer().value_or(0);
      if (!of.is_whole || program_.value(of.expr.source).components == 1)
        throw Error("[{}] would name a component; for elements, write a range such as [0:1]", component);
      if (const Input& value = program_.value(of.expr.source); component < 0 || component >= value.components)
        throw Error("{} has no component {}", value.name, component);
      return {program_.read(of.expr.source, static_cast<unsigned>(component))};
    }
    const Expr array = of.is_whole ? of.expr : apply(kinds::map.operations[0], {of.expr});
    StatementOptions options;
    for (bool more = true; more; more = in_.accept(",")) {
      options["start"].push_back(in_.integer());
      if (!in_.accept(":")) throw in_.unexpected("a range such as 0:1");
      options["stop"].push_back(in_.integer());
      options["step"].push_back(in_.accept(":") ? in_.integer() : std::nullopt);
    }
    for (auto& [name, values] : options)
      values.resize(std::max<std::size_t>(values.size(), program_.value(array.source).rank));
    return {apply(operation_named("slice"), {array}, std::move(options)), true};
  }

  Expr apply(const Operation& operation, std::vector<Expr> operands, StatementOptions options = {}) {
    if (program_.statements.size() == kMostStatements)
      throw Error("there are more than {} statements", kMostStatements);
    if (operation.kind->first == FirstOperand::Read && operands[0].operation != nullptr)
      operands[0] = apply(kinds::map.operations[0], {operands[0]});
    return program_.apply(operation, std::move(operands), std::move(options));
  }

  // Unless it must be exact, an input's name in another letter case will do, if it fits only one.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name, bool is_exact) const {
    if (const auto named = names_.find(name); named != names_.end()) return named->second;
    const std::vector<Input>& inputs = program_.inputs;
    auto found = std::ranges::find(inputs, name, &Input::name);
    const auto fits = [&](const Input& input) { return lower_case(input.name) == lower_case(name); };
    if (found == inputs.end() && !is_exact && std::ranges::count_if(inputs, fits) == 1)
      found = std::ranges::find_if(inputs, fits);
    return found == inputs.end() ? std::nullopt : std::optional<std::size_t>(found - inputs.begin());
  }

  [[nodiscard]] std::size_t value_named(std::string_view name) const {
    if (const std::optional<std::size_t> value = find(name, false)) return *value;
    if (std::isdigit(static_cast<unsigned char>(name[0])) != 0)
      throw Error("the number {} has no type; make it an input with form = \"literal\"", name);
    std::vector<std::string> names;
    for (const Input& input : program_.inputs) names.push_back(input.name);
    for (const auto& [defined, value] : names_) names.push_back(defined);
    throw Error("{}", unknown_name("input", name, names));
  }

  Scanner in_;
  Program program_;
  std::map<std::string, std::size_t, std::less<>> names_;  // those that definitions gave
  std::optional<Parsed> last_;                             // if the line before was a bare expression
};

}  // namespace

Program parse_program(std::string_view text, std::vector<Input> inputs) {
  const bool has_lines = trimmed(text).find('\n') != std::string_view::npos;
  Program program = Reader(text, {.inputs = std::move(inputs)}).whole(has_lines);
  verify(program);
  return program;
}

Expr parse_expression(std::string_view text, const Program& program) {
  return Reader(text, program).elementwise();
}

}  // namespace lockstep

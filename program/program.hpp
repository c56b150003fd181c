#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "program/operation.hpp"
#include "program/type.hpp"

// A program is all that a backend may compile in: inputs, a flat list of statements, and outputs. Extents,
// strides and the values in memory come at run time.
//
// The inputs and the statements' results are its *values*. They are numbered in that order.
namespace lockstep {

// How a value reaches the code under test.
enum class Form : std::uint8_t {
  Array,      // one value an element, in memory
  Scalar,     // one value, passed at run time
  Literal,    // one value, compiled in
  Index,      // start + step * element number, wrapped to the type and computed in the kernel
  Generated,  // a map of the element's index, which is its number plus a start that is passed at run time
};

// From an index to a generated input's bits.
enum class Map : std::uint8_t {
  Slice,   // the index's bits from number `value` up, so that a run of indices gives every input
  Spread,  // random, over every exponent or bit length and many edges; `value` is added to the index
  Runs,    // the same, but with one value for each run of kRunLength indices, which costs a judge far less
};

inline constexpr std::uint64_t kRunLength = 256;

// The way that an array takes between memory and registers.
enum class Route : std::uint8_t { Global, Vector, Shared, Texture, Surface };

enum class TextureMemory : std::uint8_t { Linear, Pitched, Array, Layered, Mipmapped };

// What a surface does about a place outside it.
enum class Beyond : std::uint8_t { Trap, Clamp, Zero };

// An array's elements are each fetched at their own coordinates, unfiltered. A table's are sampled.
struct Texture {
  TextureMemory memory = TextureMemory::Linear;
  bool normalized = false;  // read 8- and 16-bit integers as floats in [0, 1] or [-1, 1]
  int reference_arch = 0;   // 0 for a texture object; else a texture reference in PTX for this sm_ target
  Beyond beyond = Beyond::Trap;

  bool operator==(const Texture&) const = default;
};

struct Input {
  std::string name;
  Type type = Type::I32;  // as stored; see value_type
  Form form = Form::Array;
  Bits value = 0;  // a literal's value, an index's start, or a map's parameter
  Bits step = 0;   // an index's step
  Map map = Map::Slice;

  // Arrays only.
  unsigned components = 1;  // values side by side in one element, as in a uchar4
  bool strided = false;     // whether the innermost stride may differ from 1
  Route route = Route::Global;
  Texture texture;

  unsigned rank = 1;  // its dimensions, if it `has_shape`

  [[nodiscard]] bool is_in_memory() const { return form == Form::Array; }
  [[nodiscard]] bool has_shape() const { return form != Form::Scalar && form != Form::Literal; }
  [[nodiscard]] std::uint64_t element_size() const { return std::uint64_t{components} * size_of(type); }

  bool operator==(const Input&) const = default;
};

// The type in which expressions see an input: the texture unit turns normalized and f16 texels into f32.
Type value_type(const Input& input);

// An element-wise operation on operands or, with no operation, one component of a value.
struct Expr {
  Type type = Type::I32;
  const Operation* operation = nullptr;
  std::vector<Expr> operands;
  std::size_t source = 0;  // the number of that value
  unsigned component = 0;

  bool operator==(const Expr&) const = default;
};

// Both throw an Error if the types do not fit: nothing is promoted.
Expr call(std::string_view operation, std::vector<Expr> operands);
Expr convert(Type to, Expr operand, std::string_view operation = "cast");

// The T of a node's signature.
inline Type operand_type(const Expr& node) { return node.operands[defining_operand(*node.operation)].type; }

// The number of operations in a tree.
unsigned size_of(const Expr& expr);

// Calls `visit` for every node and leaf, parents first.
void for_each_node(const Expr& expr, const std::function<void(const Expr&)>& visit);

// Each once, in the order in which they are first read.
std::vector<std::size_t> values_read_by(std::span<const Expr> exprs);

// One number, or a list in which a number may be left out, as the end of a slice is.
using OptionValues = std::vector<std::optional<std::int64_t>>;
using StatementOptions = std::map<std::string, OptionValues, std::less<>>;

// An operation that is not element-wise, or that gives an expression a name. statement.hpp has the kinds.
struct Statement {
  const Operation* operation = nullptr;
  std::vector<Expr> operands;
  StatementOptions options;
  Input result;  // to later expressions, it is an array like any other

  [[nodiscard]] const StatementKind& kind() const { return *operation->kind; }
  [[nodiscard]] bool is(const StatementKind& one) const { return operation->kind == &one; }
  [[nodiscard]] Type type() const { return operands[0].type; }  // the T of its signature

  // Whether the first operand is an array that is taken whole.
  [[nodiscard]] bool takes_array() const;
  // The others, or else all.
  [[nodiscard]] std::span<const Expr> element_operands() const {
    return std::span(operands).subspan(takes_array() ? 1 : 0);
  }

  [[nodiscard]] std::optional<std::int64_t> option(std::string_view name) const;

  bool operator==(const Statement&) const = default;
};

// An array that is computed after the last statement.
struct Output {
  std::string name;
  std::vector<Expr> components;  // all of one type
  bool strided = false;
  Route route = Route::Global;  // Global or Vector
  unsigned rank = 1;

  [[nodiscard]] Type type() const { return components.front().type; }
  [[nodiscard]] std::uint64_t element_size() const { return components.size() * size_of(type()); }

  bool operator==(const Output&) const = default;
};

struct Program {
  std::vector<Input> inputs;
  std::vector<Statement> statements;
  std::vector<Output> outputs;
  bool packed = false;  // one operation on f16 or bf16, to be done on two neighbouring elements at once

  // Then all its outputs have one shape, and each of their elements is computed by itself.
  [[nodiscard]] bool is_elementwise() const { return statements.empty(); }

  [[nodiscard]] std::size_t value_count() const { return inputs.size() + statements.size(); }
  [[nodiscard]] const Input& value(std::size_t number) const {
    return number < inputs.size() ? inputs[number] : statements.at(number - inputs.size()).result;
  }
  // Null for an input.
  [[nodiscard]] const Statement* statement_for(std::size_t value) const {
    return value < inputs.size() ? nullptr : &statements.at(value - inputs.size());
  }
  [[nodiscard]] Expr read(std::size_t number, unsigned component = 0) const;

  // Each of these adds a value and returns its first component. All inputs come before the first statement.
  Expr add(Input input);
  Expr literal(Type type, Bits bits);
  // Throws an Error if the operands or the options do not fit.
  Expr apply(const Operation& operation, std::vector<Expr> operands, StatementOptions options = {});

  // With as many dimensions as its components have, and one at least.
  void add_output(std::string name, std::vector<Expr> components);
  // All the components of one value.
  void add_output(std::string name, std::size_t number);

  // Gives all inputs and outputs of an element-wise program that many dimensions.
  void set_rank(unsigned rank);

  // The input, or the new array, whose memory a value is a view of.
  [[nodiscard]] std::size_t storage_of(std::size_t number) const;
  // Whether a statement changes that memory.
  [[nodiscard]] bool is_written(std::size_t number) const;
  // Whether a statement takes the value whole, and not element by element.
  [[nodiscard]] bool is_table(std::size_t number) const;
  // The value that an output is, with all its components in order, if it computes nothing.
  [[nodiscard]] std::optional<std::size_t> value_behind(std::size_t output) const;
  // If an output is an input that statements write to, it is judged where it lies, and nothing is copied.
  [[nodiscard]] std::optional<std::size_t> written_input_behind(std::size_t output) const;

  // Its one statement, if the only output is that statement's result. Otherwise null.
  [[nodiscard]] const Statement* sole_statement() const;

  // The operands of all statements, and then the components of all outputs.
  void for_each_expr(const std::function<void(const Expr&)>& visit) const;
  void change_each_expr(const std::function<void(Expr&)>& change);

  bool operator==(const Program&) const = default;
};

// a to z, and then a1 to z1 and so on.
std::string name_of_input(std::size_t number);

std::string name_of(Form form);
std::string name_of(Route route);
std::string name_of(TextureMemory memory);
std::string name_of(Beyond beyond);
std::string name_of(Map map);

}  // namespace lockstep

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "program/operation.hpp"
#include "program/type.hpp"

// A program is all that a backend may compile in. What it gets only at run time is a Launch.
namespace lockstep {

// How a value reaches the code under test.
enum class Form : std::uint8_t {
  Array,      // one value an element, in memory
  Scalar,     // one value, passed at run time
  Literal,    // one value, compiled in
  Index,      // start + step * element number, wrapped to the type and computed in the kernel
  Generated,  // a map of the element's index, which is its number plus a start that is passed at run time
  Table,      // values in memory with a shape of their own, as the first operand of a root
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

// An array's elements are each fetched at their own coordinates, unfiltered. A table is sampled.
struct Texture {
  TextureMemory memory = TextureMemory::Linear;
  bool normalized = false;  // read 8- and 16-bit integers as floats in [0, 1] or [-1, 1]
  int reference_arch = 0;   // 0 for a texture object; else a texture reference in PTX for this sm_ target
  Beyond beyond = Beyond::Trap;
};

struct Input {
  std::string name;
  Type type = Type::I32;  // as stored; see value_type
  Form form = Form::Array;
  Bits value = 0;  // a literal's value, an index's start, or a map's parameter
  Bits step = 0;   // an index's step
  Map map = Map::Slice;

  // Arrays and tables only.
  unsigned components = 1;  // values side by side in one element, as in a uchar4
  bool strided = false;     // whether the innermost stride may differ from 1
  Route route = Route::Global;
  Texture texture;
  bool in_place = false;  // whether it lies in the first output's buffer

  [[nodiscard]] bool is_in_memory() const { return form == Form::Array || form == Form::Table; }
};

// The type in which expressions see an input: the texture unit turns normalized and f16 texels into f32.
Type value_type(const Input& input);

// An operation on operands or, with no operation, one component of an input.
struct Expr {
  Type type = Type::I32;
  const Operation* operation = nullptr;
  std::vector<Expr> operands;
  std::size_t input = 0;
  unsigned component = 0;  // of the input, or of a texel that a root gives
};

// Both throw an Error if the types do not fit: nothing is promoted.
Expr call(std::string_view operation, std::vector<Expr> operands);
Expr convert(Type to, Expr operand, std::string_view operation = "cast");

// The T of a node's signature.
inline Type operand_type(const Expr& node) { return node.operands[defining_operand(*node.operation)].type; }

struct Output {
  std::string name;
  std::vector<Expr> components;  // all of one type
  bool strided = false;
  Route route = Route::Global;  // Global or Vector

  [[nodiscard]] Type type() const { return components.front().type; }
};

struct Program {
  unsigned rank = 1;  // dimensions of the shape that it runs over
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  bool packed = false;  // one operation on f16 or bf16, to be done on two neighbouring elements at once
  std::optional<unsigned> axis;  // of a reduction or a scan; with none, it takes all elements in order

  // Adds an input and returns its first component.
  Expr add(Input input);
  Expr literal(Type type, Bits value);

  [[nodiscard]] Expr read(std::size_t input, unsigned component = 0) const;
};

// The number of operations in a tree.
unsigned size_of(const Expr& expr);

// Calls `visit` for every node and leaf, parents first.
void for_each_node(const Expr& expr, const std::function<void(const Expr&)>& visit);

// The text of a case file's `expr`, such as `i8(div_floor(a, b))`. A component is written `a[2]`.
std::string to_text(const Expr& expr, const Program& program);

// Reads that text back, over the program's inputs. Throws an Error that names the cause.
inline constexpr unsigned kDeepestExpression = 32;
Expr parse_expression(std::string_view text, const Program& program);

// a to z, and then a1 to z1 and so on.
std::string name_of_input(std::size_t number);

std::string name_of(Form form);
std::string name_of(Route route);
std::string name_of(TextureMemory memory);

// Equal for two programs exactly when they are the same.
std::string key_of(const Program& program);

}  // namespace lockstep

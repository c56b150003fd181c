#include "formats/cases/case_limits.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/cases/case_file.hpp"
#include "oracles/programs/pieces.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kMostValues = std::uint64_t{1} << 27U;
constexpr std::uint64_t kMostOperations = std::uint64_t{1} << 30U;
constexpr std::uint64_t kMostOperationsInPieces = 1024;  // for each element
constexpr std::uint64_t kFarthestPlace = std::uint64_t{1} << 40U;
// Values that share a buffer are compared through a hash table.
constexpr std::uint64_t kCostOfSharing = 8;
// In units of the card's alignments, which are hundreds of bytes.
constexpr std::uint64_t kMostTexturePadding = std::uint64_t{1} << 20U;

// As if no extent were 0, since a reduction can take such an extent away.
double size_of_shape(const Shape& shape) {
  double size = 1;
  for (const std::uint64_t extent : shape) size *= static_cast<double>(std::max<std::uint64_t>(extent, 1));
  return size;
}

std::uint64_t operations_in(std::span<const Expr> exprs) {
  std::uint64_t count = 0;
  for (const Expr& expr : exprs) count += size_of(expr) + 1;
  return count;
}

// The memory and the time that a trial takes when all its values are held.
class Cost {
 public:
  void hold(std::string_view name, const TensorView& view, std::uint64_t copies) {
    values_ += std::max(held_count(name, view.shape), view.end()) * copies;
    if (values_ > kMostValues)
      throw Error("with {}, the program's arrays and the gaps in them take more than {} values", name,
                  kMostValues);
  }

  void compute(std::string_view name, const Shape& shape, std::uint64_t operations) {
    operations_ += held_count(name, shape) * operations;
    if (operations_ > kMostOperations)
      throw Error("with {}, the program takes more than {} operations", name, kMostOperations);
  }

 private:
  static std::uint64_t held_count(std::string_view name, const Shape& shape) {
    if (size_of_shape(shape) > kMostHeldElements)
      throw Error("{} has the shape {}, but may have at most {} elements here", name, shape_text(shape),
                  kMostHeldElements);
    return element_count(shape);
  }

  std::uint64_t values_ = 0;
  std::uint64_t operations_ = 0;
};

void require_small_padding(const TextureSetup& setup, const Shape& shape) {
  const double rows = size_of_shape({shape.begin(), shape.end() - 1});
  if (static_cast<double>(setup.offset) + (rows * static_cast<double>(setup.row_padding)) >
      kMostTexturePadding)
    throw Error("a texture's offset and the padding of its rows come to more than {}", kMostTexturePadding);
}

void require_holdable(const Trial& trial) {
  const Program& program = trial.program;
  const std::vector<TensorView> views = views_of_values(program, trial.input_views, trial.buffer_count());
  Cost cost;
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    const Input& input = program.inputs[n];
    const bool is_shared = trial.is_shared(views[n]);
    cost.hold(input.name, views[n], input.components * (is_shared ? kCostOfSharing : 1));
    if (input.route >= Route::Texture) require_small_padding(trial.texture, views[n].shape);
  }
  for (std::size_t n = program.inputs.size(); n < views.size(); ++n) {
    const Statement& statement = *program.statement_for(n);
    if (statement.is(kinds::view)) continue;
    const std::string name = fmt::format("the result of {}", statement.operation->name);
    const std::span<const Expr> operands = statement.element_operands();
    cost.compute(fmt::format("an operand of {}", statement.operation->name), shape_of(operands, views),
                 operations_in(operands));
    if (statement.takes_array()) cost.compute(name, views[statement.operands[0].source].shape, 1);
    cost.hold(name, dense_view(views[n].shape), statement.result.components);
  }
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    const Output& output = program.outputs[o];
    cost.hold(output.name, trial.output_views[o], output.components.size());
    cost.compute(output.name, trial.output_views[o].shape, operations_in(output.components));
  }
}

// No such term can be undefined, which a PieceOracle would not notice.
bool is_cast_of_integers(const Expr& expr, const Program& program) {
  if (is_float(expr.type)) return false;
  if (expr.operation == nullptr) return program.inputs[expr.source].is_in_memory();
  return expr.operation->name == "cast" && is_cast_of_integers(expr.operands[0], program);
}

bool is_fold_in_pieces(const Trial& trial) {
  const Statement* statement = trial.program.sole_statement();
  if (statement == nullptr || !is_among(statement->operation->name, "sum cumsum amax argmax") ||
      !is_integer(statement->type()) || trial.program.inputs.size() != 1 ||
      !is_cast_of_integers(statement->operands[0], trial.program))
    return false;
  const Lines lines = lines_of(*statement, trial.shape());
  if (trial.output_views[0].count() != (statement->is(kinds::scan) ? trial.count() : lines.count))
    return false;
  return statement->operation->name == "sum" ||
         (statement->is(kinds::scan) ? lines.step == 1 : lines.count == 1);
}

void require_pieces(const Trial& trial) {
  const Program& program = trial.program;
  const auto require = [&](bool holds, std::string_view what) {
    if (!holds)
      throw Error("the shape {} has more than {} elements, so {}", shape_text(trial.shape()),
                  kMostHeldElements, what);
  };
  require(program.is_elementwise() || is_fold_in_pieces(trial),
          "the only statement may be a sum, a cumsum along the last axis, or an amax or argmax of all, over "
          "one array of integers");
  require(program.outputs.size() == 1 && program.outputs[0].components.size() == 1,
          "there must be one output of one component");
  require(operations_in(program.outputs[0].components) <= kMostOperationsInPieces,
          "the expression is too long");
  require(trial.is_dense(), "each array must be dense, in a buffer of its own");
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    const Input& input = program.inputs[n];
    require(!input.has_shape() || trial.input_views[n].shape == trial.shape(),
            "no input can be broadcast to it");
    require(input.components == 1 && input.route < Route::Texture && input.form != Form::Generated,
            "no input can have components, be a texture or be generated");
  }
}

}  // namespace

void require_room_for_inputs(std::uint64_t values) {
  if (values > kMostValues) throw Error("the inputs have more than {} values in all", kMostValues);
}

void require_countable(const Shape& shape) {
  if (size_of_shape(shape) > kMostCaseFileElements)
    throw Error("the shape {} has more than {} elements", shape_text(shape), kMostCaseFileElements);
}

void require_addressable(const TensorView& view) {
  auto reach = static_cast<double>(view.offset);
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis)
    reach += std::fabs(static_cast<double>(view.strides[axis])) * size_of_shape({view.shape[axis]});
  if (reach > kFarthestPlace)
    throw Error("the strides and the offset reach more than {} elements far", kFarthestPlace);
}

// As views_of_values does, but each shape is checked before strides are made for it.
void require_countable_values(const Program& program, std::span<const TensorView> inputs) {
  std::vector<TensorView> views(inputs.begin(), inputs.end());
  for (const Statement& statement : program.statements) {
    const Shape elements = shape_of(statement.element_operands(), views);
    require_countable(elements);
    views.push_back(statement.kind().result(
        statement, statement.takes_array() ? views[statement.operands[0].source] : TensorView(), elements));
  }
  Shape shape;
  for (const Output& output : program.outputs) {
    shape = broadcast_shape(program.is_elementwise() ? shape : Shape(), shape_of(output.components, views));
    require_countable(shape);
  }
}

void require_affordable(const Trial& trial) {
  if (trial.count() > kMostHeldElements) {
    require_pieces(trial);
  } else {
    require_holdable(trial);
  }
}

void require_sums_in_range(const Trial& trial) {
  const Statement* statement = trial.program.sole_statement();
  if (statement == nullptr || statement->operation->combines != "add" ||
      !is_signed_integer(statement->type()))
    return;
  const Dialect exact;
  const PieceOracle oracle(trial, exact);
  const auto size_at = [&](std::uint64_t element) {
    return static_cast<double>(
        magnitude_of(statement->type(), oracle.sum_before(element + 1) - oracle.sum_before(element)));
  };
  const std::uint64_t period = trial.inputs[0].size() - 1;
  double largest = 0;
  double in_period = 0;
  for (std::uint64_t element = 0; element < period; ++element) {
    largest = std::max(largest, size_at(element));
    in_period += size_at(element);
  }
  const double periods = std::ceil(static_cast<double>(trial.count()) / static_cast<double>(period));
  const double bound = std::min(largest * static_cast<double>(lines_of(*statement, trial.shape()).length),
                                in_period * periods);
  if (bound + size_at(trial.count() - 1) >= static_cast<double>(largest_of(statement->type())))
    throw Error("so long a sum may overflow {}; cast its operand to a wider type",
                name_of(statement->type()));
}

}  // namespace lockstep

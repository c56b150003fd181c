#include "program/verify.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <unordered_map>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

constexpr unsigned kMostComponents = 4;
constexpr unsigned kMostLevels = 32;

bool is_texel(const Input& input) { return input.route == Route::Texture || input.route == Route::Surface; }

// Otherwise two programs could have one text, and so one key in a cache.
void verify_name(std::string_view name, std::string_view kind, std::set<std::string_view>& taken) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || is_one_of(name[0], kDigits) || !std::ranges::all_of(name, is_letter))
    throw Error("'{}' is no identifier: use a letter, then letters, digits and _", name);
  if (!taken.insert(name).second) throw Error("two {} are named {}", kind, name);
}

// Only the first `known` values may be read.
void verify_expr(const Expr& expr, const Program& program, std::size_t known) {
  if (expr.operation == nullptr) {
    if (expr.source >= known) throw Error("value number {} is read before it is made", expr.source);
    if (expr != program.read(expr.source, expr.component))
      throw Error("{} is read as {}", program.value(expr.source).name, name_of(expr.type));
    return;
  }
  // The operation is applied again to stand-ins, which have only the operands' types.
  std::vector<Expr> types;
  for (const Expr& operand : expr.operands) {
    verify_expr(operand, program, known);
    types.push_back({operand.type});
  }
  const std::string_view name = expr.operation->name;
  const bool converts = expr.operation->signature == Signature::Conversion && types.size() == 1;
  if ((converts ? convert(expr.type, types[0], name) : call(name, std::move(types))).type != expr.type)
    throw Error("{} does not give {}", name, name_of(expr.type));
}

// The texture unit reads a table at coordinates, and any other array at each element's own place.
void verify_elements(std::span<const Expr> exprs, const Program& program) {
  for (const std::size_t value : values_read_by(exprs)) {
    const Input& input = program.value(program.storage_of(value));
    if (input.route == Route::Surface ||
        (input.route == Route::Texture && (program.is_table(value) || value >= program.inputs.size())))
      throw Error("{} is a {} with coordinates, and cannot be read element by element", input.name,
                  name_of(input.route));
  }
}

void verify_statements(const Program& program) {
  Program rebuilt{.inputs = program.inputs};
  for (const Statement& statement : program.statements) {
    for (const Expr& operand : statement.operands) verify_expr(operand, program, rebuilt.value_count());
    rebuilt.apply(*statement.operation, statement.operands, statement.options);
    rebuilt.statements.back().result.name = statement.result.name;
    if (rebuilt.statements.back() != statement)
      throw Error("{} is not declared as what {} gives", statement.result.name, statement.operation->name);
    if (!statement.kind().takes_texels && statement.takes_array() &&
        is_texel(program.value(statement.operands[0].source)))
      throw Error("{} cannot take a texture or a surface", statement.operation->name);
  }
  for (const Statement& statement : program.statements)
    verify_elements(statement.element_operands(), program);
}

void verify_output(const Program& program, std::size_t number) {
  const Output& output = program.outputs[number];
  if (output.components.empty() || output.components.size() > kMostComponents)
    throw Error("{} must have from 1 to {} components", output.name, kMostComponents);
  if (output.route != Route::Global && output.route != Route::Vector)
    throw Error("{} cannot have the route {}", output.name, name_of(output.route));
  if (output.rank == 0 || output.rank > kMostDimensions)
    throw Error("{} must have from 1 to {} dimensions", output.name, kMostDimensions);
  for (const Expr& component : output.components) {
    verify_expr(component, program, program.value_count());
    if (component.type != output.type()) throw Error("the components of {} differ in type", output.name);
  }
  if (!program.written_input_behind(number)) verify_elements(output.components, program);
}

// Kernels take the innermost stride for 1 unless they are told otherwise.
void verify_view(const TensorView& view, std::string_view name, unsigned rank, bool strided) {
  if (view.shape.size() != rank || view.strides.size() != rank)
    throw Error("{} needs a shape and strides of {}", name, counted(rank, "dimension"));
  if (view.begin() < 0) throw Error("{} starts before its buffer; give it a larger offset", name);
  if (!strided && view.count() != 0 && rank != 0 && view.shape.back() > 1 && view.strides.back() != 1)
    throw Error("{} has an innermost stride of {}, but is not declared strided", name, view.strides.back());
}

class TrialVerifier {
 public:
  explicit TrialVerifier(const Trial& trial) : trial_(trial), program_(trial.program) {}

  void views() const {
    if (trial_.inputs.size() != program_.inputs.size() ||
        trial_.input_views.size() != program_.inputs.size() ||
        trial_.output_views.size() != program_.outputs.size())
      throw Error("each input needs its values and a view, and each output a view");
    for (std::size_t n = 0; n < program_.inputs.size(); ++n) {
      const Input& input = program_.inputs[n];
      verify_view(trial_.input_views[n], input.name, input.has_shape() ? input.rank : 0, input.strided);
      if (program_.is_table(n) && is_texel(input)) verify_texture(n);
    }
    const std::vector<TensorView> all = views_of_values(program_, trial_.input_views, trial_.buffer_count());
    for (const Statement& statement : program_.statements) {
      const TensorView& first = all[statement.operands[0].source];
      verify_stretching(
          statement.element_operands(), all,
          statement.kind().replaces_first ? first.shape : shape_of(statement.element_operands(), all));
      if (statement.kind().first == FirstOperand::Written && first.overlaps_itself())
        throw Error("{} writes to a view in which elements share a place", statement.operation->name);
      if (statement.kind().first != FirstOperand::Written || statement.kind().replaces_first) continue;
      // It may write before it has read everything.
      for (const std::size_t value : values_read_by(statement.element_operands())) {
        if (all[value].buffer == first.buffer)
          throw Error("{} reads {}, whose memory it also writes", statement.operation->name,
                      program_.value(value).name);
      }
    }
    for (std::size_t o = 0; o < program_.outputs.size(); ++o) verify_output_view(o, all);
    verify_sharing();
  }

  void values() const {
    for (std::size_t n = 0; n < program_.inputs.size(); ++n) {
      const Input& input = program_.inputs[n];
      const TensorView& view = trial_.input_views[n];
      std::uint64_t wanted = input.form == Form::Scalar || input.form == Form::Generated ? 1 : 0;
      if (input.is_in_memory())
        wanted = input.components *
                 (has_levels(n) ? start_of_level(view.shape, trial_.texture.levels) : view.count());
      if (trial_.inputs[n].size() != wanted)
        throw Error("{} has {}, but needs {}", input.name, counted(trial_.inputs[n].size(), "value"), wanted);
    }
    verify_agreement();
  }

 private:
  [[nodiscard]] bool has_levels(std::size_t n) const {
    return program_.is_table(n) && is_texel(program_.inputs[n]) &&
           program_.inputs[n].texture.memory == TextureMemory::Mipmapped;
  }

  void verify_texture(std::size_t n) const {
    const TensorView& view = trial_.input_views[n];
    if (!view.is_dense() || view.count() == 0)
      throw Error("the texels of {} must be dense, and one at least", program_.inputs[n].name);
    if (trial_.texture.levels == 0 || trial_.texture.levels > (has_levels(n) ? kMostLevels : 1))
      throw Error("{} cannot have {}", program_.inputs[n].name, counted(trial_.texture.levels, "level"));
    const Input& input = program_.inputs[n];
    const Sampler& sampler = trial_.texture.sampler;
    const auto blends = [&](const Statement& one) {
      return one.operands[0].source == n && one.is(kinds::sample) &&
             (sampler.filters_levels || sampler.srgb || (sampler.filters && one.operation->name == "sample"));
    };
    if (input.route == Route::Texture && !is_float(value_type(input)) &&
        std::ranges::any_of(program_.statements, blends))
      throw Error("{} is read as integers, which cannot be filtered or decoded from sRGB", input.name);
  }

  // What a kernel works out from its own element's number cannot be stretched.
  void verify_stretching(std::span<const Expr> exprs, const std::vector<TensorView>& all,
                         const Shape& shape) const {
    for (const std::size_t value : values_read_by(exprs)) {
      const Input& input = program_.value(value);
      if (!input.has_shape() || all[value].shape == shape) continue;
      if (!input.is_in_memory() || input.route != Route::Global)
        throw Error("{} has the shape {}, and cannot be broadcast to {}", input.name,
                    shape_text(all[value].shape), shape_text(shape));
      verify_view(all[value].broadcast_to(shape), input.name, static_cast<unsigned>(shape.size()),
                  input.strided);
    }
  }

  void verify_output_view(std::size_t o, const std::vector<TensorView>& all) const {
    const Output& output = program_.outputs[o];
    const TensorView& view = trial_.output_views[o];
    if (const std::optional<std::size_t> input = program_.written_input_behind(o)) {
      if (view != trial_.input_views[*input])
        throw Error("{} must have the view of the input that it is", output.name);
      return;
    }
    verify_view(view, output.name, output.rank, output.strided);
    verify_stretching(output.components, all, view.shape);
    if (view.overlaps_itself()) throw Error("elements of {} share a place", output.name);
    if (program_.is_elementwise() && view.shape != trial_.output_views[0].shape)
      throw Error("the outputs of an element-wise program must have one shape");
    for (std::size_t other = 0; other < program_.outputs.size(); ++other) {
      if (other != o && trial_.output_views[other].buffer == view.buffer)
        throw Error("{} shares its buffer with another output", output.name);
    }
    // Otherwise the result would depend on the order in which elements are taken.
    for (std::size_t n = 0; n < program_.inputs.size(); ++n) {
      const Input& input = program_.inputs[n];
      if (trial_.input_views[n].buffer != view.buffer) continue;
      if (!program_.is_elementwise() || program_.outputs.size() != 1 || output.components.size() != 1 ||
          input.components != 1 || !input.is_in_memory() || is_texel(input) || input.type != output.type() ||
          trial_.input_views[n] != view)
        throw Error("{} can share a buffer with {} only as the same view, in a program of one expression",
                    output.name, input.name);
    }
  }

  void verify_sharing() const {
    std::map<std::size_t, const Input*> owners;
    for (std::size_t n = 0; n < program_.inputs.size(); ++n) {
      const Input& input = program_.inputs[n];
      const Input& owner = *owners.emplace(trial_.input_views[n].buffer, &input).first->second;
      const auto can_share = [&](const Input& one) { return one.is_in_memory() && !is_texel(one); };
      if (&owner != &input && (!can_share(owner) || !can_share(input) || owner.type != input.type ||
                               owner.components != input.components))
        throw Error("{} and {} share a buffer, so they must be plain arrays of one type", owner.name,
                    input.name);
    }
  }

  void verify_agreement() const {
    std::map<std::size_t, std::unordered_map<std::uint64_t, Bits>> buffers;
    for (std::size_t n = 0; n < program_.inputs.size(); ++n) {
      const Input& input = program_.inputs[n];
      const TensorView& view = trial_.input_views[n];
      if (!input.is_in_memory() || (!trial_.is_shared(view) && !view.overlaps_itself())) continue;
      const std::vector<std::uint64_t> places = view.places();
      for (std::uint64_t i = 0; i < trial_.inputs[n].size(); ++i) {
        const std::uint64_t at = (places[i / input.components] * input.components) + (i % input.components);
        if (buffers[view.buffer].emplace(at, trial_.inputs[n][i]).first->second != trial_.inputs[n][i])
          throw Error("element {} of {} shares its place with another, but not its value",
                      i / input.components, input.name);
      }
    }
  }

  const Trial& trial_;
  const Program& program_;
};

}  // namespace

void verify(const Input& input) {
  const auto refuse = [&](bool whether, std::string_view why) {
    if (whether) throw Error("{}: {}", input.name, why);
  };
  refuse(input.rank == 0 || input.rank > kMostDimensions,
         fmt::format("an input has from 1 to {} dimensions", kMostDimensions));
  refuse(input.components == 0 || input.components > kMostComponents, "an input has from 1 to 4 components");
  refuse(!input.is_in_memory() && (input.components != 1 || input.route != Route::Global),
         "only an array has components or a route");
  refuse(input.form == Form::Index && !is_integer(input.type), "an index needs an integer type");
  refuse(input.form == Form::Literal && input.value > mask_of(input.type),
         "the literal has more bits than its type");
  refuse(input.form == Form::Generated && input.map == Map::Slice && input.value >= 64,
         "a slice starts within 64 bits");
  refuse(input.texture.normalized && (!is_integer(input.type) || size_of(input.type) > 2),
         "only integers of 8 and 16 bits are normalized");
  const TextureMemory memory = input.texture.memory;
  refuse(is_texel(input) &&
             input.rank > (memory == TextureMemory::Linear || memory == TextureMemory::Pitched ? 2 : 3),
         "that memory has fewer dimensions");
  refuse(is_texel(input) && memory == TextureMemory::Layered && input.rank < 2,
         "layers are a dimension of their own");
}

void verify(const Program& program) {
  if (program.outputs.empty()) throw Error("the program has no output");
  if (program.packed && !program.is_elementwise()) throw Error("only an element-wise program can be packed");
  for (const Input& input : program.inputs) verify(input);
  verify_statements(program);
  std::set<std::string_view> names;
  for (std::size_t n = 0; n < program.value_count(); ++n) verify_name(program.value(n).name, "values", names);
  names.clear();
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    verify_output(program, o);
    verify_name(program.outputs[o].name, "outputs", names);
  }
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    if (lacks_its_output(program, n))
      throw Error("{} is written, so it must be an output", program.inputs[n].name);
  }
}

void verify(const Trial& trial, bool holds_all_values) {
  verify(trial.program);
  const TrialVerifier verifier(trial);
  verifier.views();
  if (holds_all_values) verifier.values();
}

bool lacks_its_output(const Program& program, std::size_t input) {
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    if (program.written_input_behind(o) == input) return false;
  }
  return std::ranges::any_of(program.statements, [&](const Statement& one) {
    return one.kind().first == FirstOperand::Written && one.kind().result_aliases_first &&
           program.storage_of(one.operands[0].source) == input;
  });
}

}  // namespace lockstep

// A kernel's parameters, and where its threads find their elements.

#include "backends/cuda/source/writer.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

using Role = Parameter::Role;

constexpr unsigned kVectorElements = 4;

// The distance to the element with that number. The first extent is not needed.
std::string distance_to(const std::string& number, std::span<const std::string> extents,
                        std::span<const std::string> strides) {
  if (strides.size() == 1) return fmt::format("(i64){} * {}", number, strides[0]);
  std::vector<std::string> terms;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    std::string coordinate = number;
    for (const std::string& inner : extents.subspan(axis + 1)) coordinate += " / " + inner;
    if (axis != 0) coordinate += " % " + extents[axis];
    terms.push_back(fmt::format("(i64)({}) * {}", coordinate, strides[axis]));
  }
  return fmt::format("({})", join(terms, " + "));
}

// Whether an element's number is its place.
bool is_one_dense_row(const Array& array) { return array.rank == 0 || (array.rank == 1 && !array.strided); }

std::string object_type(const Array& array) {
  return array.route == Route::Texture ? "cudaTextureObject_t" : "cudaSurfaceObject_t";
}

}  // namespace

Writer::Writer(Lowering& lowering, const Statement& statement)
    : lowering_(lowering), program_(lowering.program), statement_(&statement) {
  plan_.statement = lowering.number_of(statement);
  plan_.shaped_by = values_read_by(statement.element_operands());
  const std::set<std::size_t> read(plan_.shaped_by.begin(), plan_.shaped_by.end());
  for (const std::size_t number : read) rank_ = std::max(rank_, lowering.value(number).rank);
  declare_extents();
  // A program's only kernel has a parameter for every input, so that a binding is tested on the unused ones
  // too.
  const bool takes_all = program_.sole_statement() != nullptr;
  for (std::size_t number = 0; number < program_.value_count(); ++number) {
    const bool is_table = statement.takes_array() && statement.operands[0].source == number;
    if (is_table) declare_table(number, read.contains(number));
    if (!read.contains(number) && (is_table || !takes_all || number >= program_.inputs.size())) continue;
    if (program_.value(number).route != Route::Global)
      unsupported("routes for the operands of that statement");
    declare_value(number);
  }
}

Writer::Writer(Lowering& lowering, const Array& shaped_as, const std::vector<std::size_t>& values)
    : lowering_(lowering), program_(lowering.program), rank_(std::max(shaped_as.rank, 1U)) {
  plan_.shaped_by = {shaped_as.number};
  declare_extents();
  for (const std::size_t number : values) declare_value(number);
}

void Writer::declare(std::string_view type, std::string_view name, const Parameter& parameter) {
  add_parameter(type, name);
  plan_.parameters.push_back(parameter);
}

void Writer::add_parameter(std::string_view type, std::string_view name) {
  declared_.emplace_back(type, name);
}

std::string Writer::extent(std::size_t axis) const {
  if (axis + 1 == rank_) return "width";
  return rank_ == 2 ? "height" : fmt::format("extent{}", axis);
}

std::string Writer::pitch(const Array& array, std::size_t axis) const {
  if (axis + 1 == rank_) return array.name + "_stride";
  return fmt::format("{}_pitch{}", array.name, rank_ == 2 ? "" : std::to_string(axis));
}

void Writer::declare_extents() {
  std::vector<std::string> outer;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    declare("u64", extent(axis), {Role::WorkExtent, 0, axis});
    if (axis + 1 < rank_) outer.push_back(extent(axis));
  }
  if (rank_ > 2) line("const u64 height = {};", join(outer, " * "));
}

void Writer::declare_value(std::size_t number) {
  const Input& input = program_.value(number);
  if (input.is_in_memory()) add_input(lowering_.value(number));
  if (input.form == Form::Scalar || input.form == Form::Generated)
    declare(input.form == Form::Scalar ? name_of(input.type) : "u64", fmt::format("in{}", number),
            {Role::Scalar, number});
}

// The pointer of an array that is read by element moves, so a table that is also read so needs one of its
// own.
void Writer::declare_table(std::size_t number, bool is_also_read) {
  const std::size_t storage = program_.storage_of(number);
  if (storage != number && is_texel(program_.value(storage)))
    unsupported("a surface in the place of an array");
  table_ = lowering_.value(number);
  table_.name = is_also_read ? "table" : fmt::format("in{}", number);
  if (is_texel(program_.value(number))) {
    declare(object_type(table_), table_.name, {Role::Texture, number});
    return;
  }
  declare_address(table_, false);
  declare_numbering(table_);
  if (table_.route == Route::Shared) declare("u64", "size", {Role::Extent, number});
}

// The prelude gives each type its Lockstep name.
void Writer::declare_address(const Array& array, bool is_const) {
  declare(fmt::format("{}{}*", is_const ? "const " : "", name_of(array.type)), array.name,
          {Role::Address, array.number, 0, std::uint64_t{array.components} * size_of(array.type)});
}

void Writer::declare_rows(const Array& array) {
  if (array.route != Route::Global) {
    if (rank_ > 2) unsupported(fmt::format("the {} route in {} dimensions", name_of(array.route), rank_));
    plan_.unstretched.push_back(array.number);
  }
  if (array.route == Route::Vector) plan_.elements_per_thread = kVectorElements;
  for (std::size_t axis = 0; axis < rank_ - (array.strided ? 0 : 1); ++axis)
    declare("i64", pitch(array, axis), {Role::WorkStride, array.number, axis});
}

void Writer::declare_numbering(const Array& array) {
  for (std::size_t axis = 0; axis < array.rank && !is_one_dense_row(array); ++axis) {
    if (axis != 0)
      declare("u64", fmt::format("{}_extent{}", array.name, axis), {Role::Extent, array.number, axis});
    declare("i64", fmt::format("{}_stride{}", array.name, axis), {Role::Stride, array.number, axis});
  }
}

Array Writer::add_input(Array array) {
  array.name = fmt::format("in{}", array.number);
  if (array.route != Route::Texture && array.route != Route::Surface) {
    declare_address(array, true);
  } else if (program_.inputs[array.number].texture.reference_arch == 0) {
    declare(object_type(array), array.name, {Role::Texture, array.number});
  }
  declare_rows(array);
  return inputs_.emplace_back(std::move(array));
}

Array Writer::add_output(Array array) {
  array.name = fmt::format("out{}", outputs_.size());
  declare_address(array, false);
  declare_rows(array);
  return outputs_.emplace_back(std::move(array));
}

Array Writer::add_numbered_output(Array array) {
  array.name = "out0";
  declare_address(array, false);
  declare_numbering(array);
  return array;
}

void Writer::add_pointer(const Array& array) {
  add_numbered_output({array.number, array.type, array.components});
}

void Writer::locate_first() {
  line("const u64 block = {} * {};", through(lowering_.hooks.block_number, std::string("(u64)blockIdx.x")),
       kBlockSize * elements_per_thread());
  line("const u64 first = block + threadIdx.x * {};", elements_per_thread());
}

void Writer::locate_row() {
  locate_first();
  if (rank_ == 1) return;
  line("const u64 y = blockIdx.y + (u64)gridDim.y * blockIdx.z;");
  line("if (y >= height) return;");
  move_inputs_to_row();
  move_outputs_to_row();
}

void Writer::locate_element() {
  locate_first();
  if (rank_ == 1) {
    line("const u64 x = first;");
    line("if (x >= width) return;");
    return;
  }
  line("if (first >= height * width) return;");
  line("const u64 y = first / width, x = first % width;");
  move_inputs_to_row();
  move_outputs_to_row();
}

void Writer::move_to_row(const Array& array) {
  std::vector<std::string> extents;
  std::vector<std::string> pitches;
  for (std::size_t axis = 0; axis + 1 < rank_; ++axis) {
    extents.push_back(extent(axis));
    pitches.push_back(pitch(array, axis));
  }
  pitches.back() = through(lowering_.hooks.pitch, {array.name == "in0", pitches.back()}).pitch;
  line("{} += {} * {};", array.name, distance_to("y", extents, pitches), array.components);
}

void Writer::move_inputs_to_row() {
  for (const Array& input : inputs_) {
    if (input.route != Route::Texture && input.route != Route::Surface) move_to_row(input);
  }
}

void Writer::move_outputs_to_row() {
  for (const Array& output : outputs_) move_to_row(output);
}

void Writer::barrier() { line("{}", through(lowering_.hooks.barrier, std::string("__syncthreads();"))); }

std::string Writer::element(const Array& array, unsigned component, const std::string& x) const {
  const AddressSite at = through(lowering_.hooks.address, {array.name, array.name == "in0", array.strided,
                                                           array.components, x, component});
  const std::string place = array.strided ? fmt::format("(i64){} * {}_stride", at.x, array.name) : at.x;
  if (array.components == 1) return fmt::format("{}[{}]", array.name, place);
  return fmt::format("{}[{} * {} + {}]", array.name, place, array.components, at.component);
}

std::string Writer::place_in(const Array& array, const std::string& number) {
  if (is_one_dense_row(array)) return number;
  std::vector<std::string> extents;
  std::vector<std::string> strides;
  for (std::size_t axis = 0; axis < array.rank; ++axis) {
    extents.push_back(fmt::format("{}_extent{}", array.name, axis));
    strides.push_back(fmt::format("{}_stride{}", array.name, axis));
  }
  return distance_to(number, extents, strides);
}

std::string Writer::place(const std::string& variable, std::string text) const {
  return through(lowering_.hooks.place,
                 {*statement_, program_.value(table_.number), variable, std::move(text)})
      .text;
}

std::string Writer::call(Call call) const {
  const auto [function, types, arguments] =
      through(lowering_.hooks.call, {*statement_, std::move(call)}).call;
  return fmt::format("{}{}({})", function, types.empty() ? "" : fmt::format("<{}>", join(types, ", ")),
                     join(arguments, ", "));
}

void Writer::finish(Passes passes) {
  LoweredProgram& lowered = lowering_.lowered;
  const std::string name = kernel_name(kUnnamed, lowered.kernels.size());
  std::vector<std::string> parameters;
  std::vector<std::string> unpacked;
  for (const auto& [type, parameter] : declared_) {
    unpacked.push_back(fmt::format("*({}*)at[{}]", type, parameters.size()));
    parameters.push_back(fmt::format("{} {}", type, parameter));
  }
  lowered.text +=
      fmt::format("extern \"C\" __global__ void {}({}) {{\n{}}}\n", name, join(parameters, ", "), body_);
  lowered.host_entries +=
      fmt::format("extern \"C\" void {0}_entry(void** at) {{ {0}({1}); }}\n", name, join(unpacked, ", "));
  plan_.passes = passes;
  lowered.kernels.push_back(std::move(plan_));
}

void Writer::finish_as_ptx(std::string text, Passes passes) {
  LoweredProgram& lowered = lowering_.lowered;
  lowered.language = Module::Language::Ptx;
  lowered.text = std::move(text);
  plan_.passes = passes;
  lowered.kernels.push_back(std::move(plan_));
}

}  // namespace lockstep::cuda

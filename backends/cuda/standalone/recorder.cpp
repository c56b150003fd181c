#include "backends/cuda/standalone/recorder.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>

#include <fmt/format.h>

#include "backends/backend.hpp"
#include "backends/bindings/descriptors.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

constexpr std::size_t kMostValues = 1U << 21U;
constexpr std::size_t kValuesInALine = 8;

// A handle is a number in its upper bits, and an offset in these.
constexpr unsigned kOffsetBits = 44;

[[noreturn]] void refuse(const std::string& why) { throw NoResult(NoResult::Kind::Unsupported, why); }

std::string constant(Type type, Bits bits) {
  if (is_float(type)) return fmt::format("0x{:0{}x}", bits, 2 * size_of(type));
  if (!is_signed_integer(type)) return fmt::format("{}{}", bits, bits > largest_of(Type::I64) ? "u" : "");
  if (type == Type::I64 && bits == smallest_of(type)) return fmt::format("-{} - 1", largest_of(type));
  return std::to_string(to_signed(type, bits));
}

// What follows the name of a vector that holds them.
std::string initializer(std::span<const std::byte> bytes, Type type) {
  std::vector<Bits> values(bytes.size() / size_of(type));
  for (std::size_t i = 0; i < values.size(); ++i)
    std::memcpy(&values[i], &bytes[i * size_of(type)], size_of(type));
  if (values.size() > kValuesInALine && std::ranges::count(values, values[0]) == std::ssize(values))
    return fmt::format("({}, {})", values.size(), constant(type, values[0]));
  if (values.size() > kMostValues) refuse(fmt::format("an input has more than {} values", kMostValues));
  std::string text;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool starts_line = values.size() > kValuesInALine && i % kValuesInALine == 0;
    if (i != 0) text += starts_line ? "," : ", ";
    text += (starts_line ? "\n    " : "") + constant(type, values[i]);
  }
  return " = {" + text + "}";
}

std::string format_text(Type type) {
  if (is_float(type)) return type == Type::F16 ? "CU_AD_FORMAT_HALF" : "CU_AD_FORMAT_FLOAT";
  return fmt::format("CU_AD_FORMAT_{}SIGNED_INT{}", is_signed_integer(type) ? "" : "UN", width_of(type));
}

std::string flags_text(const TextureLayout& layout) {
  std::vector<std::string> names;
  for (const auto& [flag, name] :
       {std::pair{CU_TRSF_READ_AS_INTEGER, "READ_AS_INTEGER"},
        {CU_TRSF_NORMALIZED_COORDINATES, "NORMALIZED_COORDINATES"},
        {CU_TRSF_SRGB, "SRGB"},
        {CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION, "DISABLE_TRILINEAR_OPTIMIZATION"}}) {
    if ((driver::flags_of(layout) & static_cast<unsigned>(flag)) != 0)
      names.push_back(fmt::format("CU_TRSF_{}", name));
  }
  return (names.empty() ? "0" : join(names, " | ")) +
         (is_integer(layout.type) && layout.normalized ? " /* no CU_TRSF_READ_AS_INTEGER */" : "");
}

std::string filter_text(CUfilter_mode mode) {
  return mode == CU_TR_FILTER_MODE_LINEAR ? "CU_TR_FILTER_MODE_LINEAR" : "CU_TR_FILTER_MODE_POINT";
}

class Recorder final : public Binding {
 public:
  explicit Recorder(Script& script) : script_(script) {}

  std::string error_name(Code /*code*/) override { return "refused by the planted fault"; }
  Code init() override { return kSuccess; }
  Code use_device(int /*device*/) override { return kSuccess; }

  // Every card since 2010 has these alignments. The limits were met when the fault was seen.
  Code attribute(int /*device*/, Attribute which, int& value) override {
    value = INT32_MAX;
    if (which == Attribute::TextureAlignment) value = 512;
    if (which == Attribute::TexturePitchAlignment) value = 32;
    return kSuccess;
  }

  Code allocate(std::uint64_t size, Handle& address) override {
    return say("const u64 {} = allocate({});", make("buffer", address), size);
  }
  Code upload(Handle address, std::span<const std::byte> from) override {
    return say("upload({}, {}, {});", text_of(address), script_.source(from), from.size());
  }
  Code download(std::span<std::byte> to, Handle address) override {
    return say("download({}, {}, {});", script_.destination(to), text_of(address), to.size());
  }
  Code fill(Handle address, std::byte value, std::uint64_t size) override {
    return say("fill({}, {:#04x}, {});", text_of(address), std::to_integer<unsigned>(value), size);
  }

  Code load_module(const std::string& /*image*/, Handle& /*module*/, std::string& /*log*/) override {
    return kNotSupported;
  }
  Code find_kernel(Handle /*module*/, const std::string& name, Handle& kernel) override {
    kernel = kernels_.size();
    kernels_.push_back(name);
    return kSuccess;
  }

  Code launch(Handle kernel, const Configuration& how, std::span<const KernelArgument> arguments) override {
    if (kernels_.at(kernel) != chosen_) say("choose_kernel(\"{}\");", chosen_ = kernels_[kernel]);
    std::vector<std::string> texts;
    for (const auto& [kind, type, bits, whole] : arguments) {
      if (kind != KernelArgument::Kind::Value) {
        texts.push_back(text_of(bits));
      } else {
        texts.push_back(type == Type::I64 && is_negative(type, bits)
                            ? fmt::format("u64({})", constant(type, bits))
                            : constant(is_float(type) ? type : Type::U64, bits));
      }
    }
    return say("launch({{{}}}, {{{}}}, {{{}}});", fmt::join(how.grid, ", "), fmt::join(how.block, ", "),
               join(texts, ", "));
  }
  Code synchronize() override { return say("synchronize();"); }

  Code create_array(const TextureLayout& layout, Handle& array) override {
    const std::string shape = script_.fresh("shape");
    say("const CUDA_ARRAY3D_DESCRIPTOR {} = {{{}, {}, {}, {}, {}, {}}};", shape, layout.width, layout.height,
        layout.depth, format_text(layout.type), layout.components, layout.array_flags());
    if (layout.memory != TextureMemory::Mipmapped)
      return say("CUarray {0};\nCU(cuArray3DCreate, &{0}, &{1});", make("array", array), shape);
    return say("CUmipmappedArray {0};\nCU(cuMipmappedArrayCreate, &{0}, &{1}, {2});", make("mipmap", array),
               shape, layout.levels);
  }
  Code find_level(Handle mipmap, unsigned level, Handle& array) override {
    return say("CUarray {0};\nCU(cuMipmappedArrayGetLevel, &{0}, {1}, {2});", make("array", array),
               text_of(mipmap), level);
  }
  Code upload_array(Handle array, const TextureLayout& layout, const std::byte* rows) override {
    return copy_array(true, array, script_.source(extent(rows, layout)), layout);
  }
  Code download_array(std::byte* rows, Handle array, const TextureLayout& layout) override {
    return copy_array(false, array, script_.receive(extent(rows, layout)) + ".data()", layout);
  }

  Code create_texture(const TextureLayout& layout, Handle memory, Handle& texture) override {
    const std::string resource = describe_resource(layout, memory);
    const std::string name = script_.fresh("sampler");
    const CUDA_TEXTURE_DESC sampling = driver::sampling_of(layout);
    say("CUDA_TEXTURE_DESC {0} = {{}};\n{0}.flags = {1};\n{0}.filterMode = {2};", name, flags_text(layout),
        filter_text(sampling.filterMode));
    for (std::size_t axis = 0; axis < layout.sampler.address.size(); ++axis) {
      say("{}.addressMode[{}] = CU_TR_ADDRESS_MODE_{};", name, axis,
          std::array{"WRAP", "CLAMP", "MIRROR", "BORDER"}.at(sampling.addressMode[axis]));
    }
    if (layout.levels > 1 || layout.sampler.filters_levels) {
      say("{0}.mipmapFilterMode = {1};\n{0}.maxMipmapLevelClamp = {2};", name,
          filter_text(sampling.mipmapFilterMode), sampling.maxMipmapLevelClamp);
    }
    for (std::size_t c = 0; c < layout.sampler.border.size(); ++c) {
      if (sampling.borderColor[c] != 0)
        say("{}.borderColor[{}] = {};", name, c, double{sampling.borderColor[c]});
    }
    return say("CUtexObject {0};\nCU(cuTexObjectCreate, &{0}, &{1}, &{2}, nullptr);",
               make("texture", texture), resource, name);
  }
  Code create_surface(Handle array, Handle& surface) override {
    const std::string resource = describe_resource({.memory = TextureMemory::Array}, array);
    return say("CUsurfObject {0};\nCU(cuSurfObjectCreate, &{0}, &{1});", make("surface", surface), resource);
  }

  [[nodiscard]] bool has_references() const override { return true; }
  Code bind_reference(Handle /*module*/, const std::string& name, const TextureLayout& layout,
                      Handle memory) override {
    say("CUtexref reference;\nCU(cuModuleGetTexRef, &reference, module, \"{}\");", name);
    say("CU(cuTexRefSetFormat, reference, {}, {});", format_text(layout.type), layout.components);
    say("CU(cuTexRefSetFlags, reference, {});", flags_text(layout));
    say("CU(cuTexRefSetFilterMode, reference, CU_TR_FILTER_MODE_POINT);");
    if (layout.memory == TextureMemory::Linear) {
      return say("size_t offset = 0;\nCU(cuTexRefSetAddress, &offset, reference, {}, {});", text_of(memory),
                 layout.row_bytes());
    }
    if (layout.memory != TextureMemory::Pitched)
      return say("CU(cuTexRefSetArray, reference, {}, CU_TRSA_OVERRIDE_FORMAT);", text_of(memory));
    say("const CUDA_ARRAY_DESCRIPTOR rows = {{{}, {}, {}, {}}};", layout.width, layout.height,
        format_text(layout.type), layout.components);
    return say("CU(cuTexRefSetAddress2D, reference, &rows, {}, {});", text_of(memory), layout.pitch);
  }

  // The program's end gives everything back.
  Code release(Handle /*address*/) override { return kSuccess; }
  Code unload_module(Handle /*module*/) override { return kSuccess; }
  Code destroy_array(Handle /*array*/) override { return kSuccess; }
  Code destroy_mipmap(Handle /*mipmap*/) override { return kSuccess; }
  Code destroy_texture(Handle /*texture*/) override { return kSuccess; }
  Code destroy_surface(Handle /*surface*/) override { return kSuccess; }

 private:
  template <class... Args>
  Code say(fmt::format_string<Args...> format, Args&&... args) {
    script_.say(fmt::format(format, std::forward<Args>(args)...));
    return kSuccess;
  }

  std::string make(const std::string& kind, Handle& handle) {
    names_.push_back(script_.fresh(kind));
    handle = Handle{names_.size()} << kOffsetBits;
    return names_.back();
  }

  [[nodiscard]] std::string text_of(Handle handle) const {
    if (handle == 0) return "0";
    const Handle number = (handle + (Handle{1} << (kOffsetBits - 1))) >> kOffsetBits;
    if (number == 0 || number > names_.size()) refuse("the planted fault makes an address of its own");
    const auto offset = static_cast<std::int64_t>(handle - (number << kOffsetBits));
    if (offset == 0) return names_[number - 1];
    return fmt::format("{} {} {}", names_[number - 1], offset < 0 ? '-' : '+', std::abs(offset));
  }

  static std::span<const std::byte> extent(const std::byte* rows, const TextureLayout& layout) {
    return {rows, (layout.pitch * ((layout.rows() * layout.slices()) - 1)) + layout.row_bytes()};
  }

  Code copy_array(bool to_array, Handle array, const std::string& rows, const TextureLayout& layout) {
    return say("copy_array({}, {}, {}, {}, {{{}, {}, {}}});", to_array, text_of(array), rows, layout.pitch,
               layout.row_bytes(), layout.rows(), layout.slices());
  }

  std::string describe_resource(const TextureLayout& layout, Handle memory) {
    std::string name = script_.fresh("resource");
    const auto fields = [&](std::string_view type, std::string_view member, const std::string& values) {
      say("CUDA_RESOURCE_DESC {0};\nstd::memset(&{0}, 0, sizeof {0});\n{0}.resType = CU_RESOURCE_TYPE_{1};",
          name, type);
      say("{}.res.{} = {{{}{}}};", name, member, text_of(memory), values);
    };
    const std::string texel = fmt::format(", {}, {}", format_text(layout.type), layout.components);
    switch (driver::resource_of(layout, memory).resType) {
      case CU_RESOURCE_TYPE_LINEAR:
        fields("LINEAR", "linear", fmt::format("{}, {}", texel, layout.row_bytes()));
        break;
      case CU_RESOURCE_TYPE_PITCH2D:
        fields("PITCH2D", "pitch2D",
               fmt::format("{}, {}, {}, {}", texel, layout.width, layout.height, layout.pitch));
        break;
      case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY: fields("MIPMAPPED_ARRAY", "mipmap", ""); break;
      default: fields("ARRAY", "array", "");
    }
    return name;
  }

  Script& script_;
  std::vector<std::string> names_;
  std::vector<std::string> kernels_;
  std::string chosen_{kFirstKernel};
};

}  // namespace

std::string holder_of(Type type) {
  const std::string plain = std::array{"char", "short", "int", "", "long long"}.at(size_of(type) / 2);
  if (type == Type::I8) return "signed char";
  return is_signed_integer(type) ? plain : "unsigned " + plain;
}

void Script::say(const std::string& statement) {
  text_ += "  " + replace_all(statement, "\n", "\n  ") + '\n';
}

void Script::offer(std::span<const std::byte> bytes, Type type) { regions_.push_back({bytes, type}); }

std::string Script::receive(std::span<const std::byte> bytes) {
  const std::string name = fresh("result");
  regions_.push_back({bytes, Type::U8, name, true});
  say(fmt::format("Bytes {}({});", name, bytes.size()));
  return name;
}

std::string Script::source(std::span<const std::byte> bytes) {
  Region apart{bytes};
  Region* region = region_of(bytes);
  return pointer_into(region != nullptr ? *region : apart, bytes.data());
}

std::string Script::destination(std::span<const std::byte> bytes) {
  Region* region = region_of(bytes);
  if (region == nullptr || !region->is_received) refuse("the planted fault changes results on the host");
  return pointer_into(*region, bytes.data());
}

// The newest, since an earlier one's memory may have been used again.
Script::Region* Script::region_of(std::span<const std::byte> bytes) {
  for (Region& region : std::views::reverse(regions_)) {
    const Handle start = to_handle(region.bytes.data());
    const Handle at = to_handle(bytes.data());
    if (at >= start && at + bytes.size() <= start + region.bytes.size()) return &region;
  }
  return nullptr;
}

std::string Script::pointer_into(Region& region, const std::byte* at) {
  if (region.name.empty()) {
    region.name = fresh("values");
    say(fmt::format("const std::vector<{}> {}{};{}", holder_of(region.type), region.name,
                    initializer(region.bytes, region.type),
                    is_float(region.type) ? "  // the bits of " + name_of(region.type) : ""));
  }
  if (at == region.bytes.data()) return region.name + ".data()";
  return fmt::format("(char*){}.data() + {}", region.name, at - region.bytes.data());
}

std::unique_ptr<Binding> recording_binding(Script& script) { return std::make_unique<Recorder>(script); }

}  // namespace lockstep::cuda

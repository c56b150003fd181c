#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "program/launch.hpp"
#include "program/program.hpp"

namespace lockstep::cuda {

// An error code as the binding gave it. The driver and the runtime agree on these.
using Code = int;
inline constexpr Code kSuccess = 0;
inline constexpr Code kInvalidValue = 1;
inline constexpr Code kOutOfMemory = 2;
inline constexpr Code kNotInitialized = 3;
inline constexpr Code kStubLibrary = 34;
inline constexpr Code kDeviceUnavailable = 46;
inline constexpr Code kNoDevice = 100;
inline constexpr Code kNoJitCompiler = 221;
inline constexpr Code kJitDisabled = 223;
inline constexpr Code kNotReady = 600;
inline constexpr Code kNotSupported = 801;
// None of CUDA's: the binding failed in a way of its own, or its process is gone. `error_name` says how.
inline constexpr Code kRaised = -1;
// The same, of the adapter that stands between Lockstep and the binding.
inline constexpr Code kGlueRaised = -2;

// A device address, or a module, kernel, stream, event, context, array or texture.
using Handle = std::uint64_t;

using Dim = std::array<unsigned, 3>;

// Typed, so that a binding's own marshalling is what gets tested.
struct KernelArgument {
  enum class Kind : std::uint8_t { Value, Address, Texture, Struct };

  struct Field {
    Type type = Type::U8;
    unsigned offset = 0;
  };

  // One that is passed by value.
  struct Struct {
    std::vector<Field> fields;
    unsigned alignment = 1;
    std::string vector;  // CUDA's name for it, if it has one
    Bytes bytes;
  };

  Kind kind = Kind::Value;
  Type type = Type::U64;
  Bits bits = 0;
  std::shared_ptr<const Struct> whole;
};

struct Configuration {
  Dim grid{1, 1, 1};
  Dim block{1, 1, 1};
  unsigned shared = 0;  // bytes
  Handle stream = 0;
};

// A rectangle of device memory. Widths and pitches are in bytes.
struct Rows {
  Handle address = 0;
  std::uint64_t pitch = 0;
  std::uint64_t width = 0;
  std::uint64_t height = 0;
};

// A binding's own record of a device, by the names of attributes and in the driver's units.
using Properties = std::map<std::string, std::int64_t>;
inline constexpr const char* kTotalMemory = "TOTAL_MEMORY";

struct TextureLayout {
  TextureMemory memory = TextureMemory::Linear;
  Type type = Type::U8;
  unsigned components = 1;
  bool normalized = false;
  std::uint64_t width = 0;   // in texels
  std::uint64_t height = 0;  // 0 for one dimension
  std::uint64_t depth = 0;   // or the number of layers; 0 for neither
  std::uint64_t pitch = 0;   // in bytes
  unsigned levels = 1;
  Sampler sampler;
  bool is_surface = false;
  bool is_gathered = false;

  [[nodiscard]] std::uint64_t texel_bytes() const { return std::uint64_t{components} * size_of(type); }
  [[nodiscard]] std::uint64_t row_bytes() const { return width * texel_bytes(); }

  // As copies count them.
  [[nodiscard]] std::uint64_t rows() const { return std::max<std::uint64_t>(height, 1); }
  [[nodiscard]] std::uint64_t slices() const { return std::max<std::uint64_t>(depth, 1); }

  // For making its array. The driver and the runtime agree on these bits.
  [[nodiscard]] unsigned array_flags() const {
    return (memory == TextureMemory::Layered ? 1U : 0U) | (is_surface ? 2U : 0U) | (is_gathered ? 8U : 0U);
  }
};

// Device attributes, by the numbers that the driver and the runtime share. Only some are named here.
enum class Attribute : std::uint8_t {
  TextureAlignment = 14,
  ComputeMode = 20,
  Texture1dWidth = 21,
  Texture2dWidth = 22,
  Texture2dHeight = 23,
  TexturePitchAlignment = 51,
  PitchedTextureWidth = 70,
  PitchedTextureHeight = 71,
  CapabilityMajor = 75,
  CapabilityMinor = 76,
};

// Driver-level verbs. One that a binding lacks answers kNotSupported. `use_device`, `load_module` and
// `find_kernel` may be called from several threads at once.
class Binding {
 public:
  Binding() = default;
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;
  virtual ~Binding() = default;

  virtual std::string error_name(Code code) = 0;

  // Why no kernel can be run through it, or nothing.
  [[nodiscard]] virtual std::string lack() const { return ""; }

  virtual Code init() = 0;
  virtual Code driver_version(int& /*version*/) { return kNotSupported; }
  virtual Code device_count(int& /*count*/) { return kNotSupported; }
  virtual Code device_name(int /*device*/, std::string& /*name*/) { return kNotSupported; }
  virtual Code device_uuid(int /*device*/, std::array<std::uint8_t, 16>& /*uuid*/) { return kNotSupported; }
  virtual Code attribute(int /*device*/, Attribute /*which*/, int& /*value*/) { return kNotSupported; }
  virtual Code properties(int /*device*/, Properties& /*record*/) { return kNotSupported; }
  virtual Code device_memory(int /*device*/, std::uint64_t& /*size*/) { return kNotSupported; }
  virtual Code memory_info(std::uint64_t& /*free*/, std::uint64_t& /*total*/) { return kNotSupported; }

  // Makes the device's primary context current on this thread.
  virtual Code use_device(int device) = 0;
  virtual Code reset() { return kNotSupported; }

  virtual Code create_context(int /*device*/, Handle& /*context*/) { return kNotSupported; }
  virtual Code destroy_context(Handle /*context*/) { return kNotSupported; }
  virtual Code push_context(Handle /*context*/) { return kNotSupported; }
  virtual Code pop_context(Handle& /*context*/) { return kNotSupported; }
  virtual Code current_context(Handle& /*context*/) { return kNotSupported; }

  virtual Code allocate(std::uint64_t size, Handle& address) = 0;
  virtual Code release(Handle address) = 0;
  virtual Code upload(Handle address, std::span<const std::byte> from) = 0;
  virtual Code download(std::span<std::byte> to, Handle address) = 0;
  virtual Code fill(Handle address, std::byte value, std::uint64_t size) = 0;
  virtual Code fill_words(Handle /*address*/, std::uint32_t /*value*/, unsigned /*width*/,
                          std::uint64_t /*count*/) {
    return kNotSupported;
  }
  virtual Code copy(Handle /*to*/, Handle /*from*/, std::uint64_t /*size*/) { return kNotSupported; }

  // Sets the address and the pitch.
  virtual Code allocate_rows(Rows& /*rows*/) { return kNotSupported; }
  virtual Code upload_rows(const Rows& /*rows*/, std::span<const std::byte> /*from*/,
                           std::uint64_t /*host_pitch*/) {
    return kNotSupported;
  }
  virtual Code download_rows(std::span<std::byte> /*to*/, std::uint64_t /*host_pitch*/,
                             const Rows& /*rows*/) {
    return kNotSupported;
  }
  virtual Code fill_rows(const Rows& /*rows*/, std::byte /*value*/) { return kNotSupported; }

  virtual Code allocate_pinned(std::uint64_t /*size*/, Handle& /*address*/) { return kNotSupported; }
  virtual Code release_pinned(Handle /*address*/) { return kNotSupported; }

  virtual Code load_module(const std::string& image, Handle& module, std::string& log) = 0;
  virtual Code unload_module(Handle module) = 0;
  virtual Code find_kernel(Handle module, const std::string& name, Handle& kernel) = 0;
  virtual Code launch(Handle kernel, const Configuration& how, std::span<const KernelArgument> arguments) = 0;
  virtual Code synchronize() = 0;

  virtual Code create_stream(Handle& /*stream*/) { return kNotSupported; }
  virtual Code destroy_stream(Handle /*stream*/) { return kNotSupported; }
  virtual Code synchronize_stream(Handle /*stream*/) { return kNotSupported; }
  virtual Code copy_async(Handle /*to*/, Handle /*from*/, std::uint64_t /*size*/, Handle /*stream*/) {
    return kNotSupported;
  }

  virtual Code create_event(Handle& /*event*/) { return kNotSupported; }
  virtual Code destroy_event(Handle /*event*/) { return kNotSupported; }
  virtual Code record_event(Handle /*event*/, Handle /*stream*/) { return kNotSupported; }
  virtual Code wait_event(Handle /*event*/, Handle /*stream*/) { return kNotSupported; }
  virtual Code query_event(Handle /*event*/) { return kNotSupported; }
  virtual Code synchronize_event(Handle /*event*/) { return kNotSupported; }
  virtual Code elapsed(Handle /*start*/, Handle /*end*/, double& /*milliseconds*/) { return kNotSupported; }

  // It makes a mipmap, if the layout says so.
  virtual Code create_array(const TextureLayout& /*layout*/, Handle& /*array*/) { return kNotSupported; }
  virtual Code upload_array(Handle /*array*/, const TextureLayout& /*layout*/, const std::byte* /*rows*/) {
    return kNotSupported;
  }
  virtual Code download_array(std::byte* /*rows*/, Handle /*array*/, const TextureLayout& /*layout*/) {
    return kNotSupported;
  }
  virtual Code destroy_array(Handle /*array*/) { return kNotSupported; }
  virtual Code find_level(Handle /*mipmap*/, unsigned /*level*/, Handle& /*array*/) { return kNotSupported; }
  virtual Code destroy_mipmap(Handle /*mipmap*/) { return kNotSupported; }

  // `memory` is an address or an array, as the layout says.
  virtual Code create_texture(const TextureLayout& /*layout*/, Handle /*memory*/, Handle& /*texture*/) {
    return kNotSupported;
  }
  virtual Code destroy_texture(Handle /*texture*/) { return kNotSupported; }
  virtual Code create_surface(Handle /*array*/, Handle& /*surface*/) { return kNotSupported; }
  virtual Code destroy_surface(Handle /*surface*/) { return kNotSupported; }

  [[nodiscard]] virtual bool has_references() const { return false; }
  virtual Code bind_reference(Handle /*module*/, const std::string& /*name*/, const TextureLayout& /*layout*/,
                              Handle /*memory*/) {
    return kNotSupported;
  }
};

}  // namespace lockstep::cuda

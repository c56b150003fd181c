// Texture references are deprecated, and are among the things under test.
#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "backends/cuda/bind/descriptors.hpp"
#include "backends/cuda/bind/native.hpp"
#include "backends/system/shared_library.hpp"

#define CU(...) LOCKSTEP_CALL(library_, kNotSupported, __VA_ARGS__)

namespace lockstep::cuda {
namespace {

using namespace driver;

CUDA_MEMCPY3D copy_of(const TextureLayout& layout) {
  return {.srcPitch = layout.pitch,
          .srcHeight = layout.rows(),
          .dstPitch = layout.pitch,
          .dstHeight = layout.rows(),
          .WidthInBytes = layout.row_bytes(),
          .Height = layout.rows(),
          .Depth = layout.slices()};
}

class DriverBinding final : public Binding {
 public:
  explicit DriverBinding(const std::string& path) : library_(path) {}

  std::string error_name(Code code) override {
    const char* name = nullptr;
    return CU(cuGetErrorName, static_cast<CUresult>(code), &name) == kSuccess && name != nullptr ? name
                                                                                                 : "unnamed";
  }

  Code init() override { return CU(cuInit, 0U); }
  Code driver_version(int& version) override { return CU(cuDriverGetVersion, &version); }
  Code device_count(int& count) override { return CU(cuDeviceGetCount, &count); }

  Code device_name(int device, std::string& name) override {
    std::array<char, 256> text{};
    const Code code =
        on_device(device, [&](CUdevice it) { return CU(cuDeviceGetName, text.data(), 255, it); });
    name = text.data();
    return code;
  }

  Code device_uuid(int device, std::array<std::uint8_t, 16>& uuid) override {
    CUuuid answer{};
    const Code code = on_device(device, [&](CUdevice it) { return CU(cuDeviceGetUuid, &answer, it); });
    std::memcpy(uuid.data(), &answer, uuid.size());
    return code;
  }

  Code attribute(int device, Attribute which, int& value) override {
    return on_device(device, [&](CUdevice it) {
      return CU(cuDeviceGetAttribute, &value, static_cast<CUdevice_attribute>(which), it);
    });
  }

  Code use_device(int device) override {
    const std::scoped_lock lock(mutex_);
    if (context_ == nullptr) {
      const Code code =
          on_device(device, [&](CUdevice it) { return CU(cuDevicePrimaryCtxRetain, &context_, it); });
      if (code != kSuccess) return code;
    }
    return CU(cuCtxSetCurrent, context_);
  }

  Code allocate(std::uint64_t size, Handle& address) override {
    CUdeviceptr pointer = 0;
    const Code code = CU(cuMemAlloc, &pointer, size);
    address = pointer;
    return code;
  }

  Code release(Handle address) override { return CU(cuMemFree, address); }

  Code upload(Handle address, std::span<const std::byte> from) override {
    return CU(cuMemcpyHtoD, address, from.data(), from.size());
  }

  Code download(std::span<std::byte> to, Handle address) override {
    return CU(cuMemcpyDtoH, to.data(), address, to.size());
  }

  Code fill(Handle address, std::byte value, std::uint64_t size) override {
    return CU(cuMemsetD8, address, static_cast<unsigned char>(value), size);
  }

  Code allocate_pinned(std::uint64_t size, Handle& address) override {
    void* memory = nullptr;
    const Code code = CU(cuMemHostAlloc, &memory, size, 0U);
    address = to_handle(memory);
    return code;
  }

  Code release_pinned(Handle address) override { return CU(cuMemFreeHost, from_handle<void*>(address)); }

  Code load_module(const std::string& image, Handle& module, std::string& log) override {
    std::array<char, 4096> text{};
    std::array<void*, 2> values{text.data(), from_handle<void*>(text.size() - 1)};
    std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    CUmodule loaded = nullptr;
    const Code code = CU(cuModuleLoadDataEx, &loaded, image.c_str(), 2U, options.data(), values.data());
    module = to_handle(loaded);
    log = text.data();
    return code;
  }

  Code unload_module(Handle module) override { return CU(cuModuleUnload, from_handle<CUmodule>(module)); }

  Code find_kernel(Handle module, const std::string& name, Handle& kernel) override {
    CUfunction function = nullptr;
    const Code code = CU(cuModuleGetFunction, &function, from_handle<CUmodule>(module), name.c_str());
    kernel = to_handle(function);
    return code;
  }

  Code launch(Handle kernel, Dim grid, Dim block, std::span<const KernelArgument> arguments) override {
    return CU(cuLaunchKernel, from_handle<CUfunction>(kernel), grid[0], grid[1], grid[2], block[0], block[1],
              block[2], 0U, nullptr, pointers_to(arguments).data(), nullptr);
  }

  Code synchronize() override { return CU(cuCtxSynchronize); }

  Code create_array(const TextureLayout& layout, Handle& array) override {
    const CUDA_ARRAY3D_DESCRIPTOR descriptor{layout.width,           layout.height,     layout.depth,
                                             format_of(layout.type), layout.components, layout.array_flags()};
    if (layout.memory == TextureMemory::Mipmapped) {
      return into_handle<CUmipmappedArray>(
          array, [&](auto* made) { return CU(cuMipmappedArrayCreate, made, &descriptor, layout.levels); });
    }
    return into_handle<CUarray>(array, [&](auto* made) { return CU(cuArray3DCreate, made, &descriptor); });
  }

  Code upload_array(Handle array, const TextureLayout& layout, const std::byte* rows) override {
    CUDA_MEMCPY3D copy = copy_of(layout);
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = rows;
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.dstArray = from_handle<CUarray>(array);
    return CU(cuMemcpy3D, &copy);
  }

  Code download_array(std::byte* rows, Handle array, const TextureLayout& layout) override {
    CUDA_MEMCPY3D copy = copy_of(layout);
    copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.srcArray = from_handle<CUarray>(array);
    copy.dstMemoryType = CU_MEMORYTYPE_HOST;
    copy.dstHost = rows;
    return CU(cuMemcpy3D, &copy);
  }

  Code destroy_array(Handle array) override { return CU(cuArrayDestroy, from_handle<CUarray>(array)); }

  Code find_level(Handle mipmap, unsigned level, Handle& array) override {
    return into_handle<CUarray>(array, [&](auto* found) {
      return CU(cuMipmappedArrayGetLevel, found, from_handle<CUmipmappedArray>(mipmap), level);
    });
  }

  Code destroy_mipmap(Handle mipmap) override {
    return CU(cuMipmappedArrayDestroy, from_handle<CUmipmappedArray>(mipmap));
  }

  Code create_texture(const TextureLayout& layout, Handle memory, Handle& texture) override {
    const CUDA_RESOURCE_DESC resource = resource_of(layout, memory);
    const CUDA_TEXTURE_DESC sampling = sampling_of(layout);
    return into_handle<CUtexObject>(
        texture, [&](auto* made) { return CU(cuTexObjectCreate, made, &resource, &sampling, nullptr); });
  }

  Code create_surface(Handle array, Handle& surface) override {
    const CUDA_RESOURCE_DESC resource = resource_of({.memory = TextureMemory::Array}, array);
    return into_handle<CUsurfObject>(surface,
                                     [&](auto* made) { return CU(cuSurfObjectCreate, made, &resource); });
  }

  Code destroy_surface(Handle surface) override { return CU(cuSurfObjectDestroy, surface); }

  Code destroy_texture(Handle texture) override { return CU(cuTexObjectDestroy, texture); }

  [[nodiscard]] bool has_references() const override { return true; }

  Code bind_reference(Handle module, const std::string& name, const TextureLayout& layout,
                      Handle memory) override {
    CUtexref reference = nullptr;
    Code code = CU(cuModuleGetTexRef, &reference, from_handle<CUmodule>(module), name.c_str());
    if (code == kSuccess) {
      code = CU(cuTexRefSetFormat, reference, format_of(layout.type), static_cast<int>(layout.components));
    }
    if (code == kSuccess) code = CU(cuTexRefSetFlags, reference, flags_of(layout));
    if (code == kSuccess) code = CU(cuTexRefSetFilterMode, reference, CU_TR_FILTER_MODE_POINT);
    if (code != kSuccess) return code;
    if (layout.memory == TextureMemory::Linear) {
      std::size_t offset = 0;  // Zero for any address straight from the allocator.
      return CU(cuTexRefSetAddress, &offset, reference, memory, layout.row_bytes());
    }
    if (layout.memory == TextureMemory::Pitched) {
      const CUDA_ARRAY_DESCRIPTOR descriptor = array_descriptor(layout);
      return CU(cuTexRefSetAddress2D, reference, &descriptor, memory, layout.pitch);
    }
    return CU(cuTexRefSetArray, reference, from_handle<CUarray>(memory), unsigned{CU_TRSA_OVERRIDE_FORMAT});
  }

 private:
  Code on_device(int ordinal, const auto& verb) {
    CUdevice device = 0;
    const Code code = CU(cuDeviceGet, &device, ordinal);
    return code == kSuccess ? verb(device) : code;
  }

  SharedLibrary library_;
  std::mutex mutex_;
  CUcontext context_ = nullptr;  // Retained until the process ends, as the runtime does.
};

}  // namespace

std::unique_ptr<Binding> driver_binding(const std::string& libcuda) {
  return std::make_unique<DriverBinding>(libcuda);
}

}  // namespace lockstep::cuda

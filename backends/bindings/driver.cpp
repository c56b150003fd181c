// Texture references are deprecated, and are among the things under test.
#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "backends/bindings/descriptors.hpp"
#include "backends/bindings/native.hpp"
#include "base/system/shared_library.hpp"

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

  Code device_memory(int device, std::uint64_t& size) override {
    return on_device(device, [&](CUdevice it) { return CU(cuDeviceTotalMem, &size, it); });
  }

  Code memory_info(std::uint64_t& free, std::uint64_t& total) override {
    return CU(cuMemGetInfo, &free, &total);
  }

  Code use_device(int device) override {
    const std::scoped_lock lock(mutex_);
    if (context_ == nullptr || device != device_) {
      CUcontext retained = nullptr;
      const Code code =
          on_device(device, [&](CUdevice it) { return CU(cuDevicePrimaryCtxRetain, &retained, it); });
      if (code != kSuccess) return code;
      context_ = retained;
      device_ = device;
    }
    return CU(cuCtxSetCurrent, context_);
  }

  Code reset() override {
    const std::scoped_lock lock(mutex_);
    context_ = nullptr;  // It works again only once it has been retained again.
    return on_device(device_, [&](CUdevice it) { return CU(cuDevicePrimaryCtxReset, it); });
  }

  // By the symbol that every driver since CUDA 3.2 has, where the header's depends on its version.
  Code create_context(int device, Handle& context) override {
    return on_device(device, [&](CUdevice it) {
      return into_handle<CUcontext>(context, [&](auto* made) {
        return library_.call<CUresult(CUcontext*, unsigned, CUdevice)>("cuCtxCreate_v2", kNotSupported, made,
                                                                       0U, it);
      });
    });
  }

  Code destroy_context(Handle context) override { return CU(cuCtxDestroy, from_handle<CUcontext>(context)); }
  Code push_context(Handle context) override { return CU(cuCtxPushCurrent, from_handle<CUcontext>(context)); }

  Code pop_context(Handle& context) override {
    return into_handle<CUcontext>(context, [&](auto* popped) { return CU(cuCtxPopCurrent, popped); });
  }

  Code current_context(Handle& context) override {
    return into_handle<CUcontext>(context, [&](auto* found) { return CU(cuCtxGetCurrent, found); });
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

  Code fill_words(Handle address, std::uint32_t value, unsigned width, std::uint64_t count) override {
    return width == 2 ? CU(cuMemsetD16, address, static_cast<unsigned short>(value), count)
                      : CU(cuMemsetD32, address, value, count);
  }

  Code copy(Handle to, Handle from, std::uint64_t size) override { return CU(cuMemcpyDtoD, to, from, size); }

  Code allocate_rows(Rows& rows) override {
    return into_handle<CUdeviceptr>(rows.address, [&](auto* made) {
      return CU(cuMemAllocPitch, made, &rows.pitch, rows.width, rows.height, 4U);
    });
  }

  Code upload_rows(const Rows& rows, std::span<const std::byte> from, std::uint64_t host_pitch) override {
    const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_HOST,
                             .srcHost = from.data(),
                             .srcPitch = host_pitch,
                             .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                             .dstDevice = rows.address,
                             .dstPitch = rows.pitch,
                             .WidthInBytes = rows.width,
                             .Height = rows.height};
    return CU(cuMemcpy2DUnaligned, &copy);
  }

  Code download_rows(std::span<std::byte> to, std::uint64_t host_pitch, const Rows& rows) override {
    const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                             .srcDevice = rows.address,
                             .srcPitch = rows.pitch,
                             .dstMemoryType = CU_MEMORYTYPE_HOST,
                             .dstHost = to.data(),
                             .dstPitch = host_pitch,
                             .WidthInBytes = rows.width,
                             .Height = rows.height};
    return CU(cuMemcpy2DUnaligned, &copy);
  }

  Code fill_rows(const Rows& rows, std::byte value) override {
    return CU(cuMemsetD2D8, rows.address, rows.pitch, static_cast<unsigned char>(value), rows.width,
              rows.height);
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

  Code launch(Handle kernel, const Configuration& how, std::span<const KernelArgument> arguments) override {
    return CU(cuLaunchKernel, from_handle<CUfunction>(kernel), how.grid[0], how.grid[1], how.grid[2],
              how.block[0], how.block[1], how.block[2], how.shared, stream_of(how.stream),
              pointers_to(arguments).data(), nullptr);
  }

  Code synchronize() override { return CU(cuCtxSynchronize); }

  Code create_stream(Handle& stream) override {
    return into_handle<CUstream>(
        stream, [&](auto* made) { return CU(cuStreamCreate, made, unsigned{CU_STREAM_NON_BLOCKING}); });
  }

  Code destroy_stream(Handle stream) override { return CU(cuStreamDestroy, stream_of(stream)); }
  Code synchronize_stream(Handle stream) override { return CU(cuStreamSynchronize, stream_of(stream)); }

  Code copy_async(Handle to, Handle from, std::uint64_t size, Handle stream) override {
    return CU(cuMemcpyDtoDAsync, to, from, size, stream_of(stream));
  }

  Code create_event(Handle& event) override {
    return into_handle<CUevent>(event, [&](auto* made) { return CU(cuEventCreate, made, 0U); });
  }

  Code destroy_event(Handle event) override { return CU(cuEventDestroy, event_of(event)); }
  Code record_event(Handle event, Handle stream) override {
    return CU(cuEventRecord, event_of(event), stream_of(stream));
  }
  Code wait_event(Handle event, Handle stream) override {
    return CU(cuStreamWaitEvent, stream_of(stream), event_of(event), 0U);
  }
  Code query_event(Handle event) override { return CU(cuEventQuery, event_of(event)); }
  Code synchronize_event(Handle event) override { return CU(cuEventSynchronize, event_of(event)); }

  // The header's symbol is newer than some drivers.
  Code elapsed(Handle start, Handle end, double& milliseconds) override {
    float time = 0;
    const Code code = library_.call<decltype(cuEventElapsedTime)>("cuEventElapsedTime", kNotSupported, &time,
                                                                  event_of(start), event_of(end));
    milliseconds = time;
    return code;
  }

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
  int device_ = 0;
  CUcontext context_ = nullptr;  // Retained until the process ends, as the runtime does.
};

}  // namespace

std::unique_ptr<Binding> driver_binding(const std::string& libcuda) {
  return std::make_unique<DriverBinding>(libcuda);
}

}  // namespace lockstep::cuda

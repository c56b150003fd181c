#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstring>

#include "backends/bindings/native.hpp"
#include "base/system/shared_library.hpp"

#define RT(...) LOCKSTEP_CALL(library_, kNotSupported, __VA_ARGS__)

namespace lockstep::cuda {
namespace {

cudaChannelFormatDesc format_of(const TextureLayout& layout) {
  const auto bits = [&](unsigned component) {
    return component < layout.components ? static_cast<int>(width_of(layout.type)) : 0;
  };
  const cudaChannelFormatKind integer =
      is_signed_integer(layout.type) ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
  return {bits(0), bits(1), bits(2), bits(3), is_float(layout.type) ? cudaChannelFormatKindFloat : integer};
}

cudaTextureDesc sampling_of(const TextureLayout& layout) {
  const Sampler& sampler = layout.sampler;
  const auto mode = [&](std::size_t axis) {
    return static_cast<cudaTextureAddressMode>(sampler.address.at(axis));
  };
  const auto filter = [](bool linear) { return linear ? cudaFilterModeLinear : cudaFilterModePoint; };
  return {.addressMode = {mode(0), mode(1), mode(2)},
          .filterMode = filter(sampler.filters),
          .readMode = layout.normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
          .sRGB = sampler.srgb ? 1 : 0,
          .borderColor = {sampler.border[0], sampler.border[1], sampler.border[2], sampler.border[3]},
          .normalizedCoords = sampler.normalized_coordinates ? 1 : 0,
          .mipmapFilterMode = filter(sampler.filters_levels),
          .maxMipmapLevelClamp = static_cast<float>(layout.levels - 1),
          .disableTrilinearOptimization = sampler.filters_levels ? 1 : 0};
}

cudaResourceDesc resource_of(const TextureLayout& layout, Handle memory) {
  cudaResourceDesc resource;
  std::memset(&resource, 0, sizeof resource);
  if (layout.memory == TextureMemory::Linear) {
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {from_handle<void*>(memory), format_of(layout), layout.row_bytes()};
  } else if (layout.memory == TextureMemory::Pitched) {
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {from_handle<void*>(memory), format_of(layout), layout.width, layout.height,
                            layout.pitch};
  } else if (layout.memory == TextureMemory::Mipmapped) {
    resource.resType = cudaResourceTypeMipmappedArray;
    resource.res.mipmap = {from_handle<cudaMipmappedArray_t>(memory)};
  } else {
    resource.resType = cudaResourceTypeArray;
    resource.res.array = {from_handle<cudaArray_t>(memory)};
  }
  return resource;
}

cudaPitchedPtr on_host(const std::byte* rows, const TextureLayout& layout) {
  return {const_cast<std::byte*>(rows), layout.pitch, layout.width, layout.rows()};
}

Properties record_of(const cudaDeviceProp& its) {
  const auto size = [](std::size_t bytes) { return static_cast<std::int64_t>(bytes); };
  return {{kTotalMemory, size(its.totalGlobalMem)},
          {"MAX_SHARED_MEMORY_PER_BLOCK", size(its.sharedMemPerBlock)},
          {"MAX_SHARED_MEMORY_PER_BLOCK_OPTIN", size(its.sharedMemPerBlockOptin)},
          {"TOTAL_CONSTANT_MEMORY", size(its.totalConstMem)},
          {"TEXTURE_ALIGNMENT", size(its.textureAlignment)},
          {"WARP_SIZE", its.warpSize},
          {"MAX_THREADS_PER_BLOCK", its.maxThreadsPerBlock},
          {"MAX_GRID_DIM_X", its.maxGridSize[0]},
          {"COMPUTE_CAPABILITY_MAJOR", its.major},
          {"COMPUTE_CAPABILITY_MINOR", its.minor},
          {"MULTIPROCESSOR_COUNT", its.multiProcessorCount},
          {"PCI_BUS_ID", its.pciBusID},
          {"GLOBAL_MEMORY_BUS_WIDTH", its.memoryBusWidth},
          {"L2_CACHE_SIZE", its.l2CacheSize},
          {"MAX_BLOCKS_PER_MULTIPROCESSOR", its.maxBlocksPerMultiProcessor}};
}

class RuntimeBinding final : public Binding {
 public:
  // The runtime asks for the driver by its soname, and so gets the one that is already loaded.
  RuntimeBinding(const std::string& libcuda, const std::string& libcudart)
      : driver_(libcuda), library_(libcudart) {}

  std::string error_name(Code code) override {
    auto* name_of_error = library_.find<decltype(cudaGetErrorName)>("cudaGetErrorName");
    return name_of_error == nullptr ? "unnamed" : name_of_error(static_cast<cudaError_t>(code));
  }

  Code init() override {
    // The runtime could not load a module from memory before 12.8.
    int version = 0;
    if (const Code code = RT(cudaRuntimeGetVersion, &version); code != kSuccess) return code;
    if (version < 12080)
      throw Error("the runtime binding needs CUDA 12.8 or newer, not {}.{}", version / 1000,
                  version % 1000 / 10);
    int count = 0;
    return RT(cudaGetDeviceCount, &count);
  }

  Code driver_version(int& version) override { return RT(cudaDriverGetVersion, &version); }
  Code device_count(int& count) override { return RT(cudaGetDeviceCount, &count); }

  Code device_name(int device, std::string& name) override {
    return with_properties(device, [&](const cudaDeviceProp& its) { name = its.name; });
  }

  Code device_uuid(int device, std::array<std::uint8_t, 16>& uuid) override {
    return with_properties(
        device, [&](const cudaDeviceProp& its) { std::memcpy(uuid.data(), &its.uuid, uuid.size()); });
  }

  Code attribute(int device, Attribute which, int& value) override {
    return RT(cudaDeviceGetAttribute, &value, static_cast<cudaDeviceAttr>(which), device);
  }

  Code properties(int device, Properties& record) override {
    return with_properties(device, [&](const cudaDeviceProp& its) { record = record_of(its); });
  }

  Code device_memory(int device, std::uint64_t& size) override {
    return with_properties(device, [&](const cudaDeviceProp& its) { size = its.totalGlobalMem; });
  }

  Code memory_info(std::uint64_t& free, std::uint64_t& total) override {
    return RT(cudaMemGetInfo, &free, &total);
  }

  Code use_device(int device) override { return RT(cudaSetDevice, device); }
  Code reset() override { return RT(cudaDeviceReset); }

  Code allocate(std::uint64_t size, Handle& address) override {
    void* pointer = nullptr;
    const Code code = RT(cudaMalloc, &pointer, size);
    address = to_handle(pointer);
    return code;
  }

  Code release(Handle address) override { return RT(cudaFree, from_handle<void*>(address)); }

  Code upload(Handle address, std::span<const std::byte> from) override {
    return RT(cudaMemcpy, from_handle<void*>(address), from.data(), from.size(), cudaMemcpyHostToDevice);
  }

  Code download(std::span<std::byte> to, Handle address) override {
    return RT(cudaMemcpy, to.data(), from_handle<void*>(address), to.size(), cudaMemcpyDeviceToHost);
  }

  Code fill(Handle address, std::byte value, std::uint64_t size) override {
    return RT(cudaMemset, from_handle<void*>(address), static_cast<int>(value), size);
  }

  Code copy(Handle to, Handle from, std::uint64_t size) override {
    return RT(cudaMemcpy, from_handle<void*>(to), from_handle<void*>(from), size, cudaMemcpyDeviceToDevice);
  }

  Code allocate_rows(Rows& rows) override {
    return into_handle<void*>(rows.address, [&](auto* made) {
      return RT(cudaMallocPitch, made, &rows.pitch, rows.width, rows.height);
    });
  }

  Code upload_rows(const Rows& rows, std::span<const std::byte> from, std::uint64_t host_pitch) override {
    return RT(cudaMemcpy2D, from_handle<void*>(rows.address), rows.pitch, from.data(), host_pitch, rows.width,
              rows.height, cudaMemcpyHostToDevice);
  }

  Code download_rows(std::span<std::byte> to, std::uint64_t host_pitch, const Rows& rows) override {
    return RT(cudaMemcpy2D, to.data(), host_pitch, from_handle<void*>(rows.address), rows.pitch, rows.width,
              rows.height, cudaMemcpyDeviceToHost);
  }

  Code fill_rows(const Rows& rows, std::byte value) override {
    return RT(cudaMemset2D, from_handle<void*>(rows.address), rows.pitch, static_cast<int>(value), rows.width,
              rows.height);
  }

  Code allocate_pinned(std::uint64_t size, Handle& address) override {
    void* memory = nullptr;
    const Code code = RT(cudaHostAlloc, &memory, size, 0U);
    address = to_handle(memory);
    return code;
  }

  Code release_pinned(Handle address) override { return RT(cudaFreeHost, from_handle<void*>(address)); }

  Code load_module(const std::string& image, Handle& module, std::string& log) override {
    // It compiles lazily, when no buffer of this call would still be there to take a log.
    cudaLibrary_t library = nullptr;
    const Code code =
        RT(cudaLibraryLoadData, &library, image.c_str(), nullptr, nullptr, 0U, nullptr, nullptr, 0U);
    module = to_handle(library);
    log.clear();
    return code;
  }

  Code unload_module(Handle module) override {
    return RT(cudaLibraryUnload, from_handle<cudaLibrary_t>(module));
  }

  Code find_kernel(Handle module, const std::string& name, Handle& kernel) override {
    cudaKernel_t found = nullptr;
    const Code code = RT(cudaLibraryGetKernel, &found, from_handle<cudaLibrary_t>(module), name.c_str());
    kernel = to_handle(found);
    // Loading is lazy. Asking about the kernel completes it here, where a failure is put down to the right
    // cause.
    cudaFuncAttributes attributes{};
    return code != kSuccess ? code : RT(cudaFuncGetAttributes, &attributes, found);
  }

  Code launch(Handle kernel, const Configuration& how, std::span<const KernelArgument> arguments) override {
    const auto dim = [](Dim extents) { return dim3(extents[0], extents[1], extents[2]); };
    return RT(cudaLaunchKernel, from_handle<void*>(kernel), dim(how.grid), dim(how.block),
              pointers_to(arguments).data(), std::size_t{how.shared}, stream_of(how.stream));
  }

  Code synchronize() override { return RT(cudaDeviceSynchronize); }

  Code create_stream(Handle& stream) override {
    return into_handle<cudaStream_t>(stream, [&](auto* made) {
      return RT(cudaStreamCreateWithFlags, made, unsigned{cudaStreamNonBlocking});
    });
  }

  Code destroy_stream(Handle stream) override { return RT(cudaStreamDestroy, stream_of(stream)); }
  Code synchronize_stream(Handle stream) override { return RT(cudaStreamSynchronize, stream_of(stream)); }

  Code copy_async(Handle to, Handle from, std::uint64_t size, Handle stream) override {
    return RT(cudaMemcpyAsync, from_handle<void*>(to), from_handle<void*>(from), size,
              cudaMemcpyDeviceToDevice, stream_of(stream));
  }

  Code create_event(Handle& event) override {
    return into_handle<cudaEvent_t>(event, [&](auto* made) { return RT(cudaEventCreate, made); });
  }

  Code destroy_event(Handle event) override { return RT(cudaEventDestroy, event_of(event)); }
  Code record_event(Handle event, Handle stream) override {
    return RT(cudaEventRecord, event_of(event), stream_of(stream));
  }
  Code wait_event(Handle event, Handle stream) override {
    return RT(cudaStreamWaitEvent, stream_of(stream), event_of(event), 0U);
  }
  Code query_event(Handle event) override { return RT(cudaEventQuery, event_of(event)); }
  Code synchronize_event(Handle event) override { return RT(cudaEventSynchronize, event_of(event)); }

  Code elapsed(Handle start, Handle end, double& milliseconds) override {
    float time = 0;
    const Code code = RT(cudaEventElapsedTime, &time, event_of(start), event_of(end));
    milliseconds = time;
    return code;
  }

  Code create_array(const TextureLayout& layout, Handle& array) override {
    const cudaChannelFormatDesc format = format_of(layout);
    const cudaExtent extent{layout.width, layout.height, layout.depth};
    if (layout.memory == TextureMemory::Mipmapped) {
      return into_handle<cudaMipmappedArray_t>(array, [&](auto* made) {
        return RT(cudaMallocMipmappedArray, made, &format, extent, layout.levels, layout.array_flags());
      });
    }
    return into_handle<cudaArray_t>(array, [&](auto* made) {
      return RT(cudaMalloc3DArray, made, &format, extent, layout.array_flags());
    });
  }

  Code upload_array(Handle array, const TextureLayout& layout, const std::byte* rows) override {
    const cudaMemcpy3DParms copy{.srcPtr = on_host(rows, layout),
                                 .dstArray = from_handle<cudaArray_t>(array),
                                 .extent = {layout.width, layout.rows(), layout.slices()},
                                 .kind = cudaMemcpyHostToDevice};
    return RT(cudaMemcpy3D, &copy);
  }

  Code download_array(std::byte* rows, Handle array, const TextureLayout& layout) override {
    const cudaMemcpy3DParms copy{.srcArray = from_handle<cudaArray_t>(array),
                                 .dstPtr = on_host(rows, layout),
                                 .extent = {layout.width, layout.rows(), layout.slices()},
                                 .kind = cudaMemcpyDeviceToHost};
    return RT(cudaMemcpy3D, &copy);
  }

  Code destroy_array(Handle array) override { return RT(cudaFreeArray, from_handle<cudaArray_t>(array)); }

  Code find_level(Handle mipmap, unsigned level, Handle& array) override {
    return into_handle<cudaArray_t>(array, [&](auto* found) {
      return RT(cudaGetMipmappedArrayLevel, found, from_handle<cudaMipmappedArray_t>(mipmap), level);
    });
  }

  Code destroy_mipmap(Handle mipmap) override {
    return RT(cudaFreeMipmappedArray, from_handle<cudaMipmappedArray_t>(mipmap));
  }

  Code create_texture(const TextureLayout& layout, Handle memory, Handle& texture) override {
    const cudaResourceDesc resource = resource_of(layout, memory);
    const cudaTextureDesc sampling = sampling_of(layout);
    return into_handle<cudaTextureObject_t>(texture, [&](auto* made) {
      return RT(cudaCreateTextureObject, made, &resource, &sampling, nullptr);
    });
  }

  Code create_surface(Handle array, Handle& surface) override {
    const cudaResourceDesc resource = resource_of({.memory = TextureMemory::Array}, array);
    return into_handle<cudaSurfaceObject_t>(
        surface, [&](auto* made) { return RT(cudaCreateSurfaceObject, made, &resource); });
  }

  Code destroy_surface(Handle surface) override { return RT(cudaDestroySurfaceObject, surface); }

  Code destroy_texture(Handle texture) override { return RT(cudaDestroyTextureObject, texture); }

 private:
  // The record's layout changes with the major version, under one name.
  Code with_properties(int device, const auto& use) {
    int version = 0;
    if (RT(cudaRuntimeGetVersion, &version) != kSuccess || version / 1000 != CUDART_VERSION / 1000)
      return kNotSupported;
    cudaDeviceProp its{};
    const Code code = RT(cudaGetDeviceProperties, &its, device);
    if (code == kSuccess) use(its);
    return code;
  }

  SharedLibrary driver_;
  SharedLibrary library_;
};

}  // namespace

std::unique_ptr<Binding> runtime_binding(const std::string& libcuda, const std::string& libcudart) {
  return std::make_unique<RuntimeBinding>(libcuda, libcudart);
}

}  // namespace lockstep::cuda

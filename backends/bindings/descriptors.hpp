#pragma once

#include <cuda.h>

#include <cstring>
#include <stdexcept>

#include "backends/bindings/native.hpp"

// How a texture is described to the driver, by its binding and by a stand-alone program alike.
namespace lockstep::cuda::driver {

inline CUarray_format format_of(Type type) {
  switch (type) {
    case Type::U8: return CU_AD_FORMAT_UNSIGNED_INT8;
    case Type::U16: return CU_AD_FORMAT_UNSIGNED_INT16;
    case Type::U32: return CU_AD_FORMAT_UNSIGNED_INT32;
    case Type::I8: return CU_AD_FORMAT_SIGNED_INT8;
    case Type::I16: return CU_AD_FORMAT_SIGNED_INT16;
    case Type::I32: return CU_AD_FORMAT_SIGNED_INT32;
    case Type::F16: return CU_AD_FORMAT_HALF;
    case Type::F32: return CU_AD_FORMAT_FLOAT;
    default: throw std::logic_error("no texture has that type");
  }
}

inline CUDA_ARRAY_DESCRIPTOR array_descriptor(const TextureLayout& layout) {
  return {layout.width, layout.height, format_of(layout.type), layout.components};
}

// The driver's default is the opposite of the runtime's: with no flag, narrow integers are read as floats.
inline unsigned flags_of(const TextureLayout& layout) {
  return (is_integer(layout.type) && !layout.normalized ? CU_TRSF_READ_AS_INTEGER : 0) |
         (layout.sampler.normalized_coordinates ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
         (layout.sampler.srgb ? CU_TRSF_SRGB : 0) |
         (layout.sampler.filters_levels ? CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0);
}

inline CUDA_TEXTURE_DESC sampling_of(const TextureLayout& layout) {
  const Sampler& sampler = layout.sampler;
  const auto mode = [&](std::size_t axis) { return static_cast<CUaddress_mode>(sampler.address.at(axis)); };
  const auto filter = [](bool linear) { return linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT; };
  return {.addressMode = {mode(0), mode(1), mode(2)},
          .filterMode = filter(sampler.filters),
          .flags = flags_of(layout),
          .mipmapFilterMode = filter(sampler.filters_levels),
          .maxMipmapLevelClamp = static_cast<float>(layout.levels - 1),
          .borderColor = {sampler.border[0], sampler.border[1], sampler.border[2], sampler.border[3]}};
}

inline CUDA_RESOURCE_DESC resource_of(const TextureLayout& layout, Handle memory) {
  CUDA_RESOURCE_DESC resource;
  std::memset(&resource, 0, sizeof resource);
  const CUarray_format format = format_of(layout.type);
  if (layout.memory == TextureMemory::Linear) {
    resource.resType = CU_RESOURCE_TYPE_LINEAR;
    resource.res.linear = {memory, format, layout.components, layout.row_bytes()};
  } else if (layout.memory == TextureMemory::Pitched) {
    resource.resType = CU_RESOURCE_TYPE_PITCH2D;
    resource.res.pitch2D = {memory, format, layout.components, layout.width, layout.height, layout.pitch};
  } else if (layout.memory == TextureMemory::Mipmapped) {
    resource.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
    resource.res.mipmap = {from_handle<CUmipmappedArray>(memory)};
  } else {
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    resource.res.array = {from_handle<CUarray>(memory)};
  }
  return resource;
}

}  // namespace lockstep::cuda::driver

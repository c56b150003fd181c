// What the driver says of its cards.

#include <bit>
#include <cstdio>

#include "harness/mock/driver.hpp"

namespace lockstep::mock {
namespace {

// Any other is 0.
int attribute_of(const Card& card, CUdevice_attribute which) {
  const Model& model = *card.model;
  const int reserved = model.arch < 80 ? 0 : 1 << 10;
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return model.arch / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return model.arch % 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE: return card.mode;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return model.multiprocessors * card.sevenths / 7;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return model.clock_mhz * 1000;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: return model.memory_clock_mhz * 1000;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: return model.bus_bits * card.eighths / 8;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return (model.l2_mebibytes << 17) * card.eighths;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return 23 + card.number;
    case CU_DEVICE_ATTRIBUTE_NUMA_ID: return -1;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT: return 3;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return model.threads;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return model.blocks;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return 48 << 10;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return (model.shared_kibibytes << 10) - reserved;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return model.shared_kibibytes << 10;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK: return reserved;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return 0x7fff'ffff;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65535;
    case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT: return 65536;
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH:
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH: return 131072;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
    case CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT: return 512;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT: return 32;
    case CU_DEVICE_ATTRIBUTE_GPU_OVERLAP:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING: return 1;
    default: return 0;
  }
}

CUresult on_device(CUdevice device, const std::function<void(const Card&)>& body) {
  return result_of([&] { body(check_device(device)); });
}

}  // namespace
}  // namespace lockstep::mock

using namespace lockstep::mock;

CUresult cuDeviceGetCount(int* count) {
  return result_of([&] { at(count) = static_cast<int>(started().cards.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return on_device(ordinal, [&](const Card& /*card*/) { at(device) = ordinal; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return on_device(device, [&](const Card& card) {
    require(size > 0 && std::snprintf(&at(name), size, "%s", card.name().c_str()) > 0);
  });
}

CUresult cuDeviceGetPCIBusId(char* id, int size, CUdevice device) {
  return on_device(device, [&](const Card& card) {
    const auto bus = static_cast<unsigned>(attribute_of(card, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID));
    require(size > 0 && std::snprintf(&at(id), size, "0000:%02X:00.0", bus) > 0);
  });
}

extern "C" CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return on_device(device, [&](const Card& card) { at(uuid) = std::bit_cast<CUuuid>(card.uuid); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  return on_device(device, [&](const Card& card) {
    require(which > 0 && which < CU_DEVICE_ATTRIBUTE_MAX);
    at(value) = attribute_of(card, which);
  });
}

CUresult cuDeviceGetProperties(CUdevprop* record, CUdevice device) {
  return on_device(device, [&](const Card& card) {
    const auto attribute = [&](CUdevice_attribute which) { return attribute_of(card, which); };
    at(record) = {
        attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        {attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
         attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
        {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
         attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
        attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
        attribute(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY),
        attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
        attribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH),
        attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
        attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
        attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT)};
  });
}

CUresult cuDeviceTotalMem(std::size_t* size, CUdevice device) {
  return on_device(device, [&](const Card& card) { at(size) = card.bytes(); });
}

// The symbols without a version, which the header hides.
#undef cuDeviceGetUuid
#undef cuDeviceTotalMem

extern "C" CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return on_device(device, [&](const Card& card) { at(uuid) = std::bit_cast<CUuuid>(card.whole_uuid); });
}

extern "C" CUresult cuDeviceTotalMem(unsigned* size, CUdevice device) {
  return on_device(device, [&](const Card& /*card*/) { at(size) = 0xffff'ffff; });
}

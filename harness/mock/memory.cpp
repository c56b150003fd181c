// Allocations, copies and sets.

#include "harness/mock/driver.hpp"

namespace lockstep::mock {
namespace {

constexpr std::uint64_t kAlignment = 512;
constexpr std::uint64_t kBlock = 2 * kMebibyte;  // Free memory moves in such steps.
constexpr std::uint64_t kContextBytes = 300 * kMebibyte;

std::uint64_t round_up(std::uint64_t size, std::uint64_t step) { return (size + step - 1) / step * step; }

std::uint64_t free_bytes(const Driver& driver) {
  std::uint64_t used = 0;
  for (const auto& [address, allocation] : driver.allocations) used += round_up(allocation.size, kAlignment);
  for (const auto& [handle, context] : driver.contexts) used += context->is_alive ? kContextBytes : 0;
  return driver.card().bytes() - std::min(driver.card().bytes(), round_up(used, kBlock));
}

SparseBytes::Word repeated(std::uint32_t value, unsigned width) {
  SparseBytes::Word word;
  for (unsigned n = 0; n < word.size(); ++n) word[n] = static_cast<std::byte>(value >> (8 * (n % width)));
  return word;
}

CUdeviceptr allocate(Driver& driver, std::uint64_t size) {
  require(size > 0);
  require(size == 1 || driver.card().fault != Fault::Full, CUDA_ERROR_OUT_OF_MEMORY);
  require(size <= free_bytes(driver), CUDA_ERROR_OUT_OF_MEMORY);
  CUdeviceptr start = driver.window;
  for (const auto& [address, allocation] : driver.allocations) {
    if (start + size <= address) break;
    start = address + round_up(allocation.size, kAlignment);
  }
  require(start + size <= driver.window + driver.window_bytes, CUDA_ERROR_OUT_OF_MEMORY);
  driver.allocations[start] = {current_context(driver), size};
  driver.bytes.fill(start - driver.window, size, repeated(0xcd, 1));  // A card promises no zeros.
  return start;
}

auto allocation_at(Driver& driver, CUdeviceptr address, CUresult otherwise) {
  auto found = driver.allocations.upper_bound(address);
  require(found != driver.allocations.begin(), otherwise);
  --found;
  require(address - found->first < found->second.size, otherwise);
  return found;
}

// As on a card, a set does not wait even on the default stream.
CUresult fill_rows(CUdeviceptr address, std::uint64_t pitch, std::uint32_t value, unsigned width,
                   std::uint64_t count, std::uint64_t height, CUstream stream) {
  return in_context([&](Driver& driver) {
    if (count == 0 || height == 0) return;
    require(address % width == 0 && count <= driver.card().bytes() &&
            (height == 1 || count * width <= pitch));
    const std::uint64_t start = locate(driver, address, (pitch * (height - 1)) + (count * width));
    enqueue(driver, stream, [=, &driver] {
      for (std::uint64_t row = 0; row < height; ++row) {
        driver.bytes.fill(start + (row * pitch), count * width, repeated(value, width));
      }
    });
  });
}

// One end of a copy of rows.
struct Side {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  std::uint64_t pitch;
  std::uint64_t offset;
};

void copy_rows(Driver& driver, const Side& to, const Side& from, std::uint64_t width, std::uint64_t height) {
  if (width == 0 || height == 0) return;
  const auto start_of = [&](const Side& side) {
    require(side.type == CU_MEMORYTYPE_HOST || side.type == CU_MEMORYTYPE_DEVICE, CUDA_ERROR_NOT_SUPPORTED);
    require(height == 1 || width <= side.pitch);
    if (side.type == CU_MEMORYTYPE_DEVICE) {
      return locate(driver, side.device + side.offset, (side.pitch * (height - 1)) + width);
    }
    require(side.host != nullptr);
    return reinterpret_cast<std::uint64_t>(side.host) + side.offset;
  };
  const std::uint64_t target = start_of(to);
  const std::uint64_t source = start_of(from);
  require(to.type == CU_MEMORYTYPE_DEVICE || from.type == CU_MEMORYTYPE_DEVICE, CUDA_ERROR_NOT_SUPPORTED);
  run_now(driver, [&] {
    for (std::uint64_t row = 0; row < height; ++row) {
      const std::uint64_t a = target + (row * to.pitch);
      const std::uint64_t b = source + (row * from.pitch);
      if (to.type == CU_MEMORYTYPE_HOST) {
        driver.bytes.read(b, {reinterpret_cast<std::byte*>(a), width});
      } else if (from.type == CU_MEMORYTYPE_HOST) {
        driver.bytes.write(a, {reinterpret_cast<const std::byte*>(b), width});
      } else {
        driver.bytes.copy(a, b, width);
      }
    }
  });
}

}  // namespace

std::uint64_t locate(Driver& driver, CUdeviceptr address, std::uint64_t size, CUresult otherwise) {
  const auto& [start, allocation] = *allocation_at(driver, address, otherwise);
  require(size <= allocation.size - (address - start), otherwise);
  return address - driver.window;
}

}  // namespace lockstep::mock

using namespace lockstep::mock;

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  return in_context([&](Driver& driver) {
    if (free != nullptr) *free = free_bytes(driver);
    if (total != nullptr) *total = driver.card().bytes();
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t size) {
  return in_context([&](Driver& driver) { at(address) = allocate(driver, size); });
}

CUresult cuMemAllocPitch(CUdeviceptr* address, std::size_t* pitch, std::size_t width, std::size_t height,
                         unsigned element) {
  return in_context([&](Driver& driver) {
    require(element == 4 || element == 8 || element == 16);
    require(width <= driver.card().bytes() && height <= driver.card().bytes() / std::max(width, kAlignment),
            CUDA_ERROR_OUT_OF_MEMORY);
    at(pitch) = round_up(width, kAlignment);
    at(address) = allocate(driver, *pitch * height);
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return in_context([&](Driver& driver) {
    if (address == 0) return;
    const auto context = find(driver.allocations, address, CUDA_ERROR_INVALID_VALUE).context;
    drain(driver, context);
    driver.allocations.erase(address);
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* start, std::size_t* size, CUdeviceptr address) {
  return in_context([&](Driver& driver) {
    const auto found = allocation_at(driver, address, CUDA_ERROR_NOT_FOUND);
    if (start != nullptr) *start = found->first;
    if (size != nullptr) *size = found->second.size;
  });
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t size) {
  return in_context([&](Driver& driver) {
    copy_rows(driver, {CU_MEMORYTYPE_DEVICE, nullptr, to}, {CU_MEMORYTYPE_HOST, from}, size, 1);
  });
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t size) {
  return in_context([&](Driver& driver) {
    copy_rows(driver, {CU_MEMORYTYPE_HOST, to}, {CU_MEMORYTYPE_DEVICE, nullptr, from}, size, 1);
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return in_context([&](Driver& driver) {
    if (size == 0) return;
    const std::uint64_t target = locate(driver, to, size);
    const std::uint64_t source = locate(driver, from, size);
    enqueue(driver, stream, [=, &driver] { driver.bytes.copy(target, source, size); });
  });
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, std::size_t size) {
  return cuMemcpyDtoDAsync(to, from, size, nullptr);
}

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* rows) {
  return in_context([&](Driver& driver) {
    const CUDA_MEMCPY2D& it = at(rows);
    copy_rows(
        driver,
        {it.dstMemoryType, it.dstHost, it.dstDevice, it.dstPitch, (it.dstY * it.dstPitch) + it.dstXInBytes},
        {it.srcMemoryType, it.srcHost, it.srcDevice, it.srcPitch, (it.srcY * it.srcPitch) + it.srcXInBytes},
        it.WidthInBytes, it.Height);
  });
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* rows) { return cuMemcpy2DUnaligned(rows); }

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, std::size_t count, CUstream stream) {
  return fill_rows(address, 0, value, 1, count, 1, stream);
}

CUresult cuMemsetD8(CUdeviceptr address, unsigned char value, std::size_t count) {
  return fill_rows(address, 0, value, 1, count, 1, nullptr);
}

CUresult cuMemsetD16(CUdeviceptr address, unsigned short value, std::size_t count) {
  return fill_rows(address, 0, value, 2, count, 1, nullptr);
}

CUresult cuMemsetD32(CUdeviceptr address, unsigned value, std::size_t count) {
  return fill_rows(address, 0, value, 4, count, 1, nullptr);
}

CUresult cuMemsetD2D8(CUdeviceptr address, std::size_t pitch, unsigned char value, std::size_t width,
                      std::size_t height) {
  return fill_rows(address, pitch, value, 1, width, height, nullptr);
}

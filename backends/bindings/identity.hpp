#pragma once

#include <cuda.h>

#include <array>
#include <bit>

#include "backends/bindings/survey.hpp"
#include "backends/bindings/uuid.hpp"
#include "base/system/shared_library.hpp"

namespace lockstep::cuda {

// Gives a card that has its name its `uuid` and its `parent`, and returns the driver's code. Which of the two
// symbols cuda.h means depends on its version, and only the newer knows of MIG slices. Throws an Error.
inline int identify(const SharedLibrary& driver, CUdevice device, Card& card) {
  const auto ask = [&](const char* symbol, std::array<std::uint8_t, 16>& bytes) {
    CUuuid uuid{};
    const int code = driver.call<decltype(cuDeviceGetUuid)>(symbol, CUDA_ERROR_NOT_SUPPORTED, &uuid, device);
    bytes = std::bit_cast<std::array<std::uint8_t, 16>>(uuid);
    return code;
  };
  std::array<std::uint8_t, 16> own{};
  std::array<std::uint8_t, 16> whole{};
  const int newer = ask("cuDeviceGetUuid_v2", own);
  const int older = ask("cuDeviceGetUuid", whole);
  if (newer != CUDA_SUCCESS && (newer != CUDA_ERROR_NOT_SUPPORTED || older != CUDA_SUCCESS)) return newer;
  const bool is_called_a_slice = card.name.find(" MIG ") != std::string::npos;
  if (is_called_a_slice && newer != CUDA_SUCCESS)
    throw Error("{} is a MIG slice, and a driver older than 470 gives those no UUID", card.name);
  if (newer != CUDA_SUCCESS) own = whole;
  if (older != CUDA_SUCCESS) whole = own;
  const bool is_slice = is_called_a_slice || own != whole;
  card.uuid = uuid_text(is_slice ? kSlicePrefix : kCardPrefix, own);
  card.parent = own == whole ? "" : uuid_text(kCardPrefix, whole);
  return CUDA_SUCCESS;
}

}  // namespace lockstep::cuda
